"""Whole runs on the real vLLM engine. The model's verdicts are noise, so these check the plumbing."""

import re
import shutil
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

from tests.support.data import ROOT, public
from tests.support.ray_cluster import RayCluster, free_port, kill_tree
from tests.support.runs import (
    clean_environment,
    command,
    figure,
    finish,
    qa_config,
    saved,
    start,
    summary_of,
    wait_until,
)

pytestmark = pytest.mark.vllm

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
JUDGE = {"engine": "vllm", "model": TINY, "mode": "direct", "options": {"max_model_len": 2048}}


def test_a_job_on_two_nodes_judges_real_freshqa_responses(tmp_path):
    (driver := tmp_path / "driver").mkdir()
    columns = ["llama7b_response", "llama13b_response", "GPT4_response"]
    config = {
        "output_dir": str(driver / "out"),
        "benchmarks": {"freshqa": {"path": public("freshqa/freshqa_2023-11-13.csv"), "limit": 8}},
        "systems": {"three": {"responses": {"path": public("freshqa/responses_three_models.csv"), "column": columns}}},
        "judge": JUDGE,
    }
    with RayCluster(driver) as cluster:
        cluster.add_worker(gpus=0)
        entry = [sys.executable, "-m", "ragbench", "run", saved(config, driver)]
        code, output = finish(
            cluster.job(
                "submit",
                f"--runtime-env={ROOT / 'cluster' / 'runtime-env.yaml'}",
                f"--working-dir={ROOT}",
                "--",
                *entry,
            )
        )
    assert code == 0 and "13 unmatched responses" in output, output
    summary = summary_of(config)
    assert [figure(summary, system=name)["n"] + figure(summary, system=name)["missing"] for name in columns] == [8] * 3
    assert summary["run"]["models"][0]["loads"] == 1 and summary["run"]["model_calls"] >= 18 + 48
    assert not summary["run"]["self_test"]["correctness"]["passed"]
    assert "failed its self-test" in figure(summary, system=columns[0])["note"]


def test_an_embedded_run_generates_and_judges_and_connects_to_loopback_alone(tmp_path):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    config = qa_config(tmp_path, 4, judge=JUDGE | {"engine": "auto", "mode": "reasoned", "max_tokens": 16})
    config["benchmarks"]["hops"] = {"path": str(ROOT / "configs/example/hops.jsonl"), "limit": 2}
    config["systems"]["tiny"] = {"engine": "transformers", "model": TINY, "benchmarks": ["hops"]}
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg",
        "-e",
        "signal=none",
        "-o",
        "trace",
    ]
    # Being told that it is offline would hide a call to the hub.
    env = {name: value for name, value in clean_environment().items() if name != "HF_HUB_OFFLINE"}
    code, output = command("run", saved(config, tmp_path), cwd=tmp_path, env=env, prefix=trace)
    assert code == 0 and "engine auto picked vllm" in output, output
    assert figure(summary_of(config), "answer_f1_oracle")["n"] == 2
    pattern = r'sin6?_port=htons\((\d+)\).*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"'
    reached = set(re.findall(pattern, (tmp_path / "trace").read_text(errors="replace")))
    outside = {(port, host) for port, host in reached if port == "53" or not re.match(r"(::ffff:)?127\.|::1$", host)}
    assert reached and not outside


@pytest.mark.slow
def test_the_openai_engine_takes_over_on_vllms_own_server_from_a_judge_that_cannot_load(tmp_path):
    from ragbench.engines.local import cpu_dtype
    from ragbench.engines.vllm import CPU_ENVIRONMENT, ENVIRONMENT

    port = free_port()
    options = [
        "--model",
        TINY,
        "--host=127.0.0.1",
        f"--port={port}",
        "--enforce-eager",
        f"--dtype={cpu_dtype()}",
        "--max-model-len=2048",
    ]
    env = clean_environment(HF_HUB_OFFLINE="1", **ENVIRONMENT, **CPU_ENVIRONMENT)
    with (tmp_path / "server.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "vllm.entrypoints.openai.api_server", *options], env=env, stdout=log, stderr=log
        )

    def ready():
        assert server.poll() is None, (tmp_path / "server.log").read_text()[-3000:]
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
            return True

    (broken := tmp_path / "broken").mkdir()
    (broken / "config.json").write_text('{"model_type": "llama", "architectures": ["LlamaForCausalLM"]}')
    served = {"engine": "openai", "model": TINY, "base_url": f"http://127.0.0.1:{port}/v1"}
    fallback = served | {"mode": "direct", "max_requests": 20}
    config = qa_config(
        tmp_path, changed={1: "word " * 3000}, judge=JUDGE | {"model": str(broken), "fallback": fallback}
    )
    try:
        wait_until(ready, timeout=400)
        code, output = command("run", saved(config, tmp_path), cwd=tmp_path)
    finally:
        kill_tree(server)
    items = pd.read_parquet(tmp_path / "out" / "items.parquet")
    assert code == 3 and "THE FALLBACK" in output and "too long" in items["error"][1], output
    assert (items["decided_by"] == "fallback").sum() == items["confidence"].between(0.5, 1).sum() == 7


@pytest.mark.slow
def test_the_engine_dies_inside_a_living_actor(tmp_path):
    (driver := tmp_path / "driver").mkdir()
    config = qa_config(driver, 96, judge=JUDGE | {"options": {"max_model_len": 2048, "max_num_seqs": 8}})

    with RayCluster(driver) as cluster:
        # As on a GPU, the engine then runs in a child of the actor.
        cluster.env["VLLM_ENABLE_V1_MULTIPROCESSING"] = "1"
        cluster.add_worker(gpus=0)
        cluster.add_worker(gpus=0)
        process = start("run", saved(config, driver), cwd=driver, env=cluster.env)
        wait_until(lambda: process.poll() is not None or list(Path(config["output_dir"]).rglob("part-*")), timeout=400)
        nodes = (psutil.Process(node.pid) for node in cluster.workers)
        (engine,) = [each for node in nodes for each in node.children(recursive=True) if "EngineCor" in each.name()]
        engine.kill()
        code, output = finish(process)
    assert code == 0 and "the engine died" in output, output
    summary = summary_of(config)
    assert (figure(summary)["n"], summary["run"]["model_calls"], summary["run"]["models"][0]["loads"]) == (96, 96, 2)
