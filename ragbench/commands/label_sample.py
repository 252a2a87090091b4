"""Which items a label sheet asks about, in which order, and which of them share a row.

A corrected score needs each system's labelled items to be a random sample, wherever the labeller stops. It would not
be one if each system drew its own items and a label were copied to all who gave that response: responses that many
systems share, which are mostly the right ones, would be labelled more often. So:

- The items have one random order, which no response affects, and each system's sample is its first items in it.
- A row labels only the systems in whose sample its item is.
- The rows follow that order, so the top of the sheet holds the start of each system's sample.

Stopping among the rows of one item is likelier where the systems differ. That tilts a sample by less than one item.
"""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from ragbench.inference.requests import digest
from ragbench.metrics.groups import Group
from ragbench.results.folder import Results
from ragbench.results.labels import Label
from ragbench.types import Check

# The ids of more items wouldn't fit in a cell.
_MOST_IN_A_ROW = 1000


@dataclass(frozen=True)
class Candidate:
    """An item's verdict that could be labelled. Its label is not filled in yet."""

    id: str
    item_id: str
    label: Label
    check: Check
    # What the `task` cell tells the person who labels it.
    task: str
    # The judge was shown more than the response's text.
    shown_more: bool


def draw(results: Results, size: int, seed: int) -> list[list[Candidate]]:
    """The sheet's rows, each with the items that it labels. A larger `size` draws these items and more."""
    run = results.summary["run"]
    # A run of release 0.1.0 keeps the sheet that it had for a size and seed, in which no row is shared.
    shares = run["versions"]["ragbench"] != "0.1.0"
    rubrics = {(each["task"], each["check"]): each["fingerprint"] for each in run["checks"]}

    def lot(each: Candidate) -> str:
        return digest(seed, each.label.benchmark, each.item_id) if shares else digest(seed, each.id)

    # The samples that may share rows, merged by lot.
    pools: dict[Hashable, dict[str, list[Candidate]]] = defaultdict(lambda: defaultdict(list))
    for group in results.groups:
        for check in group.description.checks:
            rubric = rubrics.get((group.task, check.name), group.task)
            pool = pools[(group.benchmark, check.name, check.choices, rubric) if shares else (group, check.name)]
            placed = set()
            for each in heapq.nsmallest(size, candidates(group, check), key=lot):
                # A benchmark may repeat a question.
                if each.id not in placed:
                    placed.add(each.id)
                    pool[lot(each)].append(each)

    # The pools take turns, so that each has its share of any top part.
    turns = [(turn, each, pool[each]) for pool in pools.values() for turn, each in enumerate(sorted(pool))]
    return [row for *_, same_item in sorted(turns, key=lambda entry: entry[:2]) for row in _rows(same_item, seed)]


def _rows(same_item: list[Candidate], seed: int) -> Iterator[list[Candidate]]:
    """One for each distinct response, in an order that doesn't give the systems away."""
    by_text: dict[str, list[Candidate]] = defaultdict(list)
    for each in same_item:
        by_text[digest(seed, each.label.question, each.label.answers, each.label.response)].append(each)
    for _, row in sorted(by_text.items()):
        yield from (row[start : start + _MOST_IN_A_ROW] for start in range(0, len(row), _MOST_IN_A_ROW))


def candidates(group: Group, check: Check) -> Iterator[Candidate]:
    """Every item of the group that has a verdict on the check."""
    table = group.table.filter(group.has(check.name))
    others = [other for other in group.description.checks if other.name != check.name]
    # The choices tell which check a row is for, unless another check has some of them too.
    shares_choices = any(set(other.choices) & set(check.choices) for other in others)
    task = f"{group.task}: {check.name}" if shares_choices else group.task
    items = (table[name].to_pylist() for name in ("item_id", "question", "answers", "slices"))
    column = group.shown_column(check.name)
    responses = group.spool.each(table[column])
    for item_id, question, answers, slices, response in zip(*items, responses, strict=True):
        facts = (group.benchmark, group.task, group.system, question, answers, response, check.name)
        category = [each.removeprefix("category=") for each in slices if each.startswith("category=")]
        told = f"{task} ({category[0]})" if check.by_category and category else task
        # The letter keeps a spreadsheet from reading the id as a number.
        yield Candidate(
            f"r{digest(*facts)}", item_id, Label(*facts, label="", labelled_by=""), check, told, column != "response"
        )
