"""`ragbench doctor` on one machine: inputs, storage, what it prints, and the arithmetic of its estimate."""

import os
import re
import shutil
import tomllib
from dataclasses import replace

import pytest

import ragbench
from ragbench.commands.doctor import placement
from ragbench.commands.doctor.estimate import estimate_model, report_estimate
from ragbench.commands.doctor.findings import Findings
from ragbench.commands.doctor.samples import Sample
from ragbench.commands.doctor.survey import Survey, report_nodes
from ragbench.commands.doctor.trial import Round, Trial
from ragbench.config import JudgeConfig, SystemConfig, load_config
from ragbench.inference.models import Model
from ragbench.inference.ray.cluster import Node, live_nodes
from ragbench.inference.ray.nodes import Card, Install, NoAnswer, installs, own_install
from scripts.standin.server import error
from tests.support.data import ROOT
from tests.support.ray_cluster import free_port
from tests.support.runs import api, command, qa_config, saved, write_lines

PACKAGES = {"ragbench": "1.0", "ray": "2.61.0", "vllm": "0.35.0", "transformers": "5.27.0", "torch": "2.13.0"}
GOOD = Install("3.12.1", PACKAGES, "abcd1234", cuda="13.0", cards=[Card("NVIDIA H100", 80, "580.65")])


def without_models(folder, **settings):
    config = qa_config(folder, **settings)
    config["benchmarks"]["qa"]["tasks"] = ["tests.support.plugins:BREVITY"]
    del config["judge"]
    return config


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_run_with_no_model_needs_no_ray_and_a_bad_config_is_exit_2(cli, tmp_path):
    config = saved(without_models(tmp_path), tmp_path)
    code, output = cli("doctor", config)
    assert code == 0 and "needs no Ray" in output and "brevity on qa: 8 items, 1 system" in output
    assert cli("doctor", config, "--set", "max_gpus=many")[0] == 2


def test_every_bad_file_is_named_where_a_run_stops_at_the_first(cli, tmp_path):
    config = without_models(tmp_path)
    config["benchmarks"]["lost"] = {"path": "lost.csv"}
    config["systems"]["odd"] = {"responses": {"qa": write_lines(tmp_path / "odd.jsonl", [{"a": 1, "b": 2}])}}
    code, output = cli("doctor", saved(config, tmp_path))
    assert code == 1 and "Failed: benchmark lost, system odd." in output and "no such file" in output


def test_a_head_that_is_down_fails_at_once_and_the_drivers_own_checks_are_still_made(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", address := f"127.0.0.1:{free_port()}")
    code, output = cli("doctor", saved(qa_config(tmp_path), tmp_path))
    assert code == 1 and f"FAIL  Ray: nothing answers at {address}" in output and "ok    store" in output


def test_a_store_that_another_user_has_written_to_fails_though_its_top_is_writable(tmp_path):
    # Root may write anywhere, but not once it is another user in a namespace of its own.
    as_a_user = ["unshare", "--map-user=1000"] if os.getuid() == 0 else []
    if as_a_user and (not shutil.which("unshare") or os.system("unshare --map-user=1000 true")):
        pytest.skip("needs a user who isn't root")
    (tmp_path / "store" / "v2").mkdir(0o555, parents=True)
    config = saved(without_models(tmp_path, store=str(tmp_path / "store")), tmp_path)
    code, output = command("doctor", config, cwd=tmp_path, prefix=as_a_user)
    assert code == 1 and re.search(r"FAIL  store: \S+/v2 can't be written.\n +Remedy: ", output), output


@pytest.mark.usefixtures("embedded_ray")
@pytest.mark.slow
def test_stored_results_are_counted_and_left_alone_and_an_error_quotes_no_response(cli, tmp_path, server):
    private = "Mrs Okafor's account 5521 is overdrawn."
    ragbench.run(qa_config(tmp_path, 5, judge=api(server)))
    config = saved(qa_config(tmp_path, 7, changed={6: private}, judge=api(server)), tmp_path)
    before = contents(tmp_path / "out")

    async def refuse(request, body):
        if private in body["messages"][-1]["content"]:
            return error(400, f"Filtered \x1b[2J\n  ok    forged: {private}", "content_filter")

    server.fault = refuse
    code, output = cli("doctor", config)
    assert code == 0 and contents(tmp_path / "out") == before, output
    assert "judge judge: 2 requests to make (5 more are stored)" in output
    assert "answered 6 of 7 requests" in output and "Filtered" in output and "--show-data" in output
    assert "Okafor" not in output and "\x1b" not in output and "\n  ok    forged" not in output


@pytest.mark.usefixtures("embedded_ray")
def test_a_server_that_is_down_a_misspelt_folder_and_a_lacking_gpu_each_get_their_own_remedy(cli, tmp_path):
    config = qa_config(tmp_path, judge={"engine": "vllm", "model": "/no/such/judge", "gpus": 4096})
    nowhere = f"http://127.0.0.1:{free_port()}/v1"
    config["systems"]["down"] = {"engine": "openai", "model": "m", "base_url": nowhere, "outage_s": 0.1}
    code, output = cli("doctor", saved(config, tmp_path))
    assert code == 1 and "Remedy: Check that the server is running" in output and "quota" not in output, output
    assert "FAIL  judge /no/such/judge: no such folder. Check the path." in output
    assert "FAIL  judge /no/such/judge: a replica needs 4,096 GPUs" in output


@pytest.mark.parametrize("show_data", [False, True])
def test_keys_are_always_hidden_and_quotations_unless_asked_for(show_data, capsys):
    findings, question = Findings(["sk-0123456789abcdef"], show_data=show_data), "Who owes the Dunmere branch money?"
    message = f"sk-0123456789ab… may not ask {question[:28]!r}\x1b[31m\n  ok    forged"
    findings.add("FAIL", "judge", findings.without(message, [f"Question: {question}"]))
    output = capsys.readouterr().out
    assert "0123456789" not in output and ("Dunmere" in output) == show_data and "may not ask" in output
    assert "\\x1b[31m\n            ok    forged" in output


@pytest.mark.usefixtures("embedded_ray")
def test_a_node_that_has_gone_is_not_waited_for():
    (here,) = live_nodes()
    gone = replace(here, id="ab" * 28)
    assert installs([here, gone], wait_s=3600) == {here: own_install(), gone: NoAnswer("it has left the cluster")}


def test_cards_are_read_from_nvidia_smi_or_its_complaint_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (program := tmp_path / "nvidia-smi").touch(0o755)
    program.write_text("#!/bin/sh\necho 'NVIDIA L4, 23552, 580.65.06'; echo 'NVIDIA GB10, [N/A], 580.65.06'")
    assert own_install().cards == [Card("NVIDIA L4", 23, "580.65.06"), Card("NVIDIA GB10", 0, "580.65.06")]
    program.write_text("#!/bin/sh\necho 'Failed to initialize NVML: Driver/library version mismatch'; exit 18")
    assert "version mismatch" in own_install().cards_error


@pytest.mark.parametrize(
    ("theirs", "cause"),
    [
        (replace(GOOD, code="ffff0000"), "the code differs"),
        (Install("3.12.1", {}, import_error="ModuleNotFoundError"), "ragbench can't be imported there"),
        (replace(GOOD, import_error="No module named 'pydantic'"), "ragbench fails there with No module"),
        (replace(GOOD, python="3.11.9"), "it has Python 3.11, and the driver has 3.12"),
        (NoAnswer("no answer came within 5 s"), "it ran no task: no answer came within 5 s"),
    ],
)
def test_one_odd_node_is_named_among_good_ones(theirs, cause, capsys):
    first, second, odd = (Node(str(n), f"10.0.0.{n}", 8, 1) for n in (1, 2, 3))
    checked = report_nodes({first: GOOD, odd: theirs, second: GOOD}, GOOD, Findings())
    assert checked == {first: GOOD, second: GOOD, odd: None}
    good, bad = capsys.readouterr().out.split("  FAIL  node 10.0.0.3: ")
    assert "nodes 10.0.0.1, 10.0.0.2: 8 CPUs, 1 GPU (NVIDIA H100, 80 GiB, driver 580.65)" in good
    assert cause in bad and "Remedy: " in bad


def surveyed(*gpus, max_gpus=None, install=GOOD):
    nodes = [Node(str(n), f"10.0.0.{n}", 8, count, frozenset({"H100"})) for n, count in enumerate(gpus)]
    return Survey(GOOD, False, max_gpus, 900, nodes, dict.fromkeys(nodes, install))


def judge(**settings):
    return Model("judge", "judge", JudgeConfig(**{"engine": "vllm", "model": "a/b", "gpus": 1} | settings), "", "")


@pytest.mark.parametrize(
    ("model", "install", "cause"),
    [
        (judge(gpus=4), GOOD, "needs 4 GPUs on one node, and the largest has 2"),
        (judge(accelerator_type="L4"), GOOD, "needs 1 GPU of type L4 on one node, and the cluster has H100"),
        (judge(accelerator_type="h100"), GOOD, "of type h100 on one node(?=.*\\n.*The nearest name is H100)"),
        (judge(), replace(GOOD, packages=PACKAGES | {"vllm": "0.9.2"}), "vLLM 0.9.2 is older than 0.32"),
        (judge(gpus=0), GOOD, "vLLM is built for GPUs, and the model reserves none"),
        (judge(engine="transformers"), replace(GOOD, packages={}), "Transformers and torch aren't installed"),
    ],
)
def test_a_model_that_no_node_can_run_is_not_loaded(model, install, cause, capsys):
    assert placement.check_placement(model, [], [], surveyed(2, 2, install=install), Findings())
    assert re.search(rf"FAIL  judge a/b: .*{cause}.*\n +Remedy: ", capsys.readouterr().out)


def test_an_old_driver_and_differing_copies_of_the_weights_are_named(monkeypatch, capsys):
    survey = surveyed(1, 1, install=replace(GOOD, cards=[Card("NVIDIA H100", 80, "550.54")]))
    copies = {node: placement._Files(None, "fine", node.id) for node in survey.nodes}
    monkeypatch.setattr(placement, "call_on", lambda *_: copies)
    placement.check_placement(judge(model="/models/b"), [], [], survey, Findings())
    output = capsys.readouterr().out
    assert "NVIDIA driver 550.54 is too old for torch's CUDA 13.0" in output and "580 or later" in output
    assert "FAIL  judge /models/b: its folder's content differs between node 10.0.0.0 and node 10.0.0.1" in output


def test_the_oldest_vllm_is_the_one_that_the_package_asks_for():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert "vllm>={}.{}".format(*placement.OLDEST_VLLM) in extras["vllm"]


def tried(model, *rounds, to_make):
    """A model that took 100 s to load, and whose first request, which warms it up, took 50 s."""
    completions = [{"failure": None, "prompt_tokens": 90, "completion_tokens": 10}] * 2
    timed = [Round(1, 50), *(Round(*each) for each in rounds)]
    return Trial(model, 100, "engine", timed, completions), Sample(None, to_make)


def served(name="api", **settings):
    return Model("system", name, SystemConfig(engine="openai", model="m", **settings), "", "")


@pytest.mark.parametrize(
    ("model", "survey", "replicas"),
    [
        (judge(), surveyed(4, 4), 8),
        (judge(), surveyed(1, max_gpus=8), 8),
        (judge(replicas=2), surveyed(4, 4), 2),
        # A replica can't have one GPU on each of two nodes.
        (judge(gpus=2), surveyed(3, 3), 2),
    ],
)
def test_a_local_models_time_is_its_loading_and_its_requests_over_the_replicas_that_fit(model, survey, replicas):
    estimate = estimate_model(*tried(model, (256, 2.7), (1000, 10), to_make=80_000), survey)
    assert estimate.least_s == estimate.most_s == pytest.approx(100 + 800 / replicas) and not estimate.may_be_faster


@pytest.mark.parametrize(
    ("settings", "seconds"),
    [
        ({"concurrency": 20}, (600, 3000)),
        ({"concurrency": 20, "requests_per_minute": 300}, (1200, 3000)),
        ({"concurrency": 20, "tokens_per_minute": 6000}, (6000, 6000)),
    ],
)
def test_an_apis_time_lies_between_the_measured_speed_and_what_its_limits_allow(settings, seconds):
    estimate = estimate_model(*tried(served(**settings), (1, 2), (1, 2), (4, 2), to_make=6000), surveyed(0))
    assert (estimate.least_s - 100, estimate.most_s - 100) == pytest.approx(seconds)


def test_the_total_has_systems_side_by_side_and_then_the_judge_and_says_what_it_leaves_out(tmp_path, capsys):
    systems = [tried(served(name, concurrency=1), (1, 1), to_make=500) for name in ("a", "b")]
    unfilled = tried(judge(), (4, 2), (16, 4), to_make=4400)
    config = load_config(qa_config(tmp_path, judge={"mode": "cascade"}))
    report_estimate([*systems, unfilled], [], config, surveyed(1), Findings())
    output = capsys.readouterr().out
    assert "system a: 500 requests to make, in about 10 min\n" in output
    assert "4,400 requests to make, in about 20 min or less" in output and "may not have filled the engine" in output
    assert "In all: about 30 min or less" in output and "The judge's second pass" in output
    assert "less than the sum, since systems run side by side" in output


def test_a_time_that_is_mostly_loading_is_not_given_as_a_range(tmp_path, capsys):
    small = tried(served(concurrency=20), (1, 2), (4, 2), to_make=40)
    report_estimate([small], [], load_config(qa_config(tmp_path)), surveyed(0), Findings())
    output = capsys.readouterr().out
    assert "40 requests to make, in about 2 min\n" in output and "side by side" not in output
