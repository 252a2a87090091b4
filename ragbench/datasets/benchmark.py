"""From a benchmark's config to its items: read the rows, merge repeats, sample, and set the distractors."""

import hashlib
import random
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from operator import attrgetter

from ragbench import plugins
from ragbench.config.remedies import ColumnError
from ragbench.config.schema import BenchmarkConfig, ResponsesConfig
from ragbench.datasets import columns, distractors, gold, response_column, suggestions
from ragbench.datasets.formats import FORMATS
from ragbench.datasets.formats.format import BenchmarkFile, Format, distinct, slice_name
from ragbench.datasets.index import Index
from ragbench.datasets.sources import Sources
from ragbench.datasets.tables import cells
from ragbench.datasets.tables.cells import CellError
from ragbench.datasets.tables.table import Row, Table
from ragbench.errors import InputError, suggestion
from ragbench.types import CATEGORIES, Benchmark, Item, Paragraph, question_key

_TASKS_WITH_GOLD = {"fresheval", "fresheval_strict", "equivalence", "diagnosis"}
_TASKS_WITHOUT_GOLD = {"unanswerability", "retrieval", "faithfulness"}
# Two rows with the same question are one item if all of these are equal.
_content = attrgetter(*(field.name for field in fields(Item) if field.name not in ("id", "question")))


def load_benchmark(
    name: str, config: BenchmarkConfig, sources: Sources, own: ResponsesConfig | None = None
) -> Benchmark:
    """`own` is a system's responses that are in the benchmark's own file, where each row is an item."""
    if config.format and plugins.is_plugin(config.format):
        benchmark, index = _from_plugin(name, config.format, config, sources, own)
    else:
        benchmark, index = _from_table(name, config, sources, own)
    index.paragraph_names = {item.id: item.paragraph_names for item in benchmark.items}
    sources.indexes[name] = index
    return benchmark


def _from_table(
    name: str, config: BenchmarkConfig, sources: Sources, own: ResponsesConfig | None
) -> tuple[Benchmark, Index]:
    table = sources.table(config)
    format_name = _format_name(table, config.format)
    form = FORMATS[format_name]
    tasks = tuple(config.tasks or form.default_tasks(table))
    notes = list(table.notes)
    question_column, answer_columns = _question_and_gold(table, tasks, own)
    file = BenchmarkFile(table, config, tasks, sources, question_column, table.find(*columns.ID), answer_columns, notes)
    sources.taken.add(table, question=[question_column], gold=answer_columns)
    wanted = set(table.select(config.where))
    if config.split is not None:
        wanted &= set(table.select({"split": config.split}, "split"))

    rows, systems = _read_rows(file, form, wanted, own)
    groups = _merge(table.name, rows, systems, own is not None, notes)
    items, index = _sample(rows, table.numbers, groups, config)
    index.source, index.gold_columns = table.identity, tuple(answer_columns)
    if not set(tasks) <= _TASKS_WITHOUT_GOLD:
        notes += gold.notes_on_rivals(table, answer_columns, _response_columns(table, own))
        notes += gold.notes_on_placeholders(table.name, items)
    index.narrowed |= len(wanted) < len(rows)
    if form.distractors is None:
        items = _thin_distractors(items, config)
    else:
        items = _add_distractors(items, rows, form.distractors, file)
    return Benchmark(name, format_name, tuple(items), tasks, tuple(dict.fromkeys(notes))), index


def _question_and_gold(table: Table, tasks: Sequence[str], own: ResponsesConfig | None) -> tuple[str, list[str]]:
    """Their columns. If either is in doubt, the error's readings settle the file's responses too."""
    responses = _response_columns(table, own)
    question, readings = table.find(*columns.QUESTION), gold.readings(table, responses)
    if set(tasks) <= _TASKS_WITHOUT_GOLD:
        readings = readings[:1]
    golds = [column for reading in readings for column in reading]
    taken = [question, *responses, *columns.named_as_responses(table), table.default("response")]
    problems, options = [], {}
    if not question and (ways := suggestions.row_paths(table)):
        raise ColumnError(
            f"{table.name}: its rows seem to be nested; found {table.listing()}.", ways, of_benchmark=True
        )
    if not question:
        problems.append("no question column")
        options[suggestions.QUESTION] = suggestions.text_columns(table, suggestions.QUESTION, [*taken, *golds])
    if len(readings) > 1:
        problems.append(f"the gold answers could be in any of {table.listing(each[0] for each in readings)}")
        options[suggestions.GOLD] = [table.spelt(each[0]) for each in readings]
    elif not readings and _TASKS_WITH_GOLD & set(tasks):
        problems.append("no column of gold answers")
        # A conversation's last message may be the gold answer, as in a file for fine-tuning.
        free = [column for column in taken if column != "messages"]
        options[suggestions.GOLD] = suggestions.text_columns(table, suggestions.GOLD, free)
    if question and not problems:
        aliases = gold.alias_columns(table) if golds and "answers" not in table.renamed else []
        named = [table.require("answer_aliases")] if "answer_aliases" in table.renamed else []
        return question, list(dict.fromkeys([*golds, *(named or aliases)]))

    message = f"{table.name}: {', and '.join(problems)}; found {table.listing()}."
    if not all(options.values()):
        advice = "Add one" if not question else "Add one, or use the task unanswerability if the questions have none"
        raise ColumnError(f"{message} {advice}.")
    if question and not readings:
        message += " If it has none, give it as the responses to a benchmark that has."
    ways = suggestions.combined(options)
    if own and not responses and not response_column.is_evident(table):
        others = response_column.unexplained(table, golds if len(readings) == 1 else ())
        ways = suggestions.combined(options | {suggestions.RESPONSE: others}) or ways
    raise ColumnError(message, ways, of_benchmark=True)


def _from_plugin(
    name: str, reference: str, config: BenchmarkConfig, sources: Sources, own: ResponsesConfig | None
) -> tuple[Benchmark, Index]:
    for setting in ("where", "slices", "columns", "answer_separator", "sheet", "encoding", "rows"):
        if getattr(config, setting):
            raise InputError(f"{setting} has no effect on the format {reference}, which reads its own file.")
    source = sources.check(config)
    function = plugins.load(reference)
    try:
        yielded = list(function(config.path))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{source}: {reference} failed: {type(error).__name__}: {error}") from error
    tasks = tuple(config.tasks or ("equivalence",))
    rows, wanted = [], []
    for position, given in enumerate(yielded):
        try:
            rows.append(item := _plugin_item(given))
            if config.split is None or slice_name(split=config.split) in item.slices:
                _check(item, tasks)
                wanted.append(position)
        except CellError as problem:
            raise InputError(f"{source}, item {position + 1} from {reference}: {problem}") from None

    notes: list[str] = []
    groups = _merge(source, rows, dict.fromkeys(wanted, ""), own is not None, notes)
    items, index = _sample(rows, range(1, len(rows) + 1), groups, config)
    index.narrowed |= len(wanted) < len(rows)
    return Benchmark(name, reference, tuple(_thin_distractors(items, config)), tasks, tuple(notes)), index


def _read_rows(
    file: BenchmarkFile, form: Format, wanted: set[int], own: ResponsesConfig | None
) -> tuple[list[Item], dict[int, str]]:
    """An item for every row, and the positions of the rows to score, each with its `system_column` value or "".

    Other rows still count: the index must know their questions and answers, and they may supply distractors.
    """
    table = file.table
    read = form.reader(file)
    slice_columns = {cells.name(given): table.named(given, "slices") for given in file.config.slices}
    system_column = table.named(own.system_column, "system_column") if own and own.system_column else None
    rows, systems = [], {}
    for position, row in enumerate(table.rows):
        file_id, question, item, answers = "", "", None, tuple[str, ...]()
        try:
            question = file.question(row)
            file_id = file.id(row)
            system = cells.fold(cells.text(row.get(system_column)))
            if position in wanted or form.distractors is not None:
                item = read(row)
            else:
                answers = file.answers(row)
            if position in wanted and item is not None:
                if slice_columns:
                    item = replace(item, slices=distinct([*item.slices, *_slices(row, slice_columns)]))
                _check(item, file.tasks)
                systems[position] = system
        except CellError as problem:
            # `where` is how a user leaves out broken rows.
            if position in wanted:
                raise table.error(position, problem) from None
        rows.append(item or Item(file_id, question, answers))
    return rows, systems


def _merge(
    source: str, rows: Sequence[Item], systems: Mapping[int, str], has_responses: bool, notes: list[str]
) -> dict[str, list[int]]:
    """Give each distinct item a unique id, and list the positions of its rows. Stored keys depend on these ids."""
    groups: dict[Hashable, list[int]] = {}
    seen: Counter[Hashable] = Counter()
    for position, system in systems.items():
        item = rows[position]
        question = question_key(item.question)
        if has_responses:
            # Each row is an item, and a question's k-th row is the same item for every system.
            asked = (question, frozenset(item.answers), item.category)
            seen[system, asked] += 1
            key: Hashable = (asked, seen[system, asked])
        else:
            key = (question, _content(item))
        groups.setdefault(key, []).append(position)
    if not groups:
        raise InputError(f"{source}: no question is left. Check the file, where and split.")
    if has_responses and (repeats := sum(count - 1 for count in seen.values())):
        notes.append(
            f"{source}: {repeats:,} of its rows ask an earlier row's question, and each counts as an item. "
            "If they are from different systems, set system_column."
        )
    if not has_responses and (repeats := len(systems) - len(groups)):
        notes.append(f"{source}: {repeats:,} of its rows repeat an earlier one, and count only once.")

    by_id: dict[str, list[int]] = {}
    uses: Counter[str] = Counter()
    for positions in groups.values():
        first = rows[positions[0]]
        # The letter stops a spreadsheet from reading the id as a number.
        item_id = stem = first.id or "q" + _digest(question_key(first.question))[:12]
        while item_id in by_id:
            uses[stem] += 1
            item_id = f"{stem}#{uses[stem] + 1}"
        by_id[item_id] = positions
    return by_id


def _sample(
    rows: Sequence[Item], numbers: Sequence[int], groups: Mapping[str, list[int]], config: BenchmarkConfig
) -> tuple[list[Item], Index]:
    """The items that `limit` keeps, in file order, and an index of every row."""
    items = [replace(rows[positions[0]], id=item_id) for item_id, positions in groups.items()]
    if config.limit is not None:
        chosen = {item.id for item in sorted(items, key=lambda item: _seed(item, config))[: config.limit]}
        items = [item for item in items if item.id in chosen]
    index = Index(narrowed=len(items) < len(groups))
    item_ids = {numbers[position]: item.id for item in items for position in groups[item.id]}
    for number, row in zip(numbers, rows, strict=True):
        index.add(row, number, item_ids.get(number))
    return items, index


def _thin_distractors(items: list[Item], config: BenchmarkConfig) -> list[Item]:
    if config.distractors is None:
        return items
    return [distractors.thin(item, config.distractors, random.Random(_seed(item, config))) for item in items]


def _add_distractors(items: list[Item], rows: list[Item], default: int, file: BenchmarkFile) -> list[Item]:
    count = default if file.config.distractors is None else file.config.distractors
    if not any(item.paragraphs for item in items):
        return items
    pool = distractors.Pool(rows)
    changed = [pool.add(item, count, random.Random(_seed(item, file.config))) for item in items]
    short = sum(0 < len(new.paragraphs) < len(old.paragraphs) + count for old, new in zip(items, changed, strict=True))
    if short and "cheatability" in file.tasks:
        file.notes.append(
            f"{file.table.name}: too few other articles to give {short:,} of its questions {count} distractors."
        )
    return changed


def _seed(item: Item, config: BenchmarkConfig) -> str:
    """It depends only on `seed` and the question, so other rows and new releases of the file can't change it."""
    return _digest(f"{config.seed}:{question_key(item.question)}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _format_name(table: Table, given: str | None) -> str:
    if given is None:
        for name, form in FORMATS.items():
            with suppress(CellError):
                if form.recognises(table):
                    return name
    if (name := cells.name(given or "")) not in FORMATS:
        raise InputError(f"{table.name}: unknown format {given}. {suggestion(name, FORMATS)}")
    return name


def _response_columns(table: Table, own: ResponsesConfig | None) -> tuple[str, ...]:
    """Those that the config names, in a file that holds responses too. They are never taken for gold answers."""
    if own is None:
        return ()
    names = own.column if isinstance(own.column, list) else [own.column or own.columns.get("response", "")]
    return tuple(table.named(name, "column") for name in names if name)


def _slices(row: Row, slice_columns: dict[str, str]) -> list[str]:
    found = []
    for key, column in slice_columns.items():
        value = cells.structure(row.get(column))
        values = distinct(value if isinstance(value, list) else [row.get(column)])
        found += [slice_name(**{key: one}) for one in values]
    return found


def _check(item: Item, tasks: tuple[str, ...]) -> None:
    if not item.question:
        raise CellError("the question is empty. Fill it in, or delete the row.")
    judged = item.category is None and not _TASKS_WITH_GOLD.isdisjoint(tasks)
    if not item.answers and (judged or (item.paragraphs and "cheatability" in tasks)):
        raise CellError(f"no gold answer for {cells.shown(item.question)}. Add one, or leave the row out with where.")


def _plugin_item(item: object) -> Item:
    """What a plug-in yielded, checked and with its text cleaned as a table's is."""
    if not isinstance(item, Item):
        raise CellError(f"is {cells.shown(item)}. Yield a ragbench.types.Item.")
    for field in fields(Item):
        if field.default == () and not isinstance(getattr(item, field.name), tuple | list):
            raise CellError(f"{field.name} is {cells.shown(getattr(item, field.name))}. Make it a tuple.")
    if not all(isinstance(paragraph, Paragraph) for paragraph in item.paragraphs):
        raise CellError("a paragraph is not a ragbench.types.Paragraph. Make it one.")
    if item.category is not None and item.category not in CATEGORIES:
        raise CellError(f"unknown category {item.category}. {suggestion(str(item.category), CATEGORIES)}")
    if item.paragraph_names and len(item.paragraph_names) != len(item.paragraphs):
        raise CellError("paragraph_names and paragraphs differ in length. Give each paragraph one name.")
    return Item(
        cells.text(item.id),
        cells.text(item.question).strip(),
        distinct(item.answers),
        tuple(name.lower() for name in distinct(item.slices)),
        item.category,
        cells.text(item.reason) or None,
        tuple(Paragraph(cells.text(one.title), cells.text(one.text), one.supporting) for one in item.paragraphs),
        distinct(item.facts),
        tuple(map(cells.text, item.paragraph_names)),
        cells.text(item.topic),
        distinct(item.evidence_ids),
    )
