"""The rows of MuSiQue-Full that have `answerable: false`, each of which lacks a supporting paragraph."""

from dataclasses import replace
from typing import Any

from ragbench.config import BenchmarkConfig
from ragbench.datasets import Sources, columns, gold, load_benchmark
from ragbench.datasets.formats.format import distinct
from ragbench.datasets.formats.musique import read_paragraphs
from ragbench.datasets.tables import cells
from ragbench.datasets.tables.cells import CellError
from ragbench.datasets.tables.table import Row, Table
from ragbench.errors import InputError
from ragbench.queries.withholding import Question
from ragbench.types import Item, Paragraph, question_key


def with_unanswerable_rows(config: BenchmarkConfig, sources: Sources) -> list[Question]:
    """All the file's questions. Such a row takes the place of its answerable twin, which asks the same."""
    table = sources.table(config)
    if config.limit:
        raise InputError("--unanswerable-rows needs every row, so leave limit out.")
    wanted = table.select(config.where)
    rows: list[tuple[Item, list[_Step]]] = []
    # Questions share their single steps, so another row may have the paragraph that one lacks.
    of_step: dict[str, Paragraph] = {}
    for position in wanted:
        row = table.rows[position]
        try:
            item = _item(table, row)
            steps = [
                _Step(each, item)
                for each in cells.entries(row.get(table.find("question_decomposition")), "question_decomposition")
            ]
            if cells.boolean(row.get(table.find("answerable")), "answerable") is False:
                rows.append((item, steps))
        except CellError as problem:
            raise table.error(position, problem) from None
        of_step |= {step.id: step.paragraph for step in steps if step.id and step.paragraph}
    if not rows:
        raise InputError(f"{table.name}: has no rows with answerable false. Use a file of MuSiQue-Full.")
    answerable = load_benchmark("benchmark", config, sources).items if len(rows) < len(wanted) else ()
    questions = {each.id: Question(each) for each in answerable}
    twins = {question_key(each.item.question): each for each in questions.values()}
    for item, steps in rows:
        twin = twins.get(question_key(item.question))
        if twin:
            needed, unknown = [each for each in twin.item.paragraphs if each.supporting], []
        elif steps:
            found = [step.paragraph or of_step.get(step.id) for step in steps]
            needed = [each for each in found if each]
            unknown = [step.answer for step, each in zip(steps, found, strict=True) if not each]
        else:
            needed, unknown = [each for each in item.paragraphs if each.supporting], list(item.answers[:1])
        own = {(each.title, each.text) for each in item.paragraphs}
        lacking = tuple(each for each in needed if (each.title, each.text) not in own)
        if not (lacking or unknown):
            raise InputError(f"{table.name}: {item.id} has answerable false, but lacks no supporting paragraph.")
        others = (
            replace(each, supporting=False) for each in (*item.paragraphs, *(twin.item.paragraphs if twin else ()))
        )
        item = replace(twin.item if twin else item, paragraphs=(*needed, *others), paragraph_names=())
        if not twin and (not item.id or item.id in questions):
            item = replace(item, id=f"{item.id}#{len(questions) + 1}")
        questions[item.id] = Question(item, lacking, tuple(unknown))
    return list(questions.values())


class _Step:
    def __init__(self, given: Any, item: Item) -> None:
        fields = cells.record(given, "question_decomposition")
        self.id, self.answer = cells.identifier(fields.get("id")), cells.text(fields.get("answer"))
        by_name = dict(zip(item.paragraph_names, item.paragraphs, strict=True))
        own = by_name.get(cells.identifier(fields.get("paragraph_support_idx")))
        self.paragraph = own and replace(own, supporting=True)


def _item(table: Table, row: Row) -> Item:
    paragraphs, names = read_paragraphs(row.get(table.require("paragraphs")))
    answers = gold.answers_in(row.get(table.require("answers", "answer")), None)
    aliases = cells.entries(row.get(table.find("answer_aliases")), "answer_aliases")
    question = cells.text(row.get(table.require(*columns.QUESTION))).strip()
    own_id = cells.identifier(row.get(table.find(*columns.ID)))
    return Item(own_id, question, distinct([*answers, *aliases]), paragraphs=paragraphs, paragraph_names=names)
