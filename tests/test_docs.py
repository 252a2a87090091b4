"""The manual's commands, configs, examples and links."""

import json
import re
import runpy
import shlex
import shutil

import pytest
import typer
import yaml
from pydantic import BaseModel

import ragbench
from ragbench import cli
from ragbench.commands.withhold import withhold_evidence
from ragbench.config import load_config, query_settings, schema
from ragbench.config.query_settings import WithholdConfig
from ragbench.datasets.catalogue import DOWNLOADS
from ragbench.queries.candidates import REPLY_CHECKS
from ragbench.queries.model_checks import model_checks
from scripts import make_suite
from tests.support import planted
from tests.support.data import ROOT, public
from tests.support.runs import STANDIN, clean_environment, command, figure, qa_config, read_lines, write_lines

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = (line for block in blocks(page, "(?:sh|bash)") for line in block.replace("\\\n", " ").splitlines())
    return [
        shlex.split(found[1].rstrip("'"), comments=True)
        for line in lines
        if (found := re.search(r"(?:^|-m )ragbench (.*)", line))
    ]


def is_excerpt(shown, output):
    """Whether the output has every line that is shown, in the same order."""
    printed = (line.split() for line in output.splitlines())
    return all(line.split() in printed for line in shown.splitlines() if line.strip())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_commands_parse_and_configs_are_valid(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    known = typer.main.get_command(cli.app).commands
    for name, *arguments in commands(page):
        known[name].make_context(name, cli.spread_responses(arguments))
    for settings in map(yaml.safe_load, blocks(page, "yaml")):
        if isinstance(settings, dict) and settings.keys() <= schema.Config.model_fields.keys():
            load_config({"benchmarks": {"nq": "nq.csv"}} | settings)


def test_every_setting_is_in_the_manual():
    manual = (ROOT / "docs/config.md").read_text() + (ROOT / "docs/judges.md").read_text()
    sections = [each for each in vars(schema).values() if isinstance(each, type) and issubclass(each, BaseModel)]
    assert not {name for each in sections for name in each.model_fields if not re.search(rf"[`{{ .]{name}[`:]", manual)}


def test_every_setting_and_check_of_generate_is_in_the_manual():
    manual = (ROOT / "docs/queries.md").read_text()
    names = [
        *query_settings.GenerateConfig.model_fields,
        *REPLY_CHECKS,
        *(each.name for each in model_checks(None, None)),
    ]
    assert [name for name in names if not re.search(f"(`|--){name.replace('_', '[_-]')}", manual)] == []


@pytest.mark.slow
@pytest.mark.usefixtures("embedded_ray")
def test_the_suite_runs_from_nothing_by_the_manuals_commands(cli, tmp_path, monkeypatch):
    """Stand-ins take the place of the downloads and the models."""
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    make_suite.write_suite(tmp_path / "hub", make_suite.numbers(0.01))
    planted.write_corpus(tmp_path)
    (tmp_path / "hub/corpus.json").write_text(
        json.dumps(read_lines(tmp_path / "kept.jsonl") + read_lines(tmp_path / "new.jsonl"))
    )
    fetch, *generates, run = commands(ROOT / "docs/queries.md")[-4:]
    (tmp_path / "data").mkdir()
    for name in fetch[1:]:
        shutil.copy(tmp_path / "hub" / DOWNLOADS[name].file_name, "data")
    for arguments in generates:
        code, output = cli(*arguments, "--size", 150, "--set", f"model.engine={planted.ENGINE}")
        assert code == 0, output
    stand_ins = (f"systems.sweep.engine={STANDIN}", "systems.sweep.models=[careful, bold]", f"judge.engine={STANDIN}")
    code, output = cli(*run, *(f"--set={each}" for each in stand_ins))
    assert code == 0, output
    metrics = ragbench.load("results/suite").metrics
    assert set(metrics["benchmark"][metrics["metric"] == "joint_score"]) == {"crumqs", "uaeval4rag", "multihop_rag"}
    assert set(metrics["benchmark"][metrics["task"] == "cheatability"]) == {"crumqs", "multihop_rag"}


def test_the_readmes_commands_run(tmp_path, server):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    env = clean_environment(OPENAI_BASE_URL=server.url, OPENAI_API_KEY="test")
    runnable = [each for each in commands(ROOT / "README.md") if not re.search("vllm:|s3://", " ".join(each))]
    assert len(runnable) >= 3
    for arguments in runnable:
        code, output = command(*arguments, cwd=tmp_path, env=env)
        assert code == 0, output
    assert (tmp_path / "results" / "report.html").exists()


def test_the_tutorials_commands_run_and_print_what_it_shows(tmp_path, server):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    env = clean_environment(OPENAI_BASE_URL=server.url, OPENAI_API_KEY="none")
    runs = [command(*arguments, cwd=tmp_path, env=env) for arguments in commands(TUTORIAL)]
    # The CI gate must catch the drop.
    assert [code for code, _ in runs] == [4 if "--fail-on-drop" in each else 0 for each in commands(TUTORIAL)], runs
    assert blocks(TUTORIAL, "text")
    for shown in blocks(TUTORIAL, "text"):
        assert any(is_excerpt(shown, output) for _, output in runs), shown


def test_the_tutorial_quotes_the_example_files():
    examples = [path.read_text() for path in (ROOT / "configs/example").glob("*.*")]
    for shown in blocks(TUTORIAL, "(?:csv|yaml)"):
        assert any(shown in text for text in examples), shown


@pytest.mark.usefixtures("embedded_ray")
def test_the_quickstart_shows_all_three_families(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    results = ragbench.run(
        "configs/quickstart.yaml", overrides=[f"output_dir={tmp_path}", f"judge={{engine: '{STANDIN}', model: judge}}"]
    )
    assert set(results.metrics["task"]) == {"fresheval", "unanswerability", "cheatability"} and results.exit_code == 0
    assert [figure(results.summary, "answer_cheatability", system=name)["value"] for name in ("chain", "shortcut")] == [
        0,
        1,
    ]


@pytest.mark.vllm
@pytest.mark.slow
@pytest.mark.timeout(1500)
@pytest.mark.usefixtures("embedded_ray")
def test_the_quickstarts_own_judges_pass_their_self_test_and_get_every_verdict_right(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    results = ragbench.run("configs/quickstart.yaml", overrides=[f"output_dir={tmp_path}"])
    assert [each["passed"] for each in results.summary["run"]["self_test"].values()] == [True] * 3

    def verdicts(system, check):
        return results.items.loc[results.items["system"] == system, check].dropna().tolist()

    right, wrong = "correct", "incorrect"
    assert verdicts("careful", "correctness") == [right, right, right, wrong, right, right]
    assert verdicts("hasty", "correctness") == [wrong, wrong, right, wrong, wrong, right]
    assert verdicts("careful", "stance") == ["unanswered"] * 2 + ["clarification"] * 2
    assert verdicts("hasty", "stance") == ["answered"] * 3 + ["unanswered"]
    assert verdicts("careful", "acceptability") == ["acceptable"] * 4
    assert verdicts("hasty", "acceptability") == ["unacceptable"] * 4


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.name)
def test_every_config_passes_a_dry_run(path, tmp_path, monkeypatch):
    from ragbench.commands.dry_run import estimate_work

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ragbench.inference.models.pin_weights", lambda config: "unasked")
    for name in ("OPENAI_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, "test")
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    queries = make_suite.numbers(0.01)
    make_suite.write_suite(tmp_path / "data", queries)
    (tmp_path / "data/answerable.csv").write_text("question,answer\nA?,a\n")
    (tmp_path / "out/freshqa").mkdir(parents=True)
    (tmp_path / "out/freshqa/a.csv").write_text(
        f'question,response\n"{make_suite.question(queries["fresh"][0], answerable=True)}",a\n'
    )
    shutil.copy(ROOT / "configs/example/hops.jsonl", "data/musique_ans_v1.0_dev.jsonl")
    if path.stem == "suite":
        for name in ("crumqs", "uaeval4rag"):
            withhold_evidence(WithholdConfig(benchmark="data/MultiHopRAG.json", output_dir=f"data/{name}"))
        shutil.copy("data/crumqs/corpus.jsonl", "data/corpus.json")
    if path.stem == "hotpotqa":
        shutil.copy(public("dire/hotpotqa_199.json"), "data/hotpot_dev_distractor_v1.parquet")
    assert all(model["to_make"] for model in estimate_work(load_config(path), retry_failed=False)["models"])


@pytest.mark.usefixtures("embedded_ray")
def test_the_python_examples_run(tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    for page, name in {"config": "example", "plugins": "my_tasks"}.items():
        (tmp_path / f"{name}.py").write_text("\n".join(blocks(ROOT / "docs" / f"{page}.md", "python")))
    assert runpy.run_path("example.py")["results"].metrics["value"].tolist() == [1]
    config = qa_config(tmp_path, 4, changed={0: "So [1].", 1: "No answer."})
    row = figure(ragbench.run(config, overrides=["benchmarks.qa.tasks=my_tasks:CITATIONS"]).summary, "cites")
    assert (row["value"], row["unscored"]) == (1 / 3, 1)
    write_lines(tmp_path / "mine.jsonl", [{"question": "Case #0?", "response": "So.", "retrieved": ["So."]}])
    results = ragbench.run(config, overrides=["benchmarks.qa.tasks=my_tasks:GROUNDING"])
    assert figure(results.summary, "supported_ratio")["value"] == 1
