"""The command line. Each command imports what it needs when it runs, so that --help is instant."""

import signal
import sys
from collections import Counter
from typing import Annotated

import typer
from typer import Argument, Option

import ragbench
from ragbench.console import say, warn
from ragbench.errors import EXIT_FAILED, EXIT_INCOMPLETE, InputError, RagbenchError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

RunDir = Annotated[str, Argument(metavar="RUN_DIR", help="A run's output_dir.")]
OptionalConfig = Annotated[str | None, Argument(metavar="CONFIG", help="A YAML config.")]
Overrides = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting; repeatable.")]
Judge = Annotated[
    str | None, Option(metavar="ENGINE:MODEL", help="Such as vllm:Qwen/Qwen3-32B, openai:gpt-5.4-mini or classifier.")
]
# With these, `run` and `doctor` need no config.
BenchmarkFile = Annotated[str | None, Option(metavar="FILE", help="Without a config: the questions.")]
ResponseFiles = Annotated[list[str] | None, Option(metavar="FILE...", help="Response files, one for each system.")]
Columns = Annotated[
    list[str] | None, Option(metavar="NAME", help="The response column; repeat it for one system a column.")
]
QuestionColumn = Annotated[str | None, Option(metavar="NAME", help="The column of questions.")]
GoldColumn = Annotated[str | None, Option(metavar="NAME", help="The benchmark's column of gold answers.")]
LabelColumns = Annotated[list[str] | None, Option(metavar="NAME", help="Labels to audit the judge against.")]
Tasks = Annotated[list[str] | None, Option(metavar="NAME", help="A task, in place of the format's own; repeatable.")]
OutputDir = Annotated[str | None, Option(metavar="DIR", help="Where results go.  [default: results]")]
QueriesDir = Annotated[str, Option(metavar="DIR", help="Where the queries and their corpus go.")]


def _version(asked: bool) -> None:
    if asked:
        print(ragbench.__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, Option("--version", callback=_version, help="Show the version and exit.")] = False,
) -> None:
    """Score RAG systems on freshness, unanswerability and multi-hop shortcuts."""


@app.command()
def run(
    config: OptionalConfig = None,
    overrides: Overrides = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Check everything and show the work; load no model.")] = False,
    retry_failed: Annotated[bool, Option("--retry-failed", help="Try stored failures again.")] = False,
    benchmark: BenchmarkFile = None,
    responses: ResponseFiles = None,
    column: Columns = None,
    question_column: QuestionColumn = None,
    gold_column: GoldColumn = None,
    label_column: LabelColumns = None,
    task: Tasks = None,
    judge: Judge = None,
    output_dir: OutputDir = None,
) -> None:
    """Score systems on benchmarks. Run it again to resume."""
    from ragbench.config.flags import Flags, config_from, remedies_as_flags
    from ragbench.report import terminal

    lists = (responses or (), column or (), label_column or (), task or ())
    flags = Flags(benchmark, *lists, judge, output_dir, question_column, gold_column)
    settings = config_from(config, flags, overrides or ())
    if dry_run:
        from ragbench.commands.dry_run import estimate_work
        from ragbench.results.tracking import require_mlflow

        if settings.tracking:
            require_mlflow()
        with remedies_as_flags(flags):
            terminal.show_work(estimate_work(settings, retry_failed=retry_failed))
        return
    with remedies_as_flags(flags):
        results = ragbench.run(settings, retry_failed=retry_failed)
    terminal.show_results(results.summary, results.shortfalls, results.output_dir)
    raise typer.Exit(results.exit_code)


@app.command()
def doctor(
    config: OptionalConfig = None,
    overrides: Overrides = None,
    show_data: Annotated[
        bool, Option("--show-data", help="Show errors whole, even where they quote questions or responses.")
    ] = False,
    benchmark: BenchmarkFile = None,
    responses: ResponseFiles = None,
    column: Columns = None,
    question_column: QuestionColumn = None,
    gold_column: GoldColumn = None,
    label_column: LabelColumns = None,
    task: Tasks = None,
    judge: Judge = None,
    output_dir: OutputDir = None,
) -> None:
    """Check the cluster, try each model, and estimate the run's time."""
    from ragbench.commands.doctor import examine
    from ragbench.config.flags import Flags, config_from

    lists = (responses or (), column or (), label_column or (), task or ())
    flags = Flags(benchmark, *lists, judge, output_dir, question_column, gold_column)
    raise typer.Exit(examine(config_from(config, flags, overrides or ()), show_data=show_data))


@app.command()
def init(
    path: Annotated[str, Argument(metavar="FILE", help="Where to write it.")] = "ragbench.yaml",
) -> None:
    """Write a commented config to start from."""
    from ragbench.config.flags import write_starter

    write_starter(path)
    print(f"Wrote {path}. Edit it, then try: ragbench run {path} --dry-run")


@app.command()
def export(
    config: Annotated[str, Argument(metavar="CONFIG", help="A YAML config; only its benchmarks are read.")],
    output: Annotated[str, Option(metavar="FILE.jsonl", help="Where to write the inputs.")],
    overrides: Overrides = None,
    blind: Annotated[
        bool, Option("--blind", help="Leave out `setting`, and give each task that shows paragraphs its own file.")
    ] = False,
) -> None:
    """Write the inputs for a system that ragbench can't call."""
    for location, count in ragbench.export(config, output, overrides=overrides or (), blind=blind).files.items():
        print(f"Wrote {count:,} inputs to {location}.")


@app.command()
def fetch(
    names: Annotated[list[str] | None, Argument(metavar="NAME...", help="Leave it out to list the names.")] = None,
    output_dir: Annotated[str, Option(metavar="DIR", help="Where the files go.")] = "data",
) -> None:
    """Download public benchmarks. Run it again to resume."""
    from ragbench.commands.fetch import fetch_benchmarks

    raise typer.Exit(fetch_benchmarks(names or (), output_dir))


@app.command()
def withhold(
    benchmark: Annotated[str, Argument(metavar="BENCHMARK", help="A file of questions with their evidence.")],
    output_dir: QueriesDir,
    corpus: Annotated[
        str | None, Option(metavar="PATH", help="Its documents.  [default: the benchmark's own paragraphs]")
    ] = None,
    share: Annotated[float, Option(help="Of the documents, to withhold.")] = 0.3,
    seed: Annotated[int, Option(help="Of which documents go.")] = 0,
    unanswerable_rows: Annotated[
        bool, Option("--unanswerable-rows", help="Make queries of MuSiQue's rows with answerable false too.")
    ] = False,
    overrides: Overrides = None,
) -> None:
    """Make unanswerable queries by withholding a benchmark's evidence."""
    from ragbench.commands.withhold import withhold_evidence
    from ragbench.config.query_settings import WithholdConfig, settings_from

    flags = {"benchmark": benchmark, "output_dir": output_dir, "corpus": corpus, "share": share, "seed": seed}
    withhold_evidence(settings_from(WithholdConfig, flags | {"unanswerable_rows": unanswerable_rows}, overrides or ()))


@app.command()
def generate(
    corpus: Annotated[str, Option(metavar="PATH", help="A folder of text or Markdown files, or a table.")],
    model: Annotated[str, Option(metavar="ENGINE:MODEL", help="Writes and checks, such as vllm:Qwen/Qwen3-32B-FP8.")],
    output_dir: QueriesDir,
    size: Annotated[
        int | None, Option(metavar="N", help="Candidates to write, of which the checks keep a part.  [default: 200]")
    ] = None,
    overrides: Overrides = None,
    review: Annotated[int | None, Option(min=1, metavar="N", help="Also write a sample for people to review.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Check everything and show the work; load no model.")] = False,
    retry_failed: Annotated[bool, Option("--retry-failed", help="Try stored failures again.")] = False,
) -> None:
    """Write unanswerable queries from your documents. Run it again to resume."""
    from ragbench.commands.generate import generate
    from ragbench.config.query_settings import GenerateConfig, settings_from

    flags = {"corpus": corpus, "model": model, "output_dir": output_dir, "size": size}
    config = settings_from(GenerateConfig, flags, overrides or ())
    raise typer.Exit(generate(config, dry_run=dry_run, retry_failed=retry_failed, review=review))


@app.command()
def report(run_dir: RunDir) -> None:
    """Reduce and render a run again, with no model."""
    from ragbench.report import terminal
    from ragbench.results.folder import write_results

    results = ragbench.load(run_dir)
    write_results(results)
    terminal.show_results(results.summary, results.shortfalls, run_dir)
    raise typer.Exit(results.exit_code)


@app.command()
def compare(
    run_dir: RunDir,
    systems: Annotated[
        list[str] | None,
        Argument(metavar="[SYSTEM [SYSTEM]]", help="Two systems, or one for --baseline and --min; else all."),
    ] = None,
    baseline: Annotated[str | None, Option(metavar="RUN_DIR", help="An earlier run to compare this one with.")] = None,
    metric: Annotated[
        list[str] | None, Option(metavar="NAME", help="In place of each task's ranking metric; repeatable.")
    ] = None,
    benchmark: Annotated[list[str] | None, Option(metavar="NAME", help="Only this benchmark; repeatable.")] = None,
    task: Annotated[list[str] | None, Option(metavar="NAME", help="Only this task; repeatable.")] = None,
    slices: Annotated[
        list[str] | None, Option("--slice", metavar="SLICE", help="Only this slice, such as num_hops=2; repeatable.")
    ] = None,
    fail_on_drop: Annotated[
        bool, Option("--fail-on-drop", help="Exit 4 if the second is significantly worse.")
    ] = False,
    tolerance: Annotated[
        float | None,
        Option(metavar="POINTS", help="As --fail-on-drop, but a drop of up to so many percentage points passes."),
    ] = None,
    floors: Annotated[
        list[str] | None,
        Option("--min", metavar="METRIC=VALUE", help="Exit 4 below it, as in accuracy=0.8 or 80%; repeatable."),
    ] = None,
    ceilings: Annotated[
        list[str] | None,
        Option("--max", metavar="METRIC=VALUE", help="Exit 4 above it, where lower is better; repeatable."),
    ] = None,
    output: Annotated[str | None, Option(metavar="FILE.json", help="Write it all, with every changed item.")] = None,
    markdown: Annotated[str | None, Option(metavar="FILE.md", help="Write a summary for a pull request.")] = None,
) -> None:
    """Paired differences between systems or runs, and a gate for CI."""
    from ragbench.report import terminal, terminal_checks

    compared = ragbench.compare(
        run_dir,
        *systems or (),
        baseline=baseline,
        metric=metric or (),
        benchmark=benchmark or (),
        task=task or (),
        slice=slices or (),
        fail_on_drop=fail_on_drop,
        tolerance=tolerance,
        min=floors or (),
        max=ceilings or (),
    )
    if not (baseline or systems or metric or benchmark or task or slices or compared.gate):
        terminal.show_rankings(compared.run.summary)
    terminal_checks.show_blocks(compared.details(with_examples=True))
    if compared.gate:
        print()
        terminal_checks.show_blocks(compared.outcome())
    compared.save(output, markdown)
    raise typer.Exit(compared.exit_code)


@app.command()
def audit(run_dir: RunDir) -> None:
    """The judge against the labels in a run."""
    from ragbench.report import terminal_checks
    from ragbench.report.audit_blocks import audit_blocks

    terminal_checks.show_blocks(audit_blocks(ragbench.audit(run_dir).content, run_dir))


@app.command()
def label(
    run_dir: RunDir,
    size: Annotated[int, Option(min=1, help="Items for each system and task.")] = 150,
    seed: Annotated[int, Option(help="Of the random sample.")] = 0,
    output: Annotated[
        str | None, Option(metavar="FILE", help=".xlsx or .csv.  [default: RUN_DIR/to_label.xlsx]")
    ] = None,
    read: Annotated[str | None, Option(metavar="FILE", help="Read a sheet back, whole or partly filled in.")] = None,
    by: Annotated[str | None, Option(metavar="WHO", help="Who made the labels: people, or a model's name.")] = None,
) -> None:
    """Write a random sample to label, or read it back."""
    from ragbench.commands.label import read_sheet, write_sheet

    if read is None and by is None:
        location, count = write_sheet(ragbench.load(run_dir), output, size, seed)
        print(f"Wrote {count:,} rows to {location}. Fill in the label column from the top, as far as you like, then:")
        print(f"  ragbench label {run_dir} --read {location} --by people")
    elif not by:
        raise InputError("say who made the labels: --by people, or --by and the model's name.")
    else:
        count = read_sheet(ragbench.load(run_dir), read, by)
        print(f"Read {count:,} labels. The results now include them; see also: ragbench audit {run_dir}")


@app.command()
def check_judge(
    config: OptionalConfig = None,
    overrides: Overrides = None,
    judge: Judge = None,
    task: Annotated[list[str] | None, Option(metavar="NAME", help="Only this task's cases; repeatable.")] = None,
) -> None:
    """Score a judge on tricky cases, with no labels needed."""
    from ragbench.commands.check_judge import check_judge
    from ragbench.config.flags import judge_config_from
    from ragbench.report import terminal_checks

    outcomes = check_judge(judge_config_from(config, judge, overrides or ()), task or ())
    terminal_checks.show_cases(outcomes)
    raise typer.Exit(EXIT_INCOMPLETE if any(each["verdict"] is None for each in outcomes) else 0)


@app.command()
def train_classifier(
    output_dir: Annotated[str, Option(metavar="DIR", help="Where to write it.")],
    examples: Annotated[
        list[str] | None, Option(metavar="FILE.yaml", help="Examples of your own, beside ragbench's; repeatable.")
    ] = None,
    encoder: Annotated[str | None, Option(metavar="NAME", help="Another encoder, from the hub or a folder.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="Passes over the examples in each run.")] = None,
    runs: Annotated[int | None, Option(min=1, help="Runs whose weights are averaged.")] = None,
    seed: Annotated[int, Option(min=0, help="Of the first weights and the examples' order.")] = 0,
) -> None:
    """Train the classifier that decides stance and acceptability."""
    from ragbench.commands.train_classifier import train_classifier

    file = train_classifier(output_dir, examples or (), encoder=encoder, epochs=epochs, runs=runs, seed=seed)
    print(f"Wrote {file}. To judge with it: --judge classifier:{output_dir}")


def spread_responses(arguments: list[str]) -> list[str]:
    """`--responses a b` as `--responses a --responses b`, so that a shell's glob works."""
    spread: list[str] = []
    for argument in arguments:
        if spread[-2:-1] == ["--responses"] and not argument.startswith("-"):
            spread.append("--responses")
        spread.append(argument)
    return spread


def overridden_flags(arguments: list[str]) -> list[str]:
    """The flags that take one value and are given several."""
    command = getattr(typer.main.get_command(app), "commands", {}).get(arguments[0]) if arguments else None
    given = Counter(argument.partition("=")[0] for argument in arguments)
    single = (option for option in getattr(command, "params", ()) if not option.multiple)
    return [flag for option in single for flag in option.opts if flag.startswith("--") and given[flag] > 1]


class _Interrupted(BaseException):
    """Not KeyboardInterrupt, which typer would turn into an exit code of its own."""


def _interrupt(*_: object) -> None:
    raise _Interrupted


def main() -> None:
    # `ray job stop` and schedulers send SIGTERM.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    for flag in overridden_flags(sys.argv[1:]):
        warn(f"{flag} is given more than once, and only the last counts.")
    try:
        app(spread_responses(sys.argv[1:]), prog_name="ragbench")
    except RagbenchError as error:
        say(f"error: {error}")
        sys.exit(error.exit_code)
    except _Interrupted:
        say("stopped. Finished work is in the store, and the same command resumes.")
        sys.exit(EXIT_FAILED)
