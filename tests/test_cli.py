"""The commands as a user runs them. Responses that rules decide keep Ray out of most of these."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.standin.server import chat_completion
from tests.support.runs import command, figure, qa_config, ruled, saved, summary_of, write_lines


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("benchmarks.qa.path=absent.csv", "absent.csv: no such file"),
        ("systems.mine.responses.qa.column=output", "output"),
        ("systems.mine.responses.qa=other.jsonl", "other.jsonl"),
        ("systems.mine.responses.qa=twice.jsonl", "twice.jsonl"),
        ("judge=openai:gpt", "Set OPENAI_API_KEY"),
        ("judge={engine: vllm, model: /no/such/folder}", "no such folder"),
        ("judge=null", "needs a judge"),
        ("benchmarks.qa.tasks=[equivalance]", "Did you mean equivalence?"),
        ("benchmarks.qa.tasks=[cheatability]", "two supporting paragraphs"),
        ("systems.f.callable=no_such_module:answer", "can't load no_such_module:answer"),
        ("systems.f.callable=app/rag.py:answer", "app.rag:answer"),
        ("prompts.fresh_eval=p.txt", "Did you mean fresheval?"),
        ("output_dir=other.jsonl/results", "can't be written"),
        (f"benchmarks.qa.sha256='{'0' * 64}'", "sha256"),
    ],
)
def test_bad_input_is_exit_2_with_its_cause_before_any_model_starts(cli, tmp_path, override, cause):
    write_lines(tmp_path / "other.jsonl", [{"question": "Else?", "response": "a"}])
    write_lines(tmp_path / "twice.jsonl", [{"question": "Case #1?", "response": each} for each in "ab"])
    code, output = cli("run", saved(qa_config(tmp_path), tmp_path), "--set", override)
    assert code == 2 and cause in output and "requests to make" not in output


def test_a_run_needs_no_config_and_takes_a_key_from_dotenv(tmp_path, server):
    async def fault(request, body):
        keys.add(request.headers["Authorization"])
        return chat_completion("?") if "number 4" in str(body) else None

    keys, server.fault = set(), fault
    qa_config(tmp_path)
    (tmp_path / "theirs.jsonl").write_text((tmp_path / "mine.jsonl").read_text().replace("gold", "lead"))
    (tmp_path / ".env").write_text("JUDGE_KEY=from-the-file\n")
    flags = ["--benchmark", "qa.jsonl", "--responses", "mine.jsonl", "theirs.jsonl", "--judge", "openai:judge"]
    settings = ["--set", f"judge.base_url={server.url}", "--set", "judge.api_key_env=JUDGE_KEY"]
    code, output = command("run", *flags, *settings, cwd=tmp_path)
    summary = json.loads((tmp_path / "results" / "summary.json").read_text())
    assert (code, keys) == (3, {"Bearer from-the-file"})
    assert [figure(summary, system=name)["value"] for name in ("mine", "theirs")] == [6 / 7, 0]
    assert "85.7%" in output and "1 unscored: unreadable reply" in output
    assert len(output.splitlines()) < 25, "Ray's logs bury the results"
    assert "from-the-file" not in output + json.dumps(summary) + (tmp_path / "results" / "report.html").read_text()


def test_report_writes_everything_again_with_no_inputs_and_no_store(cli, tmp_path):
    config = ruled(tmp_path / "a", 30)
    cli("run", saved(config, tmp_path))
    before, out = summary_of(config), Path(config["output_dir"])
    rendered = [out / name for name in ("report.html", "metrics.csv", "tables.md", "tables.tex")]
    for path in [*rendered, *tmp_path.glob("a/*.jsonl")]:
        path.unlink()
    assert cli("report", out)[0] == 0
    assert summary_of(config) == before and all(path.stat().st_size for path in rendered)


def test_escape_codes_and_markup_in_names_and_questions_stay_text(cli, tmp_path):
    config = ruled(tmp_path, 30)
    config["systems"] = dict.fromkeys(["\x1b[2Jwipe", "[bold]x[/red] :smile:"], config["systems"]["mine"])
    with (tmp_path / "mine.jsonl").open("a") as file:
        file.write(json.dumps({"question": "\x1b]0;title\x07?", "response": "a"}))
    for arguments in (("run", saved(config, tmp_path)), ("compare", "out")):
        code, output = cli(*arguments)
        assert code == 0 and "\x1b" not in output and "\\x1b[2Jwipe" in output and "[bold]x[/red] :smile:" in output


def test_init_writes_a_config_and_overwrites_none(cli, tmp_path):
    assert cli("init")[0] == 0
    assert "data/freshqa.csv: no such file" in cli("run", "ragbench.yaml")[1]
    assert cli("init")[0] == 2


def test_help_imports_nothing_heavy():
    code = "import sys, ragbench.cli; print({'ray', 'pandas', 'pyarrow', 'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
