from pathlib import Path

import pytest

from ragbench.config.schema import Config
from ragbench.datasets import Sources, expand_systems
from ragbench.errors import InputError


def expand(**systems):
    return expand_systems(Config(benchmarks={"fresh": "f.csv", "nq": "n.csv"}, systems=systems), Sources())


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*.jsonl", ["run_a.v2", "run_b"]),
        ("*", ["run_a.v2", "run_b"]),
        ("*.json*", ["run_a.v2", "run_b"]),
        ("run_*.jsonl", ["a.v2", "b"]),
    ],
)
def test_a_glob_names_systems_by_what_it_matched(save, tmp_path, pattern, names):
    paths = [save(name, "") for name in ("run_a.v2.jsonl", "run_b.jsonl")]
    systems = expand(sweep={"responses": f"{tmp_path}/{pattern}"})
    assert {name: one.responses["*"].path for name, one in systems.items()} == dict(zip(names, paths, strict=True))


def test_folders_join_their_benchmarks_into_one_system(save, tmp_path, monkeypatch):
    for name in ("out/a/fresh.jsonl", "out/a/nq.jsonl", "out/b/fresh.jsonl"):
        save(name, "")
    monkeypatch.chdir(tmp_path / "out")
    systems = expand(sweep={"responses": {"fresh": "../out/*/fresh.jsonl", "nq": "./*/nq.jsonl"}})
    assert {name: [Path(file.path).name for file in one.responses.values()] for name, one in systems.items()} == {
        "a": ["fresh.jsonl", "nq.jsonl"],
        "b": ["fresh.jsonl"],
    }


def test_each_column_is_a_system_with_its_own_labels():
    systems = expand(wide={"responses": {"path": "r.csv", "column": ["a", "b"], "label_column": ["x", "y"]}})
    assert {name: (*one.responses["*"].column, one.responses["*"].label_column) for name, one in systems.items()} == {
        "a": ("a", "x"),
        "b": ("b", "y"),
    }


def test_each_value_of_the_system_column_is_a_system(save):
    path = save("r.csv", "model,question,run\nBig,A?,1\nbig ,B?,1\nsmall,A?,1\nold,A?,0\n")
    systems = expand(long={"responses": {"path": path, "system_column": "model", "where": {"run": 1}}})
    assert {name: one.responses["*"].where for name, one in systems.items()} == {
        "Big": {"run": 1, "model": "Big"},
        "small": {"run": 1, "model": "small"},
    }


def test_models_are_named_by_their_last_part_and_clashes_get_a_prefix():
    systems = expand(hot={"models": ["org/a", "org/b/"], "temperature": 1}, a={"model": "other"})
    assert {name: (one.model, one.temperature) for name, one in systems.items()} == {
        "hot-a": ("org/a", 1),
        "b": ("org/b/", 1),
        "a": ("other", 0),
    }
    assert list(expand(both={"models": ["x/a", "y/a"]})) == ["x-a", "y-a"]


def test_a_clash_that_no_prefix_resolves_is_refused(save, tmp_path):
    save("a.csv", "")
    save("a.jsonl", "")
    with pytest.raises(InputError, match="would both be the system a"):
        expand(sweep={"responses": f"{tmp_path}/*"})
    with pytest.raises(InputError, match="the name x-a is taken"):
        expand(**{"x": {"models": ["a"]}, "a": {"model": "m"}, "x-a": {"model": "m"}})
