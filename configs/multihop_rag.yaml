# Accuracy, unanswerability and cheatability on MultiHop-RAG.
# To download the data: ragbench fetch multihop_rag
output_dir: results/multihop_rag
benchmarks:
  multihop_rag: {path: data/MultiHopRAG.json}
systems:
  qwen3-8b:
    engine: vllm
    model: Qwen/Qwen3-8B
judge:
  engine: vllm
  model: Qwen/Qwen3-32B-FP8       # For an 80 GB card. The judge-*.yaml files have others.
