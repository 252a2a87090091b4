"""Keeps a run on the earlier version of a built-in prompt where its saved work was done with that version."""

import numpy as np

from ragbench.inference.client import InferenceClient
from ragbench.judging.verdicts import Verdicts
from ragbench.plan import Plan
from ragbench.plan.judges import is_classifier
from ragbench.tasks.prompting import VERSIONS

# The store is searched for at most so many of a prompt's requests, evenly spread over the run.
_SAMPLE = 5000


def keep_version(plan: Plan, name: str, version: str, why: str) -> None:
    plan.prompts.chosen[name] = version
    if version != (newest := VERSIONS[name][-1]):
        plan.note(
            f"the {name} prompt stays at {version}, since {why}. "
            f"There is a newer one: --set prompts.{name}={newest} judges again with it."
        )


def follow_the_store(verdicts: Verdicts, plan: Plan, client: InferenceClient) -> None:
    """Choose the version under which the store has the most of the open rows' verdicts, and on a tie the newest."""
    for name in plan.prompts.unsettled():
        sources = {at: use.source for at, use in enumerate(plan.prompts.uses) if use.source.name == name}
        rows = verdicts.open_rows()
        rows = rows[np.isin(verdicts.take("prompt", rows).to_numpy(), list(sources))]
        rows = rows[:: len(rows) // _SAMPLE + 1]
        judges = [*plan.judges.of_check(next(iter(sources.values())).check.name), *filter(None, [plan.judges.fallback])]
        readers = [model for model in judges if not is_classifier(model.config)]
        stored = {}
        for version in reversed(VERSIONS[name]):
            plan.prompts.chosen[name] = version
            asked = ((model, plan.judges.as_asked(model, verdicts.requests(rows))) for model in readers)
            stored[version] = sum(client.count_stored(*each) for each in asked)
        best = max(stored, key=stored.__getitem__)
        # A store's keys don't say which prompt made them, but the first release had only the first versions.
        if not stored[best] and any(map(client.has_first_release_results, readers)):
            best = VERSIONS[name][0]
        keep_version(plan, name, best, "the store has this judge's verdicts under it")
