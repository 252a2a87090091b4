"""The address holds what the reader has chosen, in Chromium."""

import pytest

from tests.report.pages import cards, choose, questions, settle, texts
from tests.report.runs import audit_of, groups, item, metric, summary_of

ODD = "a&b=c #d?%20 é+"


@pytest.fixture
def run():
    """On the second benchmark, the odd system is wrong on the 35 even questions."""
    rows = [item(question="elsewhere")]
    for system in ("s", ODD):
        for at in range(70):
            verdict = "incorrect" if system == ODD and at % 2 == 0 else "correct"
            own = {"system": system, "question": f"Q{at}", "item_id": f"{ODD}{at}", "response": f"R{at}"}
            rows.append(item(benchmark=ODD, verdict=verdict, correctness=verdict, correctness_label="correct", **own))
    audit = audit_of(ODD, "equivalence", ODD, "Q62")
    return summary_of([metric(), metric(benchmark=ODD)], audit=[audit]), groups(rows)


def view(page):
    listed = questions(page)
    return {
        "filters": page.locator("#group, #system, #verdict").evaluate_all("all => all.map(it => it.value)"),
        "search": page.input_value("#search"),
        "page": (page.inner_text("#page"), listed[0]),
        "open": page.locator(".entry[open] .question").all_text_contents(),
        "theme": page.inner_text("#theme"),
    }


def test_a_link_and_a_reload_restore_a_filtered_view_with_its_open_item_and_back_undoes_each_step(open_report, run):
    page = open_report(*run)
    steps = [
        lambda: page.select_option("#group", index=1),
        lambda: choose(page, "System", ODD),
        lambda: choose(page, "Verdict", "incorrect"),
        lambda: page.fill("#search", "q"),
        lambda: page.click("#next"),
        lambda: cards(page, 13),
        lambda: page.click("#theme"),
    ]
    views = [view(page)]
    for step in steps:
        step()
        views.append(view(page))
    expected = {
        "filters": [f"{ODD} · Answer equivalence", ODD, "incorrect"],
        "search": "q",
        "page": ("Page 2 of 3", "Q30"),
        "open": ["Q56"],
        "theme": "Light theme",
    }
    assert views[-1] == expected

    linked = open_report(*run, address=page.url.partition("#")[2])
    assert view(linked) == expected
    assert texts(linked.locator(".entry[open] .text")) == ["R56", "R56"]
    assert 0 < linked.locator(".entry[open]").bounding_box()["y"] < 600

    page.reload()
    for earlier in reversed(views[1:]):
        assert view(page) == earlier
        page.go_back()
    assert view(page) == views[0]
    page.go_forward()
    assert view(page) == views[1]


def test_the_menu_keeps_the_choices_and_a_disagreement_links_to_its_item(open_report, run):
    page = open_report(*run, address="run?theme=dark&search=nothing")
    page.click("nav >> text=Judge")
    assert page.url.endswith("#audit?search=nothing&theme=dark")
    page.click("text=The most confident disagreements")
    page.click("text=Open this item")
    assert view(page) == {
        "filters": [f"{ODD} · Answer equivalence", ODD, ""],
        "search": "",
        "page": ("Page 5 of 5", "Q60"),
        "open": ["Q62"],
        "theme": "Light theme",
    }
    page.click("text=All the disagreements")
    settle(page)
    assert page.inner_text("#found") == "35 questions, 35 responses"


def test_a_stale_link_shows_what_it_can_and_says_what_is_gone(open_report, run):
    page = open_report(*run, address="items?benchmark=old&system=gone&cause=x&page=-9x&item=77&theme=%")
    assert questions(page) == ["elsewhere"]
    assert "The linked question, id 77, isn't among them." in page.inner_text("#found")
