"""Rows that several systems share, and the samples that they leave each system with."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import ragbench
from ragbench.commands.label import read_sheet, write_sheet
from ragbench.commands.label_sample import draw
from ragbench.results.folder import Results
from tests.metrics.items import judged
from tests.support.runs import qa_config, ruled

RUN = {"run": {"versions": {"ragbench": ragbench.__version__}, "checks": []}}


def sweep(count, **responses):
    """Each system is a function from an item's number to its response, or to None where that is missing."""
    groups = []
    for name, respond in responses.items():
        texts = [respond(number) for number in range(count)]
        marks = "".join("m" if text is None else "1" for text in texts)
        groups.append(judged(marks, name, response=texts, item_id=[str(number) for number in range(count)]))
    return Results("run", RUN, groups)


def labelled(rows, system):
    return [each for row in rows for each in row if each.label.system == system]


def right_on_even(name, every=1):
    """The systems agree where they are right, and each is wrong in its own way."""
    return lambda number: None if number // 2 % every else name if number % 2 else "right"


SYSTEMS = {"a": right_on_even("a"), "b": right_on_even("b"), "c": right_on_even("c"), "few": right_on_even("few", 4)}


def test_which_items_a_system_gets_labelled_depends_on_no_response():
    shared, apart = sweep(80, **SYSTEMS), sweep(80, **{name: lambda number, name=name: name for name in "abc"})
    rows = draw(shared, 15, 0)
    assert len(rows) < sum(map(len, rows)) == 4 * 15
    for name in "abc":
        ours, theirs = ([each.item_id for each in labelled(draw(run, 15, 0), name)] for run in (shared, apart))
        assert ours == theirs == [each.item_id for each in labelled(draw(shared, 40, 0), name)][:15]


def test_any_top_part_of_the_sheet_is_a_fair_sample_of_each_system():
    """Half of each system's responses are right. Copying a label to all who gave that response would raise that."""
    run, shares = sweep(160, **SYSTEMS), {}
    for seed in range(120):
        rows = draw(run, 30, seed)
        for top in (30, 60, len(rows)):
            for name in ("a", "few"):
                if own := labelled(rows[:top], name):
                    shares.setdefault((top if top <= 60 else "all", name), []).append(
                        np.mean([each.label.response == "right" for each in own])
                    )
    for part, found in shares.items():
        assert np.mean(found) == pytest.approx(0.5, abs=3 * np.std(found) / np.sqrt(len(found))), part


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill_in(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        cells = (row | {"label": "correct" if row["response"] else "incorrect"} for row in rows)
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in cells)])


def test_one_row_labels_all_who_gave_its_response_and_no_system_that_came_later(tmp_path):
    config = ruled(tmp_path, 30)
    config["systems"]["poor"] = ruled(tmp_path / "poor", 20)["systems"]["mine"]
    path, count = write_sheet(ragbench.run(config), str(tmp_path / "sheet.csv"), 40, 0)
    rows = rows_of(path)
    # They differ on ten of the 40 questions.
    assert count == len({(row["question"], row["response"]) for row in rows}) == 50
    fill_in(path, rows)
    config["systems"]["later"] = ruled(tmp_path / "later", 25)["systems"]["mine"]
    assert read_sheet(ragbench.run(config), path, "script") == 80
    items = ragbench.load(tmp_path / "out").items.dropna(subset="correctness_label")
    assert Counter(items["system"]) == {"mine": 40, "poor": 40}
    assert items["correctness_label"].equals(items["correctness"])


def test_tasks_share_a_row_only_under_the_same_rubric(tmp_path):
    config = qa_config(tmp_path, 2, changed={0: "gold0x", 1: "gold1x"})
    config["benchmarks"]["qa"]["tasks"] = ["equivalence", "fresheval_strict", "diagnosis"]
    path, _ = write_sheet(ragbench.run(config), str(tmp_path / "sheet.csv"), 5, 0)
    assert Counter(row["task"] for row in rows_of(path)) == {
        "equivalence, diagnosis": 2,
        "fresheval_strict": 2,
        "diagnosis": 2,
    }
