"""`ragbench doctor` on a real cluster: a head with no CPU, and a worker that claims a GPU."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from ragbench import __version__
from scripts.standin.server import Server, error
from tests.support.data import ROOT
from tests.support.ray_cluster import RayCluster
from tests.support.runs import STANDIN, api, command, finish, qa_config, read_lines, saved, start

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
WORKER = "node 127.0.0.3"
RIGHT_KEY, WRONG_KEY = "sk-right-4f9a1c7e2b8d", "sk-wrong-90d3b6a5e1c2"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The worker has no vLLM, and release 0.0.9 of ragbench. A driver that is no job sends it its own."""
    packages = tmp_path_factory.mktemp("worker")
    shutil.copytree(ROOT / "ragbench", packages / "ragbench")
    source = packages / "ragbench" / "__init__.py"
    source.write_text(source.read_text().replace(f'"{__version__}"', '"0.0.9"'))
    (packages / "sitecustomize.py").write_text("import sys\nsys.modules['vllm'] = None\n")
    with RayCluster(tmp_path_factory.mktemp("driver")) as running:
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(running.env, "PYTHONPATH", f"{packages}{os.pathsep}{ROOT}")
            running.add_worker()
        yield running


def doctor(config, folder, cluster, **variables):
    return command("doctor", saved(config, folder), cwd=folder, env=cluster.env | variables)


def finding(output, status, subject):
    """The findings of this status on the subject, each with the lines under it."""
    found = re.findall(rf"^  {status} +{re.escape(subject)}: (.*(?:\n {{8}}.*)*)", output, re.MULTILINE)
    assert found, output
    return "\n".join(found)


async def check_key(request, body):
    key = request.headers.get("Authorization", "").removeprefix("Bearer ")
    return None if key == RIGHT_KEY else error(401, f"Incorrect API key provided: {key}", "invalid_api_key")


@pytest.mark.slow
def test_a_good_cluster_passes_before_any_system_has_answered_and_nothing_is_kept(cluster, tmp_path, server):
    server.fault, log = check_key, tmp_path / "engine.log"
    config = qa_config(tmp_path, 100, judge={"gpus": 1, "options": {"log": str(log)}})
    config["systems"] = {"served": api(server, model="rag", api_key_env="RAG_KEY")}
    code, output = doctor(config, tmp_path, cluster, RAG_KEY=RIGHT_KEY)
    assert code == 0 and "Ready to run" in output and "FAIL" not in output, output
    assert f"1 CPU, 1 GPU; Python {sys.version.split()[0]}, ragbench {__version__} " in finding(output, "ok", WORKER)
    assert re.search(r"answered 8 of 8 requests\n +Speed of one replica", finding(output, "ok", "system served"))
    assert len(server.bodies) == 8
    # The judge is loaded once, on the GPU, and no request is sent twice.
    (load, *requests) = read_lines(log)
    assert (load["event"], load["gpus"]) == ("load", "0") and {each["event"] for each in requests} == {"direct"}
    assert len({each["text"] for each in requests}) == len(requests)
    assert f"answered {len(requests)} of {len(requests)} requests" in finding(output, "ok", "judge judge")
    assert "system served: 100 requests to make, in " in output
    assert "judge judge: up to 100 requests to make, in about " in output
    assert re.search(r"In all: .*\d+ (s|min)", output)
    assert RIGHT_KEY not in output and not Path(config["output_dir"]).exists()


@pytest.fixture(scope="module")
def many_faults(cluster, tmp_path_factory):
    """The output for a config in which all is wrong but the judge."""
    folder = tmp_path_factory.mktemp("faults")
    (folder / "taken").write_text("A file, where the store's folder would be.")
    with Server() as server:
        server.fault = check_key
        config = qa_config(folder, store=str(folder / "taken" / "store"), max_gpus=8, gpu_wait_s=1)
        config["systems"] |= {
            "open": {"engine": "vllm", "model": "/models/open", "version": "1", "gpus": 1},
            "wide": {"engine": STANDIN, "model": "wide", "gpus": 4},
            "keyless": api(server, api_key_env="UNSET_KEY"),
            "served": api(server, api_key_env="RAG_KEY"),
        }
        code, output = doctor(config, folder, cluster, RAG_KEY=WRONG_KEY)
    assert code == 1, output
    return output


def test_no_vllm_on_a_worker(many_faults):
    found = finding(many_faults, "FAIL", "system open")
    assert f"on {WORKER}, vLLM isn't installed" in found and "Remedy: Install ragbench[vllm] there" in found
    assert "not loaded" in finding(many_faults, "skip", "system open")


def test_an_unwritable_store(many_faults):
    found = finding(many_faults, "FAIL", "store")
    assert "taken" in found and "can't be written" in found and "--set store=" in found
    assert finding(many_faults, "ok", "output_dir")


def test_a_wrong_key_and_a_missing_one(many_faults):
    found = finding(many_faults, "FAIL", "system served")
    assert "401" in found and "Remedy: Check the key in RAG_KEY" in found
    assert WRONG_KEY[-8:] not in many_faults
    assert "no API key. Set UNSET_KEY" in finding(many_faults, "FAIL", "system keyless")


def test_a_node_that_never_comes_is_waited_for_once(many_faults):
    found = finding(many_faults, "FAIL", "system wide")
    assert "needs 4 GPUs on one node, and none came within 1 s" in found and "autoscaler" in found
    assert many_faults.count("for a node with 4 GPUs") == 1


def test_one_fault_hides_no_other_and_no_total_is_guessed(many_faults):
    assert "answered" in finding(many_faults, "ok", "judge judge")
    assert "Failed: store, system keyless, system open, system wide, system served." in many_faults
    assert "It has more to judge from system keyless" in many_faults
    assert "In all: unknown" in many_faults


@pytest.mark.slow
def test_another_ragbench_version_on_a_worker_fails_a_job_that_brings_no_code(cluster, tmp_path):
    config = saved(qa_config(tmp_path, judge={"gpus": 1}), tmp_path)
    code, output = finish(cluster.job("submit", "--", sys.executable, "-m", "ragbench", "doctor", config))
    found = finding(output, "FAIL", WORKER)
    assert f"it has ragbench 0.0.9, and the driver has {__version__}" in found and "--working-dir ." in found
    assert code == 1 and "not loaded" in finding(output, "skip", "judge judge")


def model_folder(folder, template):
    """All of a real model but its weights, which doctor must not get as far as loading."""
    from huggingface_hub import snapshot_download

    source = snapshot_download(TINY, allow_patterns="*.json", local_files_only=True)
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.safetensors"))
    settings = json.loads((folder / "tokenizer_config.json").read_text())
    (folder / "tokenizer_config.json").write_text(json.dumps(settings | {"chat_template": template}))
    return {"engine": "transformers", "model": str(folder), "gpus": 0}


@pytest.mark.vllm
def test_an_unusable_template_and_a_folder_that_the_worker_lacks(cluster, tmp_path):
    config = qa_config(tmp_path, 3, judge={"engine": "openai", "api_key_env": "UNSET_KEY"})
    config["systems"] |= {
        "refusing": model_folder(tmp_path / "refusing", "{{ raise_exception('only tool calls are supported') }}"),
        "absent": {"engine": "transformers", "model": str(tmp_path / "absent"), "version": "1", "gpus": 0},
    }
    code, output = doctor(config, tmp_path, cluster)
    found = finding(output, "FAIL", "system refusing")
    assert "chat template can't be used" in found and "only tool calls are supported" in found
    assert "Remedy: Use an instruction-tuned model" in found and "system refusing: loading" not in output
    assert code == 1 and f"on {WORKER}, there is no folder" in finding(output, "FAIL", "system absent")


@pytest.mark.vllm
@pytest.mark.slow
def test_a_real_model_passes(cluster, tmp_path):
    config = qa_config(tmp_path, 3, judge={"engine": "transformers", "model": TINY, "gpus": 0})
    code, output = doctor(config, tmp_path, cluster)
    assert code == 0 and "its chat template works" in finding(output, "ok", f"judge {TINY}"), output
    assert re.search(r"transformers started in \d+ s, and answered 3 of 3", output)


@pytest.mark.slow
def test_with_no_workers_yet_it_waits_for_one_and_plans_for_max_gpus(tmp_path):
    config = qa_config(tmp_path, 2000, judge={"gpus": 1}, max_gpus=8)
    with RayCluster(tmp_path / "private") as growing:
        growing.private.mkdir()
        process = start("doctor", saved(config, tmp_path), cwd=tmp_path, env=growing.env)
        try:
            assert any("for a node with 1 GPU" in line for line in process.stdout)
            growing.add_worker()
        finally:
            code, output = finish(process)
    assert code == 0 and "1 GPU now, and up to 8 by max_gpus" in output, output
    assert "8 replicas that are each as fast as the one measured, once the cluster has grown" in output
