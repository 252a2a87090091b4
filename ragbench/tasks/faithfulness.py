"""Does a response keep to the chunks that its system retrieved? Each sentence is judged, and no gold answer is used.

The rubric is in prompts/faithfulness.yaml.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from ragbench.metrics.definitions import Display, Metric
from ragbench.tasks.prompting import show_with_chunks
from ragbench.tasks.rules import is_blank
from ragbench.tasks.task import Judged, JudgedTask, Outcome
from ragbench.types import Check, Item, Response


def _rule(_: Item, response: Response) -> tuple[str, str] | None:
    return ("no_claim", "The response is blank or only punctuation.") if is_blank(response.text) else None


FAITHFULNESS_CHECK = Check(
    "faithfulness",
    ("supported", "unsupported", "no_claim"),
    rule=_rule,
    show=show_with_chunks,
    needs_retrieved=True,
    by_sentence=("unsupported", "supported", "no_claim"),
)


def _score(cases: Sequence[Judged]) -> Iterator[Outcome]:
    for case in cases:
        sentences = case.sentences["faithfulness"]
        counts = Counter(each.verdict for each in sentences)
        claims = counts["supported"] + counts["unsupported"]
        details = {"kind": "parts", "parts": [each._asdict() for each in sentences]}
        # A response with no claim has no score, so that declining earns nothing.
        yield Outcome({"supported_share": counts["supported"] / claims} if claims else {}, details=details)


FAITHFULNESS = JudgedTask(
    name="faithfulness",
    metrics=(
        Metric(
            "faithfulness",
            ("supported_share",),
            title="Faithfulness",
            definition="The mean share of a response's claims that its retrieved chunks support, sentence by "
            "sentence. Responses that make no claim are left out.",
            percent=True,
            rests_on=("faithfulness",),
        ),
        Metric(
            "hallucination_ratio",
            ("faithfulness",),
            label="unsupported",
            leaves_out="no_claim",
            lower_is_better=True,
            title="Hallucination",
            definition="The share of responses with a sentence that their chunks don't support, among those that "
            "make a claim.",
            percent=True,
        ),
        Metric(
            "no_claim_ratio",
            ("faithfulness",),
            label="no_claim",
            lower_is_better=True,
            title="No claim",
            definition="The share of responses that claim nothing, as when they decline. Lower is better, except "
            "on unanswerable questions.",
            percent=True,
        ),
    ),
    select=list,
    needs="questions",
    checks=(FAITHFULNESS_CHECK,),
    score=_score,
    display=Display(
        title="Faithfulness",
        anchor="faithfulness",
        introduction="Whether each sentence of a response is backed by the chunks that its system retrieved. A true "
        "statement that they don't back is unsupported.",
        beside_ranking=("hallucination_ratio", "hallucination_ratio_corrected", "no_claim_ratio"),
    ),
)
