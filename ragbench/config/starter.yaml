# Check this file with:  ragbench run ragbench.yaml --dry-run
# Relative paths start at the current directory. Any path may also be an s3:// or gs:// URI.
output_dir: results

benchmarks:
  freshqa:
    path: data/freshqa.csv        # The format is detected. Any table of questions and answers will do.
    # tasks: [fresheval, fresheval_strict]
    # split: TEST
    # limit: 100                  # A seeded sample, for a first try.

systems:
  my-rag:                         # Responses that you already have: columns question and response.
    responses:
      freshqa: out/responses.csv
  # qwen:                         # A model that ragbench runs.
  #   engine: vllm
  #   model: Qwen/Qwen3-8B
  # agent:                        # Your own function: answer(question, paragraphs, **params).
  #   callable: my_package.agent:answer
  #   version: 1                  # Raise it when the system changes, or its stored responses are reused.

judge:
  engine: openai                  # vllm, openai, transformers or auto.
  model: gpt-5.4-mini             # The key comes from OPENAI_API_KEY, in the environment or in .env.
  mode: reasoned                  # reasoned explains each verdict, direct is fastest, cascade mixes them.
  self_test: warn                 # If the judge fails cases with known verdicts: warn marks its figures; or stop, skip.
  # checks: {stance: classifier, acceptability: classifier}     # Judge declining on the CPU, at no cost.
  # fallback:                     # A second model, for the items on which the judge gives no verdict.
  #   engine: openai
  #   model: gpt-5.4
  #   max_requests: 200
