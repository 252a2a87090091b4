import json

import pytest

from ragbench.config import load_config
from ragbench.config.parameter_grid import describe_grid
from ragbench.datasets import Sources, expand_systems
from ragbench.errors import InputError
from ragbench.redaction import redact_config

SERVER = {"engine": "openai", "model": "m", "base_url": "http://127.0.0.1:1/v1"}


def config_of(**system):
    return load_config({"benchmarks": {"qa": "qa.csv"}, "systems": {"rag": system}})


def expanded(**system):
    return expand_systems(config_of(**system), Sources())


def test_a_function_gets_each_combination_as_its_parameters():
    systems = expanded(callable="a:b", params={"index": "x"}, grid={"top_k": [2, 5], "rerank": [True, False]})
    assert [*systems][:2] == ["rag[top_k=2,rerank=true]", "rag[top_k=2,rerank=false]"] and len(systems) == 4
    assert systems["rag[top_k=5,rerank=true]"].params == {"index": "x", "top_k": 5, "rerank": True}
    assert describe_grid(systems)["rag[top_k=5,rerank=true]"] == {
        "entry": "rag",
        "parameters": {"top_k": 5, "rerank": True},
    }


def test_a_models_settings_vary_and_a_servers_other_keys_go_into_its_requests():
    systems = expanded(models=["org/a", "org/b"], corpus="c.jsonl", grid={"top_k": 3, "chunk_size": [200]})
    one = systems["b[top_k=3,chunk_size=200]"]
    assert (one.model, one.top_k, one.corpus_for("qa").chunk_size, len(systems)) == ("org/b", 3, 200, 2)
    (server,) = expanded(**SERVER, grid={"temperature": [0.5], "top_k": [3], "mode": ["hybrid"]}).values()
    assert (server.temperature, server.params) == (0.5, {"top_k": 3, "mode": "hybrid"})
    assert [each.model for each in expanded(grid={"model": ["a", "b"]}).values()] == ["a", "b"]


def test_long_and_secret_values_stay_out_of_names_and_results():
    settings = {"callable": "a:b", "grid": {"prompt": ["Line.\nLine.", "short"], "api_key": ["sk-secret"]}}
    systems = expanded(**settings)
    assert list(systems) == ["rag[prompt=#1,api_key=#1]", "rag[prompt=short,api_key=#1]"]
    recorded = [describe_grid(systems), redact_config(config_of(**settings).model_dump(mode="json"))]
    assert "sk-secret" not in json.dumps(recorded)


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ({"model": "m", "grid": {"temprature": [1]}}, "temprature is no setting of a model.*temperature"),
        ({"model": "m", "grid": {"top_k": [1]}}, r"rag\[top_k=1\].*needs a corpus"),
        ({"model": "m", "grid": {"temperature": [-1]}}, "temperature: .*greater than or equal"),
        ({"callable": "a:b", "params": {"k": 1}, "grid": {"k": [2]}}, "also set outside the grid"),
        ({"callable": "a:b", "grid": {"k": [2, "2"]}}, "lists a value twice"),
        ({"callable": "a:b", "grid": {"k": []}}, "at least 1 item"),
        ({"responses": "r.csv", "grid": {"k": [1]}}, "grid has no effect"),
    ],
)
def test_a_faulty_grid_is_refused_with_its_cause(system, message):
    with pytest.raises(InputError, match=message):
        expanded(**system)
