"""The item browser and the data behind it, in Chromium."""

import pytest

from ragbench.report import payload
from tests.report.pages import cards, choose, questions, settle
from tests.report.runs import groups, item, make_run, metric, summary_of


def judged(system, question, correct, **given):
    verdict = "correct" if correct else "incorrect"
    return item(
        **{"system": system, "question": question, "score": float(correct), "decided_by": "judge"}
        | {"verdict": verdict, "correctness": verdict, "slices": [f"size={len(question)}"]}
        | given
    )


@pytest.fixture
def page(open_report):
    rows = [
        judged("a", "one", True, response="In Zürich (1.5)", answers=["Alps"]),
        judged("a", "two", True, decided_by="rule"),
        judged("a", "three", False, correctness_label="correct"),
        judged("a", "four", True),
        judged("b", "one", False, explanation="Wrong city.", decided_by="fallback", answers=["Alps"]),
        judged("b", "two", True, correctness_label="correct"),
        judged("b", "three", True),
        item(system="b", question="four", status="unscored", score=None, error="timed out"),
        item(system="a", task="cheatability", question="half", answer_f1_oracle=0.5, answer_f1_probe=0.25),
        item(system="a", task="cheatability", question="whole", answer_f1_oracle=1.0, answer_f1_probe=0.0),
        item(system="a", task="mine", question="some", score=0.5),
        item(system="a", task="mine", question="all"),
    ]
    return open_report(summary_of([metric()]), groups(rows))


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        ({"Slice": "size=3"}, ["one", "two"]),
        ({"Verdict": "incorrect"}, ["one", "three"]),
        ({"Verdict": "incorrect", "System": "b"}, ["one"]),
        ({"Verdict": "unscored"}, ["four"]),
        ({"Verdict": "differs from its label"}, ["three"]),
        ({"Decided by": "rule"}, ["two"]),
        ({"Decided by": "fallback", "Verdict": "correct"}, []),
        ({"Benchmark and task": "b · Cheatability", "Verdict": "partly solved by the probe"}, ["half"]),
        ({"Benchmark and task": "b · mine", "Verdict": "part score"}, ["some"]),
    ],
)
def test_filters_apply_to_the_same_response(page, choices, expected):
    for name, choice in choices.items():
        page.get_by_label(name, exact=True).select_option(label=choice)
        settle(page)
    assert questions(page) == expected


def test_search_reads_every_text_in_any_case(page):
    searches = {"ZÜRICH (1.": ["one"], "alps": ["one"], "wrong city": ["one"], "timed": ["four"]}
    for words, expected in (searches | {"thr": ["three"], ".*": []}).items():
        page.get_by_label("Search").fill(words)
        assert questions(page) == expected
    assert page.inner_text("#found") == "Nothing matches these filters."


def test_a_failure_is_no_difference_between_systems(page):
    page.get_by_label("Only where systems differ").check()
    assert questions(page) == ["one", "three"]


def test_responses_stand_side_by_side_with_their_reasons(page):
    first, second = cards(page).all()
    assert first.locator("h4, .badge, .text").all_inner_texts() == ["a", "✓ correct", "In Zürich (1.5)"]
    assert second.locator("h4, .badge, .reason").all_inner_texts() == ["b", "✗ incorrect", "Wrong city."]
    assert "decided by: fallback" in second.inner_text()
    assert first.bounding_box()["y"] == second.bounding_box()["y"]


def test_the_keyboard_searches_pages_and_opens(open_report):
    rows = [item(question=f"Q{at}", response=f"R{at}") for at in range(40)]
    page = open_report(summary_of([metric()]), groups(rows))
    page.keyboard.press("/")
    page.keyboard.type("q")
    settle(page)
    for key in ["ArrowDown"] * 18 + ["ArrowUp", "Enter"]:
        page.keyboard.press(key)
    assert page.inner_text(".entry[open] .text") == "R16"
    assert page.inner_text("#page") == "Page 2 of 3"
    page.press("#next", "Enter")
    page.press("#next", "Enter")
    assert questions(page) == [f"Q{at}" for at in range(30, 40)]


def test_an_arrow_key_just_after_typing_keeps_the_focus(page):
    page.focus("#search")
    # In one go, so that the key comes before the search has run.
    page.locator("#search").evaluate("""box => {
        box.value = "thr";
        box.dispatchEvent(new Event("input"));
        box.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowDown"}));
    }""")
    settle(page)
    assert page.locator(":focus .question").all_inner_texts() == ["three"]


def test_a_key_that_the_benchmark_has_only_with_another_can_be_chosen_alone(open_report):
    slices = ["fact_type=fast,false_premise=true", "fact_type=fast,false_premise=false", "fact_type=faster,x=1"]
    page = open_report(summary_of([]), groups([item(question=f"Q{at}", slices=[it]) for at, it in enumerate(slices)]))
    assert choose(page, "Slice", "fact_type=fast") == ["Q0", "Q1"]
    assert choose(page, "Slice", slices[1]) == ["Q1"]


def test_it_says_why_there_is_no_reason_or_no_response(open_report):
    direct = [
        judged("a", "blank", False, response=" ", decided_by="rule", explanation="The response is blank."),
        judged("a", "judged", True),
        item(system="a", question="crashed", response="", status="unscored", score=None, error="ValueError"),
    ]
    reasoned = judged("a", "judged", True, benchmark="c", explanation="It is so.")
    page = open_report(summary_of([]), groups([*direct, reasoned]))
    assert "judge.explain=failures" in page.inner_text("#lacks")
    assert "A blank response." in cards(page).inner_text()
    crashed = cards(page, 2).inner_text()
    assert "the call failed" in crashed and "run the config again" in crashed and "blank" not in crashed
    choose(page, "Benchmark and task", "c · Answer equivalence")
    assert page.is_hidden("#lacks")


def test_text_arrives_exactly_however_many_values_a_column_has(open_report):
    odd = "\ufeff𝄞 \x00 日本語\r\n"
    rows = [item(response=f"{odd}<{at}>") for at in range(66_000)]
    page = open_report(summary_of([metric()]), groups(rows))
    assert page.is_hidden("#limits")
    page.fill("#search", "<65999>")
    settle(page)
    assert cards(page).locator(".text").text_content() == f"{odd}<65999>"


def test_a_large_group_is_thinned_evenly_and_says_so_while_a_small_one_stays_whole(open_report, monkeypatch):
    monkeypatch.setattr(payload, "MAX_ROWS", 13)
    rows = [item(system=name, question=f"Q{at}", response=f"{name}{at}") for name in "ab" for at in range(50)]
    rows += [item(benchmark="small", question=f"S{at}") for at in range(3)]
    page = open_report(summary_of([metric()]), groups(rows))
    assert questions(page) == ["Q0", "Q10", "Q20", "Q30", "Q40"]
    assert "holds 5 of the 50 questions" in page.inner_text("#limits")
    assert cards(page, 2).locator(".text").all_inner_texts() == ["a20", "b20"]
    page.select_option("#group", index=1)
    assert questions(page) == ["S0", "S1", "S2"]
    assert page.is_hidden("#limits")


def test_text_is_shortened_before_items_are_left_out(open_report, monkeypatch):
    monkeypatch.setattr(payload, "MAX_TEXT_BYTES", 2000)
    page = open_report(summary_of([metric()]), groups([item(response="語" * 1_000_000), item()]))
    assert cards(page).locator(".text").text_content() == "語" * 500 + "…"
    assert "shortens 1 long text," in page.inner_text("#limits")
    assert len(questions(page)) == 2


def test_items_are_left_out_when_the_shortest_text_is_too_much(open_report, monkeypatch):
    monkeypatch.setattr(payload, "MAX_TEXT_BYTES", 2100)
    page = open_report(summary_of([metric()]), groups([item(response="x" * 900)] * 100))
    assert "holds 10 of the 100 questions" in page.inner_text("#limits")


def test_a_browser_without_from_base64_reads_the_same_items(open_report):
    page = open_report(*make_run(count=8))
    before = questions(page)
    page.add_init_script("delete Uint8Array.fromBase64")
    page.reload()
    assert questions(page) == before
    assert len(before) == 8
