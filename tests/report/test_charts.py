"""The charts of diagnosis, confidence, parameters and latency, and the names on them, in Chromium."""

import pytest

from ragbench.report.names import names_of
from tests.report.pages import charts, texts
from tests.report.runs import groups, item, metric, summary_of, traced

PREFIX = "acme-production-support-assistant-hybrid"


def visible(text):
    return text.replace("\N{WORD JOINER}", "")


def diagnosis(system, accuracy, retrieval, generation, n=100):
    shared = {"task": "diagnosis", "system": system}
    misses = {"retrieval_miss_ratio": retrieval, "generation_miss_ratio": generation}
    return [metric(value=accuracy, **shared)] + [metric(metric=k, value=v, n=n, **shared) for k, v in misses.items()]


def test_misses_make_one_bar_of_all_the_items_even_where_their_causes_are_partly_unknown(open_report):
    metrics = diagnosis("whole", 0.5, 0.3, 0.2) + diagnosis("half", 0.4, 0.4, 0.2, n=50)
    page = open_report(summary_of(metrics + diagnosis("chunkless", 0.25, None, None, n=0)), groups([item()]))
    (drawn,) = charts(page)
    assert {series["label"]: series["data"] for series in drawn} == {
        "Accuracy": [0.5, 0.4, 0.25],
        "Retrieval missed": [0.3, 0.2, None],
        "Generation missed": [0.2, 0.1, None],
        "Not broken down": [None, pytest.approx(0.3), 0.75],
    }
    assert "rests on fewer items" in page.inner_text("#diagnosis")


def test_accuracy_against_coverage_goes_by_the_systems_own_confidence_and_ties_enter_together(open_report):
    answers = [
        (0.5, "incorrect"),
        (None, "incorrect"),
        (0.9, "correct"),
        (0.5, "correct"),
        (-2.0, "correct"),
        (1.0, None),
    ]
    rows = [
        item(task="diagnosis", system=system, question=f"Q{at}", correctness=verdict, confidence=at / 10)
        | {"own_confidence": None if system == "mute" else own}
        for system in ("a", "b", "c", "d", "mute")
        for at, (own, verdict) in enumerate(answers)
    ]
    metrics = [row for system in ("a", "b", "c", "d", "mute") for row in diagnosis(system, 0.6, 0.2, 0.2)]
    page = open_report(summary_of(metrics), *traced(rows))
    _, lines = charts(page)
    assert [line["label"] for line in lines] == ["a", "b", "c", "d"]
    assert [(each["x"], each["y"]) for each in lines[0]["data"]] == [(0.2, 1), (0.6, 0.6667), (0.8, 0.75), (1, 0.6)]
    page.click("text=Accuracy against coverage as a table")
    assert texts(page.locator(".coverages tbody tr").first.locator("td"))[1:3] == [
        "66.7% n=3, confidence ≥ 0.5",
        "75.0% n=4, confidence ≥ -2",
    ]
    page.get_by_label("Highlight").select_option("c")
    legend = "it => Chart.getChart(it).legend.legendItems.map(each => each.text)"
    assert page.locator("canvas").last.evaluate(legend) == ["c"]


def test_a_grid_is_drawn_against_each_parameter_and_against_latency(open_report):
    # By top_k and rerank: accuracy, and the median latency.
    found = {(10, True): (0.8, 4.0), (2, True): (0.7, 2.0), (10, False): (0.6, 3.0), (2, False): (0.5, 1.0)}
    grid, metrics, measures = {}, [], []
    for (top_k, rerank), (accuracy, seconds) in found.items():
        system = f"rag[top_k={top_k},rerank={str(rerank).lower()}]"
        grid[system] = {"entry": "rag", "parameters": {"top_k": top_k, "rerank": rerank, "fixed": "x"}}
        metrics.append(metric(system=system, value=accuracy))
        numbers = {"benchmark": "b", "system": system, "n": 9, "mean": 1234.5, "p90": 5, "p95": 6, "p99": 0.00071}
        measures.append(numbers | {"name": "<b>cost", "setting": "plain", "p50": 99})
        measures += [
            numbers | {"name": "latency_s", "setting": it, "p50": p50}
            for it, p50 in [("plain", seconds), ("probe", 50)]
        ]
    summary = summary_of([*metrics, metric(system="untimed", value=0.1)], grid=grid) | {"measures": measures}
    page = open_report(summary, groups([item()]))
    top_k, rerank, latency = (
        {series["label"]: [(round(each["x"]), each["y"]) for each in series["data"]] for series in chart}
        for chart in charts(page)
    )
    assert top_k == {"rerank=false": [(0, 0.5), (1, 0.6)], "rerank=true": [(0, 0.7), (1, 0.8)]}
    assert rerank == {"top_k=2": [(0, 0.5), (1, 0.7)], "top_k=10": [(0, 0.6), (1, 0.8)]}
    assert latency == {"Best for its speed": [(1, 0.5), (2, 0.7), (4, 0.8)], "The others": [(3, 0.6)]}
    ticks = "all => all.slice(0, 2).map(it => Chart.getChart(it).scales.x.ticks.flatMap(tick => tick.label))"
    assert page.locator("canvas").evaluate_all(ticks) == [["2", "10"], ["false", "true"]]
    assert texts(page.locator("#measures summary")) == ["b Latency, in seconds", "b <b>cost"]
    assert texts(page.locator("#measures tbody tr"))[0] == "rag[top_k=10,rerank=true] plain 9 1,234 4 5 6 0.00071"


@pytest.mark.parametrize("width", [1280, 390])
def test_twenty_names_with_a_long_prefix_are_told_apart_on_a_chart(open_report, width):
    metrics = [row for at in range(20) for row in diagnosis(f"{PREFIX}[top_k={at},rerank=true]", 0.5, 0.3, 0.2)]
    page = open_report(summary_of(metrics), [], viewport={"width": width, "height": 800})
    labels = page.locator("canvas").evaluate("it => Chart.getChart(it).scales.y.ticks.map(tick => tick.label.join(''))")
    assert [visible(label) for label in labels] == [f"…top_k={at},rerank=true]" for at in range(20)]


@pytest.mark.parametrize(
    "short",
    [
        {"bm25-top5": "bm25-top5", "bm25-top10": "bm25-top10"},
        {f"{PREFIX}-a": "…hybrid-a", f"{PREFIX}-b": "…hybrid-b", PREFIX: "…hybrid"},
        {"x" * 40 + "1": "…xxxx1", "x" * 40 + "2": "…xxxx2"},
        {f"{team}/{PREFIX}-{n}": f"{team}/…hybrid-{n}" for team in ("red", "blue") for n in (1, 2)},
        {"1" + "y" * 200: "1" + "y" * 78 + "…", "": ""},
    ],
)
def test_a_short_name_keeps_what_sets_it_apart(short):
    names = names_of(short)
    assert {system: visible(name.short) for system, name in names.items()} == short
    assert ["".join(text for text, _ in name.stretches) for name in names.values()] == list(short)
