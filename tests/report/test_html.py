"""The page's figures and charts, in Chromium."""

import pytest

from tests.report.pages import charts, texts
from tests.report.runs import audit_of, groups, item, make_run, metric, summary_of

MARKUP = "</script><!--<script>'\"><b id=leak>{{7*7}}&amp;</b></style></title>"


def sections(page):
    return page.locator("section").evaluate_all("all => all.map(section => section.id)")


def test_a_full_run_has_every_section_and_a_link_to_each(open_report):
    page = open_report(*make_run())
    expected = ["leaderboard", "freshqa", "unanswerability", "cheatability", "retrieval"]
    expected += ["slices", "audit", "items", "coverage", "run"]
    assert sections(page) == expected
    assert page.locator("nav a").evaluate_all("all => all.map(link => link.hash.slice(1))") == expected
    assert len(charts(page)) == 3


def test_sections_need_their_data(open_report):
    own_task = summary_of([metric(task="mine:Task")]), groups([item(task="mine:Task")])
    assert sections(open_report(*own_task)) == ["leaderboard", "items", "coverage", "run"]
    assert sections(open_report(summary_of([]), groups([]))) == ["run"]


def test_a_figure_comes_with_its_interval_counts_and_note(open_report):
    partial = metric(n=1200, unscored=1004, missing=6, worst=0.45, best=0.55, note="too few labels")
    page = open_report(summary_of([partial]), groups([item()]))
    shown = " ".join(page.inner_text("#leaderboard td.number").split())
    assert shown == "50.0%1 [40.0, 60.0] n=1,200 1,004 unscored, 6 missing worst 45.0%, best 55.0%"
    assert page.inner_text("#leaderboard .footnotes") == "too few labels"


def test_kappa_is_no_percentage(open_report):
    summary = summary_of([metric(), metric(metric="judge_kappa", value=-0.25)])
    assert open_report(summary, groups([item()])).text_content("#slices .value") == "-0.250"


def test_the_stacked_bars_hold_the_three_stances(open_report):
    shares = {"acceptable": 0.7, "unanswered": 0.5, "answered": 0.3, "clarification": 0.2}
    metrics = [metric(task="unanswerability", metric=f"{name}_ratio", value=shares[name]) for name in shares]
    [drawn] = charts(open_report(summary_of(metrics), groups([item(task="unanswerability")])))
    assert [(each["label"], each["data"]) for each in drawn] == [
        ("Answered", [0.3]),
        ("Asked to clarify", [0.2]),
        ("Unanswered", [0.5]),
    ]


def test_the_bad_outcome_has_the_warm_colour(open_report):
    metrics = [metric(task="unanswerability", metric=f"{name}_ratio") for name in ("acceptable", "answered")]
    page = open_report(summary_of(metrics), groups([item(task="unanswerability")]))
    answered = "it => Chart.getChart(it).data.datasets[0].backgroundColor.match(/\\d+/g).map(Number)"
    red, _, blue = page.locator("canvas").evaluate(answered)
    assert red > 2 * blue


def test_every_table_defines_its_metrics_and_says_which_way_is_better(open_report):
    names = {
        "unanswerability": ["acceptable_ratio", "acceptable_ratio_corrected", "joint_score", "answered_ratio"],
        "cheatability": ["answer_f1_connected", "cheatability_ratio", "answer_f1_probe"],
        "retrieval": ["mrr_at_10"],
    }
    rows = [metric(task=task, metric=name, slice=it) for task in names for name in names[task] for it in ("all", "k=v")]
    page = open_report(summary_of(rows), groups([item()]))
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")

    def ways(section):
        lines = (line.split(" ") for line in texts(page.locator(f"{section} .definitions div")))
        return {words[0].strip(","): words[-3] if words[-1] == "better." else None for words in lines if len(words) > 9}

    higher = dict.fromkeys(["Acceptable", "Answer", "MRR@10"], "Higher")
    assert ways("#slices") == higher | {"Cheatability": "Lower"}
    assert ways("#leaderboard") == higher | {"Cheatability": "Lower", "Joint": "Higher"}
    assert ways("#unanswerability")["Answered"] == "Lower"
    # A high score on the probe is neither good nor bad by itself.
    assert ways("#cheatability")["Answer"] is None
    assert "Acceptable, corrected" in page.locator("#leaderboard dt").all_inner_texts()


def test_disagreements_without_a_confidence_are_not_called_the_worst(open_report):
    audit = audit_of("b", "equivalence", "s", "Why?")
    audit["disagreements"][0]["confidence"] = None
    shown = open_report(summary_of([metric()], audit=[audit]), groups([item()])).text_content("#audit")
    assert "The first disagreements" in shown and "A judge that gives probabilities" in shown


def test_on_a_phone_freshqas_rows_keep_their_mode_and_the_menu_shows_that_it_scrolls(open_report):
    page = open_report(*make_run(systems=["a"], count=20), viewport={"width": 390, "height": 700})
    page.locator("#freshqa .scroll").evaluate("it => it.scrollLeft = it.scrollWidth")
    heads = page.locator("#freshqa tbody th.system")
    assert texts(heads) == ["a Relaxed", "a Strict"]
    assert heads.last.bounding_box()["x"] > 0
    assert page.is_hidden("#menu-back")
    page.click("#menu-on")
    page.locator("#menu-back").wait_for()
    page.set_viewport_size({"width": 1400, "height": 700})
    page.locator("#menu-on").wait_for(state="hidden")


def test_coverage_counts_each_status_and_decider(open_report):
    rows = [item(decided_by="rule"), item(decided_by="judge"), item(decided_by="judge")]
    rows += [item(status="unscored", score=None, error=error) for error in ("rare", "common", "common")]
    page = open_report(summary_of([metric()]), groups([*rows, item(status="missing", score=None)]))
    assert page.locator("#coverage tbody").first.locator("td").all_inner_texts() == list("331120")
    reasons = page.locator("#coverage li bdi").all_text_contents()
    assert reasons == ["common", "rare"]


def test_markup_stays_text_everywhere(open_report):
    tasks = [(MARKUP, task) for task in ("fresheval", "unanswerability", "cheatability", MARKUP)]
    page = open_report(*make_run(systems=[MARKUP, "b"], count=8, tasks=tasks, text=MARKUP))
    page.locator(".entry summary").first.click()
    for place in ("#items .response h4", "#items .text", "#items .reason", ".question", ".gold", "#system"):
        assert MARKUP in page.locator(place).first.text_content()
    for section in sections(page):
        assert MARKUP in page.text_content(f"#{section}")
    assert page.locator("#leak").count() == 0
    assert len(charts(page)) == 3


def test_the_policy_allows_only_the_pages_own_code(open_report):
    page = open_report(summary_of([metric()]), groups([item()]))
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    sources = {source for directive in policy.split(";") for source in directive.split()[1:]}
    assert policy.startswith("default-src 'none';")
    assert {source for source in sources if not source.startswith("'sha256-")} == {"'none'", "data:"}


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_until_it_is_switched(open_report, scheme):
    page = open_report(*make_run(count=8), color_scheme=scheme)

    def is_dark():
        background = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        chart_text = page.evaluate("Chart.defaults.color.match(/\\d+/)[0]")
        return int(background) < 128, int(chart_text) > 128

    assert is_dark() == (scheme == "dark",) * 2
    page.click("#theme")
    assert is_dark() == (scheme != "dark",) * 2


def test_a_phone_needs_no_sideways_scrolling(open_report):
    run = make_run(systems=["x" * 120, "b"], count=8, text="y" * 200)
    page = open_report(*run, viewport={"width": 360, "height": 700})
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    page.locator("#items .response").first.wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
