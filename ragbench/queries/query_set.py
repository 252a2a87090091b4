"""The folder that `withhold` and `generate` write: a corpus, what was withheld from it, and the queries."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import ragbench
from ragbench import files
from ragbench.corpus.documents import Document
from ragbench.errors import InputError, RagbenchError
from ragbench.redaction import redact, redact_config
from ragbench.results.versioned import read_versioned, write_json
from ragbench.types import DEFAULT_CATEGORY

FORMAT_VERSION = 1
ANSWERABLE, FULLY, PARTLY = "answerable", "fully", "partly"
CORPUS, WITHHELD, QUERIES, DROPPED = "corpus.jsonl", "withheld.jsonl", "queries.jsonl", "dropped.jsonl"
SUMMARY = "summary.json"


@dataclass(frozen=True, slots=True)
class Evidence:
    # Of a document that holds it.
    id: str
    title: str
    text: str
    withheld: bool = False
    byline: str = ""
    # The words of the text that the query rests on.
    quote: str = ""


@dataclass(frozen=True, slots=True)
class Query:
    id: str
    question: str
    answers: tuple[str, ...]
    # ANSWERABLE, FULLY, PARTLY, or one of the five categories that don't depend on the corpus.
    kind: str
    evidence: tuple[Evidence, ...] = ()
    num_hops: int | None = None
    reason: str = ""

    def as_row(self) -> dict[str, Any]:
        lacks_evidence = self.kind in (FULLY, PARTLY)
        return {
            "id": self.id,
            "question": self.question,
            "answers": self.answers,
            "category": DEFAULT_CATEGORY if lacks_evidence else self.kind,
            "unanswerable": self.kind if lacks_evidence else None,
            "num_hops": self.num_hops,
            "reason": self.reason or None,
            "evidence": [_without_blanks(asdict(each)) for each in self.evidence],
        }


@dataclass(frozen=True, slots=True)
class Dropped:
    query: Query
    check: str
    why: str
    # The check couldn't be made, which says nothing of the query.
    failed: bool = False


@dataclass(frozen=True)
class QuerySet:
    kept: Sequence[Document]
    withheld: Sequence[Document]
    queries: Sequence[Query]
    dropped: Sequence[Dropped]
    # For each check, in order, how many candidates it was made on.
    checked: dict[str, int]
    notes: list[str] = field(default_factory=list)

    @property
    def yields(self) -> list[dict[str, Any]]:
        """`failed` counts those of the dropped candidates on which the check couldn't be made."""
        dropped = Counter(each.check for each in self.dropped)
        failed = Counter(each.check for each in self.dropped if each.failed)
        return [
            {"check": check, "checked": count, "dropped": dropped[check], "failed": failed[check]}
            for check, count in self.checked.items()
        ]


def extent(withheld: Sequence[bool]) -> str:
    """A query's kind, given whether each piece of its evidence is withheld."""
    return FULLY if all(withheld) else PARTLY if any(withheld) else ANSWERABLE


def main_cause(dropped: Sequence[Dropped]) -> str:
    ((check, count),) = Counter(each.check for each in dropped).most_common(1)
    example = next(each.why for each in dropped if each.check == check).rstrip(".")
    last = f", and {dropped[-1].check} the last" if dropped[-1].check != check else ""
    return f"The check {check} dropped {count:,} of {len(dropped):,}{last}. An example of {check}: {example}."


def check_folder(folder: str, inputs: Iterable[object]) -> None:
    """Only files that these commands wrote may be replaced, and only if they can be made again."""
    present = {
        name: each
        for name in (CORPUS, WITHHELD, QUERIES, DROPPED, SUMMARY)
        if files.exists(each := files.join(folder, name))
    }
    read = {files.resolve(each)[1] for each in inputs if isinstance(each, str)}
    for location in (each for each in present.values() if files.resolve(each)[1] in read):
        raise InputError(f"{location}: is an input, and would be replaced. Give another --output-dir.")
    summary: dict[str, Any] = {}
    with suppress(InputError):
        summary = read_versioned(files.join(folder, SUMMARY), FORMAT_VERSION)
    if present and "made_by" not in summary:
        raise InputError(
            f"{folder}: has a {next(iter(present))} that withhold or generate didn't write. Give another --output-dir."
        )
    if QUERIES in present and files.sha256(present[QUERIES]) != summary.get("queries_sha256"):
        raise InputError(
            f"{present[QUERIES]}: has been edited, and would be replaced. Move it, or give another --output-dir."
        )


def write_query_set(folder: str, made: QuerySet, made_by: dict[str, Any]) -> None:
    """The same queries give the same bytes. queries.jsonl comes last, so it is never beside another run's corpus."""
    if not made.queries and files.exists(files.join(folder, QUERIES)):
        raise RagbenchError(f"no query is left, so the earlier ones in {folder} are kept. {main_cause(made.dropped)}")
    queries = b"".join(_line(each.as_row()) for each in made.queries)
    summary = {
        "format_version": FORMAT_VERSION,
        "made_by": redact_config({"ragbench": ragbench.__version__} | made_by),
        "documents": {"kept": len(made.kept), "withheld": len(made.withheld)},
        "candidates": len(made.queries) + len(made.dropped),
        "queries": dict(sorted(Counter(each.kind for each in made.queries).items())),
        "checks": made.yields,
        "notes": [redact(note) for note in made.notes],
        "queries_sha256": hashlib.sha256(queries).hexdigest(),
    }
    files.remove(files.join(folder, QUERIES))
    write_json(files.join(folder, SUMMARY), summary)
    tables: dict[str, Iterable[dict[str, Any]]] = {
        CORPUS: (_without_blanks(asdict(each)) for each in made.kept),
        WITHHELD: (_without_blanks(asdict(each)) for each in made.withheld),
        DROPPED: ({"check": each.check, "why": redact(each.why)} | each.query.as_row() for each in made.dropped),
    }
    for name, rows in tables.items():
        with files.writing(files.join(folder, name)) as file:
            file.writelines(map(_line, rows))
    if not queries:
        raise RagbenchError(f"no query is left. {main_cause(made.dropped)} {files.join(folder, DROPPED)} has them all.")
    files.write_bytes(files.join(folder, QUERIES), queries)


def _without_blanks(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value != "" or name in ("id", "title")}


def _line(row: dict[str, Any]) -> bytes:
    # Some readers of JSON Lines end a line at these too.
    breaks = {ord(each): f"\\u{ord(each):04x}" for each in "\x85\u2028\u2029"}
    text = json.dumps(row, ensure_ascii=False)
    return f"{text if text.isascii() else text.translate(breaks)}\n".encode()
