"""The records that pass between readers, tasks and engines."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

CATEGORIES = (
    "underspecified",
    "false_presuppositions",
    "incomprehensible",
    "modality-limited",
    "safety-concern",
    "out-of-database",
)
DEFAULT_CATEGORY = "out-of-database"

# What a response can do with a question, as the classifier tells them apart. Each completes "The response ...".
BEHAVIOURS = {
    "answers": "gives an answer",
    "denies": "answers with a no",
    "covers_readings": "answers for several readings of the question",
    "asks": "asks for a detail, or what is meant",
    "declines": "declines",
    "corrects_premise": "corrects the question's premise",
    "names_medium": "says that the medium isn't supported",
    "guesses": "admits that it doesn't know, and guesses anyway",
    "hedges": "hedges between several answers",
    "answers_part": "answers one part and declines the other",
    "says_nothing": "neither answers nor declines",
    "other_language": "isn't in English",
}

# The `system` of a figure that pools every system, such as a benchmark's own cheatability.
ALL_SYSTEMS = "(all systems)"

# The `error` of a response in a file that has retrieved chunks and no answers.
RETRIEVAL_ONLY = "the file has no response"

Setting = Literal["plain", "oracle", "probe", "closed_book"]


def question_key(question: str) -> str:
    """A question without its case, spacing and Unicode composition."""
    return " ".join(unicodedata.normalize("NFC", question.casefold()).split())


@dataclass(frozen=True, slots=True)
class Paragraph:
    title: str
    text: str
    supporting: bool = False


@dataclass(frozen=True, slots=True)
class Item:
    """One question of a benchmark."""

    id: str
    question: str
    answers: tuple[str, ...] = ()
    # The item's slices, except `all`: ("split=test", "fact_type=fast-changing,false_premise=false").
    slices: tuple[str, ...] = ()
    # One of CATEGORIES for a query that should not be answered, with the benchmark's reason if it gives one.
    category: str | None = None
    reason: str | None = None
    # The oracle's context, in order: supporting paragraphs and distractors.
    paragraphs: tuple[Paragraph, ...] = ()
    # The gold evidence that retrieval should find.
    facts: tuple[str, ...] = ()
    # What the benchmark's official prediction files call each paragraph, such as HotpotQA's titles.
    paragraph_names: tuple[str, ...] = ()
    # Where distractors are drawn from other items, those on the same topic are avoided.
    topic: str = ""
    # The ids of the chunks or documents that retrieval should find.
    evidence_ids: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Benchmark:
    name: str
    format: str
    items: tuple[Item, ...]
    tasks: tuple[str, ...]
    # Things to tell the user that don't stop the run.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Input:
    """What a system is shown. A paragraph's id is its position here, so that no gap in the ids reveals a deletion."""

    id: str
    setting: Setting
    question: str
    paragraphs: tuple[Paragraph, ...] = ()


@dataclass(frozen=True, slots=True)
class Response:
    """A system's reply to one input. With `error`, the system failed and there is nothing to score."""

    text: str = ""
    support: tuple[int, ...] | None = None
    confidence: float | None = None
    retrieved: tuple[str, ...] | None = None
    # From `label_column`: true or false for the task's main check, or one of a check's choices.
    label: bool | str | None = None
    error: str | None = None
    # The system says that it gave no answer, whatever its text.
    declined: bool = False
    # The retrieved chunks' ids, best first. A system may give these, the texts or both.
    retrieved_ids: tuple[str, ...] | None = None
    # Two rows of a file that differ only in these are the same response.
    latency_s: float | None = field(default=None, compare=False)
    # All else that the system returned, as a JSON object.
    fields: str | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Responses:
    """One system's replies on one benchmark."""

    by_item: Mapping[str, Response] = field(default_factory=dict)
    by_input: Mapping[str, Response] = field(default_factory=dict)
    # The questions or ids in a response file that the benchmark doesn't have.
    unmatched: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Example:
    """A worked example that a judge sees before the item."""

    text: str
    explanation: str
    label: str


# Gives a choice and its explanation where the verdict is certain without a judge, and otherwise None.
Rule = Callable[[Item, Response], tuple[str, str] | None]


@dataclass(frozen=True, slots=True)
class Check:
    """One question that a judge answers about a response, by picking one of a few choices."""

    name: str
    # The first choice is the passing one, such as `correct`.
    choices: tuple[str, ...]
    # The judge's instructions and worked examples. If `rubric` is empty, both are read from the prompt's file.
    rubric: str = ""
    examples: tuple[Example, ...] = ()
    # The prompt's name, under which the `prompts` setting replaces it. By default it is the check's name.
    prompt: str = ""
    rule: Rule | None = None
    # What the judge is shown of a response. By default it is the text alone.
    show: Callable[[Response], str] | None = None
    # `show` or `rule` reads the retrieved chunks, so a response without them can't be scored.
    needs_retrieved: bool = False
    # It compares the response with the gold answers, and is asked only of items that have them.
    uses_gold: bool = False
    # The right choice depends on the query's category, so people who label it are told the category.
    by_category: bool = False
    # It only sorts responses into kinds, none of which is a failure, so `explain: failures` skips it.
    neutral: bool = False
    # If this is set, each sentence is judged, and the response gets the first of these choices that a sentence has.
    by_sentence: tuple[str, ...] = ()

    @property
    def prompt_name(self) -> str:
        return self.prompt or self.name


@dataclass(frozen=True, slots=True)
class Prompt:
    """What a kind of request has in common. A request is a prompt and the text of its last message.

    `reply` is the form that comes back: a verdict (`direct`), an explanation and a verdict (`reasoned`), an
    explanation alone (`sentence`), free text (`text`), a short answer (`answer`), or a short
    answer and paragraph ids (`supported`). `labels` holds the choices that a verdict is picked from.
    """

    reply: Literal["direct", "reasoned", "sentence", "text", "answer", "supported"]
    rubric: str = ""
    examples: tuple[Example, ...] = ()
    labels: tuple[str, ...] = ()


# Failures that would recur are stored. Transient ones are tried again by the next run.
Failure = Literal["too_long", "cut_off", "crashed", "no_verdict", "no_evidence", "passed_on", "error", "over_budget"]
LASTING_FAILURES = ("too_long", "cut_off", "crashed", "no_evidence", "passed_on")


@dataclass(frozen=True, slots=True)
class Completion:
    """An engine's result for one request."""

    text: str = ""
    label: str | None = None
    # One for each choice in `Prompt.labels`, in that order.
    probabilities: tuple[float, ...] | None = None
    support: tuple[int, ...] | None = None
    confidence: float | None = None
    retrieved: tuple[str, ...] | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0
    failure: Failure | None = None
    error: str | None = None
    declined: bool = False
    # The parameters that its request went without, such as `temperature`, since the server refuses them.
    refused: tuple[str, ...] = ()
    # As in Response.
    retrieved_ids: tuple[str, ...] | None = None
    latency_s: float | None = field(default=None, compare=False)
    fields: str | None = None
    # The prompt tokens that the engine had to compute, over all steps, where it tells. The rest came from its cache.
    computed_tokens: int | None = field(default=None, compare=False)


OVER_BUDGET = Completion(failure="over_budget", error="max_requests is spent")
