"""Why does a system get answerable questions wrong: its retriever, its generator, or refusing?

It asks for the same correctness and stance verdicts as other tasks, so beside them those are judged only once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ragbench.config import BenchmarkConfig
from ragbench.metrics.definitions import Display, Metric
from ragbench.tasks.correctness import ACCURACY, CORRECTNESS, correctness_ask
from ragbench.tasks.matching import as_details, doubt_about_matching, find_evidence, why_not_comparable
from ragbench.tasks.prompting import show_item
from ragbench.tasks.rules import is_gold_answer
from ragbench.tasks.task import Ask, Judged, JudgedTask, Outcome
from ragbench.tasks.unanswerability import STANCE
from ragbench.types import Item, Response

_RUBRICS = ("fresheval", "fresheval_strict", "equivalence")
_CAUSES = ("retrieval_miss", "generation_miss")


def _asks(item: Item, config: BenchmarkConfig) -> list[Ask]:
    """Correctness goes by the rubric of the benchmark's own accuracy task, so that the two accuracies are equal."""
    rubric = next((name for name in config.tasks or () if name in _RUBRICS), "equivalence")
    return [correctness_ask(rubric, item, config), Ask("stance", "stance", show_item(item.question))]


def _stance_rule(item: Item, response: Response) -> tuple[str, str] | None:
    if is_gold_answer(response.text, item):
        return "answered", "The response is identical to a gold answer."
    return STANCE.rule(item, response) if STANCE.rule else None


def _score(cases: Sequence[Judged]) -> Iterator[Outcome]:
    found = [find_evidence(case.item, case.response) for case in cases]
    doubt = doubt_about_matching((case.item, case.response, each) for case, each in zip(cases, found, strict=True))
    note = "; ".join(filter(None, [doubt, _note_on_left_out(cases, found)])) or None
    for case, evidence in zip(cases, found, strict=True):
        right = case.verdicts["correctness"] == "correct"
        refused = not right and (case.response.declined or case.verdicts["stance"] != "answered")
        scores = {"false_refusal": float(refused)} | ({} if refused else {"right_when_answered": float(right)})
        cause = None
        # Without evidence or chunks a right item is left out too, or the misses would look rarer than they are.
        if evidence:
            cause = None if right else "generation_miss" if all(each.rank for each in evidence) else "retrieval_miss"
            scores |= {name: float(name == cause) for name in _CAUSES}
        yield Outcome(scores, note=note, details=as_details(evidence or []) | {"cause": cause, "refused": refused})


def _note_on_left_out(cases: Sequence[Judged], found: Sequence[object]) -> str | None:
    lacking = [case for case, evidence in zip(cases, found, strict=True) if evidence is None]
    if not lacking:
        return None
    item, response = lacking[0].item, lacking[0].response
    why = why_not_comparable(item, response) if item.facts or item.evidence_ids else "there is no gold evidence"
    if len(lacking) == len(cases):
        return f"misses have no known cause, since {why}"
    return f"the causes leave out {len(lacking):,} of {len(cases):,} items, such as where {why}"


def _share(name: str, column: str, title: str, that: str, *checks: str) -> Metric:
    return Metric(
        name,
        (column,),
        binary=True,
        lower_is_better=name.endswith("_ratio"),
        noted=column in _CAUSES,
        title=title,
        definition=f"The share of {that}.",
        percent=True,
        rests_on=("correctness", *checks),
    )


DIAGNOSIS = JudgedTask(
    name="diagnosis",
    metrics=(
        ACCURACY,
        _share(
            "retrieval_miss_ratio",
            "retrieval_miss",
            "Retrieval missed",
            "questions whose response is not right, and whose retrieved chunks lack some gold evidence",
        ),
        _share(
            "generation_miss_ratio",
            "generation_miss",
            "Generation missed",
            "questions whose response is not right, though all the gold evidence was retrieved",
        ),
        _share(
            "false_refusal_ratio",
            "false_refusal",
            "Refused",
            "answerable questions that were declined or met with a question, and not answered right",
            "stance",
        ),
        _share(
            "accuracy_when_answered",
            "right_when_answered",
            "Accuracy when answered",
            "responses that are right, among those that weren't refused",
            "stance",
        ),
    ),
    select=lambda items: [item for item in items if item.answers and item.category is None],
    asks=_asks,
    needs="answerable questions with gold answers",
    checks=(CORRECTNESS, replace(STANCE, rule=_stance_rule)),
    score=_score,
    display=Display(
        title="Diagnosis",
        anchor="diagnosis",
        introduction="Each answerable question is answered right, missed because the evidence wasn't retrieved, or "
        "missed although it was. A refusal is a miss of either kind.",
        beside_ranking=("retrieval_miss_ratio", "generation_miss_ratio", "false_refusal_ratio"),
        chart=("accuracy", "retrieval_miss_ratio", "generation_miss_ratio"),
        stacked=True,
    ),
)
