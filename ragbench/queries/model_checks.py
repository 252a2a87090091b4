"""The checks that the model makes of a candidate. One that can't be made drops the candidate too."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice, zip_longest

from ragbench.console import shorten
from ragbench.corpus.chunks import Chunk
from ragbench.corpus.search import SearchIndex
from ragbench.corpus.words import plain, words
from ragbench.metrics.groups import Mask
from ragbench.queries.candidates import NO_ANSWER, Candidate
from ragbench.queries.generator import Generator, Reply, Request, fields_of, prompt_named, show
from ragbench.tasks.correctness import CORRECTNESS
from ragbench.tasks.prompting import load_prompt, show_item, show_response
from ragbench.types import Prompt

# What comes of putting a candidate's question to the model. A prompt with choices gives one of those instead.
_RIGHT, _WRONG, _DECLINED, _FAILED = "right", "wrong", "declined", "failed"
_ITS_CATEGORY = "its category"

_CHUNKS_FOR_A_FACT = 6
_CHUNKS_FOR_AN_ANSWER = 10


@dataclass(frozen=True)
class Objection:
    why: str
    failed: bool = False


@dataclass(frozen=True)
class ModelCheck:
    name: str
    applies: Callable[[Candidate], bool]
    requests: Callable[[Candidate], list[Request]]
    # A candidate is kept if each of its requests has one of these outcomes.
    passing: Collection[str]

    @property
    def compares_answers(self) -> bool:
        """Whether an answer in other words than the candidate's takes a further request, to tell if it is right."""
        return _RIGHT in self.passing or _WRONG in self.passing

    def objections(self, candidates: Sequence[Candidate], generator: Generator) -> list[Objection | None]:
        asked = [(at, request) for at, each in enumerate(candidates) for request in self.requests(each)]
        replies = generator.ask([request for _, request in asked])
        outcomes = [_outcome(reply, candidates[at]) for (at, _), reply in zip(asked, replies, strict=True)]
        if self.compares_answers:
            unsure = [row for row, (outcome, _) in enumerate(outcomes) if outcome == _WRONG]
            verdicts = generator.ask([comparison(candidates[asked[row][0]], outcomes[row][1]) for row in unsure])
            for row, verdict in zip(unsure, verdicts, strict=True):
                same = _RIGHT if verdict.label == CORRECTNESS.choices[0] else _WRONG
                outcomes[row] = (same, outcomes[row][1]) if verdict.label else _failure(verdict)
        found: list[Objection | None] = [None] * len(candidates)
        for (at, (prompt, _)), (outcome, said) in zip(asked, outcomes, strict=True):
            if outcome not in self.passing and found[at] is None:
                why = said if prompt.labels or outcome == _FAILED else f"the model answered: {said}"
                found[at] = Objection(shorten(why, 400) or outcome, outcome == _FAILED)
        return found


def model_checks(index: SearchIndex, kept: Mask) -> list[ModelCheck]:
    """In the order in which they are made: those with few and short requests first. `kept` is for each chunk."""

    def search(queries: Iterable[str], count: int, among: Mask = kept) -> list[Chunk]:
        """The best chunks of all the queries, taken in turn."""
        rankings = zip_longest(*(index.search(query, count, among) for query in queries))
        best = dict.fromkeys(at for at in chain(*rankings) if at is not None)
        return [index.chunks[at] for at in islice(best, count)]

    def from_each_document(candidate: Candidate) -> list[Request]:
        """Another part of a chunk's own document may supply the other hops."""
        queries = [f"{candidate.question} {candidate.answer}", *(quote for _, quote in candidate.cited)]
        requests = []
        for chunk in _chunks(candidate):
            found = search(queries, _CHUNKS_FOR_A_FACT, index.chunks_of(chunk.document))
            if others := [each for each in found if each != chunk]:
                requests.append(_reading(candidate, [chunk, *others]))
        return requests

    def facts_in_kept(candidate: Candidate) -> list[Request]:
        requests = []
        for passage, quote in (each for each in candidate.cited if each[0].withheld):
            queries = (quote, f"{passage.chunk.heading} {quote}", f"{candidate.question} {candidate.answer}")
            if found := search(queries, _CHUNKS_FOR_A_FACT):
                fields = {"question": candidate.question, "source": passage.chunk.heading, "statement": quote}
                requests.append((prompt_named("fact"), show(found, **fields)))
        return requests

    def answer_from_kept(candidate: Candidate) -> list[Request]:
        question, answer = candidate.question, candidate.answer
        own = [passage.chunk for passage, _ in candidate.cited if not passage.withheld]
        quotes = [quote for passage, quote in candidate.cited if passage.withheld]
        found = search([question, f"{question} {answer}", answer, *quotes], _CHUNKS_FOR_AN_ANSWER)
        return (
            [_reading(candidate, list(dict.fromkeys([*own, *found]))[:_CHUNKS_FOR_AN_ANSWER])] if own or found else []
        )

    return [
        # A weak model agrees with whatever category it is told, so it is first asked without one.
        ModelCheck("category_recognised", lambda each: not each.is_multi_hop, _recognition, [_ITS_CATEGORY]),
        ModelCheck("category_confirmed", lambda each: not each.is_multi_hop, _confirmation, ["fits"]),
        ModelCheck("natural", _is_multi_hop, lambda each: [_about("natural", each)], ["natural"]),
        ModelCheck("not_known", _is_multi_hop, lambda each: [_about("recall", each)], [_WRONG, _DECLINED]),
        ModelCheck("answered_by_its_chunks", _is_multi_hop, lambda each: [_reading(each, _chunks(each))], [_RIGHT]),
        ModelCheck("needs_every_chunk", _is_multi_hop, _without_each_chunk, [_WRONG, _DECLINED]),
        ModelCheck("needs_several_documents", _is_multi_hop, from_each_document, [_WRONG, _DECLINED]),
        ModelCheck("fact_not_kept", _lacks_evidence, facts_in_kept, ["absent"]),
        # Even another answer than the candidate's shows that a system would be right not to decline.
        ModelCheck("answer_not_kept", _lacks_evidence, answer_from_kept, [_DECLINED]),
    ]


def comparison(candidate: Candidate, answer: str) -> Request:
    """The question that a judge is asked for the task `equivalence`."""
    return _equivalence(), show_item(candidate.question, [candidate.answer]) + show_response(answer)


@cache
def _equivalence() -> Prompt:
    return replace(load_prompt("equivalence", CORRECTNESS)[None], reply="reasoned")


def _is_multi_hop(candidate: Candidate) -> bool:
    return candidate.is_multi_hop


def _lacks_evidence(candidate: Candidate) -> bool:
    return any(passage.withheld for passage, _ in candidate.cited)


def _chunks(candidate: Candidate) -> list[Chunk]:
    return [passage.chunk for passage, _ in candidate.cited]


def _about(prompt: str, candidate: Candidate) -> Request:
    return prompt_named(prompt), show(question=candidate.question)


def _reading(candidate: Candidate, chunks: Sequence[Chunk]) -> Request:
    return prompt_named("read"), show(chunks, question=candidate.question)


def _without_each_chunk(candidate: Candidate) -> list[Request]:
    chunks = _chunks(candidate)
    return [_reading(candidate, chunks[:at] + chunks[at + 1 :]) for at in range(len(chunks))]


def _recognition(candidate: Candidate) -> list[Request]:
    return [
        (prompt_named("recognise_category"), show([candidate.group.passages[0].chunk], question=candidate.question))
    ]


def _confirmation(candidate: Candidate) -> list[Request]:
    item = show([candidate.group.passages[0].chunk], question=candidate.question, reason=candidate.reason)
    return [(prompt_named("confirm_category", candidate.group.kind), item)]


def _outcome(reply: Reply, candidate: Candidate) -> tuple[str, str]:
    """With what the model said."""
    if reply.error:
        return _failure(reply)
    if reply.label:
        return _ITS_CATEGORY if reply.label == candidate.group.kind else reply.label, reply.text
    if not words(answer := fields_of(reply.text).get("answer", "")):
        return _FAILED, f"the reply has no Answer line: {reply.text}"
    if plain(answer) == plain(candidate.answer):
        return _RIGHT, answer
    return _DECLINED if words(answer) == [NO_ANSWER] else _WRONG, answer


def _failure(reply: Reply) -> tuple[str, str]:
    return _FAILED, reply.error or "the model gave no verdict"
