"""The evidence and the measurements in a user's own table."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ragbench
from ragbench.config import BenchmarkConfig
from ragbench.datasets import Sources, load_benchmark
from ragbench.errors import InputError


def loaded(source, tasks="diagnosis"):
    return load_benchmark("own", BenchmarkConfig(path=source, tasks=tasks), Sources())


def one_row(**cells):
    return pd.DataFrame([{"question": "Which?", "answer": "Avel", **cells}])


@pytest.mark.parametrize("save", ["to_csv", "to_parquet", "to_excel"])
def test_lists_survive_being_saved_by_pandas(tmp_path, save):
    path = tmp_path / f"own.{save.removeprefix('to_').replace('excel', 'xlsx')}"
    getattr(one_row(reference_contexts=['It\'s "here".', "Ünd,\nthere."], reference_context_ids=[7, 12]), save)(path)
    (item,) = loaded(path).items
    assert (item.facts, item.evidence_ids) == (('It\'s "here".', "Ünd,\nthere."), ("7", "12"))


@given(st.lists(st.text("bc,'\" é1", min_size=1).map(str.strip).filter(bool), min_size=1, unique=True))
def test_any_ids_come_back_from_a_printed_list(ids):
    assert loaded(one_row(evidence_ids=str(ids))).items[0].evidence_ids == tuple(ids)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"evidence_ids": "d1, d2"}, "one id or several"),
        ({"evidence": "One.\nTwo."}, "JSON list"),
        ({"evidence": [{"page": 3}]}, "has no text"),
    ],
)
def test_an_unclear_cell_stops_only_a_task_that_reads_it(cells, message):
    with pytest.raises(InputError, match=message):
        loaded(one_row(**cells))
    assert loaded(one_row(**cells), "equivalence").items[0].facts == ()


def test_evidence_under_another_name_is_pointed_out():
    assert "columns: {evidence: NAME}" in loaded(one_row(proof="It flows.")).notes[0]


@pytest.mark.parametrize(
    ("cells", "facts", "ids"),
    [
        ({"evidence": ["<1-hop>\n\nOne.", "<2-hop>\n\nTwo."]}, ("One.", "Two."), ()),
        ({"evidence": "-", "evidence_ids": "#N/A"}, (), ()),
        ({"evidence_ids": "[ 5 60\n 97]"}, (), ("5", "60", "97")),
        ({"evidence_ids": "[np.int64(5), np.int64(60)]"}, (), ("5", "60")),
    ],
)
def test_cells_as_other_tools_write_them(cells, facts, ids):
    (item,) = loaded(one_row(**cells)).items
    assert (item.facts, item.evidence_ids) == (facts, ids)


def test_a_row_for_each_piece_is_refused():
    with pytest.raises(InputError, match="all its pieces in one row"):
        loaded(one_row(evidence_ids=["a", "b"]).explode("evidence_ids"))


def scored(folder, gold="a", **columns):
    table = pd.DataFrame({"question": ["A?", "B?"], "evidence_ids": gold, "retrieved_ids": "a", **columns})
    benchmarks, systems = {"own": {"path": table, "tasks": "retrieval"}}, {"mine": {"responses": table}}
    return ragbench.run({"output_dir": folder, "benchmarks": benchmarks, "systems": systems})


@pytest.mark.parametrize("written", [["855", "1,200"], ["85,5", "1.200"], ["855", "1200 ms"]])
def test_a_latency_that_is_unclear_leaves_its_column_out_and_biases_no_mean(tmp_path, written):
    results = scored(tmp_path, latency_ms=written, cost=["0,5", "n/a"])
    assert results.measures[["name", "n", "mean"]].to_numpy().tolist() == [["cost", 1, 0.5]]
    assert any(f"latency_ms is '{written[1]}'" in note for note in results.summary["run"]["notes"])


def test_a_comparison_tells_of_changed_evidence_and_of_evidence_that_never_matches(tmp_path):
    warnings = " ".join(ragbench.compare(scored(tmp_path / "new", "b"), baseline=scored(tmp_path / "old")).warnings)
    assert "differ in gold evidence" in warnings and "no evidence id is ever among" in warnings
