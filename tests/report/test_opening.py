"""What the page opens with, in Chromium."""

from tests.report.pages import texts
from tests.report.runs import groups, item, metric, summary_of


def board(benchmark, task="equivalence", name="accuracy", **systems):
    """Each system has a score, a rank and a worst rank."""
    return [
        metric(benchmark=benchmark, task=task, metric=name, system=system, value=value, rank=rank, rank_worst=worst)
        for system, (value, rank, worst) in systems.items()
    ]


def test_it_says_who_leads_and_whether_the_lead_is_real(open_report):
    ranking = board("clear", a=(0.9, 1, 1), b=(0.5, 2, 3), c=(0.4, 2, 3))
    ranking += board("close", b=(0.6, 1, 2), a=(0.58, 1, 2), c=(0.1, 3, 3))
    ranking += board("level", a=(0.5, 1, 3), b=(0.5, 1, 3), c=(0.49, 1, 3))
    ranking += board("alone", c=(0.3, 1, 1))
    ranking += board("close", "unanswerability", "acceptable_ratio", c=(1.0, 1, 1), a=(0.2, 2, 2))
    config = {"benchmarks": {"close": {"answerable_benchmark": "clear"}}}
    ranked = [row | {"n": 7} if row["benchmark"] == "level" else row for row in ranking]
    page = open_report(summary_of(ranking, ranked, config=config), groups([item()]))
    assert page.inner_text(".overall") == "a has a real lead in 1 of the 4 comparisons, and c in 1."
    assert [line.partition(": ")[2] for line in texts(page.locator("#leads li"))] == [
        "a is best (Accuracy: 90.0%). The lead is real.",
        "b scores best (Accuracy: 60.0%). That may be chance: the data can't tell it from a.",
        "a shares the top score with b (Accuracy: 50.0% on 7 shared items). Its lead over 1 more may be chance.",
        "c is best (Acceptable: 100.0%; on answerable questions it has 40.0%). The lead is real.",
        "c is the only ranked system (Accuracy: 30.0%).",
    ]
    assert "No figure has a caveat" in page.inner_text("#doubts")
    page.click("#leads li:nth-child(5) a")
    assert "alone" in page.inner_text(":focus h3")


def test_it_says_what_cannot_be_trusted(open_report):
    failure = "tiny failed its self-test on correctness, with 30 of 60 cases right where 75% are needed"
    part = {
        "check": "correctness",
        "prompt": "correctness",
        "judge": "tiny",
        "cases": 60,
        "agreed": 30,
        "passed": False,
    }
    ranking = [row | {"note": f"unreliable: {failure}"} for row in board("b", a=(0.4, 1, 1), b=(0.1, 2, 2))]
    ranking += board("c", a=(0.4, 1, 1), b=(0.1, 2, 2))
    ratio = {"task": "cheatability", "metric": "answer_cheatability", "note": "unreliable: the oracle is under 0.1"}
    closed = {"task": "cheatability", "metric": "answer_f1_closed_book", "note": "it may have retrieved"}
    metrics = [*ranking, metric(system="a", **closed), metric(system="a", **ratio), metric(system="b", **ratio)]
    summary = summary_of(metrics, ranking, self_test={"correctness": {"parts": [part]}})
    summary["unranked"] = [metric(system="s", n=0, reason="it has no scored item")]
    summary["baselines"] = [metric(answer="yes", value=0.45), metric(benchmark="c", answer="no", value=0.2)]
    rows = [item(status="unscored"), item(status="missing"), item(system="a", status="unscored")]
    page = open_report(summary, groups([*rows, item(system="a", decided_by="judge")]))
    page.click("text=2 more caveats")
    assert [line.removesuffix(" Details") for line in texts(page.locator("#doubts li"))] == [
        "The judge (tiny) failed its self-test on correctness (30 of 60 right). Don't rely on the marked figures.",
        "The figures leave out 2 unscored items (the system or the judge failed) and 1 missing item (there was no "
        "response). s has the most, 2.",
        "Unranked on 1 leaderboard, for lack of comparable scores: s.",
        "No system beats giving one constant answer on b (Answer equivalence).",
        "Answer cheatability, for 2 systems: unreliable: the oracle is under 0.1.",
        "Answer F1, closed book, for a: it may have retrieved.",
        "No item has a label, so the judge is unchecked on these questions. Make labels with ragbench label.",
    ]
    assert texts(page.locator("#leads li"))[0].endswith("This score is unreliable.")
    assert page.inner_text(".overall") == "a has a real lead in 1 of the 2 comparisons."


def test_it_fits_the_first_screen_with_twenty_systems_on_twelve_benchmarks(open_report):
    systems = {f"acme-production-support-assistant-{at}": (0.9 - at / 100, 1, 20) for at in range(20)}
    rows = [row for benchmark in range(12) for row in board(f"benchmark-{benchmark}", **systems)]
    rows = [row | {"note": f"it leaves out {at} items"} for at, row in enumerate(rows)]
    summary = summary_of(rows, rows, notes=[f"A note on {system}." for system in systems])
    page = open_report(summary, groups([item()]), viewport={"width": 1280, "height": 720})
    box = page.locator("#findings").bounding_box()
    assert box["y"] + box["height"] < 720
    assert "can't tell it from 19 others" in page.inner_text("#leads")
    assert page.locator("#doubts > ul > li").count() == 1


def test_systems_with_no_item_in_common_get_a_remedy(open_report):
    summary = summary_of([metric(system=name) for name in "ab"], ranking=[])
    summary["unranked"] = [metric(system=name, reason="no item is scored for all the systems") for name in "ab"]
    page = open_report(summary, groups([item()]))
    for place in ("#leads", "#leaderboard"):
        assert "No scored item is common to the systems. Have them answer the same questions" in page.inner_text(place)
