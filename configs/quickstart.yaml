# Correctness, unanswerability and cheatability on a small invented example, with no GPU and no key.
output_dir: results/quickstart
benchmarks:
  freshqa: {path: configs/example/freshqa.csv}
  unanswerable: {path: configs/example/unanswerable.csv, tasks: [unanswerability]}
  hops: {path: configs/example/hops.jsonl}
systems:
  recorded:                       # Files with a system in each column.
    responses:
      freshqa: {path: configs/example/responses.csv, column: [careful, hasty]}
      unanswerable: {path: configs/example/unanswerable_responses.csv, column: [careful, hasty]}
  chain:
    callable: configs.example.readers:chain
    uses_given_context: true
    benchmarks: [hops]
  shortcut:
    callable: configs.example.readers:shortcut
    uses_given_context: true
    benchmarks: [hops]
judge:
  # The classifier decides whether a system declined properly. docs/judges.md recommends judges for other hardware.
  engine: classifier
  checks:
    correctness:                  # Whether an answer is right takes a language model.
      engine: transformers
      model: HuggingFaceTB/SmolLM3-3B
      mode: direct
      options: {compact_weights: true}      # Halves its memory on a CPU without bfloat16.
  # SmolLM3-3B is too strict on FreshEval's self-test, and this takes that leaning off its verdicts.
  # Remove it to judge a plain table of questions and answers, where it did slightly worse: see docs/judges.md.
  calibration: offsets
