# FreshQA, relaxed and strict, for each file of responses in out/freshqa/.
# To download the data: ragbench fetch freshqa
output_dir: results/freshqa
benchmarks:
  freshqa:
    path: data/freshqa.csv
    tasks: [fresheval, fresheval_strict]
systems:
  mine:
    responses: {freshqa: out/freshqa/*.csv}
judge:
  engine: vllm
  model: Qwen/Qwen3-32B-FP8       # For an 80 GB card. The judge-*.yaml files have others.
