"""One table for a task that ran on several benchmarks."""

from dataclasses import replace

from ragbench.metrics.definitions import Display
from ragbench.report.table_files import render_tables
from ragbench.types import ALL_SYSTEMS
from tests.metrics.items import DESCRIPTIONS
from tests.report.runs import groups, item, metric, summary_of
from tests.report.test_table_files import AWKWARD, markdown_rows

DASH = "\N{EN DASH}"


def figures(benchmark, task, system, **values):
    shared = {"benchmark": benchmark, "task": task, "system": system, "low": None}
    return [metric(metric=name, value=value, **shared) for name, value in values.items()]


def declining(benchmark, system, acceptable, **others):
    shares = {"answered_ratio": 0.6, "unanswered_ratio": 0.3, "clarification_ratio": 0.1}
    return figures(benchmark, "unanswerability", system, acceptable_ratio=acceptable, **shares, **others)


def cheating(benchmark, system, oracle, probe):
    scores = {"answer_f1_connected": oracle - probe, "answer_f1_oracle": oracle, "answer_f1_probe": probe}
    return figures(benchmark, "cheatability", system, **scores, answer_cheatability=probe / oracle)


def two_benchmarks(first="crumqs", system="a"):
    """Only the first has gold answers, and only the second has the system `b`."""
    metrics = declining(first, system, 0.4, accuracy=0.2, joint_score=0.7)
    return [*metrics, *declining("uaeval", "b", 0.9), *declining("uaeval", system, 0.8)]


def last_rows(summary, count):
    return [[cell.removesuffix(" n=100") for cell in row] for row in markdown_rows(summary)[-count:]]


def test_each_benchmark_has_its_own_columns_and_a_dash_for_a_system_that_skipped_it():
    shares = ["Acceptable", "Unanswered", "Asked to clarify"]
    heads = [f"crumqs: {name}" for name in [*shares, "Accuracy", "Joint score"]]
    assert last_rows(summary_of(two_benchmarks()), 3) == [
        ["System", *heads, *(f"uaeval: {name}" for name in shares)],
        ["a", "40.0%", "30.0%", "10.0%", "20.0%", "70.0%", "80.0%", "30.0%", "10.0%"],
        ["b", *[DASH] * 5, "90.0%", "30.0%", "10.0%"],
    ]


def test_the_benchmarks_own_cheatability_is_the_last_row():
    metrics = cheating("x", "a", 0.8, 0.2) + figures("x", "cheatability", ALL_SYSTEMS, answer_cheatability=0.25)
    metrics += cheating("y", "b", 0.5, 0.4) + figures("y", "cheatability", ALL_SYSTEMS, answer_cheatability=0.8)
    assert last_rows(summary_of(metrics), 3) == [
        ["a", "80.0%", "20.0%", "0.250", DASH, DASH, DASH],
        ["b", DASH, DASH, DASH, "50.0%", "40.0%", "0.800"],
        [ALL_SYSTEMS, DASH, DASH, "0.250", DASH, DASH, "0.800"],
    ]


def test_it_takes_two_benchmarks_and_a_task_that_asks_for_it():
    metrics = [*declining("x", "a", 0.4), *cheating("y", "a", 0.8, 0.2), metric(benchmark="x"), metric(benchmark="y")]
    assert "by benchmark" not in render_tables(summary_of(metrics))["tables.md"]


def test_intervals_and_notes_stay_and_each_benchmarks_gaps_are_counted():
    shared = {"task": "unanswerability", "metric": "acceptable_ratio"}
    partial = metric(benchmark="x", n=96, unscored=4, note="failed its self-test", **shared)
    withheld = metric(benchmark="y", value=None, low=None, n=0, missing=7, **shared)
    tables = render_tables(summary_of([partial, withheld]))
    markdown, latex = (tables[name].split("by benchmark")[1] for name in ("tables.md", "tables.tex"))
    assert "| s | **50.0%** † [40.0, 60.0] n=96 (note 1) | **n/a** † n=0 |" in markdown
    assert r"50.0\%$^{\dagger,1}$\\{\scriptsize [40.0, 60.0]}" in latex
    for words in ("s (x: Acceptable): 4 unscored", "s (y: Acceptable): 7 missing", "failed its self-test"):
        assert words in markdown and words in latex


def test_latex_rules_off_each_benchmarks_columns():
    table = render_tables(summary_of(two_benchmarks("R&D_1")))["tables.tex"].split("by benchmark")[1].splitlines()
    assert r" & \multicolumn{5}{c}{R\&D\_1} & \multicolumn{3}{c}{uaeval} \\" in table
    assert r"\cmidrule(lr){2-6} \cmidrule(lr){7-9}" in table
    assert table[table.index(r"\bottomrule") - 1].startswith("b & " + r"\textendash{} & " * 5)


def test_names_stay_text_in_markdown():
    heads, first, _ = last_rows(summary_of(two_benchmarks(AWKWARD, AWKWARD)), 3)
    assert (heads[1], first[0]) == (f"{AWKWARD}: Acceptable", AWKWARD)


def test_the_page_opens_the_tasks_section_with_it_and_fits_a_phone(open_report):
    name = "<b id=leak>" + "x" * 120
    summary = summary_of(two_benchmarks(name, name))
    page = open_report(summary, groups([item()]), viewport={"width": 360, "height": 700})
    table = page.locator("#unanswerability table").first
    spans = table.locator("th[scope=colgroup]").evaluate_all("all => all.map(it => [it.textContent, it.colSpan])")
    assert spans == [[name, 5], ["uaeval", 3]]
    cells = table.locator("tbody tr").last.locator("td").all_inner_texts()
    assert [cell.split()[0] for cell in cells] == [*[DASH] * 5, "90.0%", "30.0%", "10.0%"]
    assert page.locator("#leak").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_users_task_gets_the_table_by_asking(open_report):
    mine = replace(DESCRIPTIONS["equivalence"], name="mine", display=Display("Mine", by_benchmark=("accuracy",)))
    metrics = figures("x", "mine", "a", accuracy=0.25) + figures("y", "mine", "a", accuracy=0.75)
    page = open_report(summary_of(metrics, tasks={"mine": mine.as_json()}), groups([item(task="mine")]))
    assert page.locator("#task-1 .value").all_inner_texts() == ["25.0%", "75.0%"]
