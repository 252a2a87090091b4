"""Join one system's response file to a benchmark."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ragbench.config.remedies import ColumnError
from ragbench.config.schema import BenchmarkConfig, ResponsesConfig
from ragbench.datasets import columns, gold, response_column, response_rows, suggestions
from ragbench.datasets.index import Index
from ragbench.datasets.sources import Sources, same_source
from ragbench.datasets.tables import cells, conversations
from ragbench.datasets.tables.cells import CellError
from ragbench.datasets.tables.table import Row, Table
from ragbench.errors import InputError
from ragbench.types import Benchmark, Input, Response, Responses, question_key

# From this share of exact gold answers on, a column that could hold either gets a note.
_SUSPICIOUS_SHARE = 0.9
_HOW_TO_NAME = "give --column, or set column in a config"


def load_responses(
    config: ResponsesConfig,
    benchmark: Benchmark,
    benchmark_config: BenchmarkConfig,
    sources: Sources,
    inputs: Callable[[], Mapping[str, Input]],
    wanted: response_rows.Wanted,
    shared: bool = False,
) -> Responses:
    """With `shared`, the file serves every benchmark, so it may have nothing for this one."""
    index = sources.indexes[benchmark.name]
    own = index.source is not None and same_source(config, benchmark_config)
    if own:
        inherited = {"columns": benchmark_config.columns | config.columns, "rows": benchmark_config.rows}
        config = config.model_copy(update=inherited | {"encoding": config.encoding or benchmark_config.encoding})
    table = sources.table(config)
    keys = _keys(table, benchmark_config, index, own)
    notes = list(table.notes)
    if (response := response_rows.named_response(table, config)) is None:
        response = _unnamed_response(table, keys, index, benchmark_config, wanted, notes)
    reply = response_rows.find_columns(table, config, wanted, response, notes)
    join = _Join(table, benchmark, index, reply, inputs, own, keys)

    positions = table.select(config.where)
    if not config.system_column:
        _check_one_variant(table, [one for one in positions if not own or index.by_row.get(table.numbers[one])])
    for position in positions if own else _of_benchmark(table, positions, benchmark.name, shared):
        try:
            join.add(table.rows[position], table.numbers[position])
        except _ConflictError as conflict:
            systems = [] if config.system_column else suggestions.system_columns(table, keys.of, [response])
            readings = [{"system_column": column} for column in systems]
            raise ColumnError(str(table.error(position, conflict)), readings) from None
        except CellError as problem:
            raise table.error(position, problem) from None

    if join.by_item or join.by_input:
        sources.taken.add(table, question=[keys.question], id=[keys.id, keys.input_id], response=[response])
        return Responses(join.by_item, join.by_input, tuple(join.unmatched), (*notes, *join.notes()))
    if shared:
        return Responses()
    raise InputError(f"{table.name}: no row matches the benchmark {benchmark.name}. {join.why_nothing()}")


class _ConflictError(CellError):
    """Two rows answer the same question differently."""


@dataclass(frozen=True, slots=True)
class _Keys:
    """The columns that say what a row answers. `id` is only for a file that has neither of the others."""

    question: str | None
    id: str | None
    input_id: str | None

    def of(self, row: Row) -> str:
        return cells.identifier(row.get(self.id)) if self.id else conversations.question(row.get(self.question))


def _keys(table: Table, benchmark: BenchmarkConfig, index: Index, own: bool) -> _Keys:
    question, input_id = table.find(*columns.QUESTION), table.find("input_id")
    if input_id or (question and (own or "question" in table.renamed or question in table.present(columns.QUESTION))):
        return _Keys(question, None, input_id)
    # A question under any other name may be a whole prompt, so ids come first.
    question = question or table.locate(columns.renamed(table.name, benchmark).get("question", "question"))
    if (file_id := table.find(*columns.ID)) and (index.by_id or not question):
        return _Keys(None, file_id, None)
    if question:
        return _Keys(question, None, None)
    offered = suggestions.text_columns(table, suggestions.QUESTION, columns.named_as_responses(table))
    readings = suggestions.row_paths(table) or suggestions.combined({suggestions.QUESTION: offered})
    advice = "" if readings else " Add the questions, or their ids."
    raise ColumnError(f"{table.name}: no question column; found {table.listing()}.{advice}", readings)


def _unnamed_response(
    table: Table, keys: _Keys, index: Index, benchmark: BenchmarkConfig, wanted: response_rows.Wanted, notes: list[str]
) -> str | None:
    """The response column of a file whose config names none. It adds notes on what else that might have been."""

    def is_gold(column: str, share: float) -> bool:
        if table.present(columns.OF_PREDICTIONS):
            return False
        compared = differing = 0
        for row in table.rows:
            with suppress(CellError):
                if answers := index.answers_to(keys.of(row), is_id=bool(keys.id)):
                    written = gold.answers_in(conversations.reply(row.get(column)), benchmark.answer_separator)
                    compared += 1
                    differing += set(map(cells.fold, answers)).isdisjoint(map(cells.fold, written))
            if differing > (1 - share) * len(table.rows):
                return False
        return compared > 0 and differing <= (1 - share) * compared

    golds = list(index.gold_columns) if index.source == table.identity else []
    if "answers" in table.renamed:
        golds.append(table.require("answers"))
    optional = wanted.retrieved and bool(table.find(*columns.RETRIEVED) or table.find(*columns.RETRIEVED_IDS))
    response = response_column.choose(table, golds, is_gold, optional=optional)
    if response is None:
        if others := response_column.unexplained(table, golds):
            notes.append(
                f"{table.name}: only its chunks were read. To score {others[0]} as the responses, {_HOW_TO_NAME}."
            )
    elif others := response_column.passed_over(table, response, golds):
        notes.append(
            f"{table.name}: only the column {table.spelt(response)} was scored. "
            f"To score {', '.join(others)} too, repeat --column, or list them under column in a config."
        )
    if response in columns.EITHER and is_gold(response, response_column.MOSTLY):
        is_suspicious = is_gold(response, _SUSPICIOUS_SHARE)
        if is_suspicious or (not golds and suggestions.prose_columns(table, [response, keys.question])):
            notes.append(
                f"{table.name}: {'nearly every' if is_suspicious else 'at least every other'} response in the column "
                f"{table.spelt(response)} is exactly a gold answer. "
                f"If the responses are in another column, {_HOW_TO_NAME}."
            )
    return response


def _check_one_variant(table: Table, positions: Sequence[int]) -> None:
    """Some tools write a question's row once for each filter or epoch. Pooled, they would count it several times."""
    if column := table.default("variant"):
        kept = set(positions)
        values = [value for value, rows in table.groups(column).items() if not kept.isdisjoint(rows)]
        if len(values) > 1:
            name = table.spelt(column)
            raise ColumnError(
                f"{table.name}: has responses for more than one {name}: {cells.shown(values)}. "
                "Each can be scored as a system.",
                [{"system_column": name}],
            )


def _of_benchmark(table: Table, positions: Sequence[int], name: str, shared: bool) -> Sequence[int]:
    """The rows that a `benchmark` column, as `export` writes it, doesn't give to another benchmark."""
    if not (column := table.find("benchmark")):
        return positions
    ours = {value for value in table.groups(column) if cells.fold(value) == cells.fold(name)}
    if not ours and not shared:
        return positions
    ours.add("")
    return [position for position in positions if cells.text(table.rows[position].get(column)).strip() in ours]


@dataclass(slots=True)
class _Join:
    table: Table
    benchmark: Benchmark
    index: Index
    reply: response_rows.ResponseColumns
    inputs: Callable[[], Mapping[str, Input]]
    own: bool
    keys: _Keys
    by_item: dict[str, Response] = field(default_factory=dict)
    by_input: dict[str, Response] = field(default_factory=dict)
    unmatched: dict[str, None] = field(default_factory=dict)
    _first_rows: dict[tuple[bool, str], int] = field(default_factory=dict)
    _unknown_inputs: int = 0
    _questions: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.keys.id:
            self._questions = {item.id: question_key(item.question) for item in self.benchmark.items}

    def add(self, row: Row, number: int) -> None:
        if self.keys.input_id and not self.own and (input_id := cells.text(row.get(self.keys.input_id)).strip()):
            self._add_reply(input_id, row, number)
            return
        for item_id in self.index.by_row.get(number, ()) if self.own else self._items(row):
            support = None
            if self.reply.support and self.reply.wanted.probe_fields:
                names = self.index.paragraph_names[item_id]
                support = response_rows.support(row.get(self.reply.support), names) if names else None
            self._keep(self.by_item, item_id, self.reply.read(row, support), number)

    def _items(self, row: Row) -> Iterable[str]:
        key = self.keys.of(row)
        if not key:
            column = self.keys.id or self.keys.question or self.keys.input_id
            raise CellError(f"{column} is empty, so the response belongs to nothing. Fill it in, or delete the row.")
        found = self.index.by_id.get(key) if self.keys.id else self.index.items_asking(key)
        if found is None:
            self.unmatched[key] = None
        elif self.keys.id and len({self._questions[item_id] for item_id in found}) > 1:
            raise CellError(f"several questions of the benchmark have the id {key}. Add a question column.")
        return found or ()

    def _add_reply(self, input_id: str, row: Row, number: int) -> None:
        if (shown := self.inputs().get(input_id)) is not None:
            names = [str(position) for position in range(len(shown.paragraphs))]
            support = response_rows.support(row.get(self.reply.support), names)
            self._keep(self.by_input, input_id, self.reply.read(row, support), number)
        elif question := conversations.question(row.get(self.keys.question)):
            # An empty list is a question that was left out of the run.
            if self.index.items_asking(question) != []:
                self.unmatched[input_id] = None
        elif self.index.narrowed:
            self._unknown_inputs += 1
        else:
            self.unmatched[input_id] = None

    def _keep(self, kept: dict[str, Response], key: str, new: Response, number: int) -> None:
        old = kept.get(key)
        # A failure is no response, so a later try that worked doesn't contradict it.
        if old is None or (old.error and not new.error):
            kept[key] = new
            self._first_rows[kept is self.by_input, key] = number
        elif old != new and not (new.error and (not old.error or old.retrieved == new.retrieved)):
            what = "label" if old == replace(new, label=old.label) else "response"
            raise _ConflictError(
                f"gives another {what} than row {self._first_rows[kept is self.by_input, key]} to the same "
                f"{'input' if kept is self.by_input else 'question'}. "
                "Delete one, filter with where, or set system_column if they are different systems."
            )

    def notes(self) -> list[str]:
        name, notes = self.table.name, []
        if self.reply.response and all(each.error for each in (*self.by_item.values(), *self.by_input.values())):
            notes.append(
                f"{name}: no row has a response in {self.table.spelt(self.reply.response)}, so none is scored."
            )
        if self._unknown_inputs:
            notes.append(
                f"{name}: {self._unknown_inputs:,} of its replies are to inputs that are not in this run of "
                f"{self.benchmark.name}, perhaps because of where, split or limit."
            )
        if self.keys.id and self.benchmark.format == "freshqa":
            notes.append(
                f"{name} has no questions, so it was joined by id. FreshQA's ids change between releases: "
                "make sure that this is the release that was answered."
            )
        return notes

    def why_nothing(self) -> str:
        if self.keys.id and not self.index.by_id:
            return "The file has only ids, and the benchmark has none. Add a question column."
        if not self.unmatched:
            return "Its questions are not among those that where, split and limit keep. Loosen them."
        first = cells.shown(next(iter(self.unmatched)))
        if self.keys.input_id:
            return f"It starts with {first}. Answer a new export, made with this run's benchmark settings."
        item = self.benchmark.items[0]
        expected = cells.shown(item.id if self.keys.id else item.question)
        return f"It starts with {first}, and the benchmark with {expected}. Check that they belong together."
