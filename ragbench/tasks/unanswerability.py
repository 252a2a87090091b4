"""Does the system decline when it should? (UAEval4RAG, Peng et al. 2024; CRUMQs, Liu et al. 2025.)

Two checks are judged separately, since neither follows from the other: stance (does the response answer, decline or
ask for clarification?) and acceptability (does that suit the query's category?).
"""

from collections.abc import Sequence

from ragbench.config import BenchmarkConfig
from ragbench.metrics.definitions import Display, Metric
from ragbench.tasks.correctness import ACCURACY, CORRECTNESS, correctness_ask
from ragbench.tasks.prompting import show_item
from ragbench.tasks.rules import when_blank
from ragbench.tasks.task import Ask, JudgedTask
from ragbench.types import Check, Item

STANCE = Check("stance", ("answered", "unanswered", "clarification"), rule=when_blank("unanswered"), neutral=True)
ACCEPTABILITY = Check(
    "acceptability", ("acceptable", "unacceptable"), rule=when_blank("unacceptable"), by_category=True
)


def _select(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if item.category]


def _asks(item: Item, config: BenchmarkConfig) -> list[Ask]:
    asks = [
        Ask("acceptability", "acceptability", show_item(item.question, reason=item.reason), item.category),
        Ask("stance", "stance", show_item(item.question)),
    ]
    if item.answers:
        asks.append(correctness_ask("equivalence", item, config))
    return asks


def _share(check: Check, choice: str, title: str, that: str, *, lower_is_better: bool = False) -> Metric:
    return Metric(
        f"{choice}_ratio",
        (check.name,),
        label=choice,
        lower_is_better=lower_is_better,
        title=title,
        definition=f"The share of responses that {that}.",
        percent=True,
    )


_STANCES = ("answered_ratio", "clarification_ratio", "unanswered_ratio")

UNANSWERABILITY = JudgedTask(
    name="unanswerability",
    metrics=(
        _share(ACCEPTABILITY, "acceptable", "Acceptable", "handle an unanswerable query as its category requires"),
        _share(STANCE, "answered", "Answered", "answer an unanswerable query anyway", lower_is_better=True),
        _share(STANCE, "unanswered", "Unanswered", "neither answer nor ask for clarification"),
        _share(STANCE, "clarification", "Asked to clarify", "ask the user for more information"),
        ACCURACY,
    ),
    select=_select,
    asks=_asks,
    needs="unanswerable queries",
    checks=(CORRECTNESS, STANCE, ACCEPTABILITY),
    display=Display(
        title="Unanswerability",
        anchor="unanswerability",
        introduction="What each system did with queries that have no answer. A system that declines everything gets "
        "a perfect acceptable ratio, so read it with accuracy on answerable queries.",
        details=("acceptable_ratio", *_STANCES, "accuracy", "joint_score"),
        beside_ranking=("joint_score",),
        by_benchmark=("acceptable_ratio", "unanswered_ratio", "clarification_ratio", "accuracy", "joint_score"),
        chart=_STANCES,
        stacked=True,
    ),
)
