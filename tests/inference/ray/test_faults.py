"""Faults on a cluster of three nodes. Each run must end as an undisturbed one does, after one rerun at most."""

import asyncio
import os
import random
import signal
import sys
import time
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from scripts.standin.server import error
from tests.support.data import ROOT
from tests.support.ray_cluster import RayCluster
from tests.support.runs import (
    STANDIN,
    api,
    command,
    figure,
    finish,
    qa_config,
    read_lines,
    saved,
    start,
    summary_of,
    wait_until,
)

COUNT = 240


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with RayCluster(tmp_path_factory.mktemp("driver")) as running:
        running.add_worker()
        running.add_worker()
        yield running


class Run:
    """A run that is slow enough to be disturbed, and the log of what its engines did."""

    def __init__(self, cluster, name, tmp_path):
        self.cluster, self.folder, self._log = cluster, cluster.private / name, tmp_path / "engine.log"
        self.model = {
            "engine": STANDIN,
            "gpus": 1,
            "concurrency": 4,
            "options": {"seconds": 0.4, "log": str(self._log)},
        }
        self.config = qa_config(self.folder, COUNT, judge=self.model)

    def start(self):
        return start("run", saved(self.config, self.folder), cwd=self.folder, env=self.cluster.env)

    def submit(self, *options):
        entry = [sys.executable, "-m", "ragbench", "run", saved(self.config, self.folder)]
        return self.cluster.job("submit", *options, "--", *entry)

    def events(self, kind="direct"):
        return [each for each in read_lines(self._log) if each["event"] == kind]

    def halfway(self):
        return wait_until(lambda: len(events := self.events()) >= COUNT // 2 and events[-1])

    def ends_well(self, process):
        code, output = finish(process)
        assert code == 0, output
        row, items = figure(summary_of(self.config)), pd.read_parquet(self.folder / "out" / "items.parquet")
        assert (row["value"], row["n"], row["unscored"], row["missing"]) == (0.75, COUNT, 0, 0)
        assert list(items["verdict"]) == ["correct" if n % 4 else "incorrect" for n in range(COUNT)]
        return output

    def resumes(self, struck, seconds):
        """No more is done again than what finished in the last so many seconds."""
        safe = {each["text"] for each in self.events() if each["time"] < struck - seconds}
        restarted = time.time()
        self.ends_well(self.start())
        assert safe and not safe & {each["text"] for each in self.events() if each["time"] > restarted}


@pytest.fixture
def run(cluster, tmp_path):
    return Run(cluster, tmp_path.name, tmp_path)


@pytest.mark.slow
def test_the_pool_grows_to_the_gpus_and_survives_a_killed_actor(run):
    process = run.start()
    os.kill(run.halfway()["pid"], signal.SIGKILL)
    assert "a replica died" in run.ends_well(process)
    assert len({each["pid"] for each in run.events("load")}) == 3
    assert sum(count - 1 for count in Counter(each["text"] for each in run.events()).values()) < 20


@pytest.mark.slow
def test_a_killed_worker_node(run):
    process = run.start()
    run.cluster.kill_worker_of(run.halfway()["pid"])
    try:
        run.ends_well(process)
    finally:
        run.cluster.add_worker()


def test_a_killed_driver_redoes_only_its_last_five_seconds(run):
    process = run.start()
    run.halfway()
    process.kill()
    struck = time.time()
    assert finish(process)[0] == -signal.SIGKILL
    run.resumes(struck, 5)


@pytest.mark.slow
def test_ctrl_c(run):
    process = run.start()
    run.halfway()
    os.killpg(process.pid, signal.SIGINT)
    struck = time.time()
    code, output = finish(process)
    assert code == 1 and "the same command resumes" in output and "Traceback" not in output
    run.resumes(struck, 2)


@pytest.mark.slow
def test_ray_job_stop(run):
    job = run.submit("--submission-id=stopped")
    run.halfway()
    struck = time.time()
    assert finish(run.cluster.job("stop", "stopped"))[0] == 0
    assert "the same command resumes" in finish(job)[1]
    run.resumes(struck, 2)


@pytest.mark.slow
def test_a_job_that_brings_its_own_code_scores_everything(run):
    run.model["options"]["seconds"] = 0.01
    run.ends_well(run.submit(f"--working-dir={ROOT}"))


@pytest.mark.slow
def test_a_job_refuses_to_leave_results_in_its_temporary_directory(run):
    saved(run.config | {"output_dir": "results"}, run.folder)
    entry = [sys.executable, "-m", "ragbench", "run", "config.yaml"]
    code, output = finish(run.cluster.job("submit", f"--working-dir={run.folder}", "--", *entry))
    assert code and "exit code 2" in output and "which Ray deletes" in output


@pytest.mark.slow
@pytest.mark.parametrize("poison", ["SEGFAULT", "ENGINE-DIES"])
def test_an_item_that_always_crashes_or_is_too_long_is_unscored_and_all_others_are_scored(run, poison):
    judge = run.model | {"options": {"seconds": 0.01, "max_characters": 300}}
    run.config = qa_config(run.folder, COUNT, changed={101: poison, 7: "long " * 100}, judge=judge)
    code, output = finish(run.start())
    items = pd.read_parquet(run.folder / "out" / "items.parquet")
    assert code == 3 and (items["status"] == "scored").sum() == COUNT - 2, output
    assert items["error"].dropna().to_dict() == {7: "the prompt is too long", 101: "this request crashes the engine"}
    assert finish(run.start())[0] == 3 and summary_of(run.config)["run"]["model_calls"] == 0


@pytest.mark.slow
def test_a_server_that_fails_three_requests_in_ten(run, server):
    chance = random.Random(0)

    async def fault(request, body):
        kind = chance.choice(["429", "500", "reset", "stall"]) if chance.random() < 0.3 else None
        if kind == "reset":
            request.transport.abort()
        if kind == "stall":
            await asyncio.sleep(30)
        return error(int(kind), "trouble") if kind in ("429", "500") else None

    server.fault = fault
    run.config["judge"] = api(server, replicas=2, timeout_s=1)
    assert finish(run.start())[0] in (0, 3)
    run.ends_well(run.start())
    assert len(server.bodies) > 1.25 * COUNT


@pytest.mark.slow
def test_a_server_that_is_down_for_a_minute(run, server):
    run.config["judge"] = api(server, requests_per_minute=2400)
    process = run.start()
    wait_until(lambda: len(server.bodies) > COUNT // 2)
    server.__exit__()
    time.sleep(60)
    server.__enter__()
    assert "the server is failing" in run.ends_well(process)


@pytest.mark.slow
def test_a_full_disk_and_then_a_truncated_part(run, tmp_path):
    if not run.cluster.hides:
        pytest.skip("needs a mount namespace, for a small disk")
    (disk := tmp_path / "disk").mkdir()
    run.config["store"] = str(disk / "store")
    # The disk lasts only as long as the namespace, so what fitted on it is copied out.
    script = 'mount -t tmpfs -o size=16k none "$0"; "$@"; code=$?; cp -r "$0/store" "$0.kept"; exit $code'
    small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(disk)]
    code, output = command("run", saved(run.config, run.folder), cwd=run.folder, env=run.cluster.env, prefix=small_disk)
    assert code == 1 and "No space left on device" in output and "Traceback" not in output
    run.config["store"] = f"{disk}.kept"
    first, *others = Path(run.config["store"]).rglob("*.parquet")
    first.write_bytes(first.read_bytes()[:-100])
    assert "damaged" in run.ends_well(run.start())
    assert (
        summary_of(run.config)["run"]["models"][0]["stored"] == sum(len(pd.read_parquet(each)) for each in others) > 0
    )


@pytest.mark.slow
def test_a_model_that_no_node_can_hold_says_what_it_waits_for_and_goes_to_the_fallback(run, server):
    run.config["judge"] |= {"gpus": 4, "fallback": api(server)}
    run.config["gpu_wait_s"] = 12
    output = run.ends_well(run.start())
    assert "waiting up to 12 s for 4 GPUs on one node; the cluster has 2" in output and "THE FALLBACK" in output


@pytest.mark.slow
def test_systems_that_fit_run_side_by_side(run):
    run.config = qa_config(run.folder, 80, judge={"gpus": 1})
    run.config["systems"] = {"sweep": run.model | {"models": ["careful", "bold"]}}
    code, output = finish(run.start())
    assert code == 0, output
    careful, bold = (
        [each["time"] for each in run.events("text") if each["model"] == name] for name in ("careful", "bold")
    )
    assert max(careful[0], bold[0]) < min(careful[-1], bold[-1]) and len(run.events("load")) == 2


@pytest.mark.slow
def test_ten_models_and_a_judge_take_turns_on_one_gpu_that_comes_late(tmp_path):
    (tmp_path / "driver").mkdir()
    with RayCluster(tmp_path / "driver") as cluster:
        run = Run(cluster, "run", tmp_path)
        run.model["options"]["seconds"] = 0
        run.config = qa_config(run.folder, judge=run.model)
        run.config["systems"] = {"sweep": run.model | {"models": [f"model-{n}" for n in range(10)]}}
        process = run.start()
        assert any("the cluster has 0" in line for line in process.stdout)
        cluster.add_worker()
        code, output = finish(process)
    assert code == 0, output
    loads = [each["model"] for each in run.events("load")]
    assert len(loads) == len(set(loads)) == 11 and {each["gpus"] for each in run.events("load")} == {"0"}
