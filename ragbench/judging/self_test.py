"""The self-test: cases whose right verdicts are known go to a judge before the run's own items do."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ragbench.config import JudgeConfig
from ragbench.inference.models import Model
from ragbench.inference.requests import Requests
from ragbench.judging.calibration import OFFSETS
from ragbench.metrics.calibration_fit import fit_offsets
from ragbench.metrics.intervals import Floats
from ragbench.metrics.self_test_marks import has_passed
from ragbench.plan import Plan
from ragbench.plan.prompts import Source
from ragbench.tasks.tricky import TrickyCase, tricky_cases

# The judge replied, and its reply was no verdict. Any other failure, such as an outage, says nothing of its judgment.
_OWN_FAULTS = ("no_verdict", "no_evidence", "cut_off")


@dataclass(frozen=True)
class Score:
    """One model on the cases of one prompt."""

    check: str
    prompt: str
    judge: str
    # Those whose figures rest on it.
    tasks: list[str]
    cases: int
    agreed: int
    passed: bool


class SelfTest:
    """The cases for the prompts that a model is asked with."""

    def __init__(self, plan: Plan, model: Model, prompts: NDArray[np.int16], done: Sequence[Score] = ()) -> None:
        """`prompts` are the indexes of the prompts of the model's requests. Those that are `done` are left out."""
        self._plan, self._model = plan, model
        uses = plan.prompts.uses
        self._sources = {uses[at].source for at in np.unique(prompts) if uses[at].source.asks_a_built_in_question}
        wanted = {(source.check.name, source.name) for source in self._sources}
        wanted -= {(score.check, score.prompt) for score in done}
        self.cases = [case for case in tricky_cases() if (case.check.name, case.ask.prompt) in wanted] if wanted else []
        self.requests: Requests = plan.judges.as_asked(model, plan.prompts.requests(self.cases))

    def scores(self, completions: pa.Table) -> Iterator[Score]:
        """A prompt has none if the model replied to fewer than half of its cases."""
        replied = pc.is_in(completions["failure"], pa.array([None, *_OWN_FAULTS])).to_pylist()
        by_prompt: dict[tuple[str, str], list[tuple[TrickyCase, str | None, bool]]] = {}
        for case, verdict, counts in zip(self.cases, completions["label"].to_pylist(), replied, strict=True):
            by_prompt.setdefault((case.check.name, case.ask.prompt), []).append((case, verdict, counts))
        for (check, prompt), outcomes in by_prompt.items():
            agrees = [verdict == case.label for case, verdict, counts in outcomes if counts]
            if 2 * len(agrees) >= len(outcomes):
                cases, agreed = len(agrees), sum(agrees)
                tasks = self._tasks(check, prompt)
                yield Score(check, prompt, self._model.title, tasks, cases, agreed, has_passed(agreed, cases))

    def offsets(self, completions: pa.Table) -> Iterator[tuple[Source, Floats]]:
        """One fit for each prompt, whatever the system or the category. None without enough probabilities."""
        known = [pair for pair in zip(self.cases, completions["probabilities"].to_pylist(), strict=True) if pair[1]]
        for source in self._sources:
            own = [
                pair for pair in known if (pair[0].check.name, pair[0].ask.prompt) == (source.check.name, source.name)
            ]
            labels = np.array([source.check.choices.index(case.label) for case, _ in own])
            if own and (offsets := fit_offsets(np.array([shares for _, shares in own]), labels)) is not None:
                yield source, offsets

    def _tasks(self, check: str, prompt: str) -> list[str]:
        own = {source for source in self._sources if (source.check.name, source.name) == (check, prompt)}
        return [task for (task, _), sources in self._plan.prompts.checks.items() if own.intersection(sources)]


def calls_the_model(config: JudgeConfig, to_make: int) -> bool:
    """A model with no requests `to_make` is scored from the store, unless the run needs a pass or offsets."""
    return config.self_test != "skip" and (to_make > 0 or config.self_test == "stop" or config.calibration == OFFSETS)


def cases_to_put(plan: Plan, model: Model, prompts: NDArray[np.int16], to_make: int) -> Requests:
    """The cases that a run would put to this judge, stored or not."""
    is_called = plan.config.judge is not None and calls_the_model(plan.config.judge, to_make)
    return SelfTest(plan, model, prompts if is_called else prompts[:0]).requests


def summarise(scores: Sequence[Score]) -> dict[str, Any]:
    """`run.self_test` in summary.json. A check has several parts if several prompts or models decide it."""
    by_check = {score.check: [each for each in scores if each.check == score.check] for score in scores}
    return {
        check: {
            "cases": sum(part.cases for part in parts),
            "agreed": sum(part.agreed for part in parts),
            "passed": all(part.passed for part in parts),
            "parts": [asdict(part) for part in parts],
        }
        for check, parts in by_check.items()
    }
