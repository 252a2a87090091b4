"""The part of a run that `ragbench compare` is asked about. A name that matches nothing is an error."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ragbench.console import shorten
from ragbench.errors import InputError, suggestion
from ragbench.metrics.groups import Group
from ragbench.results.folder import Results


@dataclass(frozen=True)
class Selection:
    """An empty field narrows nothing, but with no `metrics`, only each task's ranking metric is compared."""

    # None, one, or two: the first in the baseline if there is one, and the second in the run.
    systems: Sequence[str] = ()
    metrics: Sequence[str] = ()
    benchmarks: Sequence[str] = ()
    tasks: Sequence[str] = ()
    slices: Sequence[str] = ()

    def has(self, group: Group) -> bool:
        """Whether its benchmark and task are among those asked for."""
        return group.benchmark in (self.benchmarks or [group.benchmark]) and group.task in (self.tasks or [group.task])

    def slices_of(self, group: Group) -> list[str]:
        return [name for name in self.slices or ["all"] if name in group.slices]

    def check_names(self, first: Results, second: Results) -> None:
        if len(self.systems) > 2:
            raise InputError("name one system, two, or none.")
        for system, results in zip([*self.systems[:1], *self.systems[-1:]], (first, second), strict=False):
            if system not in (known := systems_of(results)):
                raise InputError(f"{results.output_dir}: has no system {system}. {hint(system, known)}")
        groups = [*first.groups, *second.groups]
        _check("--benchmark", self.benchmarks, (group.benchmark for group in groups))
        groups = [group for group in groups if group.benchmark in (self.benchmarks or [group.benchmark])]
        _check("--task", self.tasks, (group.task for group in groups))
        if self.slices:
            _check("--slice", self.slices, (name for group in groups if self.has(group) for name in group.slices))


def systems_of(results: Results) -> list[str]:
    return list(dict.fromkeys(group.system for group in results.groups))


def hint(name: str, known: Iterable[str]) -> str:
    return shorten(suggestion(name, dict.fromkeys(known)), 600)


def _check(flag: str, names: Sequence[str], known: Iterable[str]) -> None:
    known = dict.fromkeys(known)
    for name in names:
        if name not in known:
            raise InputError(f"{flag} {name}: there is no such {flag[2:]} here. {hint(name, known)}")
