"""report.html: one file that opens offline."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import yaml

from ragbench.console import shorten
from ragbench.metrics.definitions import described_tasks
from ragbench.metrics.groups import Group, by_evaluation
from ragbench.metrics.self_test_marks import PASS_MARK
from ragbench.report import charts, grids
from ragbench.report.coverage import coverage_of, totals_of
from ragbench.report.payload import payloads_of
from ragbench.report.summary import Figure, Summary, TaskFigures, cost_text, results_of
from ragbench.types import ALL_SYSTEMS

_SCRIPTS = ("dom.js", "theme.js", "charts.js", "columns.js", "filters.js", "responses.js", "browser.js")


def render_html(summary: Summary, groups: Sequence[Group], traces: object = None) -> str:
    evaluations = list(by_evaluation(groups).values())
    coverage = [each for peers in evaluations for each in coverage_of(peers)]
    # The source map isn't shipped, and a browser's developer tools would ask for it.
    library = re.sub(r"//# sourceMappingURL=\S+", "", _asset("vendor/chart.umd.min.js"))
    # One module, so that our files share a scope and add no globals.
    script = "\n".join(map(_asset, _SCRIPTS))
    style = _asset("report.css")
    policy = (
        f"default-src 'none'; script-src {_digest(library)} {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    page = _environment().get_template("page.html.jinja")
    return page.render(
        **_figures(summary),
        run=summary["run"],
        config=yaml.safe_dump(summary["run"]["config"], sort_keys=False, allow_unicode=True),
        audits=summary["audit"],
        coverage=coverage,
        totals=totals_of(coverage),
        payloads=payloads_of(evaluations),
        policy=policy,
        library=library,
        script=script,
        style=style,
    )


def _figures(summary: Summary) -> dict[str, Any]:
    every, tasks = results_of(summary), described_tasks(summary["run"])
    halves = [(results, grids.answerable_half(results, every, summary)) for results in every]
    details: dict[str, list[tuple[grids.Grid, dict[str, Any] | None]]] = {}
    for results, answerable in halves:
        if grid := grids.headline(results, answerable):
            details.setdefault(results.task, []).append((grid, charts.bar_chart(results)))
    for task, grid in grids.benchmark_grids(every).items():
        details.setdefault(task, []).insert(0, (grid, None))
    return {
        "benchmarks": list(dict.fromkeys(results.benchmark for results in every)),
        "systems": {system for results in every for system in results.systems} - {ALL_SYSTEMS},
        "leaderboards": [grids.leaderboard(*pair) for pair in halves],
        "freshqa": grids.freshqa_grids(every),
        "details": details,
        "task_sections": [
            (tasks[name].display.anchor or f"task-{number}", tasks[name].title, name)
            for number, name in enumerate(details, start=1)
        ],
        "tasks": tasks,
        "more": [grid for each in every for grid in _further_grids(each) if grid],
        "what_a_rank_means": grids.WHAT_A_RANK_MEANS,
    }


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
    environment.filters.update(count_of="{:,}".format, shorten=shorten, cost=cost_text)
    environment.globals.update(
        figure_of=Figure.of,
        bin_figure=charts.bin_figure,
        calibration_chart=charts.calibration_chart,
        pass_mark=f"{PASS_MARK:.0%}",
    )
    return environment
