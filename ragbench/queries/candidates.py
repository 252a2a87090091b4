"""A candidate query: how it is asked for, how the reply is read, and the checks that need no model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ragbench.config.query_settings import MULTI_HOP_KINDS
from ragbench.console import shorten
from ragbench.corpus.documents import Document
from ragbench.corpus.words import as_written, occurrences, overlap, plain, words
from ragbench.queries.generator import Reply, Request, fields_of, prompt_named, show
from ragbench.queries.grouping import ChunkGroup, Passage
from ragbench.queries.query_set import Evidence, Query, extent

NO_ANSWER = "unknown"

_FEWEST_QUOTED_WORDS = 3
_MOST_ANSWER_WORDS = 20
_SAME_QUESTION = 0.8
# A user can't see the passages, so can't ask about them.
_NAMES_ITS_SOURCE = re.compile(
    r"\bpassages? \d|\b(the|th[ie]se?|both|given|provided|above|first|second) passages?\b(?! (of|through|to)\b)"
    r"|\b(according to|in|based on) the (given |provided )?(text|context)[,?]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Candidate:
    group: ChunkGroup
    reply: Reply
    question: str = ""
    answer: str = ""
    reason: str = ""
    # The model's quotes, by the number of their passage.
    quotes: dict[int, str] = field(default_factory=dict)

    @property
    def is_multi_hop(self) -> bool:
        return self.group.kind in MULTI_HOP_KINDS

    @property
    def cited(self) -> list[tuple[Passage, str]]:
        """The passages that it rests on, each with its quote. The model may leave some of its group out."""
        numbered = enumerate(self.group.passages, start=1)
        return [(passage, self.quotes[number]) for number, passage in numbered if number in self.quotes]

    @property
    def kind(self) -> str:
        return extent([passage.withheld for passage, _ in self.cited]) if self.cited else self.group.kind

    def as_query(self) -> Query:
        cited = self.cited if self.is_multi_hop else [(self.group.passages[0], "")]
        evidence = tuple(_evidence(*each) for each in cited)
        answers, hops = (self.answer,) if self.answer else (), len(self.cited) or None
        return Query(self.group.query_id, self.question, answers, self.kind, evidence, hops, self.reason)


def _evidence(passage: Passage, quote: str) -> Evidence:
    document, text = passage.chunk.document, passage.chunk.text
    return Evidence(
        document.id, document.title, text, passage.withheld, document.byline, as_written(quote, text) or quote
    )


def request_for(group: ChunkGroup) -> Request:
    prompt = prompt_named("write") if group.kind in MULTI_HOP_KINDS else prompt_named("write_category", group.kind)
    demand = f"\nThe question must need at least {group.fewest_hops} of these passages." * (group.fewest_hops > 2)
    return prompt, show(passage.chunk for passage in group.passages) + demand


def read_candidate(group: ChunkGroup, reply: Reply) -> Candidate:
    fields = fields_of(reply.text)
    if group.kind not in MULTI_HOP_KINDS:
        return Candidate(group, reply, fields.get("question", ""), reason=fields.get("reason", ""))
    quotes = {int(name[6:]): text for name, text in fields.items() if re.fullmatch(r"quote \d{1,3}", name)}
    quotes = {number: text for number, text in quotes.items() if not _is_none(text)}
    return Candidate(group, reply, fields.get("question", ""), fields.get("answer", ""), quotes=quotes)


def _is_none(text: str) -> bool:
    return words(text) in (["none"], ["n", "a"], ["not", "used"], ["unused"])


# Each of these gives the reason to drop a candidate, or None.


def _readable_reply(candidate: Candidate) -> str | None:
    if candidate.reply.error:
        return candidate.reply.error
    needed = (
        {"Answer": candidate.answer, "Quote": candidate.quotes}
        if candidate.is_multi_hop
        else {"Reason": candidate.reason}
    )
    absent = [name for name, value in ({"Question": candidate.question} | needed).items() if not value]
    if absent and not _is_none(candidate.question):
        return f"the reply has no {absent[0]} line: {shorten(candidate.reply.text, 300)}"
    return None


def _question_written(candidate: Candidate) -> str | None:
    return "the model found no question in these passages" if _is_none(candidate.question) else None


def _real_quotes(candidate: Candidate) -> str | None:
    for number, quote in candidate.quotes.items():
        if not 1 <= number <= len(candidate.group.passages):
            return f"there is no passage {number}"
        if len(words(quote)) < _FEWEST_QUOTED_WORDS:
            return f"the quote from passage {number} is too short to state a fact"
        if not as_written(quote, candidate.group.passages[number - 1].chunk.text):
            return f"passage {number} doesn't have the words {shorten(quote, 200)}"
    return None


def _enough_hops(candidate: Candidate) -> str | None:
    is_short = candidate.is_multi_hop and len(candidate.quotes) < candidate.group.fewest_hops
    return f"it quotes only {len(candidate.quotes)} of its passages" if is_short else None


def _well_formed(candidate: Candidate) -> str | None:
    if _NAMES_ITS_SOURCE.search(candidate.question):
        return "the question refers to the passages"
    if not candidate.is_multi_hop:
        return None
    answer = words(candidate.answer)
    if answer[:1] in (["yes"], ["no"]) and re.match(r"\w+\s*([,.!;]|$)", candidate.answer):
        return "its answer is yes or no, which can be guessed"
    if answer[:1] in (["about"], ["roughly"], ["around"], ["approximately"]) and re.search(r"\d", candidate.answer):
        return "its answer is a rough figure, which a judge can't hold a response to"
    if not 0 < len(answer) <= _MOST_ANSWER_WORDS or answer == [NO_ANSWER] or _is_none(candidate.answer):
        return "it has no short answer"
    return "the question contains its answer" if plain(candidate.answer) in plain(candidate.question) else None


REPLY_CHECKS = {
    "readable_reply": _readable_reply,
    "question_written": _question_written,
    "real_quotes": _real_quotes,
    "enough_hops": _enough_hops,
    "well_formed": _well_formed,
}


def leaked_quotes(candidates: Sequence[Candidate], kept: Sequence[Document]) -> list[str | None]:
    """For each candidate, a kept document that has one of its withheld quotes word for word."""
    quotes = [(at, quote) for at, each in enumerate(candidates) for passage, quote in each.cited if passage.withheld]
    reasons: list[str | None] = [None] * len(candidates)
    for index, document in occurrences([quote for _, quote in quotes], (each.text for each in kept)):
        at, quote = quotes[index]
        reasons[at] = reasons[at] or f"the kept document {kept[document].id} has the words {shorten(quote, 200)}"
    return reasons


def repeats(candidates: Sequence[Candidate]) -> Iterator[str | None]:
    """For each candidate, an earlier one with the same question, or with a similar one and the same answer."""
    by_question: dict[str, Candidate] = {}
    by_answer: dict[tuple[str, ...], list[Candidate]] = {}
    for candidate in candidates:
        source = (candidate.group.kind, candidate.group.passages[0].chunk.document.id)
        rivals = by_answer.setdefault((plain(candidate.answer),) if candidate.is_multi_hop else source, [])
        similar = (each for each in rivals if _are_alike(each, candidate))
        if earlier := by_question.get(plain(candidate.question)) or next(similar, None):
            yield f"it repeats {earlier.group.query_id}"
        else:
            by_question[plain(candidate.question)] = candidate
            rivals.append(candidate)
            yield None


def _are_alike(one: Candidate, other: Candidate) -> bool:
    same_chunks = one.is_multi_hop and {each for each, _ in one.cited} == {each for each, _ in other.cited}
    return same_chunks or overlap(words(one.question), words(other.question)) >= _SAME_QUESTION
