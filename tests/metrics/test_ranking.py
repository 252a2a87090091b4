from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ragbench
from ragbench.metrics.ranking import rank_systems, unranked_systems
from ragbench.report.grids import leaderboard
from ragbench.report.summary import results_of
from ragbench.results.folder import Results
from ragbench.results.reduce import reduce
from tests.metrics.items import ACCURACY, DESCRIPTIONS, group, judged, pick

SETTINGS = dict.fromkeys(["as_of", "distractors", "max_splits", "seed", "answerable_benchmark", "joint_weights"])
RUN = {
    "config": {"judge": None, "benchmarks": {"nq": SETTINGS}},
    "judge": None,
    "fallback": None,
    "prompts": {},
    "models": [],
    "tasks": {name: task.as_json() for name, task in DESCRIPTIONS.items()},
}


def ranking(metric=ACCURACY, fields="system rank rank_worst tied value n", **marks):
    return [pick(row, fields) for row in rank_systems([judged(own, system) for system, own in marks.items()], metric)]


def reasons(**marks):
    groups = [judged(own, system) for system, own in marks.items()]
    return {row["system"]: row["reason"] for row in unranked_systems(groups, ACCURACY, rank_systems(groups, ACCURACY))}


def test_a_rank_is_the_range_of_places_that_the_data_allows():
    marks = {"poor": "1" * 5 + "0" * 35, "good": "1" * 30 + "0" * 10, "best": "1" * 32 + "0" * 8}
    assert ranking(**marks) == [
        ("best", 1, 2, True, 0.8, 40),
        ("good", 1, 2, True, 0.75, 40),
        ("poor", 3, 3, False, 0.125, 40),
    ]
    lowest_first = ranking(replace(ACCURACY, lower_is_better=True), "system rank rank_worst", **marks)
    assert lowest_first == [("poor", 1, 1), ("good", 2, 3), ("best", 2, 3)]


def test_rows_are_in_order_of_score_even_where_the_lower_score_has_the_better_rank():
    # `near` misses a subset of what `top` gets right, which is significant. `apart` differs both ways, which isn't.
    marks = {"top": "1" * 20 + "0" * 20, "near": "1" * 12 + "0" * 28, "apart": "0" * 29 + "1" * 11}
    assert ranking(fields="system rank", **marks) == [("top", 1), ("near", 2), ("apart", 1)]


def test_a_system_that_stopped_early_is_unranked_and_narrows_nobodys_items():
    marks = {"good": "1111111110" * 1400, "poor": "1110000000" * 1400, "stopped": "111" + "m" * 13_997}
    assert ranking(**marks) == [("good", 1, 1, False, 0.9, 14_000), ("poor", 2, 2, False, 0.3, 14_000)]
    assert reasons(**marks) == {"stopped": "it has 3 scored, under half of the best-covered system's 14,000 items"}


def test_failing_on_the_hard_questions_wins_no_rank():
    marks = {"steady": "1" * 20 + "0" * 20, "shirker": "1" * 20 + "um" * 10, "down": "u" * 40}
    assert ranking(**marks) == [("steady", 1, 2, True, 1, 20), ("shirker", 1, 2, True, 1, 20)]
    assert reasons(**marks) == {"down": "it has no scored item"}


def test_systems_that_share_no_item_are_not_ranked():
    assert ranking(first="1m", second="m1") == ranking(down="uu") == []
    marks = {"front": "11mm", "whole": "1110", "back": "mm11"}
    assert ranking(**marks) == [("whole", 1, 1, False, 0.75, 4)]
    assert [reason[:37] for reason in reasons(**marks).values()] == ["no item is scored for all the systems"] * 2


def test_the_gate_passes_a_run_against_itself_but_never_for_want_of_figures():
    def gated(then, now, *metrics):
        return ragbench.compare(
            run("cheatability", now), baseline=run("cheatability", then), metric=metrics, fail_on_drop=True
        ).exit_code

    whole, nothing, wrong = [1.0] * COUNT, [None] * COUNT, [0.0] * COUNT
    assert gated([whole, nothing], [whole, nothing]) == gated([whole, nothing], [whole]) == 0
    assert gated([whole, whole], [whole, nothing]) == gated([whole] * 3, [whole] * 2) == gated([nothing], [whole]) == 3
    assert gated([whole], [whole], "answer_f1_oracle", "support_f1_oracle") == 3
    assert gated([whole, whole], [whole, wrong], "answer_cheatability") == 3


COUNT = 24
TASKS = st.sampled_from(["equivalence", "cheatability"])


@st.composite
def scores(draw, least, most):
    """A system with between `least` and `most` scored items. None stands for a missing one."""
    random = draw(st.randoms(use_true_random=True))
    skill, scored = random.random(), set(random.sample(range(COUNT), draw(st.integers(least, most))))
    return [float(random.random() < skill) if item in scored else None for item in range(COUNT)]


# The first system is complete, and the others cover any part of the items.
SWEEPS = st.tuples(scores(COUNT, COUNT), st.lists(scores(0, COUNT), max_size=3)).map(lambda its: [its[0], *its[1]])
BELOW_THE_FLOOR = scores(0, COUNT // 2 - 1)


def system(task, name, own):
    if task == "equivalence":
        return judged("".join("m" if score is None else str(int(score)) for score in own), name)
    columns = DESCRIPTIONS[task].score_columns
    shares = {"answer_f1_oracle": 1, "answer_f1_probe": 0.25, "answer_f1_connected": 0.75}
    numbers = {column: [score and score * share for score in own] for column, share in shares.items()}
    status = ["missing" if score is None else "scored" for score in own]
    return group(name, columns, task=[task] * COUNT, status=status, **numbers)


def run(task, sweep, added=None):
    groups = [system(task, f"s{number}", own) for number, own in enumerate(sweep)]
    groups += [system(task, "added", added)] if added else []
    return Results("run", reduce(groups, RUN), groups)


def of_the_others(rows):
    return [row for row in rows if row.get("system") != "added"]


@given(TASKS, SWEEPS, BELOW_THE_FLOOR)
def test_adding_a_system_below_the_floor_changes_no_other_figure_or_rank(task, sweep, added):
    before, after = run(task, sweep).summary, run(task, sweep, added).summary
    for section in ("metrics", "ranking", "unranked", "baselines"):
        assert of_the_others(after[section]) == before[section]
    assert after["unranked"][-1]["system"] == "added"


@given(TASKS, st.lists(st.tuples(*[scores(COUNT, COUNT)] * 2), min_size=1, max_size=3), *[BELOW_THE_FLOOR] * 2)
def test_adding_a_system_below_the_floor_changes_no_other_gate_result(task, pairs, added_then, added_now):
    then, now = zip(*pairs, strict=True)
    before = ragbench.compare(run(task, now), baseline=run(task, then)).paired.comparisons
    after = ragbench.compare(run(task, now, added_now), baseline=run(task, then, added_then)).paired.comparisons
    assert after[:-1] == before and after[-1].first_system == "added"


@given(TASKS, SWEEPS, scores(COUNT, COUNT))
def test_adding_a_complete_system_changes_no_other_value_or_order(task, sweep, added):
    before, after = (of_the_others(each.summary["ranking"]) for each in (run(task, sweep), run(task, sweep, added)))
    assert [pick(row, "system value n") for row in after] == [pick(row, "system value n") for row in before]


@given(TASKS, SWEEPS)
def test_no_row_stands_above_one_with_a_better_score(task, sweep):
    summary = run(task, sweep).summary
    grid = leaderboard(results_of(summary)[0], [])
    if summary["ranking"]:
        shown = [figure.value for figure in grid.columns[0].figures if figure and figure.value is not None]
        assert shown == sorted(shown, reverse=True) == [row["value"] for row in summary["ranking"]]
    assert len(grid.labels) == len(sweep) == len(summary["ranking"]) + len(summary["unranked"])
    for place, row in enumerate(summary["ranking"], 1):
        assert row["rank"] <= place <= row["rank_worst"]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([["Yes"], ["yes."], ["No"], ["Orlo", "YES"], ["no"], ["Brandt"]], [("Yes", 0.5, 6)]),
        ([["3.5"], ["35"], ["Orlo"], ["Yes"], ["No"], ["Brandt"]], []),
    ],
)
def test_the_best_constant_answer_is_the_commonest_gold(answers, expected):
    summary = reduce([judged("101010", answers=answers)], RUN)
    assert [pick(row, "answer value n") for row in summary["baselines"]] == expected


def test_a_response_with_no_claim_narrows_nobodys_items_in_a_ranking_on_faithfulness():
    def system(name, share, declines):
        shares = [None if number % 3 == declines else share for number in range(60)]
        return group(name, ["supported_share"], task=["faithfulness"] * 60, supported_share=shares)

    # No question has a claim from all three.
    groups = [system("loose", 0.5, 0), system("exact", 1.0, 1), system("same", 0.5, 2)]
    ranking = rank_systems(groups, DESCRIPTIONS["faithfulness"].metrics[0])
    assert [pick(row, "system value n rank rank_worst") for row in ranking] == [
        ("exact", 1, 40, 1, 1),
        ("loose", 0.5, 40, 2, 3),
        ("same", 0.5, 40, 2, 3),
    ]
