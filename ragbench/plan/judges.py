"""Which models decide each check of a run, and in what order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ragbench.config import CheckJudgeConfig, Config, FallbackConfig, JudgeConfig, ModelConfig
from ragbench.engines import engine_kind
from ragbench.errors import InputError, suggestion
from ragbench.inference.models import Model, Role
from ragbench.inference.requests import Requests, digest
from ragbench.metrics.groups import Mask
from ragbench.plan.prompts import Prompts
from ragbench.plan.systems import ModelCheck
from ragbench.tasks import BUILT_IN_CHECKS
from ragbench.tasks.behaviours import CLASSIFIED


@dataclass(frozen=True)
class Judges:
    """A check goes first to its own model, if it has one, then to the main judge, and last to the fallback."""

    prompts: Prompts
    main: Model | None = None
    fallback: Model | None = None
    # From `judge.checks`. Checks with the same settings share one model.
    own: Mapping[str, Model] = field(default_factory=dict)

    @property
    def in_turn(self) -> list[Model]:
        """Without the fallback."""
        return [*{model.name: model for model in self.own.values()}.values(), *filter(None, [self.main])]

    @property
    def with_fallback(self) -> list[Model]:
        return [*self.in_turn, *filter(None, [self.fallback])]

    def of_check(self, check: str) -> list[Model]:
        """Those that take a turn on this check. What another model can't decide, the classifier isn't asked."""
        own = self.own.get(check)
        if self.main and is_classifier(self.main.config) and check not in CLASSIFIED:
            return [own] if own else []
        if own and self.main and (is_classifier(self.main.config) or own.identity == self.main.identity):
            return [own]
        return list(filter(None, [own, self.main]))

    def prompts_of(self, model: Model, *, as_first: bool = False) -> Mask:
        """For each of the run's prompts, whether this judge takes a turn on it, or with `as_first` the first turn."""
        turns = (self.of_check(use.source.check.name)[: 1 if as_first else None] for use in self.prompts.uses)
        return np.array([model in judges for judges in turns], dtype=bool)

    def has_next_decider(self, model: Model) -> bool:
        has_fallback = self.fallback is not None and getattr(self.fallback.config, "max_requests", None) != 0
        return has_fallback or any(self.of_check(check)[1:] for check, own in self.own.items() if own is model)

    def as_asked(self, model: Model, requests: Requests) -> Requests:
        """The requests as this model gets them in its first pass."""
        if is_classifier(model.config):
            prompts = self.prompts.for_classifier(has_next_decider=self.has_next_decider(model))
            return replace(requests, prompts=prompts)
        return requests.in_mode(_mode(model))

    def fingerprints(self) -> dict[tuple[str, str], str]:
        """For each task and check, the hash of the model that decides it first, with its mode and prompt."""
        found = {}
        for task, check in self.prompts.checks:
            for model in self.of_check(check)[:1]:
                by_classifier = is_classifier(model.config)
                version = self.prompts.check_version(task, check, for_classifier=by_classifier)
                found[task, check] = digest(model.identity, _mode(model) == "reasoned" and not by_classifier, version)
        return found


def is_classifier(config: ModelConfig) -> bool:
    return engine_kind(config).is_classifier


def _mode(model: Model) -> str:
    assert isinstance(model.config, JudgeConfig | CheckJudgeConfig | FallbackConfig) and model.config.mode
    return model.config.mode


def judge_settings(judge: JudgeConfig, checks: Sequence[str]) -> dict[tuple[Role, str], ModelConfig]:
    """The models that these checks need, by role and name. The name of a check's own model lists its checks."""
    wanted: dict[tuple[Role, str], ModelConfig] = {}
    own = {check: settings for check, settings in judge.checks.items() if check in checks}
    for settings in own.values():
        name = ", ".join(check for check, other in own.items() if other == settings)
        mode = settings.mode or ("reasoned" if judge.mode == "reasoned" else "direct")
        wanted["judge", f"judge of {name}"] = settings.model_copy(update={"mode": mode})
    wanted["judge", "judge"] = judge
    if judge.fallback:
        wanted["fallback", "fallback"] = judge.fallback
    return wanted


def load_judges(config: Config, prompts: Prompts, check_model: ModelCheck) -> Judges:
    """Where `check_model` gives None for a model, it is left out."""
    if not prompts.asks:
        return Judges(prompts)
    if config.judge is None:
        first = next(iter(prompts.asks))
        raise InputError(f"{first} needs a judge. Add `judge:` to the config, or pass --judge ENGINE:MODEL.")
    known = sorted({check.name for each in prompts.asks for check in (*each.description.checks, *BUILT_IN_CHECKS)})
    for name in config.judge.checks:
        if name not in known:
            raise InputError(f"judge.checks: no task has the check {name}. {suggestion(name, known)}")
    for task, check in prompts.checks:
        if is_classifier(config.judge.checks.get(check, config.judge)):
            _check_classifier_can(task, check, prompts)
    return checked_judges(config.judge, [check for _, check in prompts.checks], prompts, check_model)


def checked_judges(judge: JudgeConfig, checks: Sequence[str], prompts: Prompts, check_model: ModelCheck) -> Judges:
    models = {name: check_model(role, name, each, None) for (role, name), each in judge_settings(judge, checks).items()}
    main, fallback = models.pop("judge"), models.pop("fallback", None)
    own = {
        check: model for name, model in models.items() if model for check in name.removeprefix("judge of ").split(", ")
    }
    return Judges(prompts, main, fallback, own)


def _check_classifier_can(task: str, check: str, prompts: Prompts) -> None:
    remedy = (
        f"Give that check a language model, such as --set judge.checks.{check}=vllm:Qwen/Qwen3-32B-FP8 on a GPU, "
        f"or --set judge.checks.{check}=transformers:HuggingFaceTB/SmolLM3-3B on a CPU"
    )
    if check not in CLASSIFIED:
        raise InputError(
            f"{task} asks for {check}, and the classifier decides only {' and '.join(CLASSIFIED)}. {remedy}"
        )
    if not prompts.is_built_in(task, check):
        raise InputError(f"{task} asks for {check} by a prompt of your own, which the classifier can't read. {remedy}")
