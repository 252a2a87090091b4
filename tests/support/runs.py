"""Small runs with known results, in this process or as a command."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import yaml

from tests.support.data import ROOT

STANDIN = "scripts.standin.engine:Engine"


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def response(number):
    """Right for three questions in four, by the stand-in judge's string matching."""
    return f"It is gold{number}x." if number % 4 else f"It is number {number}."


def qa_config(folder, count=8, *, changed=None, judge=None, **settings):
    """One system on `count` questions, of which it gets 75% right. `changed` replaces responses by number."""
    folder.mkdir(exist_ok=True)
    questions = [{"question": f"Case #{n}?", "answer": f"gold{n}x"} for n in range(count)]
    responses = [{"question": f"Case #{n}?", "response": (changed or {}).get(n, response(n))} for n in range(count)]
    return {
        "output_dir": str(folder / "out"),
        "benchmarks": {"qa": {"path": write_lines(folder / "qa.jsonl", questions)}},
        "systems": {"mine": {"responses": {"qa": write_lines(folder / "mine.jsonl", responses)}}},
        "judge": {"engine": STANDIN, "model": "judge", "mode": "direct", "self_test": "skip", **(judge or {})},
        **settings,
    }


def ruled(folder, right, count=40):
    """A config whose system has the first `right` questions right, and the others blank."""
    return qa_config(folder, count, changed={n: f"gold{n}x" if n < right else "" for n in range(count)})


def api(server, **settings):
    return {"engine": "openai", "model": "judge", "base_url": server.url, **settings}


def figure(summary, metric="accuracy", **names):
    wanted = {"metric": metric, "slice": "all", **names}
    (row,) = [row for row in summary["metrics"] if wanted.items() <= row.items()]
    return row


def summary_of(config):
    return json.loads(Path(config["output_dir"], "summary.json").read_text())


def clean_environment(**extra):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    return inherited | {"RAY_ADDRESS": "local", "PYTHONPATH": str(ROOT)} | extra


def saved(config, folder):
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump(config, sort_keys=False))
    return str(path)


def start(*arguments, cwd, env=None, prefix=()):
    """`ragbench` in a process group of its own, as a shell would start it."""
    return subprocess.Popen(
        [*prefix, sys.executable, "-m", "ragbench", *map(str, arguments)],
        cwd=cwd,
        env=env or clean_environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def finish(process, timeout=500):
    """The exit code and all that was printed."""
    try:
        output, _ = process.communicate(timeout=timeout)
    finally:
        process.kill()
    return process.returncode, output


def command(*arguments, cwd, **options):
    return finish(start(*arguments, cwd=cwd, **options))


def wait_until(condition, timeout=240):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "what the test waits for never happened"
        time.sleep(0.1)
    return result
