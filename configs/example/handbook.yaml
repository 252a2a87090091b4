# The last example of docs/tutorial.md. The handbook and its questions are invented.
output_dir: results/handbook
benchmarks:
  handbook: {path: configs/example/handbook_questions.csv, tasks: [diagnosis, retrieval], k: [1, 5]}
systems:
  rag:
    callable: configs.example.handbook:answer
    grid: {top_k: [1, 2, 5], min_score: [0, 3]}
judge: {engine: openai, model: gpt-5.4-mini}
