"""Which weights a name means, and when their download is finished: the hub's real client against a stand-in hub."""

import json
import os
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import pytest

from ragbench.config import ModelConfig
from ragbench.engines.weights import download_weights, is_from_the_hub, locate_weights, pin_weights
from ragbench.errors import InputError
from tests.support.data import ROOT
from tests.support.hub import COMMIT, NAME, stand_in_hub


def sharded(weights, *shards):
    index = {"weight_map": {f"layer.{number}": shard for number, shard in enumerate(shards)}}
    return {f"{weights}.index.json": json.dumps(index)} | {shard: f"weights of {shard}" for shard in shards}


SMALL = {"config.json": "{}", "tokenizer.json": "{ }", "tokenizer_config.json": '{"chat_template": "{{ x }}"}'}
SINGLE = {"model.safetensors": "weights"}
# As gpt-oss names its three shards.
FROM_0 = sharded("model.safetensors", *(f"model-0000{number}-of-00002.safetensors" for number in range(3)))
FROM_1 = sharded("model.safetensors", "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors")
PICKLED = sharded("pytorch_model.bin", "pytorch_model-00001-of-00002.bin", "pytorch_model-00002-of-00002.bin")
MISTRAL = {"params.json": '{"dim": 1}', "tekken.json": '{"vocab": []}'}
CONSOLIDATED = {"consolidated.safetensors": "Mistral's weights"}
# Each of a layout's files is needed.
LAYOUTS = {
    "one file": SMALL | SINGLE,
    "shards from 0": SMALL | FROM_0,
    "shards from 1": SMALL | FROM_1,
    "shards with no count": SMALL | sharded("model.safetensors", "layers-0.safetensors", "rest/mtp.safetensors"),
    "one .bin": SMALL | {"pytorch_model.bin": "weights"},
    ".bin shards": SMALL | PICKLED,
    "a template file": SMALL | SINGLE | {"tokenizer_config.json": "{}", "chat_template.jinja": "{{ x }}"},
    "Mistral's format": MISTRAL | CONSOLIDATED,
    "Mistral's shards": MISTRAL
    | sharded("consolidated.safetensors", "consolidated-1.safetensors", "consolidated-2.safetensors"),
    "Mistral's older tokenizer": {"params.json": "{}", "tokenizer.model.v3": "pieces"} | CONSOLIDATED,
    "Mistral's tokenizer alone": {"config.json": "{}", "tekken.json": "{ }"} | FROM_1,
}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with stand_in_hub() as server:
        settings = {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        yield server


def download(hub, files, without=()):
    """File by file, which leaves no list of the repository's files in the cache. Gives the snapshot's folder."""
    hub.files = files
    paths = [huggingface_hub.hf_hub_download(NAME, name) for name in files if name not in without]
    return Path(paths[0]).parent


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


def pin(model):
    return pin_weights(ModelConfig(engine="vllm", model=str(model)))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_finished_download_is_loaded_from_its_folder_with_no_call_to_the_hub(hub, layout):
    snapshot = download(hub, LAYOUTS[layout])
    hub.requests.clear()
    assert pin(NAME) == COMMIT
    assert locate_weights(NAME, COMMIT) == locate_weights(NAME, None) == (str(snapshot), None)
    assert hub.requests == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_download_that_lacks_any_one_file_is_left_for_the_loader_to_finish(hub, layout):
    snapshot = download(hub, LAYOUTS[layout])
    for name in LAYOUTS[layout]:
        (snapshot / name).rename(snapshot / "aside")
        assert locate_weights(NAME, COMMIT) == (NAME, COMMIT), name
        (snapshot / "aside").rename(snapshot / name)


@pytest.mark.parametrize(
    ("files", "without", "is_finished"),
    [
        (SMALL | FROM_1 | PICKLED, list(PICKLED)[1:], True),
        (SMALL | FROM_1 | PICKLED, list(FROM_1)[2:], False),
        (SMALL | FROM_1 | MISTRAL | CONSOLIDATED, [], True),
        (SMALL | FROM_1 | MISTRAL | CONSOLIDATED, list(CONSOLIDATED), True),
        # Transformers would find no weights in the first, and vLLM no settings for Mistral's in the second.
        (SMALL | FROM_1 | MISTRAL | CONSOLIDATED, list(FROM_1)[1:], False),
        (SMALL | FROM_1 | MISTRAL | CONSOLIDATED, ["params.json"], False),
    ],
)
def test_of_two_formats_the_one_that_a_loader_picks_must_be_whole(hub, files, without, is_finished):
    snapshot = download(hub, files, without)
    assert locate_weights(NAME, COMMIT) == ((str(snapshot), None) if is_finished else (NAME, COMMIT))


@pytest.mark.skipif(not hasattr(huggingface_hub, "get_cached_repo_tree"), reason="this client keeps no list of files")
@pytest.mark.parametrize("name", ["generation_config.json", "chat_template.jinja", "modeling_mine.py"])
def test_a_file_that_only_some_models_have_is_needed_where_the_repository_lists_it(hub, name):
    hub.files = SMALL | SINGLE | {name: "{}", "README.md": "unread", "onnx/model.onnx": "unread too"}
    snapshot = huggingface_hub.snapshot_download(NAME, allow_patterns=list(SMALL | SINGLE))
    assert locate_weights(NAME, COMMIT) == (NAME, COMMIT)
    huggingface_hub.hf_hub_download(NAME, name)
    assert locate_weights(NAME, COMMIT) == (snapshot, None)


REPLICA = """
import pathlib, sys
from huggingface_hub import snapshot_download
from ragbench.engines.weights import locate_weights

print(flush=True)
input()
model, revision = locate_weights(*sys.argv[1:])
folder = pathlib.Path(snapshot_download(model, revision=revision) if revision else model)
print(*sorted(shard.read_text() for shard in folder.glob("*.safetensors")), sep=",")
"""


def test_replicas_that_share_a_cache_finish_a_download_together_and_fetch_each_shard_once(hub, tmp_path):
    shards = list(FROM_0)[1:]
    download(hub, SMALL | FROM_0, without=shards[2:])
    env = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "cache")}
    env |= {"HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONPATH": str(ROOT), "PATH": os.environ["PATH"]}
    command = [sys.executable, "-c", REPLICA, NAME, COMMIT]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    replicas = [subprocess.Popen(command, env=env, text=True, **pipes) for _ in range(3)]
    for replica in replicas:
        replica.stdout.readline()
    for replica in replicas:
        print(file=replica.stdin, flush=True)
    assert [replica.communicate()[0].strip() for replica in replicas] == [",".join(map(FROM_0.get, shards))] * 3
    assert [name for name in hub.fetched if name in shards] == shards


def test_a_repository_with_only_mistrals_format_is_pinned_to_its_commit(hub):
    hub.files = MISTRAL | CONSOLIDATED
    assert pin(NAME) == COMMIT


def test_a_repository_that_holds_no_model_is_refused(hub):
    hub.files = {"README.md": "Nothing here"}
    with pytest.raises(InputError, match="doesn't give this model"):
        pin(NAME)


def test_a_folder_in_mistrals_format_is_known_by_its_weights(tmp_path):
    before = pin(write(tmp_path, MISTRAL | CONSOLIDATED))
    assert pin(write(tmp_path, {"consolidated.safetensors": "Mistral's WEIGHTS"})) != before


def test_a_half_copied_folder_is_refused_with_a_shard_that_it_lacks(tmp_path):
    (write(tmp_path, SMALL | FROM_0) / "model-00002-of-00002.safetensors").unlink()
    with pytest.raises(InputError, match=r"lacks 1 of the 3 files .* model-00002-of-00002.safetensors. Finish"):
        pin(tmp_path)


@pytest.mark.parametrize(
    ("files", "without", "released"),
    [
        (SMALL | FROM_0, [], "aa2aedb106a6f82530cf4754e31c9c02"),
        (SMALL | FROM_0, list(FROM_0)[1:], "273a148c9b578ffd62154cebe4ec9841"),
        (
            SMALL | FROM_1 | MISTRAL | CONSOLIDATED | {"tokenizer.model.v3": "pieces"},
            list(FROM_1)[2:],
            "be9ddbe55b178cf096564b0e620eaa05",
        ),
        (SMALL | SINGLE | {"model.safetensors.index.json": '{"weight_m'}, [], "1d45d08fe94f97b24f5e2725774c4eab"),
    ],
    ids=["whole", "only the small files", "one whole format of two", "a damaged index"],
)
def test_a_folder_has_the_fingerprint_that_the_first_release_gave_it(tmp_path, files, without, released):
    assert pin(write(tmp_path, {name: text for name, text in files.items() if name not in without})) == released


@pytest.mark.parametrize("layout", LAYOUTS)
def test_weights_that_are_fetched_ahead_are_whole_and_are_fetched_once(hub, layout):
    hub.files = LAYOUTS[layout] | {"onnx/model.onnx": "another copy", "onnx/config.json": "{  }"}
    assert download_weights(NAME, COMMIT, "vllm", 1) > 0
    assert set(hub.fetched) <= set(LAYOUTS[layout]) and locate_weights(NAME, COMMIT)[1] is None
    hub.requests.clear()
    assert download_weights(NAME, COMMIT, "vllm", 1) == 0 and hub.requests == []


@pytest.mark.parametrize(("engine", "weights"), [("vllm", CONSOLIDATED), ("transformers", SINGLE)])
def test_only_the_format_that_the_engine_loads_is_fetched_ahead(hub, engine, weights):
    hub.files = SMALL | SINGLE | MISTRAL | CONSOLIDATED | {"pytorch_model.bin": "older weights"}
    download_weights(NAME, COMMIT, engine, 1)
    assert [name for name in hub.fetched if not name.endswith(".json")] == list(weights)


def test_nothing_is_fetched_ahead_onto_a_full_disk_or_for_a_model_that_is_kept_elsewhere(hub, tmp_path):
    hub.files = SMALL | SINGLE
    assert download_weights(NAME, COMMIT, "vllm", share_of_disk=0) == 0 and "model.safetensors" not in hub.fetched
    assert is_from_the_hub(ModelConfig(model=NAME))
    assert not is_from_the_hub(ModelConfig(model=NAME, options={"download_dir": "/weights"}))
    assert not is_from_the_hub(ModelConfig(model=str(tmp_path)))
