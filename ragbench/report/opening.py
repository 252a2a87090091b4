"""What the page opens with: who leads each task, whether the lead is real, and what can't be trusted."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ragbench.console import counted, shorten
from ragbench.metrics.definitions import JOINT_SCORE
from ragbench.metrics.self_test_marks import failed_parts, failure_in_words
from ragbench.report.coverage import Coverage, totals_of
from ragbench.report.grids import Answerable
from ragbench.report.names import Name
from ragbench.report.summary import Figure, Summary, TaskFigures
from ragbench.types import ALL_SYSTEMS

_MOST_LISTED = 3
_UNRELIABLE = "unreliable: "


@dataclass(frozen=True, slots=True)
class Lead:
    """The top of one leaderboard. Its sentence reads: `system` `claim`. `certainty` `warning`"""

    benchmark: str
    title: str
    system: str | None
    claim: str
    certainty: str = ""
    warning: str = ""
    # It is significantly better than every other ranked system.
    real: bool = False
    # Two or more systems are ranked.
    compared: bool = True


@dataclass(frozen=True, slots=True)
class Doubt:
    text: str
    # The id of the section that says more, if one does.
    section: str = ""


def lead_of(results: TaskFigures, answerable: Sequence[Answerable], names: Mapping[str, Name]) -> Lead:
    where = results.benchmark, results.description.title
    if not results.ranking:
        return Lead(*where, None, f"No system is ranked. {how_to_rank(results)}", compared=False)
    first, *others = results.ranking
    system, metric = first["system"], results.description.metric(results.metric)
    score = f"{metric.title}: {Figure.of(first, percent=metric.percent).text}"
    own = results.figure(system, results.metric) or Figure()
    if first["n"] < own.n:
        score += f" on {counted(first['n'], 'shared item')}"
    # Declining everything tops some leaderboards, so the leader's accuracy goes with its score.
    for _, each in answerable[:1]:
        if accuracy := each.figure(system, "accuracy"):
            score += f"; on answerable questions it has {accuracy.text}"
    warning = "This score is unreliable." if _UNRELIABLE in (own.note or "") else ""
    if not others:
        return Lead(*where, system, f"is the only ranked system ({score}).", warning=warning, compared=False)
    # `rank_worst` counts the leader and the systems that it isn't significantly better than.
    close = first["rank_worst"] - 1
    if level := [names[each["system"]].short for each in others if each["value"] == first["value"]]:
        certainty = f"Its lead over {close - len(level):,} more may be chance." if close > len(level) else ""
        return Lead(*where, system, f"shares the top score with {_rivals(level)} ({score}).", certainty, warning)
    if close:
        rivals = [names[each["system"]].short for each in others if each["rank"] == 1]
        whom = _rivals(rivals) if len(rivals) == close else counted(close, "other")
        certainty = f"That may be chance: the data can't tell it from {whom}."
        return Lead(*where, system, f"scores best ({score}).", certainty, warning)
    return Lead(*where, system, f"is best ({score}).", "The lead is real.", warning, real=True)


def how_to_rank(results: TaskFigures) -> str:
    """Why a leaderboard is empty, and the remedy."""
    if sum(bool(entry["n"]) for entry in results.unranked) > 1:
        return "No scored item is common to the systems. Have them answer the same questions, and run the config again."
    return "Too little was scored. Mend the failures that Coverage lists, and run the config again."


def overall(leads: Sequence[Lead], names: Mapping[str, Name]) -> str:
    """One sentence on all the leaderboards, where there are several."""
    leads = [lead for lead in leads if lead.compared]
    if len(leads) < 2:
        return ""
    wins = Counter(lead.system for lead in leads if lead.real and lead.system and not lead.warning)
    if not wins:
        return f"No system has a lead that can be relied on, in any of the {len(leads)} comparisons."
    (system, count), *others = wins.most_common()
    where = "all" if count == len(leads) > 2 else f"{count} of the"
    sentence = f"{names[system].short} has a real lead in {where} {len(leads)} comparisons"
    if len(others) == 1:
        return f"{sentence}, and {names[others[0][0]].short} in {others[0][1]}."
    return f"{sentence}, and {len(others)} other systems in {wins.total() - count}." if others else f"{sentence}."


def doubts_of(
    summary: Summary, every: Sequence[TaskFigures], coverage: Sequence[Coverage], names: Mapping[str, Name]
) -> list[Doubt]:
    """The gravest first. Each kind is said once, however many systems and benchmarks it touches."""
    failures = [failure_in_words(part) for part in failed_parts(summary["run"])]
    return [
        *_failed_judges(summary),
        *_gaps(coverage, names),
        *_unranked(summary, names),
        *_unbeaten_constants(every),
        *_noted_figures(every, failures, names),
        *_unaudited(summary, coverage),
    ]


def _failed_judges(summary: Summary) -> Iterator[Doubt]:
    failed: dict[str, list[str]] = {}
    for part in failed_parts(summary["run"]):
        failed.setdefault(part["judge"], []).append(f"{part['prompt']} ({part['agreed']} of {part['cases']} right)")
    for judge, prompts in failed.items():
        failure = f"The judge ({judge}) failed its self-test on {_listed(prompts)}."
        yield Doubt(f"{failure} Don't rely on the marked figures.", "run")


def _gaps(coverage: Sequence[Coverage], names: Mapping[str, Name]) -> Iterator[Doubt]:
    totals = totals_of(coverage)
    if not (totals["unscored"] or totals["missing"]):
        return
    lost = Counter[str]()
    for each in coverage:
        lost += Counter({system: own["unscored"] + own["missing"] for system, own in each.systems.items()})
    ((system, most),) = lost.most_common(1)
    kinds = {"unscored": "the system or the judge failed", "missing": "there was no response"}
    counts = " and ".join(
        f"{counted(totals[kind], kind + ' item')} ({why})" for kind, why in kinds.items() if totals[kind]
    )
    whose = f"{names[system].short} has {'them all' if len(lost) == 1 else f'the most, {most:,}'}"
    yield Doubt(f"The figures leave out {counts}. {whose}.", "coverage")


def _unranked(summary: Summary, names: Mapping[str, Name]) -> Iterator[Doubt]:
    if entries := summary["unranked"]:
        systems = _listed(names[entry["system"]].short for entry in entries)
        boards = counted(len({(entry["benchmark"], entry["task"]) for entry in entries}), "leaderboard")
        yield Doubt(f"Unranked on {boards}, for lack of comparable scores: {systems}.", "leaderboard")


def _unbeaten_constants(every: Sequence[TaskFigures]) -> Iterator[Doubt]:
    places = [
        f"{results.benchmark} ({results.description.title})"
        for results in every
        for entry in results.baselines
        if results.ranking and entry["metric"] == results.metric and entry["value"] >= results.ranking[0]["value"]
    ]
    if places:
        yield Doubt(f"No system beats giving one constant answer on {_listed(places)}.", "leaderboard")


def _noted_figures(every: Sequence[TaskFigures], said: Sequence[str], names: Mapping[str, Name]) -> Iterator[Doubt]:
    """A doubt for each note on a figure, such as an unreliable ratio. Notes that differ only in numbers are one."""
    noted: dict[str, list[tuple[str, str, str]]] = {}
    for note, title, system in _notes(every):
        if note.removeprefix(_UNRELIABLE) not in said:
            noted.setdefault(re.sub(r"\d[\d,.]*", "0", note), []).append((note, title, names[system].short))
    for key in sorted(noted, key=lambda key: not key.startswith(_UNRELIABLE)):
        notes, titles, systems = (list(dict.fromkeys(each)) for each in zip(*noted[key], strict=True))
        figures = titles[0] + (f" and {counted(len(titles) - 1, 'more figure')}" if len(titles) > 1 else "")
        whose = systems[0] if len(systems) == 1 else counted(len(systems), "system")
        example = "in one case, " if len(notes) > 1 else ""
        yield Doubt(f"{figures}, for {whose}: {example}{shorten(notes[0], 240)}.", "leaderboard")


def _notes(every: Sequence[TaskFigures]) -> Iterator[tuple[str, str, str]]:
    """Each note on a figure that has a value, with its metric's title and its system."""
    for results in every:
        # A joint score's notes are those of its two parts.
        for metric in (results.description.metric(name) for name in results.metrics if name != JOINT_SCORE.name):
            for system in (system for system in results.systems if system != ALL_SYSTEMS):
                if (figure := results.figure(system, metric.name)) and figure.note and figure.value is not None:
                    yield from ((note, metric.title, system) for note in figure.note.split("; "))


def _unaudited(summary: Summary, coverage: Sequence[Coverage]) -> Iterator[Doubt]:
    if totals_of(coverage)["judge"] and not summary["audit"]:
        text = "No item has a label, so the judge is unchecked on these questions. Make labels with ragbench label."
        yield Doubt(text)


def _rivals(names: Sequence[str]) -> str:
    return " and ".join(names) if len(names) <= 2 else counted(len(names), "other")


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    rest = len(distinct) - _MOST_LISTED
    return ", ".join(distinct[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")
