"""Where replicas run, on a node with two L4 cards and a node with one H100, and what happens where they can't."""

import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from tests.inference.ray.calls import logged
from tests.support.failing_install import FAILING_INSTALL
from tests.support.faulty_engine import FAULTY, finish_after_a_retirement
from tests.support.ray_cluster import RayCluster
from tests.support.runs import api, command, figure, qa_config, read_lines, saved, start, summary_of

HEAD, L4S = "127.0.0.2", "127.0.0.3"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with RayCluster(tmp_path_factory.mktemp("driver")) as running:
        running.add_worker(2, "L4", FAILING_INSTALL)
        running.add_worker(1, "H100")
        yield running


@pytest.fixture
def folder(cluster, tmp_path):
    return cluster.private / tmp_path.name


@pytest.fixture
def log(tmp_path):
    return tmp_path / "engine.log"


@pytest.fixture
def run(cluster, folder):
    def started(config, **variables):
        return command("run", saved(config, folder), cwd=folder, env=cluster.env | variables)

    return started


def model(log, options=None, **settings):
    return {"engine": FAULTY, "gpus": 1, "options": {"log": str(log), **(options or {})}, **settings}


def deciders(folder):
    return Counter(pd.read_parquet(folder / "out" / "items.parquet")["decided_by"])


@pytest.mark.slow
def test_a_single_replica_moves_from_a_bad_card_to_the_next_of_its_type(run, folder, log, server):
    judge = model(log, {"bad_gpus": ["0"]}, accelerator_type="L4", fallback=api(server))
    code, output = run(qa_config(folder, judge=judge))
    assert code == 0 and deciders(folder) == {"judge": 8} and not server.bodies, output
    tries = logged(log, "try")
    assert [each["gpus"] for each in tries] == ["0", "1"] and tries[0]["text"] == tries[1]["text"]
    assert f"the replica on node {L4S} (" in output
    assert "GPU 0 is retired: RuntimeError: uncorrectable ECC error" in output


@pytest.mark.slow
def test_a_model_goes_to_the_fallback_only_when_it_has_failed_on_every_card_once(run, folder, log, server):
    code, output = run(qa_config(folder, 100, judge=model(log, {"bad_gpus": ["0", "1"]}, fallback=api(server))))
    assert code == 0 and deciders(folder) == {"fallback": 100}, output
    tries = Counter((each["text"], each["gpus"]) for each in logged(log, "try"))
    assert list(tries.values()) == [1, 1, 1] and "and in 2 other places" in output


@pytest.mark.slow
def test_a_card_on_which_every_request_kills_the_engine_is_retired_and_no_item_is_blamed(run, folder, log):
    code, output = run(qa_config(folder, judge=model(log, {"dies_on": ["0"]}, accelerator_type="L4")))
    assert code == 0 and deciders(folder) == {"judge": 8}, output
    assert "GPU 0 is retired: it loads, but dies before it gives any result (an illegal memory access)" in output
    assert Counter(each["gpus"] for each in logged(log, "try")) == {"0": 3, "1": 1}


@pytest.mark.slow
def test_two_models_that_load_nowhere_do_not_keep_each_other_from_finding_that_out(run, folder, log):
    config = qa_config(folder)
    config["systems"]["sweep"] = model(log, {"bad_gpus": ["0", "1"]}, accelerator_type="L4", models=["a", "b"])
    code, output = run(config)
    assert code == 3 and output.count("and in 1 other place)") >= 2 and "gpu_wait_s" not in output, output
    assert sorted(each["model"] + each["gpus"] for each in logged(log, "try")) == ["a0", "a1", "b0", "b1"]


@pytest.mark.slow
def test_a_node_that_cannot_install_the_jobs_packages_is_retired(cluster, folder, log):
    config = qa_config(folder, 100, judge=model(log, {"held_until": str(go := log.with_name("go"))}))
    # In place of `python -m ragbench`, which are the next three arguments.
    driver = (
        "import ray, sys; ray.init(runtime_env={'packages': ['vllm']}); "
        "del sys.argv[1:4]; from ragbench.cli import main; main()"
    )
    process = start("run", saved(config, folder), cwd=folder, env=cluster.env, prefix=[sys.executable, "-c", driver])
    code, output = finish_after_a_retirement(process, go)
    assert code == 0 and deciders(folder) == {"judge": 100} and len(logged(log, "try")) == 1, output
    (note,) = [line for line in output.splitlines() if "is retired" in line]
    assert f"node {L4S} (" in note and "Ray can't start its process" in note and "No space left on device" in note


@pytest.mark.slow
def test_two_models_that_share_a_card_load_one_after_the_other_and_then_run_together(run, folder, log):
    config = qa_config(folder)
    options = {"placed_with": 2, "load_s": 2, "together": 2}
    config["systems"] = {"halves": model(log, options, gpus=0.5, accelerator_type="H100", models=["a", "b"])}
    code, output = run(config)
    assert code == 0, output
    assert [each["event"] for each in read_lines(log) if each["event"] in ("try", "load")] == ["try", "load"] * 2
    assert len({(each["text"], each["gpus"]) for each in logged(log, "try")}) == 1


def test_a_misspelt_accelerator_type_stops_the_run_and_costs_no_fallback(run, folder, log, server):
    code, output = run(qa_config(folder, judge=model(log, accelerator_type="h100", fallback=api(server))))
    assert code == 1 and not server.bodies, output
    assert "Its GPUs are of type H100, L4. The nearest name is H100." in output


@pytest.mark.slow
def test_a_model_says_which_type_it_waits_for_and_which_the_cluster_has(run, folder, log):
    code, output = run(qa_config(folder, judge=model(log, accelerator_type="H200"), gpu_wait_s=30))
    said = "waiting up to 30 s for 1 H200 GPU on one node; the cluster has 0. Its GPUs are of type H100, L4."
    assert code == 1 and said in output and not logged(log, "try"), output


@pytest.mark.slow
def test_functions_and_apis_have_the_drivers_keys_proxy_certificates_and_localhost(run, folder, tmp_path, server):
    key, proxy = "sk-0123456789abcdefghijklmnop", server.url.removesuffix("/v1")
    # Nothing listens on this port, so only the proxy can answer the judge.
    config = qa_config(folder, judge=api(server, base_url="http://127.0.0.1:1/v1", replicas=2, outage_s=1))
    (certificates := folder / "company.pem").write_text("the company's certificate")
    function = {"callable": "tests.support.plugins:tells_its_surroundings"}
    far, near = tmp_path / "far.log", tmp_path / "near.log"
    config["systems"] |= {
        "far": function | {"accelerator_type": "L4", "params": {"log": str(far)}},
        "near": function | {"replicas": 3, "params": {"log": str(near), "index": "http://localhost:6333"}},
    }
    given = {"SEARCH_API_KEY": key, "SEARCH_USER": "me", "http_proxy": proxy}
    others = {"REQUESTS_CA_BUNDLE": str(certificates), "UNRELATED": "x", "no_proxy": "", "NO_PROXY": ""}
    code, output = run(config, **given, **others)
    assert code == 3 and figure(summary_of(config), system="mine")["value"] == 0.75, output
    expected = given | {"UNRELATED": None, "trusts": "the company's certificate"}
    assert read_lines(far) == [expected | {"node": L4S}] * 8 and read_lines(near) == [expected | {"node": HEAD}] * 8
    assert "system far: the driver's node lacks the GPUs that it needs, so to it, localhost is another node" in output
    files = [each for each in Path(folder, "out").rglob("*") if each.is_file()]
    written = [pd.read_parquet(each).to_csv() if each.suffix == ".parquet" else each.read_text() for each in files]
    assert "[hidden] is refused" in "".join(written) and key not in "".join([output, *written, str(server.bodies)])
