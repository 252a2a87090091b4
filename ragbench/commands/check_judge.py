"""`ragbench check-judge`: put the self-test's cases to a judge, and show each one that it gets wrong."""

from collections.abc import Sequence
from typing import Any

from ragbench.config import load_dotenv
from ragbench.config.schema import JudgingConfig
from ragbench.errors import InputError
from ragbench.inference.client import InferenceClient
from ragbench.inference.models import check_model
from ragbench.plan.judges import Judges, checked_judges, is_classifier
from ragbench.plan.prompts import Prompts
from ragbench.spool import Spool
from ragbench.tasks.behaviours import CLASSIFIED
from ragbench.tasks.prompting import BUILT_IN
from ragbench.tasks.tricky import tricky_cases


def check_judge(config: JudgingConfig, tasks: Sequence[str]) -> list[dict[str, Any]]:
    """Each case with the verdict of its check's first judge, or None. No rule, calibration or later decider helps."""
    assert config.judge is not None
    variables, spool, settings = load_dotenv(), Spool(), config.judge.model_copy(update={"fallback": None})
    cases = [
        case
        for case in tricky_cases(tasks)
        if case.check.name in CLASSIFIED or not is_classifier(settings.checks.get(case.check.name, settings))
    ]
    if not cases:
        raise InputError(f"the classifier decides only {' and '.join(CLASSIFIED)}. Use --task unanswerability.")
    prompts = Prompts({name: file for name, file in config.prompts.items() if name in BUILT_IN}, [], spool)
    for check in (config.prompts.keys() - prompts.chosen.keys()) & set(CLASSIFIED):
        if is_classifier(settings.checks.get(check, settings)):
            raise InputError(f"prompts.{check}: the classifier decides that check, and can't read a prompt.")
    judges = checked_judges(settings, [case.check.name for case in cases], prompts, check_model)
    outcomes = []
    with InferenceClient(config, variables) as client:
        for model in judges.in_turn:
            own = [case for case in cases if judges.of_check(case.check.name)[0] is model]
            requests = prompts.requests(own)
            completed = client.complete(model, Judges(prompts).as_asked(model, requests))
            if completed.stopped:
                raise completed.stopped
            outcomes += [
                {
                    "task": case.task,
                    "check": case.check.name,
                    "judge": model.title,
                    "rule": case.rule,
                    "question": case.question,
                    "response": case.response,
                    "expected": case.label,
                    "verdict": reply["label"],
                    "explanation": reply["error"] or text,
                }
                for case, reply, text in zip(
                    own, completed.table.to_pylist(), spool.each(completed.table["text"]), strict=True
                )
            ]
    return outcomes
