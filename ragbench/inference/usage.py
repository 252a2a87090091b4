"""What each model was asked in a run, and what that cost."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from ragbench.config.schema import Prices
from ragbench.engines import engine_name
from ragbench.inference.models import Model
from ragbench.spool import EMPTY


@dataclass
class Usage:
    """An entry of `run.models` in summary.json. `requests` are distinct ones, each `stored` or left to `calls`."""

    role: str
    name: str
    engine: str
    model: str
    revision: str | None
    requests: int = 0
    stored: int = 0
    calls: int = 0
    failed: int = 0
    loads: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    # The prompt tokens that its engine computed, and didn't find in its cache. None if the engine doesn't tell.
    computed_tokens: int | None = None
    # For a model with prices, the replies that came without a count of their tokens.
    calls_without_usage: int = 0
    # None without prices, and where some calls' tokens are unknown.
    cost: float | None = None
    # From the first replica's being ready to the last result.
    busy_s: float = 0.0
    # For `engine: auto`, the engine, device and dtype behind its results, stored ones included.
    runtimes: list[str] = field(default_factory=list)
    # For each parameter that the server refuses, how many results were made without it, stored ones included.
    refused: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model) -> Self:
        config = model.config
        cost = 0.0 if config.prices else None
        return cls(
            model.role,
            model.name,
            engine_name(config),
            config.model if model.role == "system" else model.title,
            model.revision,
            cost=cost,
        )

    def add(self, completions: pa.Table, prices: Prices | None) -> None:
        def total(column: pa.ChunkedArray) -> int:
            return int(pc.sum(column, min_count=0).as_py())

        unsent = total(pc.equal(completions["failure"], "over_budget"))
        self.calls += len(completions) - unsent
        self.failed += total(pc.is_valid(completions["failure"])) - unsent
        self.add_refused(count_refused(completions["refused"]))
        self.prompt_tokens += total(completions["prompt_tokens"])
        self.completion_tokens += total(completions["completion_tokens"])
        if completions["computed_tokens"].null_count < len(completions):
            self.computed_tokens = (self.computed_tokens or 0) + total(completions["computed_tokens"])
        if not prices:
            return
        # A request that a server refused has no tokens to count.
        replied = pc.is_in(completions["failure"], pa.array([None, "no_verdict", "no_evidence", "cut_off"]))
        wrote = pc.or_(pc.is_valid(completions["label"]), pc.not_equal(completions["text"], EMPTY))
        uncounted = pc.or_(
            pc.equal(completions["prompt_tokens"], 0), pc.and_(wrote, pc.equal(completions["completion_tokens"], 0))
        )
        self.calls_without_usage += total(pc.and_(replied, uncounted))
        self.cost = None if self.calls_without_usage else prices.of(self.prompt_tokens, self.completion_tokens)

    def add_runtimes(self, runtimes: Iterable[str]) -> None:
        self.runtimes = sorted({*self.runtimes, *runtimes})

    def add_refused(self, counts: Mapping[str, int]) -> None:
        self.refused = dict(sorted((Counter(self.refused) + Counter(counts)).items()))


def count_refused(refused: pa.ChunkedArray) -> dict[str, int]:
    """How many of these completions went without each parameter."""
    return {each["values"]: each["counts"] for each in pc.value_counts(pc.list_flatten(refused)).to_pylist()}


def note_on_refused(counts: Mapping[str, int]) -> str:
    listed = ", ".join(f"{name} ({count:,})" for name, count in sorted(counts.items()))
    return f"results were made without parameters that its server refuses: {listed}."


def total_cost(usages: Sequence[Usage], models: Iterable[Model | None]) -> float | None:
    """Of the models that have prices. None if there are none, or if the cost of one is unknown."""
    names = {(model.role, model.name) for model in models if model and model.config.prices}
    costs = [usage.cost for usage in usages if (usage.role, usage.name) in names]
    known = [cost for cost in costs if cost is not None]
    return sum(known) if known and known == costs else None
