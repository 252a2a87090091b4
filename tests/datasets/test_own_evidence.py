"""The evidence columns of a user's own table."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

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


@given(st.lists(st.text("ab,'\" é1", min_size=1).map(str.strip).filter(bool), min_size=1, unique=True))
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
