"""How much of a multi-hop score is reached without connecting the evidence? (DiRe, Trivedi et al. 2020.)

The oracle input holds every supporting paragraph. A probe splits them in two, and each half is the oracle
input with the other part deleted. A score that the halves reach separately needed no connected reasoning.
"""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from statistics import fmean
from typing import Any

from ragbench.config import BenchmarkConfig
from ragbench.console import shorten
from ragbench.metrics.definitions import Display, Metric
from ragbench.metrics.f1 import answer_f1, normalise, support_f1
from ragbench.tasks.inputs import DECLINE, input_id
from ragbench.tasks.rules import decline_test, is_blank
from ragbench.tasks.task import Case, Outcome, ScoredTask
from ragbench.types import Benchmark, Input, Item, Paragraph, Response, Setting

CONNECTED = "answer_f1_connected"
UPPER_BOUND = "upper bound on the probe, lower bound on connected F1: with no confidence, the better half was taken"
_MAY_DECLINE = "it often gives one wrong answer, which may be a way of declining that hides shortcuts"
# Of each answer in an item's details. traces.parquet has them whole.
_LONGEST_SHOWN = 1000

# Models are told to decline with this word, so it counts whatever `decline_phrases` holds.
_declines_as_told = decline_test([DECLINE])


def splits(item: Item, config: BenchmarkConfig) -> list[tuple[set[int], set[int]]]:
    """Ways to split the supporting paragraphs in two. The first part holds the earliest of them."""
    first, *rest = (index for index, paragraph in enumerate(item.paragraphs) if paragraph.supporting)
    # Bit i of a mask sends rest[i] to the second part, which must not be empty.
    count = 2 ** len(rest) - 1
    masks = set(range(1, count + 1)) if count <= config.max_splits else set()
    draw = random.Random(f"{config.seed}:{item.question}")
    while len(masks) < min(count, config.max_splits):
        masks.add(draw.randint(1, count))
    seconds = [{index for bit, index in enumerate(rest) if mask >> bit & 1} for mask in sorted(masks)]
    return [({first, *rest} - second, second) for second in seconds]


def _inputs(item: Item, benchmark: str, config: BenchmarkConfig) -> list[Input]:
    """The oracle, then the two halves of each split, then the closed-book input."""
    content = input_id(benchmark, item.question, [(each.title, each.text) for each in item.paragraphs])

    def without(setting: Setting, deleted: set[int]) -> Input:
        kept = tuple(each for index, each in enumerate(item.paragraphs) if index not in deleted)
        return Input(input_id(content, setting, sorted(deleted)), setting, item.question, kept)

    inputs = [without("oracle", set())]
    for first, second in splits(item, config):
        inputs += [without("probe", second), without("probe", first)]
    if config.closed_book:
        inputs.append(without("closed_book", set(range(len(item.paragraphs)))))
    return inputs


def _score(cases: Sequence[Case], benchmark: Benchmark) -> list[Outcome]:
    names_support = any(reply and reply.support is not None for case in cases for reply in case.responses)
    outcomes = [_score_case(case, benchmark.format == "musique", names_support) for case in cases]
    if any(_frequent_wrong_answers(cases, benchmark)):
        return [replace(each, note="; ".join(filter(None, [each.note, _MAY_DECLINE]))) for each in outcomes]
    return outcomes


def _score_case(case: Case, musique: bool, names_support: bool) -> Outcome:
    answered: list[tuple[Input, Response]] = []
    closed_book_error = None
    for shown, response in zip(case.inputs, case.responses, strict=True):
        if response and response.error and shown.setting == "closed_book":
            closed_book_error = f"closed-book input: {response.error}"
        elif response and response.error:
            return Outcome(error=f"{shown.setting} input: {response.error}")
        elif response:
            answered.append((shown, response))
    if sum(shown.setting != "closed_book" for shown, _ in answered) < sum(
        shown.setting != "closed_book" for shown in case.inputs
    ):
        return Outcome()

    @cache
    def answer_score(response: Response) -> float:
        return 0.0 if _declines(response, case.item) else answer_f1(response.text, case.item.answers, musique=musique)

    oracle = answered[0]
    halves = [pair for pair in answered if pair[0].setting == "probe"]
    probes = list(zip(halves[::2], halves[1::2], strict=True))
    contenders = [_most_confident(first[1], second[1], case.item) for first, second in probes]
    counted = [max(each, key=answer_score) for each in contenders]
    scores = _capped("answer", answer_score(oracle[1]), [answer_score(each) for each in counted])
    scores[CONNECTED] = max(scores["answer_f1_oracle"] - scores["answer_f1_probe"], 0.0)
    if names_support:
        gold = {id(each) for each in case.item.paragraphs if each.supporting}
        unions = [support_f1(_named(*first) | _named(*second), gold, musique=musique) for first, second in probes]
        scores |= _capped("support", support_f1(_named(*oracle), gold, musique=musique), unions)
    if answered[-1][0].setting == "closed_book":
        scores["answer_f1_closed_book"] = answer_score(answered[-1][1])
    guessed = any(len(each) > 1 for each in contenders) or all(half.confidence is None for _, half in halves)
    details = _details(case.item, answered, counted, answer_score)
    return Outcome(scores, closed_book_error, UPPER_BOUND if guessed else None, details)


def _details(
    item: Item,
    answered: Sequence[tuple[Input, Response]],
    counted: Sequence[Response],
    f1: Callable[[Response], float],
) -> dict[str, Any]:
    """What the system said to each input. `counted` has the response that was taken for each split."""
    numbers = {id(paragraph): number for number, paragraph in enumerate(item.paragraphs)}

    def said(shown: Input, response: Response) -> dict[str, Any]:
        named = (shown.paragraphs[n] for n in response.support or () if 0 <= n < len(shown.paragraphs))
        is_finite = response.confidence is not None and math.isfinite(response.confidence)
        return {
            "response": shorten(response.text, _LONGEST_SHOWN)
            if len(response.text) > _LONGEST_SHOWN
            else response.text,
            "f1": f1(response),
            "declined": _declines(response, item),
            "confidence": response.confidence if is_finite else None,
            "support": None if response.support is None else [numbers[id(each)] for each in named],
        }

    oracle, halves = said(*answered[0]), [pair for pair in answered if pair[0].setting == "probe"]
    splits = []
    for at, taken in enumerate(counted):
        pair = halves[2 * at : 2 * at + 2]
        first_counts = pair[0][1] is taken
        both = [
            said(shown, response)
            | {"holds": [numbers[id(each)] for each in shown.paragraphs if each.supporting], "counted": counts}
            for (shown, response), counts in zip(pair, (first_counts, not first_counts), strict=True)
        ]
        splits.append({"f1": min(f1(taken), oracle["f1"]), "halves": both})
    evidence = ((number, each) for number, each in enumerate(item.paragraphs) if each.supporting)
    return {
        "kind": "probe",
        "evidence": [{"id": number, "title": shorten(each.title or each.text, 200)} for number, each in evidence],
        "oracle": oracle,
        "closed_book": said(*answered[-1]) if answered[-1][0].setting == "closed_book" else None,
        "splits": splits,
    }


def _declines(response: Response, item: Item) -> bool:
    return response.declined or is_blank(response.text) or _declines_as_told(response.text, item)


def _frequent_wrong_answers(cases: Sequence[Case], _: Benchmark) -> Iterator[str]:
    """A way of declining that isn't recognised can beat the other half's right answer, and so hide a shortcut."""
    halves = [
        (case.item, response)
        for case in cases
        for shown, response in zip(case.inputs, case.responses, strict=True)
        if shown.setting == "probe" and response and not response.error
    ]
    wrong: dict[str, list[tuple[Item, Response]]] = {}
    for item, response in halves:
        if not _declines(response, item) and (said := normalise(response.text)) not in map(normalise, item.answers):
            wrong.setdefault(said, []).append((item, response))
    for same in wrong.values():
        if 5 * len(same) > len(halves) and len({item.id for item, _ in same}) > 1:
            yield (
                f'it gives the wrong answer "{shorten(same[0][1].text, 200)}" to {len(same):,} of {len(halves):,} '
                "halves. If that is its way of declining, add it to decline_phrases: until then its shortcuts may be "
                "undercounted."
            )


def _most_confident(first: Response, second: Response, item: Item) -> list[Response]:
    """The response of the more confident half, or both responses if a confidence is missing. Declining loses."""
    if _declines(first, item) or _declines(second, item):
        return [second if _declines(first, item) else first]
    if first.confidence is None or second.confidence is None:
        return [first, second]
    return [first if first.confidence >= second.confidence else second]


def _named(shown: Input, response: Response) -> set[object]:
    """The paragraphs that a response names, by `id()`, since two may have equal text. An unknown number is wrong."""
    paragraphs: Sequence[Paragraph] = shown.paragraphs
    return {id(paragraphs[n]) if 0 <= n < len(paragraphs) else f"no {n}" for n in response.support or ()}


def _capped(kind: str, oracle: float, probes: Sequence[float]) -> dict[str, float]:
    capped = [min(probe, oracle) for probe in probes]
    return {
        f"{kind}_f1_oracle": oracle,
        f"{kind}_f1_probe": fmean(capped),
        f"{kind}_f1_probe_best_split": max(capped),
    }


_OF_WHAT = {
    "answer": "Word overlap (F1) of the answer with the gold answer",
    "support": "Overlap (F1) of the paragraphs that the system names with the supporting ones",
}
_HONEST_RATIO = " Even a system that takes no shortcuts has about 0.5, since each paragraph is easy to find alone."
_GIVEN = {
    "oracle": "given all the paragraphs",
    "probe": "given the supporting paragraphs in two halves, one at a time",
    "closed_book": "given no paragraphs",
}


def _f1(kind: str, setting: Setting, *, noted: bool = False) -> Metric:
    name, title = f"{kind}_f1_{setting}", f"{kind.capitalize()} F1, {setting.replace('_', ' ')}"
    definition = f"{_OF_WHAT[kind]}, {_GIVEN[setting]}."
    return Metric(name, (name,), noted=noted, title=title, definition=definition, percent=True, setting=setting)


def _ratio(name: str, title: str, *kinds: str) -> Metric:
    return Metric(
        name,
        tuple(f"{kind}_f1_probe" for kind in kinds),
        over=tuple(f"{kind}_f1_oracle" for kind in kinds),
        lower_is_better=True,
        noted="answer" in kinds,
        title=title,
        definition=f"The probe's {' plus '.join(kinds)} F1 over the oracle's: the part of the score that needed no "
        f"connected reasoning.{_HONEST_RATIO * (len(kinds) > 1)} Lower is better.",
        setting="probe",
        unreliable_below=0.1,
    )


def _by_best_split(metric: Metric) -> Metric:
    return replace(
        metric,
        name=f"{metric.name}_best_split",
        columns=tuple(f"{column}_best_split" for column in metric.columns),
        title=f"{metric.title}, best split",
        definition=f"{metric.definition} Each question's best split counts, in place of the mean over its splits.",
    )


# A ratio can't rank systems, since one that is never right has the best.
_CONNECTED = Metric(
    CONNECTED,
    (CONNECTED,),
    noted=True,
    title="Answer F1, connected",
    definition="Oracle minus probe answer F1: the part of the score that needed every hop.",
    percent=True,
    setting="probe",
)
_PROBED = (
    _ratio("answer_cheatability", "Answer cheatability", "answer"),
    _ratio("support_cheatability", "Support cheatability", "support"),
    _ratio("cheatability_ratio", "Cheatability ratio", "answer", "support"),
    _f1("answer", "probe", noted=True),
    _f1("support", "probe"),
)
_ANSWER_F1S = ("answer_f1_oracle", "answer_f1_probe", "answer_f1_closed_book")

CHEATABILITY = ScoredTask(
    name="cheatability",
    metrics=(
        _CONNECTED,
        *_PROBED,
        _f1("answer", "oracle"),
        _f1("support", "oracle"),
        _f1("answer", "closed_book"),
        *map(_by_best_split, _PROBED),
    ),
    select=lambda items: [
        item for item in items if item.answers and sum(each.supporting for each in item.paragraphs) >= 2
    ],
    score=_score,
    inputs=_inputs,
    item_score="answer_f1_oracle",
    notes=_frequent_wrong_answers,
    needs="questions with a gold answer and at least two supporting paragraphs",
    display=Display(
        title="Cheatability",
        anchor="cheatability",
        introduction="The oracle sees all the evidence, the probe sees it in halves, and closed book sees none. The "
        "nearer the probe is to the oracle, the more of the score needs no multi-hop reasoning.",
        details=(
            CONNECTED,
            *_ANSWER_F1S,
            "answer_cheatability",
            "support_f1_oracle",
            "support_f1_probe",
            "support_cheatability",
            "cheatability_ratio",
        ),
        beside_ranking=("answer_f1_oracle", "answer_cheatability", "support_cheatability", "cheatability_ratio"),
        by_slice=("answer_cheatability", "cheatability_ratio"),
        by_benchmark=("answer_f1_oracle", "answer_f1_probe", "answer_cheatability"),
        chart=_ANSWER_F1S,
    ),
)
