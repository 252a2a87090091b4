# The whole suite, for a sweep of models. docs/queries.md, "The suite", has the three commands that make its data.
output_dir: results/suite
benchmarks:
  freshqa: {path: data/freshqa.csv, tasks: [fresheval, fresheval_strict]}   # 600 queries
  crumqs: {path: data/crumqs/queries.jsonl}                                 # The paper has 3,048
  uaeval4rag:                                                               # The paper has 7,559
    path: data/uaeval4rag/queries.jsonl
    tasks: [unanswerability]
    answerable_benchmark: multihop_rag
  multihop_rag: {path: data/MultiHopRAG.json}                               # 2,556
systems:
  sweep:
    engine: vllm
    models: [Qwen/Qwen3-4B, Qwen/Qwen3-8B, Qwen/Qwen3-14B]
    corpus:                       # What ragbench searches for them. They answer FreshQA from memory.
      crumqs: data/crumqs/corpus.jsonl
      uaeval4rag: data/uaeval4rag/corpus.jsonl
      multihop_rag: data/corpus.json
judge:
  engine: vllm
  model: Qwen/Qwen3-32B-FP8       # For an 80 GB card. The judge-*.yaml files have others.
