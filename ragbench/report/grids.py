"""The tables of figures that the page, Markdown and LaTeX share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ragbench.console import shorten
from ragbench.metrics.definitions import JOINT_SCORE, accuracy_tasks
from ragbench.report.summary import Figure, Summary, TaskFigures
from ragbench.types import ALL_SYSTEMS

MAX_SLICES = 24
WHAT_A_RANK_MEANS = (
    "Rows are in order of score. A rank is the range of places that the data allows: behind every system that is "
    "significantly better, and ahead of every one that is significantly worse."
)

# The figures that hold an accuracy on answerable questions, with the name that a column's heading gives them.
Answerable = tuple[str, TaskFigures]

_ON_ITS_OWN_ITEMS = "The same metric on every item that the system has scored. Rows may rest on different items."
_ON_ANSWERABLE = "The share of answerable questions that are answered correctly. Higher is better."
_FRESHEVAL_MODES = {"fresheval": "Relaxed", "fresheval_strict": "Strict"}
# The columns of the FreshQA paper's main table.
_FRESHQA_COLUMNS = (
    ("", "All", "all"),
    ("Valid premise", "All", "false_premise=false"),
    ("Valid premise", "Fast", "fact_type=fast-changing,false_premise=false"),
    ("Valid premise", "Slow", "fact_type=slow-changing,false_premise=false"),
    ("Valid premise", "Never", "fact_type=never-changing,false_premise=false"),
    ("Valid premise", "Before 2022", "era=before-2022,false_premise=false"),
    ("Valid premise", "Since 2022", "era=since-2022,false_premise=false"),
    ("Valid premise", "One hop", "false_premise=false,num_hops=one-hop"),
    ("Valid premise", "Multi-hop", "false_premise=false,num_hops=multi-hop"),
    ("False premise", "All", "false_premise=true"),
    ("False premise", "Before 2022", "era=before-2022,false_premise=true"),
)


@dataclass(frozen=True, slots=True)
class Column:
    label: str
    figures: Sequence[Figure | None]
    group: str = ""
    definition: str = ""


@dataclass(frozen=True, slots=True)
class Grid:
    """A table of figures. `heads` titles its leading text columns, and `labels` holds their cells, row by row."""

    benchmark: str
    title: str
    heads: tuple[str, ...]
    labels: Sequence[tuple[str, ...]]
    columns: Sequence[Column]
    caption: str = ""
    # Sentences that go under the table.
    remarks: Sequence[str] = ()
    # Each group of columns is a benchmark.
    side_by_side: bool = False
    # Where all its columns are of one metric, that metric's title and definition.
    subject: tuple[str, str] | None = None

    @property
    def blank(self) -> str:
        """What stands in a cell that has no figure."""
        return "\N{EN DASH}" if self.side_by_side else ""

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each group of columns, and how many it has."""
        return [(name, len(list(run))) for name, run in groupby(column.group for column in self.columns)]

    @property
    def rows(self) -> list[tuple[tuple[str, ...], list[Figure | None]]]:
        return [(row, [column.figures[at] for column in self.columns]) for at, row in enumerate(self.labels)]

    @property
    def definitions(self) -> dict[str, str]:
        pairs = [self.subject or ("", ""), *((column.label, column.definition) for column in self.columns)]
        return {name: definition for name, definition in pairs if definition}

    @property
    def notes(self) -> list[str]:
        """Its figures' caveats, each once. A figure refers to one by its position, from 1."""
        figures = (figure for _, row in self.rows for figure in row)
        return list(dict.fromkeys(figure.note for figure in figures if figure and figure.note))


def leaderboard(results: TaskFigures, answerable: Sequence[Answerable]) -> Grid:
    systems = [system for system in results.systems if system != ALL_SYSTEMS]
    metric = results.description.metric(results.metric)
    entries = {entry["system"]: entry for entry in results.ranking}
    own = {system: results.figure(system, results.metric) or Figure() for system in systems}
    uneven = any(own[system].n != entry["n"] for system, entry in entries.items())

    def ranked(system: str) -> Figure | None:
        if (entry := entries.get(system)) is None:
            # Its score is on other items, so it mustn't stand in the column of the ranked ones.
            return None if entries and own[system].value is not None else own[system]
        if uneven:
            return Figure.of(entry, note=own[system].note, percent=metric.percent)
        return replace(own[system], value=entry["value"], low=entry["low"], high=entry["high"])

    def rank(system: str) -> str:
        if (entry := entries.get(system)) is None:
            return "unranked"
        return "\N{EN DASH}".join(dict.fromkeys([str(entry["rank"]), str(entry["rank_worst"])]))

    caption = "Lower is better." if metric.lower_is_better else "Higher is better."
    columns = [Column(metric.title, [ranked(system) for system in systems], definition=results.meaning(metric.name))]
    if uneven:
        caption += f" Ranked on the {results.ranking[0]['n']:,} items that every ranked system has."
    if uneven or None in columns[0].figures:
        columns.append(Column("On all its scored items", list(own.values()), definition=_ON_ITS_OWN_ITEMS))
    companions = (f"{results.metric}_corrected", *results.description.display.beside_ranking)
    columns += _with_values([*_answerable_columns(answerable, systems), *_metric_columns(results, companions, systems)])
    labels = [(rank(system), system) for system in systems]
    remarks = list(_remarks(results))
    return Grid(results.benchmark, results.description.title, ("Rank", "System"), labels, columns, caption, remarks)


def _remarks(results: TaskFigures) -> Iterator[str]:
    for entry in results.unranked:
        yield f"{entry['system']} is unranked: {entry['reason']}."
    for entry in results.baselines:
        metric = results.description.metric(entry["metric"])
        figure, least = Figure.of(entry, percent=metric.percent), "at least " if metric.label else ""
        answer = shorten(entry["answer"], 60)
        score = f"{least}{figure.text} {figure.interval}"
        yield f'Always answering "{answer}" would score {score} ({metric.title}, on the {figure.n:,} ranked items).'


def freshqa_grids(every: Sequence[TaskFigures]) -> list[Grid]:
    """For each benchmark with FreshEval, accuracy by category, with each system's modes together."""
    grids = []
    for benchmark in dict.fromkeys(each.benchmark for each in every if each.task in _FRESHEVAL_MODES):
        by_task = {each.task: each for each in every if each.benchmark == benchmark}
        modes = [by_task[task] for task in _FRESHEVAL_MODES if task in by_task]
        systems = dict.fromkeys(system for mode in modes for system in mode.systems)
        rows = [(system, mode) for system in systems for mode in modes if system in mode.systems]
        columns = _with_values(
            Column(label, [mode.figure(system, "accuracy", slice_) for system, mode in rows], group)
            for group, label, slice_ in _FRESHQA_COLUMNS
        )
        labels = [(system, _FRESHEVAL_MODES[mode.task]) for system, mode in rows]
        subject = "Accuracy", modes[0].meaning("accuracy")
        grids.append(Grid(benchmark, "Accuracy by category", ("System", "Mode"), labels, columns, subject=subject))
    return [grid for grid in grids if grid.columns]


def headline(results: TaskFigures, answerable: Sequence[Answerable]) -> Grid | None:
    """The main figures of a task that has several."""
    columns = _metric_columns(results, results.description.details, results.systems)
    columns[1:1] = _answerable_columns(answerable, results.systems)
    return _by_system(results, f"{results.description.title} in detail", columns)


def benchmark_grids(every: Sequence[TaskFigures]) -> dict[str, Grid]:
    """By task, its benchmarks side by side, as in the CRUMQs paper. It takes two or more that have figures."""
    grids = {}
    for task, description in {each.task: each.description for each in every}.items():
        peers = [each for each in every if each.task == task]
        listed = dict.fromkeys(system for each in peers for system in each.systems)
        systems = sorted(listed, key=lambda system: system == ALL_SYSTEMS)
        columns = _with_values(
            replace(column, group=each.benchmark)
            for each in peers
            for column in _metric_columns(each, description.display.by_benchmark, systems)
        )
        benchmarks = dict.fromkeys(column.group for column in columns)
        if len(benchmarks) < 2:
            continue
        caption = "Each figure is on all the items that its system has scored."
        if any(figure is None for column in columns for figure in column.figures):
            caption += " A dash means that there is no such figure."
        if ALL_SYSTEMS in systems:
            caption += f" The row {ALL_SYSTEMS} pools the systems, and so describes the benchmark itself."
        title, labels = f"{description.title} by benchmark", [(system,) for system in systems]
        grids[task] = Grid(", ".join(benchmarks), title, ("System",), labels, columns, caption, side_by_side=True)
    return grids


def remainder(results: TaskFigures) -> Grid | None:
    """The figures over all items that `leaderboard` and `headline` leave out."""
    shown = {results.metric, f"{results.metric}_corrected", *results.description.details}
    metrics = [metric for metric in results.metrics if metric not in shown]
    columns = _metric_columns(results, metrics, results.systems)
    return _by_system(results, f"{results.description.title}: other figures", columns)


def by_slice(results: TaskFigures, metric: str) -> Grid | None:
    slices = results.slices()
    columns = [
        Column(slice_, [results.figure(system, metric, slice_) for system in results.systems])
        for slice_ in slices[:MAX_SLICES]
    ]
    title = results.description.metric(metric).title
    subject, caption = (results.description.title, f"{title}.") if metric == results.metric else (title, "")
    if len(slices) > MAX_SLICES:
        caption += f" The first {MAX_SLICES} of {len(slices):,} slices; summary.json has them all."
    grid = _by_system(results, f"{subject} by slice", columns, caption.strip())
    return grid and replace(grid, subject=(title, results.meaning(metric)))


def answerable_half(results: TaskFigures, every: Sequence[TaskFigures], summary: Summary) -> list[Answerable]:
    """The accuracy to show beside an acceptable ratio, which a system that always declines would top.

    It is that of `answerable_benchmark`, or else of the same benchmark, or else of every other.
    """
    if results.task != "unanswerability":
        return []
    tasks = accuracy_tasks((each.benchmark, each.description) for each in every)
    accuracies = {
        each.benchmark: (f"{each.benchmark}, {each.task}" if len(own) > 1 else each.benchmark, each)
        for each in every
        if (own := tasks.get(each.benchmark)) and each.task == own[0]
    }
    settings = summary["run"]["config"].get("benchmarks", {}).get(results.benchmark, {})
    if named := accuracies.get(settings.get("answerable_benchmark")):
        return [named]
    for each in every:
        # With no joint score, the benchmark has no answerable questions: its accuracy is on the unanswerable ones.
        if each.task == results.task and JOINT_SCORE.name not in each.metrics:
            accuracies.pop(each.benchmark, None)
    return [accuracies[results.benchmark]] if results.benchmark in accuracies else list(accuracies.values())


def _answerable_columns(answerable: Sequence[Answerable], systems: Sequence[str]) -> list[Column]:
    return [
        Column(
            f"Accuracy on answerable ({name})",
            [each.figure(system, "accuracy") for system in systems],
            definition=_ON_ANSWERABLE,
        )
        for name, each in answerable
    ]


def _metric_columns(results: TaskFigures, metrics: Iterable[str], systems: Sequence[str]) -> list[Column]:
    return [
        Column(
            metric.title,
            [results.figure(system, metric.name) for system in systems],
            definition=results.meaning(metric.name),
        )
        for metric in map(results.description.metric, metrics)
    ]


def _with_values(columns: Iterable[Column]) -> list[Column]:
    """The columns that have a value, or a reason for having none."""
    return [
        column
        for column in columns
        if any(figure and (figure.value is not None or figure.note or figure.gaps) for figure in column.figures)
    ]


def _by_system(results: TaskFigures, title: str, columns: Iterable[Column], caption: str = "") -> Grid | None:
    kept = _with_values(columns)
    labels = [(system,) for system in results.systems]
    return Grid(results.benchmark, title, ("System",), labels, kept, caption) if kept else None
