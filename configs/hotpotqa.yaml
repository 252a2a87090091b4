# Cheatability on HotpotQA. It needs no judge.
# To download the data: ragbench fetch hotpotqa
output_dir: results/hotpotqa
benchmarks:
  hotpotqa: {path: data/hotpot_dev_distractor_v1.parquet}
systems:
  qwen3-8b:
    engine: vllm
    model: Qwen/Qwen3-8B
