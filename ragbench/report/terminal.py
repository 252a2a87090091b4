"""A run's results, and a dry run's estimate, in the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from ragbench import files
from ragbench.console import counted, shorten
from ragbench.metrics.definitions import AGREEMENT, FALLBACK_SHARE, KAPPA, Metric
from ragbench.metrics.screen_errors import screen_in_words
from ragbench.metrics.self_test_marks import failed_parts, failure_in_words, parts_of
from ragbench.report import grids
from ragbench.report.grids import Grid
from ragbench.report.printing import line, table, with_interval
from ragbench.report.summary import Figure, Summary, TaskFigures, cost_text, results_of

# Wider and longer output is left to the report.
_MOST_TASKS_BY_SLICE = 2
_MOST_SYSTEMS_AS_COLUMNS = 4
_MOST_LINES = 12


def show_results(summary: Summary, shortfalls: Sequence[str], folder: str) -> None:
    every = results_of(summary)
    for results in every:
        _show_ranking(results, every, summary)
        details = [grids.headline(results, [])]
        if len(every) <= _MOST_TASKS_BY_SLICE:
            details += grids.freshqa_grids([results]) or [grids.by_slice(results, results.metric)]
        for grid in filter(None, details):
            if len(grid.labels) <= _MOST_SYSTEMS_AS_COLUMNS:
                _show_sideways(grid)
        _show_judge(results)
    run = summary["run"]
    line()
    _show_matching(run["matching"])
    if verdicts := sum(round(row["value"] * row["n"]) for row in summary["metrics"] if _is_fallback_share(row)):
        line(f"The fallback, {run['config']['judge']['fallback']['model']}, decided {verdicts:,} items.", "yellow")
    _show_self_test(run)
    for screen in run.get("screen", ()):
        line(screen_in_words(screen))
    _show_some([f"incomplete: {shortfall}" for shortfall in shortfalls], "yellow")
    cost = {"": "", "unknown": ", at an unknown cost, since a server didn't count its tokens"}.get(
        cost_text(run), f", costing about {cost_text(run)}"
    )
    stored = sum(model["stored"] for model in run["models"])
    line(f"{run['model_calls']:,} model calls{cost}; {stored:,} results came from the store.")
    if local := [model for model in run["models"] if model.get("computed_tokens")]:
        computed, shown = (sum(model[name] for model in local) for name in ("computed_tokens", "prompt_tokens"))
        line(f"Local models computed {computed:,} of their {shown:,} prompt tokens.", "dim")
    line("Brackets are 95% intervals. n counts the scored items, and n=8/10 means that two more weren't.", "dim")
    _explain_ranks(summary)
    line(f"Results are in {folder}. Open {files.join(folder, 'report.html')}")


def show_rankings(summary: Summary) -> None:
    every = results_of(summary)
    for results in every:
        _show_ranking(results, every, summary)
    _explain_ranks(summary)


def show_work(work: Mapping[str, Any]) -> None:
    evaluations = [[each[key] for key in ("benchmark", "task", "items", "systems")] for each in work["evaluations"]]
    table("To score", ("Benchmark", "Task", "Items", "Systems"), evaluations, named=2)
    show_calls(work["models"], work["notes"], work["matching"])


def show_calls(
    models: Sequence[Mapping[str, Any]], notes: Sequence[str], matching: Sequence[dict[str, Any]] = ()
) -> None:
    """A dry run's estimates."""
    heads = ("Model", "Engine", "Requests", "Stored", "To make", "Tokens in", "Tokens out", "GPUs", "Cost")
    counts = ("model", "engine", "requests", "stored", "to_make", "prompt_tokens", "completion_tokens")
    rows = [
        [
            *(model[key] for key in counts),
            f"{model['gpus']:g}{' or CPU' if model['gpus'] and model['gpus_optional'] else ''}",
            cost_text(model),
        ]
        for model in models
    ]
    if rows:
        table("Model calls", heads, rows, named=2)
    line()
    _show_matching(matching)
    for note in notes:
        line(note)
    needed = max((model["gpus"] for model in models if not model["gpus_optional"]), default=0)
    line(f"GPUs needed at once: {needed:g}. Tokens and cost are estimates. No model was loaded.")


def _show_self_test(run: Mapping[str, Any]) -> None:
    if passed := [f"{part['prompt']} {part['agreed']}/{part['cases']}" for part in parts_of(run) if part["passed"]]:
        line(f"Self-test passed: {', '.join(passed)}.")
    for part in failed_parts(run):
        line(f"{failure_in_words(part)}. Don't rely on the figures that are marked.", "yellow")


def _is_fallback_share(row: Mapping[str, Any]) -> bool:
    return row["metric"] == FALLBACK_SHARE.name and row["value"] is not None


def _show_ranking(results: TaskFigures, every: Sequence[TaskFigures], summary: Summary) -> None:
    grid = grids.leaderboard(results, grids.answerable_half(results, every, summary))
    own = [results.figure(system, results.metric) or Figure() for _, system in grid.labels]
    rows = [
        [
            *labels,
            *(_cell(figure, grid) for figure in figures),
            whole.n,
            "; ".join(filter(None, [whole.gaps, whole.bounds])),
        ]
        for (labels, figures), whole in zip(grid.rows, own, strict=True)
    ]
    heads = [*grid.heads, *(column.label for column in grid.columns), "n", "Left out"]
    table(f"{grid.benchmark}: {grid.title}. {grid.caption}", heads, rows, named=2)
    _show_notes(grid)


def _explain_ranks(summary: Summary) -> None:
    if any(entry["rank"] != entry["rank_worst"] for entry in summary["ranking"]):
        line(grids.WHAT_A_RANK_MEANS, "dim")


def _show_sideways(grid: Grid) -> None:
    """Print a grid transposed, with a column for each system, since a terminal is narrow."""
    rows = [
        [
            ", ".join(filter(None, [column.group, column.label])),
            *(_cell(figure, grid, count=True) for figure in column.figures),
        ]
        for column in grid.columns
    ]
    table(
        f"{grid.benchmark}: {grid.title}. {grid.caption}".strip(),
        ["", *(label[0] for label in grid.labels)],
        rows,
    )
    _show_notes(grid)


def _show_judge(results: TaskFigures) -> None:
    task = results.description
    of_other_checks = [task.metric(f"{AGREEMENT.name}_{check.name}") for check in task.checks]
    metrics = [
        metric
        for metric in (AGREEMENT, KAPPA, *of_other_checks, FALLBACK_SHARE)
        if any(
            (figure := results.figure(system, metric.name)) and (figure.value or metric != FALLBACK_SHARE)
            for system in results.systems
        )
    ]

    def cell(system: str, metric: Metric) -> str:
        figure = results.figure(system, metric.name)
        # The fallback's share is a count, not an estimate.
        return figure.text if figure and metric == FALLBACK_SHARE else with_interval(figure)

    if metrics:
        rows = [[system, *(cell(system, metric) for metric in metrics)] for system in results.systems]
        table(
            f"{results.benchmark}: the judge on {results.task}", ["System", *(metric.title for metric in metrics)], rows
        )


def _cell(figure: Figure | None, grid: Grid, *, count: bool = False) -> str:
    if figure is None:
        return ""
    size = (
        f" n={figure.n:,}{f'/{figure.n + figure.unscored + figure.missing:,}' if figure.gaps else ''}" if count else ""
    )
    return with_interval(figure) + size + (f" *{grid.notes.index(figure.note) + 1}" if figure.note else "")


def _show_notes(grid: Grid) -> None:
    for remark in grid.remarks:
        line(remark)
    for number, note in enumerate(grid.notes, start=1):
        line(f"*{number} {note}", "dim")


def _show_matching(matching: Sequence[Mapping[str, Any]]) -> None:
    lines = []
    for each in matching:
        counts = f"{counted(each['missing'], 'missing question')}, {counted(each['unmatched'], 'unmatched response')}"
        example = f", such as: {shorten(each['examples'][0], 60)}" if each["examples"] else ""
        lines.append(f"{each['system']} on {each['benchmark']}: {counts}{example}")
    _show_some(lines)


def _show_some(lines: Sequence[str], style: str = "") -> None:
    for text in lines[:_MOST_LINES]:
        line(text, style)
    if len(lines) > _MOST_LINES:
        line(f"… and {len(lines) - _MOST_LINES:,} more, in the report.", style)
