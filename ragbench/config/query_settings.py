"""The settings of `ragbench withhold` and `ragbench generate`. docs/queries.md describes them."""

import datetime
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from ragbench.config.loading import S, check_settings, with_overrides
from ragbench.config.schema import (
    BenchmarkConfig,
    CorpusConfig,
    Location,
    ModelConfig,
    OneOrMore,
    RunningConfig,
    Section,
)
from ragbench.errors import suggestion
from ragbench.types import CATEGORIES, DEFAULT_CATEGORY

MULTI_HOP_KINDS = ("fully", "partly", "answerable")
OTHER_KINDS = tuple(each for each in CATEGORIES if each != DEFAULT_CATEGORY)
# Far more multi-hop candidates are dropped, so more of them are written.
_WEIGHTS = {"fully": 5.0, "partly": 6.0, "answerable": 4.0} | dict.fromkeys(OTHER_KINDS, 1.0)


def _share(share: float) -> float:
    if not 0 <= share < 1:
        raise ValueError("must be at least 0 and below 1, such as 0.3 for 30%")
    return share


def _day(given: Any) -> Any:
    if isinstance(given, int):
        raise ValueError("must be a day, such as 2025-01-01")
    return given


Share = Annotated[float, AfterValidator(_share)]


class WithholdConfig(Section):
    benchmark: BenchmarkConfig
    output_dir: Location
    corpus: CorpusConfig | None = None
    share: Share = 0.3
    seed: NonNegativeInt = 0
    unanswerable_rows: bool = False


class GeneratorConfig(ModelConfig):
    model: Location
    thinking: bool = False


class GenerateConfig(RunningConfig):
    corpus: CorpusConfig
    model: GeneratorConfig
    size: PositiveInt = 200
    seed: NonNegativeInt = 0
    # There are three ways to say what is withheld.
    share: Share = 0.3
    withhold_from: Annotated[datetime.date | None, BeforeValidator(_day)] = None
    withheld: CorpusConfig | None = None
    # The relative number of candidates of each kind, and of each number of hops.
    kinds: dict[str, NonNegativeFloat] = _WEIGHTS
    hops: dict[int, NonNegativeFloat] = {2: 8, 3: 6, 4: 3, 5: 2, 6: 1}
    # Only these two, without which every label is still true.
    skip_checks: OneOrMore[Literal["natural", "not_known"]] = []

    @field_validator("kinds", "hops", mode="before")
    @classmethod
    def _equal_weights(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return given
        if span := re.fullmatch(r"(\d)-(\d)", str(given)):
            given = list(range(int(span[1]), int(span[2]) + 1))
        listed = given if isinstance(given, list) else given.split(",") if isinstance(given, str) else [given]
        return {str(each).strip(): 1 for each in listed}

    @field_validator("kinds", "hops")
    @classmethod
    def _some_weight(cls, weights: dict[Any, float]) -> dict[Any, float]:
        for kind in (each for each in weights if isinstance(each, str) and each not in _WEIGHTS):
            advice = "Ask for fully and partly." if kind == DEFAULT_CATEGORY else suggestion(kind, _WEIGHTS)
            raise ValueError(f"unknown kind {kind}. {advice}")
        if any(isinstance(each, int) and not 2 <= each <= 6 for each in weights):
            raise ValueError("must be from 2 to 6")
        if not any(weights.values()):
            raise ValueError("needs a weight above 0")
        return {key: weight for key, weight in weights.items() if weight}

    @model_validator(mode="after")
    def _one_way_to_withhold(self) -> Self:
        if sum(["share" in self.model_fields_set, bool(self.withhold_from), bool(self.withheld)]) > 1:
            raise ValueError("give only one of share, withhold_from and withheld")
        return self


def settings_from(kind: type[S], flags: dict[str, Any], overrides: Iterable[str]) -> S:
    """A flag that wasn't given is None."""
    given = {name: value for name, value in flags.items() if value is not None}
    return check_settings(kind, with_overrides(given, overrides), "settings")
