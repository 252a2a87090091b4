"""The model that writes and checks candidates, and what it is asked."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from ragbench.config.loading import parse_yaml
from ragbench.corpus.chunks import Chunk
from ragbench.inference.client import InferenceClient
from ragbench.inference.models import Model
from ragbench.inference.requests import Requests
from ragbench.spool import EMPTY, Spool
from ragbench.tasks.prompting import quote
from ragbench.types import LASTING_FAILURES, Example, Prompt

Request = tuple[Prompt, str]

# A name in any of Markdown's dress, and its value on that line or the next, unless that line has a name of its own.
_FIELD = re.compile(
    r"^[ \t>*#_-]*(?:\d[.)] *)?[*_]*([a-z]+(?: \d+)?)[ *_]*:[*_]*+(?:[ \t]*+|\s*+(?![^\n:]{0,16}:))(\S.*)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Reply:
    text: str
    label: str | None
    # Why there is no reply.
    error: str | None


class Generator:
    """It stays loaded between calls."""

    def __init__(self, client: InferenceClient, model: Model) -> None:
        self._client, self._model = client, model
        # The requests that failed in a way that the next run tries again.
        self.to_retry = 0

    def ask(self, asked: Sequence[Request]) -> list[Reply]:
        if not asked:
            return []
        requests = as_requests(asked)
        completed = self._client.complete(self._model, requests, keep_loaded=True)
        if completed.stopped:
            raise completed.stopped
        rows = completed.table.select(["label", "failure", "error"]).to_pylist()
        self.to_retry += sum(row["failure"] not in (None, *LASTING_FAILURES) for row in rows)
        return [
            Reply(text, row["label"], row["failure"] and (row["error"] or row["failure"]))
            for row, text in zip(rows, requests.spool.each(completed.table["text"]), strict=True)
        ]


def as_requests(asked: Sequence[Request]) -> Requests:
    spool, prompts = Spool(), tuple(dict.fromkeys(prompt for prompt, _ in asked))
    indexes = np.array([prompts.index(prompt) for prompt, _ in asked], dtype=np.int16)
    return Requests(
        spool, prompts, indexes, spool.add(text for _, text in asked).to_numpy(), np.full(len(asked), EMPTY)
    )


@cache
def prompt_named(name: str, category: str | None = None) -> Prompt:
    """From rubrics.yaml. One with choices gets a verdict, and any other free text."""
    file = parse_yaml(resources.files("ragbench.queries").joinpath("rubrics.yaml").read_bytes(), name, as_text=True)
    own = file[name]
    rubric = own["rubric"].replace("{category}", file["categories"][category].strip() if category else "").strip()
    examples = tuple(
        Example(each["item"].strip(), each.get("explanation", ""), each["reply"].strip())
        for each in own.get("examples", ())
    )
    return Prompt("reasoned" if "choices" in own else "text", rubric, examples, tuple(own.get("choices", ())))


def show(chunks: Iterable[Chunk] = (), **fields: str) -> str:
    """Numbered passages and then the fields, each quoted on a line of its own so that none can pose as another."""
    passages = [
        f"Passage {number}{f', from {quote(chunk.heading)}' if chunk.heading else ''}: {_one_line(chunk.text)}"
        for number, chunk in enumerate(chunks, start=1)
    ]
    return "\n".join([*passages, *(f"{name.capitalize()}: {_one_line(text)}" for name, text in fields.items())])


def _one_line(text: str) -> str:
    return quote(" ".join(text.split()))


def fields_of(reply: str) -> dict[str, str]:
    """The lines of the form `Name: value`, by their names in lower case. Of two with one name, the later counts."""
    return {name.lower(): _unquoted(value.strip()) for name, value in _FIELD.findall(reply)}


def _unquoted(value: str) -> str:
    for start, end in ('""', "\u201c\u201d", ("**", "**")):
        inner = value[len(start) : -len(end)]
        if value.startswith(start) and value.endswith(end) and end not in inner.replace('\\"', ""):
            return inner.replace('\\"', '"').strip()
    return value
