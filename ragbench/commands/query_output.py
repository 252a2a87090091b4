"""What `withhold` and `generate` show of the queries that they made."""

import heapq
import math
from collections import Counter

from ragbench import files
from ragbench.commands.spreadsheet import as_workbook, for_a_cell
from ragbench.inference.requests import digest
from ragbench.queries.query_set import ANSWERABLE, CORPUS, FULLY, PARTLY, QUERIES, Evidence, Query, QuerySet
from ragbench.report import printing

REVIEW_FILE = "to_review.xlsx"

KIND_NAMES = {FULLY: "fully unanswerable", PARTLY: "partly unanswerable", ANSWERABLE: ANSWERABLE}
_WIDTHS = {"id": 9, "kind": 20, "question": 50, "answer_or_reason": 30, "evidence": 90, "review": 20}
_REVIEWS = ("good", "unnatural", "needs fewer hops", "wrong answer", "wrong kind")


def show_yields(made: QuerySet) -> None:
    rows = [
        [
            each["check"],
            each["checked"],
            each["dropped"],
            each["failed"] or "",
            f"{1 - each['dropped'] / each['checked']:.0%}",
        ]
        for each in made.yields
        if each["checked"]
    ]
    printing.table("Checks", ("Check", "Checked", "Dropped", "Of those, check failed", "Yield"), rows)


def show_queries(made: QuerySet, folder: str) -> None:
    counts = Counter((each.kind, each.num_hops) for each in made.queries)
    hops = sorted({count for _, count in counts}, key=lambda count: count or math.inf)
    kinds = Counter(each.kind for each in made.queries)
    rows = [
        [KIND_NAMES.get(kind, kind), kinds[kind], *(counts[kind, each] or "" for each in hops)]
        for kind in dict.fromkeys([*KIND_NAMES, *sorted(kinds)])
        if kinds[kind]
    ]
    printing.table("Queries", ("Kind", "All", *(f"{each or 'No'} hop{'s' * (each != 1)}" for each in hops)), rows)
    printing.line()
    for note in made.notes:
        printing.line(f"note: {note}")
    printing.line(
        f"Wrote {len(made.queries):,} queries to {files.join(folder, QUERIES)}. The systems under test must index only "
        f"{files.join(folder, CORPUS)}, which has {len(made.kept):,} documents. {len(made.withheld):,} are withheld."
    )


def write_review_sample(made: QuerySet, folder: str, size: int, seed: int) -> None:
    """In a random order, so that any top part of it is a random sample too."""
    location = files.join(folder, REVIEW_FILE)
    if files.exists(location):
        printing.line(f"{location} is left as it is, since it may hold reviews. Move it to get a new sample.", "yellow")
        return
    sample = heapq.nsmallest(size, made.queries, key=lambda each: digest(seed, each.id))
    rows = [list(_WIDTHS), *([for_a_cell(text, QUERIES) for text in _cells(each)] for each in sample)]
    files.write_bytes(location, as_workbook(rows, list(_WIDTHS.values()), [_REVIEWS] * len(sample)))
    printing.line(f"Wrote a random sample of {len(sample):,} to {location}.")


def _cells(query: Query) -> list[str]:
    evidence = "\n\n".join(map(_piece, query.evidence))
    answer = " | ".join(query.answers) or query.reason
    return [query.id, KIND_NAMES.get(query.kind, query.kind), query.question, answer, evidence, ""]


def _piece(evidence: Evidence) -> str:
    text = " ".join((evidence.quote or evidence.text).split())
    return f"[{'withheld' if evidence.withheld else 'kept'}] {evidence.title} ({evidence.id})\n{text}"
