"""What explains an item's score, in Chromium: the probe's halves, chunks, causes and unsupported sentences."""

import random
import re
from pathlib import Path

from ragbench.report import details, payload
from ragbench.report.html import render_html
from tests.report.pages import cards, choose, questions, texts
from tests.report.runs import groups, item, summary_of, traced
from tests.tasks.probing import musique, score, supports_shown

MARKUP = "</script><b id=leak>"


def evidence(*ranks, **others):
    pieces = [{"text": f"Fact {at}.", "id": None, "rank": rank} for at, rank in enumerate(ranks, start=1)]
    return {"kind": "evidence", "evidence": pieces, **others}


def retrieval(question, *ranks, **given):
    reciprocal = 1 / min(filter(None, ranks), default=float("inf"))
    return item(task="retrieval", question=question, score=reciprocal, details=evidence(*ranks), **given)


def test_a_cheatability_item_shows_every_half_and_tells_the_cheat_from_the_honest(open_page, tmp_path):
    def reader(needs):
        def reply(line):
            shown = supports_shown(line)
            if needs <= shown.keys():
                return {"response": "Keswin Bay", "confidence": 0.9}
            return {"response": f"Saw {' '.join(shown) or 'none'}", "confidence": 0.1 * len(shown)}

        return reply

    results = score(tmp_path, musique(tmp_path, [3]), honest=reader({"s0", "s1", "s2"}), cheat=reader({"s2"}))
    page = open_page(Path(results.output_dir, "report.html"))
    honest, cheat = cards(page).all()
    assert texts(page.locator(".evidence li")) == ["id 1 s0", "id 3 s1", "id 5 s2"]
    assert texts(honest.locator("header .badge")) == ["✓ needed every hop"]
    assert texts(cheat.locator("header .badge")) == ["✗ solved by the probe"]
    right = "Keswin Bay F1 1.00 · confidence 0.90"
    assert texts(cheat.locator(".answer")) == [
        f"Oracle, with all the evidence {right}",
        f"Half with evidence 1, 3 ▶ counted {right}",
        "Half with evidence 2 Saw s1 F1 0.00 · confidence 0.10",
        "Half with evidence 1, 2 Saw s0 s1 F1 0.00 · confidence 0.20",
        f"Half with evidence 3 ▶ counted {right}",
        "Half with evidence 1 Saw s0 F1 0.00 · confidence 0.10",
        f"Half with evidence 2, 3 ▶ counted {right}",
        "Closed book, with none Saw none F1 0.00 · confidence 0.00",
    ]
    assert page.is_hidden("#lacks")
    # Both are right with all the evidence, so only the probe sets them apart.
    page.get_by_label("Only where systems differ").check()
    assert choose(page, "Verdict", "solved by the probe") == ["Question 0?"]
    assert choose(page, "System", "honest") == []


def test_a_retrieval_item_shows_its_chunks_the_evidence_and_the_first_hit(open_report):
    rows = [
        retrieval("Q", 2, None, response="The generated answer", retrieved=[MARKUP, "So, Fact 1.", "Other."]),
        retrieval("none", None, None, retrieved=[]),
        retrieval("Q", 2, 1, system="ids", retrieved_ids=["d9", MARKUP]),
        retrieval("none", 1, 1, system="ids", retrieved_ids=["d1"]),
    ]
    page = open_report(summary_of([]), *traced(rows))
    with_texts, with_ids = cards(page).all()
    assert texts(page.locator(".evidence li")) == ["Fact 1.", "Fact 2."]
    assert texts(with_texts.locator(".tally .badge")) == [
        "◐ first hit at rank 2",
        "✓ evidence 1 at rank 2",
        "✗ evidence 2 not retrieved",
    ]
    assert texts(with_texts.locator(".chunks li")) == [MARKUP, "✓ evidence 1 So, Fact 1.", "Other."]
    assert texts(with_ids.locator(".chunks li")) == ["✓ evidence 2 id d9", f"✓ evidence 1 id {MARKUP}"]
    assert "The generated answer" not in with_texts.inner_text()
    assert choose(page, "Verdict", "no hit") == ["none"]
    assert "It retrieved nothing." in cards(page).first.inner_text()
    assert page.is_hidden("#cause") and page.is_hidden("#refusal")


def test_a_diagnosis_is_filtered_by_cause_and_by_refusal(open_report):
    def diagnosed(question, cause, refused):
        verdict = "incorrect" if cause else "correct"
        own = evidence(None if cause == "retrieval_miss" else 1, cause=cause, refused=refused)
        return item(task="diagnosis", question=question, verdict=verdict, score=float(not cause), details=own)

    rows = [diagnosed("right", None, False), diagnosed("unfound", "retrieval_miss", False)]
    rows += [diagnosed("unused", "generation_miss", False), diagnosed("timid", "generation_miss", True)]
    page = open_report(summary_of([]), *traced(rows))
    assert choose(page, "Cause of the miss", "retrieval miss") == ["unfound"]
    assert choose(page, "Cause of the miss", "generation miss") == ["unused", "timid"]
    assert choose(page, "Refusal", "not refused") == ["unused"]
    assert choose(page, "Refusal", "refused") == ["timid"]
    assert texts(cards(page).locator("header .badge, .text")) == ["✗ generation miss", "\N{EN DASH} refused", "So."]


def test_unsupported_sentences_are_marked_in_the_response_by_more_than_colour(open_report):
    def judged(question, verdict, score, *sentences):
        parts = [{"text": text, "verdict": it, "confidence": 0.9, "explanation": f"As {it}."} for text, it in sentences]
        given = {"response": "\n".join(text for text, _ in sentences), "details": {"kind": "parts", "parts": parts}}
        return item(task="faithfulness", question=question, verdict=verdict, score=score, retrieved=["C."], **given)

    # A sentence may come twice, and the page cuts a response at 8,000 characters.
    twice = [("𝄞 It is.", "supported"), (MARKUP, "unsupported"), ("𝄞 It is.", "unsupported")]
    long = [("a" * 3900 + ".", "supported"), ("b" * 3900 + ".", "supported"), ("c" * 900 + ".", "unsupported")]
    rows = [judged("twice", "unsupported", 1 / 3, *twice), judged("long", "unsupported", 2 / 3, *long)]
    page = open_report(summary_of([]), *traced([*rows, judged("shy", "no_claim", None, ("Pass.", "no_claim"))]))
    card = cards(page)
    pieces = card.locator(".text").evaluate("it => [...it.childNodes].map(node => [node.nodeName, node.textContent])")
    assert pieces == [["#text", "𝄞 It is.\n"], ["MARK", MARKUP], ["#text", "\n"], ["MARK", "𝄞 It is."]]
    cues = "it => [getComputedStyle(it, '::before').content, getComputedStyle(it).textDecorationLine]"
    assert card.locator("mark").first.evaluate(cues) == ['"✗ unsupported:"', "underline"]
    assert card.locator(".sentences .reason").all_text_contents()[:2] == ["As supported.", "As unsupported."]
    assert card.locator(".chunk").all_text_contents() == ["C."]
    assert cards(page, 1).locator("mark").text_content() == "c" * 196 + "…"
    assert texts(page.locator(".entry > summary .badge"))[2] == "\N{EN DASH} no claim"


def test_a_users_own_details_are_shown_as_they_are(open_report):
    page = open_report(summary_of([]), groups([item(task="mine", details={"kind": "evidence", "evidence": MARKUP})]))
    assert f'"evidence": "{MARKUP}"' in cards(page).locator("pre").text_content()


def test_a_run_without_details_says_how_to_get_them(open_report):
    probed = item(task="cheatability", answer_f1_oracle=1.0, answer_f1_probe=1.0)
    older = groups([probed, item(task="retrieval"), item()])
    page = open_report(summary_of([]), [each.with_table(each.table.drop_columns("details")) for each in older])
    assert texts(cards(page).locator(".badge, .text")) == ["✗ solved by the probe", "So."]
    notices = []
    for position in range(3):
        page.select_option("#group", index=position)
        questions(page)
        notices.append("Run its config again" in page.inner_text("#browser"))
    assert notices == [True, True, False]


def noise(seed, size=2000):
    """Text that compresses to no less than half."""
    return random.Random(seed).randbytes(size // 2).hex()


def test_a_chunk_is_in_the_page_once_however_many_systems_and_tasks_have_it():
    def size(systems, tasks):
        rows = [
            retrieval(f"Q{at}", 1, system=system, retrieved=[noise(at), noise(at + 1)]) | {"task": task}
            for task in tasks
            for system in systems
            for at in range(100)
        ]
        page = render_html(summary_of([]), *traced(rows))
        return sum(map(len, re.findall(r'type="text/plain"[^>]*>([^<]*)', page)))

    alone = size("a", ["retrieval"])
    assert alone > 100_000
    assert size("abcdef", ["retrieval", "diagnosis"]) < 1.1 * alone


def test_chunks_are_bounded_and_the_filters_still_see_every_question(open_report, monkeypatch):
    monkeypatch.setattr(payload, "MAX_POOL_BYTES", 10_000)
    monkeypatch.setattr(details, "MAX_CHUNKS", 1)
    rows = [retrieval(f"Q{at}", 1 if at < 9 else None, retrieved=[noise(at, 9000), "More."]) for at in range(10)]
    page = open_report(summary_of([]), *traced(rows))
    assert "only the first 3 questions have their details and chunks" in page.inner_text("#limits")
    card = cards(page, 2)
    assert card.locator(".chunk").all_text_contents() == [noise(2, 9000)[:4000] + "…"]
    assert "2 retrieved chunks" in card.inner_text()
    assert choose(page, "Verdict", "no hit") == ["Q9"]
    assert "left out of this page" in cards(page).inner_text()
