# Cheatability on MuSiQue. It needs no judge.
# To download the data: ragbench fetch musique
output_dir: results/musique
benchmarks:
  musique: {path: data/musique_ans_v1.0_dev.jsonl}
systems:
  qwen3-8b:
    engine: vllm
    model: Qwen/Qwen3-8B
