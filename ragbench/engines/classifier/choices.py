"""From the behaviours' probabilities to a verdict, by the rules that a prompt has as its rubric."""

import json
from collections.abc import Sequence
from functools import cache

from ragbench.types import BEHAVIOURS, Completion, Prompt


def verdict(prompt: Prompt, probabilities: Sequence[float]) -> Completion:
    """The choice whose behaviours are the likeliest together, unless those that are passed on are likelier still."""
    choices, passed_on, weights = _rules(prompt.rubric)
    share = {each: value * weights.get(each, 1) for each, value in zip(BEHAVIOURS, probabilities, strict=True)}
    totals = [sum(share[each] for each in choices if choices[each] == label) for label in prompt.labels]
    undecided = sum(share[each] for each in passed_on)
    if undecided > max(totals):
        return Completion(failure="passed_on", error=passed_on[max(passed_on, key=share.__getitem__)])
    label = prompt.labels[totals.index(max(totals))]
    behaviour = max((each for each in choices if choices[each] == label), key=share.__getitem__)
    # A behaviour that would be passed on might lead to any choice, and so lowers the confidence.
    shares = tuple((total + undecided / len(totals)) / sum(share.values()) for total in totals)
    return Completion(f"The response {BEHAVIOURS[behaviour]}.", label, shares)


@cache
def _rules(rubric: str) -> tuple[dict[str, str], dict[str, str], dict[str, float]]:
    rules = json.loads(rubric)
    return rules["choices"], rules["passed_on"], rules["weights"]
