"""report.html: one file that opens offline."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import yaml

from ragbench.config.parameter_grid import value_text
from ragbench.console import shorten
from ragbench.metrics.definitions import described_tasks
from ragbench.metrics.groups import Group, by_evaluation
from ragbench.metrics.screen_errors import screen_in_words
from ragbench.metrics.self_test_marks import PASS_MARK
from ragbench.metrics.traces import Traces
from ragbench.report import charts, confidence, grids, opening, tuning
from ragbench.report.coverage import coverage_of, totals_of
from ragbench.report.names import SHORT_NAME, names_of
from ragbench.report.payload import payloads_of
from ragbench.report.summary import Figure, Summary, TaskFigures, cost_text, results_of
from ragbench.types import ALL_SYSTEMS

_SCRIPTS = (
    *("dom.js", "address.js", "menu.js", "theme.js", "charts.js", "point_charts.js", "drawing.js"),
    *("columns.js", "outcomes.js", "filters.js", "details.js", "responses.js", "browser.js"),
)

# Each benchmark and task's groups, one for each system.
_Evaluations = Mapping[tuple[str, str], Sequence[Group]]


@dataclass(frozen=True, slots=True)
class _Card:
    """A table in a task's section, and what is drawn with it."""

    grid: grids.Grid
    chart: charts.Chart | None = None
    curves: Sequence[confidence.Curve] = ()


def render_html(summary: Summary, groups: Sequence[Group], traces: Traces | None = None) -> str:
    evaluations, every = by_evaluation(groups), results_of(summary)
    halves = [(results, grids.answerable_half(results, every, summary)) for results in every]
    coverage = [each for peers in evaluations.values() for each in coverage_of(peers)]
    systems = dict.fromkeys([*(system for each in every for system in each.systems), *(each.system for each in groups)])
    names = names_of(system for system in systems if system != ALL_SYSTEMS)
    leads = [opening.lead_of(*pair, names) for pair in halves]
    payloads, pool = payloads_of(list(evaluations.values()), traces)
    page = _environment().get_template("page.html.jinja")
    return page.render(
        **_assets(),
        **_task_sections(summary, halves, evaluations, traces),
        run=summary["run"],
        config=yaml.safe_dump(summary["run"]["config"], sort_keys=False, allow_unicode=True),
        benchmarks=list(dict.fromkeys(results.benchmark for results in every)),
        names=names,
        long_names=any(len(system) > SHORT_NAME for system in names),
        short_names={system: name.short for system, name in names.items()},
        leads=leads,
        overall=opening.overall(leads, names),
        doubts=opening.doubts_of(summary, every, coverage, names),
        leaderboards=[(results, grids.leaderboard(results, answerable)) for results, answerable in halves],
        freshqa=grids.freshqa_grids(every),
        tunings=[each for results in every if (each := tuning.tuning_of(results, summary))],
        measures=tuning.measure_tables(summary),
        more=[grid for each in every for grid in _further_grids(each) if grid],
        audits=[(audit, _item_ids(audit, evaluations)) for audit in summary["audit"]],
        coverage=coverage,
        totals=totals_of(coverage),
        payloads=payloads,
        pool=pool,
    )


def _assets() -> dict[str, str]:
    # The source map isn't shipped, and a browser's developer tools would ask for it.
    library = re.sub(r"//# sourceMappingURL=\S+", "", _asset("vendor/chart.umd.min.js"))
    # One module, so that our files share a scope and add no globals.
    script = "\n".join(map(_asset, _SCRIPTS))
    style = _asset("report.css")
    policy = (
        f"default-src 'none'; script-src {_digest(library)} {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return {"policy": policy, "library": library, "script": script, "style": style}


def _task_sections(
    summary: Summary,
    halves: Sequence[tuple[TaskFigures, list[grids.Answerable]]],
    evaluations: _Evaluations,
    traces: Traces | None,
) -> dict[str, Any]:
    tasks = described_tasks(summary["run"])
    cards: dict[str, list[_Card]] = {}
    for results, answerable in halves:
        if grid := grids.headline(results, answerable):
            peers = {group.system: group for group in evaluations.get((results.benchmark, results.task), ())}
            curves = confidence.curves_of([peers[system] for system in results.systems if system in peers], traces)
            cards.setdefault(results.task, []).append(_Card(grid, charts.bar_chart(results), curves))
    for task, grid in grids.benchmark_grids([results for results, _ in halves]).items():
        cards.setdefault(task, []).insert(0, _Card(grid))
    sections = [
        (tasks[name].display.anchor or f"task-{number}", tasks[name].title, name)
        for number, name in enumerate(cards, start=1)
    ]
    return {"tasks": tasks, "cards": cards, "task_sections": sections}


def _item_ids(audit: Mapping[str, Any], evaluations: _Evaluations) -> list[str | None]:
    """The id of each disagreement's item. The audit has only its question, which several items may share."""
    peers = {group.system: group for group in evaluations.get((audit["benchmark"], audit["task"]), ())}
    check, ids = audit["check"], list[str | None]()
    for each in audit["disagreements"]:
        found: list[str] = []
        if group := peers.get(each["system"]):
            same = group.equals("question", each["question"]) & group.equals(check, each["verdict"])
            found = group.table["item_id"].filter(same & group.equals(f"{check}_label", each["label"])).to_pylist()
        ids.append(next((one for one in found if one not in ids), found[0] if found else None))
    return ids


def _further_grids(results: TaskFigures) -> list[grids.Grid | None]:
    sliced = (results.metric, *results.description.display.by_slice)
    return [*(grids.by_slice(results, metric) for metric in sliced), grids.remainder(results)]


def _asset(name: str) -> str:
    return files("ragbench.report").joinpath("assets", *name.split("/")).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: _asset(f"templates/{name}")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"sort_keys": False}
    environment.filters.update(count_of="{:,}".format, shorten=shorten, cost=cost_text, screen_in_words=screen_in_words)
    environment.filters.update(number=tuning.number_text, parameter=value_text, percent="{:.1%}".format)
    environment.globals.update(
        figure_of=Figure.of,
        bin_figure=charts.bin_figure,
        calibration_chart=charts.calibration_chart,
        coverage_chart=confidence.coverage_chart,
        table_coverages=confidence.TABLE_COVERAGES,
        how_to_rank=opening.how_to_rank,
        what_a_rank_means=grids.WHAT_A_RANK_MEANS,
        latency=tuning.LATENCY,
        max_measures=tuning.MAX_MEASURES,
        pass_mark=f"{PASS_MARK:.0%}",
    )
    return environment
