"""The screen in whole runs. The stand-in judge matches strings, and guesses where a response says `perhaps`."""

import shutil
from pathlib import Path

import pytest

import ragbench
from ragbench.commands.dry_run import estimate_work
from ragbench.config import load_config
from ragbench.errors import InputError
from tests.support.faulty_engine import FAULTY
from tests.support.runs import api, figure, qa_config, read_lines, response, write_lines

pytestmark = pytest.mark.usefixtures("embedded_ray")

COUNT = 1200


def with_system(config, name, said):
    rows = [{"question": f"Case #{n}?", "response": said(n)} for n in range(COUNT)]
    config["systems"][name] = {"responses": write_lines(Path(config["output_dir"]).parent / f"{name}.jsonl", rows)}
    return config


def by_screen(results):
    return results.items[results.items["decided_by"] == "screen"]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Two systems that the judge is predictable on, and one on which it guesses."""
    folder = tmp_path_factory.mktemp("screen")
    config = qa_config(folder, COUNT, judge={"screen": True, "options": {"log": str(folder / "engine.log")}})
    with_system(config, "half", lambda n: f"I think gold{n}x." if n % 2 else "I think not.")
    with_system(config, "hedging", lambda n: f"{response(n)} Or perhaps not.")
    return config, ragbench.run(config)


def test_it_spares_requests_where_it_is_proved_and_says_so(sweep):
    config, results = sweep
    run = results.summary["run"]
    (screen,) = run["screen"]
    assert screen["requests"] == 3 * COUNT and screen["decided"] > COUNT and screen["agreement"]["value"] == 1
    events = [each["event"] for each in read_lines(Path(config["judge"]["options"]["log"]))]
    assert events.count("direct") == run["model_calls"] == 3 * COUNT - screen["decided"]
    assert events.count("load") == 1
    screened = by_screen(results)
    assert len(screened) == screen["decided"] and set(screened["correctness_judge"]) == {"screen"}
    assert screened["confidence"].between(0.9, 1, inclusive="neither").all()
    assert set(screened["system"]) == {"mine", "half"} and screen["left_to_the_judge"] == ["system hedging"]
    assert [figure(results.summary, system=name)["value"] for name in ("mine", "half")] == [0.75, 0.5]
    page = Path(config["output_dir"], "report.html").read_text()
    assert "By the screen" in page and f"The screen decided {screen['decided']:,} of 3,600 requests" in page


def test_a_finished_run_repeats_with_no_call_and_a_dry_run_knows_it(sweep, tmp_path):
    config, first = sweep
    elsewhere = config | {"output_dir": str(tmp_path)}
    config = elsewhere | {"store": f"{config['output_dir']}/store"}
    again = ragbench.run(config)
    assert again.summary["run"]["model_calls"] == 0 and again.summary["metrics"] == first.summary["metrics"]
    (before,), (after,) = (each.summary["run"]["screen"] for each in (first, again))
    assert (after["decided"], after["stored"], after["agreement"]) == (*[before["decided"]] * 2, before["agreement"])
    done, fresh = (estimate_work(load_config(each), retry_failed=False) for each in (config, elsewhere))
    assert (done["models"][0]["to_make"], fresh["models"][0]["to_make"]) == (0, 3 * COUNT)
    assert any("screen may save" in note for note in fresh["notes"])


def test_stored_systems_do_not_vouch_for_a_new_one(sweep, tmp_path):
    """The judge guesses on the new system so seldom that a sample of all four systems would pass."""
    config, first = sweep
    shutil.copytree(f"{config['output_dir']}/store", tmp_path / "out" / "store")
    config = config | {"output_dir": str(tmp_path / "out"), "systems": dict(config["systems"])}
    # The screen doesn't read the middle of a long response.
    filler = "So it goes. " * 90
    with_system(config, "new", lambda n: f"{response(n)} {filler} {'perhaps' if n % 7 == 0 else 'clearly'} {filler}")
    results = ragbench.run(config)
    assert results.summary["run"]["model_calls"] == COUNT and len(by_screen(results)) == len(by_screen(first))
    assert figure(results.summary, system="mine") == figure(first.summary, system="mine")


def test_intervals_allow_for_it_until_the_judges_verdicts_take_its_place(sweep, tmp_path):
    config, screened = sweep
    shutil.copytree(f"{config['output_dir']}/store", tmp_path / "store")
    config = config | {"output_dir": str(tmp_path)}
    whole = ragbench.run(config, overrides=["judge.screen=false"])
    assert whole.summary["run"]["model_calls"] == len(by_screen(screened)) and whole.summary["run"]["screen"] == []
    wide, narrow = (figure(each.summary, system="mine") for each in (screened, whole))
    assert wide["low"] < narrow["low"] and narrow["high"] < wide["high"]
    assert figure(screened.summary, system="hedging") == figure(whole.summary, system="hedging")
    assert ragbench.load(screened.output_dir).items["correctness_screen_error_high"].max() > 0
    stored = ragbench.run(config)
    assert by_screen(stored).empty and stored.summary["metrics"] == whole.summary["metrics"]
    assert stored.summary["run"]["screen"][0]["reason"] == "the store has the judge's verdict on every request"


def test_it_leaves_to_a_cascade_what_the_judge_is_unsure_of(tmp_path):
    hedged = {n: f"{response(n)} Or perhaps not." for n in range(0, COUNT, 5)}
    results = ragbench.run(qa_config(tmp_path, COUNT, changed=hedged, judge={"screen": True, "mode": "cascade"}))
    assert len(by_screen(results)) and not by_screen(results)["response"].str.contains("perhaps").any()
    assert figure(results.summary)["value"] == 0.75


def test_it_learns_the_verdicts_as_a_calibration_leaves_them(tmp_path):
    """The labels say the opposite of the judge, and so does a calibration that is fitted on them."""
    config = qa_config(tmp_path / "fit", 100, judge={"calibration": "fit"})
    path = Path(config["systems"]["mine"]["responses"]["qa"])
    write_lines(path, [row | {"human": n % 4 == 0} for n, row in enumerate(read_lines(path))])
    config["systems"]["mine"]["responses"]["qa"] = {"path": str(path), "label_column": "human"}
    ragbench.run(config)
    judge = {"screen": True, "calibration": f"{config['output_dir']}/calibration.json"}
    results = ragbench.run(qa_config(tmp_path / "use", COUNT, judge=judge))
    assert len(by_screen(results)) and figure(results.summary)["value"] == 0.25


def test_failures_that_it_gathers_for_the_judge_stay_unscored_and_stop_nothing(tmp_path):
    config = qa_config(tmp_path, COUNT, changed=dict.fromkeys(range(0, COUNT, 4), "MUMBLE"))
    config["judge"] |= {"engine": FAULTY, "screen": True}
    for results in (ragbench.run(config), ragbench.run(config)):
        assert len(by_screen(results)) and figure(results.summary)["unscored"] == COUNT // 4


def test_when_the_judge_cannot_load_the_fallback_takes_every_request(tmp_path, server):
    judge = {"model": "broken", "screen": True, "fallback": api(server, api_key_env=None, mode="direct")}
    results = ragbench.run(qa_config(tmp_path, 600, judge=judge))
    assert set(results.items["decided_by"]) == {"fallback"} and figure(results.summary)["value"] == 0.75


def test_a_small_run_says_why_it_has_no_screen(tmp_path, cli):
    config = tmp_path / "config.json"
    write_lines(config, [qa_config(tmp_path, judge={"screen": {"agreement": 0.99}})])
    code, output = cli("run", config)
    assert (
        code == 0
        and "decided nothing on equivalence: it takes 500 requests that aren't stored, and there are 8." in output
    )


@pytest.mark.parametrize(
    ("judge", "message"),
    [
        ({"screen": {"agreement": 97}}, "agreement"),
        ({"screen": {"agreement": 1}}, "agreement"),
        ({"screen": True, "calibration": "fit"}, "screen can't go with"),
        ({"screen": True, "mode": "cascade", "cascade": {"agreement": 0.9}}, "screen can't go with"),
    ],
)
def test_settings_that_it_cannot_honour_are_refused(tmp_path, judge, message):
    with pytest.raises(InputError, match=message):
        load_config(qa_config(tmp_path, judge=judge))
