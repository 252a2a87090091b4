"""The gate of `ragbench compare`, on runs that are written by hand."""

import json
import re
from dataclasses import replace

import pyarrow as pa
import pytest
from markdown_it import MarkdownIt

import ragbench
from ragbench.errors import InputError
from ragbench.metrics.definitions import Metric
from ragbench.results.folder import Results
from ragbench.results.reduce import reduce
from tests.metrics.items import ACCURACY, DESCRIPTIONS, group, judged
from tests.support.runs import ruled

SETTINGS = dict.fromkeys(["as_of", "distractors", "max_splits", "seed", "answerable_benchmark", "joint_weights"])
WRONG = Metric("wrong_ratio", ("correctness",), label="incorrect", lower_is_better=True, percent=True)


def system(marks, name="rag", benchmark="nq", metrics=(ACCURACY, WRONG)):
    """The first ten questions are the slice kind=hard. `marks` may be how many of 40 are right, from the last."""
    marks = "0" * (40 - marks) + "1" * marks if isinstance(marks, int) else marks
    slices = [["kind=hard" if row < 10 else "kind=easy"] for row in range(len(marks))]
    found = judged(marks, name, benchmark=[benchmark] * len(marks), slices=slices)
    found.description = replace(found.description, metrics=metrics)
    return found


def run(*groups):
    described = {
        "id": str(id(groups[0])),
        "config": {"judge": None, "benchmarks": {each.benchmark: SETTINGS for each in groups}},
        "tasks": {each.task: each.description.as_json() for each in groups},
    }
    return Results(
        "run", reduce(groups, described | {"judge": None, "fallback": None, "prompts": {}, "models": []}), groups
    )


def gated(now, then=None, *systems, **flags):
    return ragbench.compare(now, *systems, baseline=then, **{"fail_on_drop": then is not None} | flags)


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ({"min": "accuracy=0.75"}, 0),
        ({"min": "accuracy=75%"}, 0),
        ({"min": {"accuracy": 0.76}}, 4),
        ({"min": "accuracy=0.76%"}, 0),
        ({"min": ["accuracy=0.9", "accuracy=0.5"]}, 4),
        ({"max": "wrong_ratio=25%"}, 0),
        ({"max": "wrong_ratio=0.24", "min": "accuracy=0.5"}, 4),
        ({"min": "accuracy=1", "slice": "kind=easy"}, 0),
        ({"min": "accuracy=0.5", "slice": ["kind=hard", "kind=easy"]}, 4),
    ],
)
def test_a_threshold_needs_no_baseline(flags, code):
    assert gated(run(system(30)), **flags).exit_code == code


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"min": "accuracy=80"}, "write accuracy=80% or accuracy=0.8"),
        ({"max": "wrong_ratio=1"}, "write wrong_ratio=1% or wrong_ratio=0.01"),
        ({"min": "accuracy=nan"}, "METRIC=VALUE"),
        ({"min": "accuracy="}, "METRIC=VALUE"),
        ({"min": "accuracy=-1"}, "between 0 and 1"),
        ({"min": "wrong_ratio=0.1"}, "--max wrong_ratio"),
        ({"min": "acuracy=0.1"}, "Did you mean accuracy"),
        ({"metric": ["accuracy", "wrong_rate"]}, "Did you mean wrong_ratio"),
        ({"benchmark": ["nq", "nqq"]}, "Did you mean nq"),
        ({"task": "equivalent"}, "Did you mean equivalence"),
        ({"slice": "kind=hrad"}, "Did you mean kind=hard"),
        ({"slice": ""}, "no such slice"),
        ({"tolerance": float("nan")}, "percentage points"),
        ({"tolerance": -1}, "percentage points"),
    ],
)
def test_a_mistake_is_refused_and_never_passes(flags, message):
    with pytest.raises(InputError, match=re.escape(message)):
        gated(run(system(30)), run(system(30)), **flags)


def test_a_gate_with_only_one_side_is_refused():
    alone = run(system(30), system(30, "other"))
    for systems, flags in [
        ((), {"tolerance": 2}),
        (("rag",), {"fail_on_drop": True}),
        (("rag",) * 2, {"tolerance": 0}),
    ]:
        with pytest.raises(InputError, match="--baseline"):
            ragbench.compare(alone, *systems, **flags)
    assert ragbench.compare(alone).passed is None


def test_a_threshold_isnt_met_by_a_null_or_by_failing_on_the_hard_questions():
    shirker = run(system("1" * 30 + "um" * 5))
    assert [gated(shirker, min={"accuracy": floor}).exit_code for floor in (0.75, 0.8)] == [0, 3]
    assert [gated(shirker, max={"wrong_ratio": ceiling}).exit_code for ceiling in (0.25, 0.2)] == [0, 3]
    labelled = judged("1" * 39 + "u", correctness_label=["correct"] * 40, correctness_label_random=[True] * 40)
    assert [gated(run(labelled), min={"accuracy_corrected": floor}).exit_code for floor in (0.975, 0.98)] == [0, 3]
    down = gated(run(system("u" * 40)), min="accuracy=0")
    assert down.exit_code == 3 and "no figure" in down.reasons[0]


def test_a_threshold_holds_for_every_system_unless_one_is_named():
    sweep = run(system(30), system(10, "poor"), system(30, "elsewhere", "tq"))
    assert gated(sweep, min="accuracy=0.5").thresholds["result"].tolist() == ["met", "missed", "met"]
    assert gated(sweep, None, "rag", min="accuracy=0.5").passed
    assert gated(sweep, None, "poor", "rag", min="accuracy=0.5").passed
    assert gated(sweep, None, "elsewhere", min="accuracy=0.5", benchmark="nq").exit_code == 3


def test_a_tolerance_is_in_points_and_gates_by_itself():
    then, now = run(system(30)), run(system(20))
    codes = [gated(now, then, tolerance=points, fail_on_drop=False).exit_code for points in (0, 0.3, 24.9, 25)]
    assert codes == [4, 4, 4, 0]
    assert "worse, but tolerated" in gated(now, then, tolerance=25).markdown
    assert [gated(*runs, metric="wrong_ratio", tolerance=10).exit_code for runs in [(now, then), (then, now)]] == [4, 0]


def test_a_drop_on_one_slice_shows_there():
    then, now = run(system("1" * 10 + "0" * 30)), run(system("0" * 10 + "1" * 10 + "0" * 20))
    assert gated(now, then).passed and gated(now, then, slice="kind=easy").passed
    (row,) = gated(now, then, slice="kind=hard").comparisons.to_dict("records")
    assert (row["n"], row["difference"], row["p"], row["drop"]) == (10, -1, pytest.approx(2 / 2**10), True)
    lost_an_easy_one = run(system("1" * 10 + "0" * 29 + "m"))
    assert [gated(lost_an_easy_one, then, slice=name).exit_code for name in ("kind=hard", "kind=easy")] == [0, 3]


def test_p_is_corrected_for_the_selected_comparisons_alone():
    def sweep(right):
        return run(
            *(system(right if (name, on) == ("a", "nq") else 30, name, on) for on in ("nq", "tq") for name in "abc")
        )

    def times_corrected(*systems, **flags):
        # Six changes, all one way, have an exact p of 2 / 2**6.
        return gated(sweep(24), sweep(30), *systems, **flags).comparisons["p_adjusted"].min() / (2 / 2**6)

    assert times_corrected() == pytest.approx(6)
    assert times_corrected(benchmark="nq") == pytest.approx(3)
    assert times_corrected("a") == pytest.approx(2)
    assert times_corrected("a", benchmark="nq") == pytest.approx(1)
    assert times_corrected("a", benchmark="nq", slice=["all", "kind=easy", "kind=hard"]) == pytest.approx(3)
    assert times_corrected("a", benchmark="nq", metric=["accuracy", "wrong_ratio", "accuracy"]) == pytest.approx(2)


def test_one_system_is_compared_quietly_with_a_sweep_but_not_what_it_lost():
    sweep = run(*(system(30, f"s{number}", on) for on in ("nq", "tq") for number in range(20)))
    one = [system(30, "s7"), system(30, "s7", "tq")]
    for now, names in [(run(*one), ()), (run(*one, system(0, "s8")), ("s7",))]:
        found = gated(now, sweep, *names)
        assert found.passed and len(found.comparisons) == 2 and "s8" not in found.markdown and not found.warnings
    for now, names in [(run(one[0]), ()), (run(one[0]), ("s7",)), (run(system(30, "new")), ("s7", "new"))]:
        assert gated(now, sweep, *names).exit_code == 3
        assert gated(now, sweep, *names, benchmark="nq").passed
    two = gated(run(system(30, "s1"), system(30, "s2")), sweep, benchmark="nq")
    assert two.exit_code == 3 and two.markdown.count("Only the baseline has") == 1
    with pytest.raises(InputError, match="has no system s77"):
        gated(run(*one), sweep, "s77")


def test_a_named_benchmark_that_the_baseline_lacks_is_not_passed_over():
    found = gated(run(system(30), system(0, benchmark="tq")), run(system(30)), benchmark=["nq", "tq"])
    assert found.exit_code == 3 and found.reasons == ["Nothing could be checked on the benchmark tq."]


def test_runs_with_other_metrics_for_a_task_say_which_they_share():
    def retrieving(*names):
        found = group("rag", names, task=["retrieval"] * 5, **dict.fromkeys(names, [1.0] * 5))
        found.description = replace(DESCRIPTIONS["retrieval"], metrics=tuple(Metric(name, (name,)) for name in names))
        return run(found)

    then, now = retrieving("mrr_at_10", "hits_at_4"), retrieving("mrr_at_4", "hits_at_4")
    found = gated(now, then)
    assert found.exit_code == 3 and re.search("only the baseline has it.* both have: hits_at_4", found.warnings[0])
    assert gated(now, then, metric="hits_at_4").passed
    for name, who in {"mrr_at_10": "the baseline", "mrr_at_4": "this run"}.items():
        with pytest.raises(InputError, match=f"only {who} has it"):
            gated(now, then, metric=["hits_at_4", name])


@pytest.mark.parametrize("metric", ["faithfulness", "hallucination_ratio"])
def test_a_few_new_refusals_are_no_lost_items_for_a_metric_that_leaves_them_out(metric):
    def refusing(count, status="scored"):
        statuses = [status] * count + ["scored"] * (10 - count)
        shares = [None] * count + [1.0] * (10 - count)
        found = group("rag", ["supported_share"], task=["faithfulness"] * 10, status=statuses, supported_share=shares)
        verdicts = ["no_claim" if status == "scored" else None] * count + ["supported"] * (10 - count)
        table = found.table.append_column("faithfulness", pa.array(verdicts))
        return run(found.with_table(table.append_column("faithfulness_label", pa.nulls(10, pa.string()))))

    now = [refusing(2), refusing(6), refusing(2, "unscored")]
    assert [gated(each, refusing(0), metric=metric).exit_code for each in now] == [0, 3, 3]


def test_markdown_shows_names_as_text_and_mentions_nobody():
    name = "1. <img src=x> [a](http://b.example) | *c* @team #12 `d`\n# e"
    text = gated(run(system(10, name)), run(system(30, name)), min="accuracy=0.5").markdown
    page = MarkdownIt().enable("table").render(text)
    tags = {"h2", "h3", "p", "strong", "ul", "li", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", page)) == tags and page.count("<td") == 7 + 8
    assert page.replace("\N{ZERO WIDTH SPACE}", "").count("[a](http://b.example) | *c* @team #12 `d` # e") == 5
    assert not re.search("@team|#12|http://|Question", page) and page.index("gate fails") < page.index("<table")


def test_a_large_sweeps_summary_fits_in_a_comment_and_a_notebook():
    def sweep(right):
        return run(*(system(right, f"{'long ' * 30}{name}", f"b{on}") for on in range(8) for name in range(25)))

    found = gated(sweep(10), sweep(30))
    assert "The gate fails" in found.markdown and 50_000 < len(found.markdown) < 65_536
    assert len(found._repr_html_()) < 65_536


def test_the_command_takes_every_flag(cli, tmp_path):
    config = ruled(tmp_path / "then", 30)
    ragbench.run(config | {"systems": config["systems"] | {"other": config["systems"]["mine"]}})
    ragbench.run(ruled(tmp_path / "now", 20))
    flags = "--baseline then/out --benchmark qa --task equivalence --slice all --output c.json --markdown c.md"

    def gate(more):
        return cli("compare", "now/out", *flags.split(), *more.split())

    code, output = gate("--tolerance 30 --min accuracy=50% --max accuracy=0.6")
    assert code == 0 and "The gate passes" in output and "other" not in output and "Case #" not in output
    code, output = gate("--tolerance 20 --min accuracy=0.6")
    assert code == 4 and "25.0 points worse" in output and "Case #20?" in output
    saved = json.loads((tmp_path / "c.json").read_text())
    assert (saved["gate"]["exit_code"], len(saved["gate"]["reasons"]), saved["thresholds"][0]["value"]) == (4, 2, 0.5)
    assert "must be at least 0.6" in (tmp_path / "c.md").read_text()
    assert cli("compare", "now/out", "--min", "accuracy=0.6")[0] == 4
    assert cli("compare", "now/out", "--baseline", "", "--min", "accuracy=0.1")[0] == 2
