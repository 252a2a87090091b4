"""`ragbench compare` and `ragbench.compare`: paired differences, thresholds, and the gate that rests on them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any

import pandas as pd

from ragbench import files
from ragbench.commands.gate import Gate, decide_gate, hold_figures
from ragbench.commands.pairing import Paired, compare_runs
from ragbench.commands.selection import Selection
from ragbench.errors import InputError
from ragbench.metrics.comparison import Change, Comparison
from ragbench.metrics.definitions import described_tasks
from ragbench.metrics.thresholds import Held, Threshold
from ragbench.report.comparison_blocks import comparison_blocks, gate_blocks, gone_blocks, threshold_blocks
from ragbench.report.markdown import blocks_markdown
from ragbench.report.notebook import blocks_html
from ragbench.report.text_blocks import Block, Line
from ragbench.results.folder import Results
from ragbench.results.versioned import write_json

FORMAT_VERSION = 1

_NAMES = ("benchmark", "task", "metric", "slice", "first_system", "second_system")


@dataclass(frozen=True, repr=False)
class Compared:
    """What `ragbench.compare` returns."""

    run: Results
    baseline: Results | None
    paired: Paired
    held: Sequence[Held]
    # In percentage points. It is None unless drops are gated.
    tolerance: float | None
    gate: Gate | None

    @property
    def exit_code(self) -> int:
        return self.gate.exit_code if self.gate else 0

    @property
    def passed(self) -> bool | None:
        """None if there was no gate to pass."""
        return self.exit_code == 0 if self.gate else None

    @property
    def reasons(self) -> list[str]:
        """Why the gate fails, if it does."""
        return [*self.gate.failures, *self.gate.doubts] if self.gate else []

    @property
    def warnings(self) -> list[str]:
        return self.paired.warnings

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        figures = [field.name for field in fields(Comparison) if field.name not in (*_NAMES, "changes")]
        rows = [self._record(replace(each, changes=())) for each in self.paired.comparisons]
        return pd.DataFrame(rows, columns=[*_NAMES, *figures, "significant", "drop"])

    @cached_property
    def changes(self) -> pd.DataFrame:
        """The items whose score changed."""
        rows = [
            {name: getattr(each, name) for name in _NAMES} | asdict(change)
            for each in self.paired.tested
            for change in each.changes
        ]
        return pd.DataFrame(rows, columns=[*_NAMES, *(field.name for field in fields(Change))])

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.held), columns=[field.name for field in fields(Held)])

    @property
    def markdown(self) -> str:
        """For a pull request. It quotes no question or response."""
        return blocks_markdown("ragbench", [*self.outcome(), *self.details(with_examples=False)])

    def outcome(self) -> Iterable[Block]:
        return gate_blocks(self.gate.failures, self.gate.doubts) if self.gate else ()

    def details(self, *, with_examples: bool) -> Iterator[Block]:
        yield from comparison_blocks(
            self.paired.tested,
            described_tasks((self.baseline or self.run).summary["run"]),
            between_runs=self.baseline is not None,
            tolerance=self.tolerance,
            with_examples=with_examples,
        )
        yield from (Line(note, "dim") for note in self.paired.notes)
        yield from gone_blocks(self.paired.gone)
        yield from (Line(f"warning: {warning}", "yellow") for warning in self.warnings)
        yield from threshold_blocks(self.held, described_tasks(self.run.summary["run"]))

    def save(self, output: str | None, markdown: str | None) -> None:
        if output:
            content = {
                "format_version": FORMAT_VERSION,
                "comparisons": [self._record(each) for each in self.paired.comparisons],
                "warnings": self.warnings,
                "thresholds": [asdict(each) for each in self.held],
                "gate": self.gate
                and {"exit_code": self.exit_code, "tolerance": self.tolerance, "reasons": self.reasons},
            }
            write_json(output, content)
        if markdown:
            files.write_text(markdown, self.markdown)

    def _record(self, each: Comparison) -> dict[str, Any]:
        return asdict(each) | {"significant": each.significant, "drop": each.is_drop(self.tolerance or 0)}

    def __repr__(self) -> str:
        gate = {None: "no gate", True: "the gate passes", False: f"the gate fails with exit code {self.exit_code}"}
        counts = f"{len(self.paired.comparisons):,} comparisons, {len(self.held):,} thresholds"
        return f"Compared({self.run.output_dir!r}: {counts}, {gate[self.passed]})"

    def _repr_html_(self) -> str:
        blocks = [*self.outcome(), *self.details(with_examples=False)]
        return blocks_html(blocks, rest=".comparisons and .thresholds")


def compare_results(
    run: Results,
    baseline: Results | None,
    selection: Selection,
    thresholds: Sequence[Threshold] = (),
    *,
    fail_on_drop: bool = False,
    tolerance: float | None = None,
) -> Compared:
    """A `tolerance` gates drops as `fail_on_drop` does, so that giving it alone can't pass for a gate."""
    has_sides = baseline is not None or len(selection.systems) == 2
    if fail_on_drop and tolerance is None:
        tolerance = 0.0
    if tolerance is not None and not has_sides:
        flag = "--fail-on-drop" if fail_on_drop else "--tolerance"
        raise InputError(f"{flag} needs to know what may not drop: give --baseline, or two systems.")
    if tolerance is not None and not 0 <= tolerance < 100:
        raise InputError(f"--tolerance {tolerance:g}: give percentage points, from 0 to under 100, such as 2.")
    if len(selection.systems) == 1 and not has_sides and (selection.metrics or not thresholds):
        raise InputError(f"name a second system to compare {selection.systems[0]} with, or give --baseline.")
    if tolerance is not None and baseline is None and len(set(selection.systems)) == 1:
        raise InputError(f"{selection.systems[0]} can't drop against itself. Name another system, or give --baseline.")

    # A copy, since one object on both sides means a comparison within a run.
    first = run if baseline is None else replace(baseline)
    selection.check_names(first, run)
    only_thresholds = thresholds and not has_sides and not selection.metrics
    paired = Paired() if only_thresholds else compare_runs(first, run, selection)
    held = [each for threshold in thresholds for each in hold_figures(run, selection, threshold)]
    gate = decide_gate(paired, held, selection, tolerance) if thresholds or tolerance is not None else None
    return Compared(run, baseline, paired, held, tolerance, gate)
