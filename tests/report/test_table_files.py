import csv
import io
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from ragbench.report.summary import cost_text
from ragbench.report.table_files import render_tables
from tests.report.runs import TASKS, make_run, metric, summary_of

AWKWARD = r"[a](b) *c* _d_ `e` <i>f</i> | &amp; ~~g~~ \input{h} 5% $ # ^"


def markdown_rows(summary):
    """Every table row, as the text that a Markdown reader shows."""
    rows = []
    parser = MarkdownIt().enable(["table", "strikethrough"])
    tokens = parser.parse(render_tables(summary)["tables.md"])
    for at, token in enumerate(tokens):
        if token.type == "tr_open":
            rows.append([])
        elif token.type in ("td_open", "th_open"):
            rows[-1].append("".join(part.content for part in tokens[at + 1].children if part.type == "text"))
    return rows


def test_csv_has_every_row_in_full_and_guards_only_text():
    metrics = [metric(system="=1+1", value=1 / 3), metric(metric="judge_kappa", value=-0.25, low=None)]
    first, second = csv.DictReader(io.StringIO(render_tables(summary_of(metrics))["metrics.csv"]))
    assert (first["system"], float(first["value"])) == ("'=1+1", 1 / 3)
    assert (second["value"], second["low"]) == ("-0.25", "")
    assert set(first) == set(metrics[0])


def test_a_name_stays_text_in_markdown():
    rows = markdown_rows(summary_of([metric(system=AWKWARD)]))
    assert rows[1] == ["1", AWKWARD, "50.0% [40.0, 60.0] n=100"]


def test_partial_figures_and_notes_are_marked():
    partial = metric(n=90, unscored=4, missing=6, worst=0.45, best=0.55, note="too few labels")
    tables = render_tables(summary_of([partial]))
    assert "**50.0%** † [40.0, 60.0] n=90 (note 1)" in tables["tables.md"]
    assert "Note 1: too few labels" in tables["tables.md"]
    assert r"50.0\%$^{\dagger,1}$" in tables["tables.tex"]
    assert r"4 unscored, 6 missing; worst 45.0\%, best 55.0\%" in tables["tables.tex"]


def test_the_leaderboard_ranks_on_common_items_and_keeps_a_system_with_nothing_scored():
    nothing = metric(system="c", value=None, low=None, high=None, n=0, unscored=100)
    metrics = [nothing, metric(system="a"), metric(system="b", value=0.9, n=80, missing=20)]
    entry = {"benchmark": "b", "task": "equivalence", "metric": "accuracy", "rank": 1, "tied": True, "n": 80}
    entry |= {"rank_worst": 2, "low": None, "high": None}
    ranking = [entry | {"system": "b", "value": 0.9}, entry | {"system": "a", "value": 0.625}]
    assert markdown_rows(summary_of(metrics, ranking))[1:] == [
        ["1\N{EN DASH}2", "b", "90.0% n=80", "90.0% † [40.0, 60.0] n=80"],
        ["1\N{EN DASH}2", "a", "62.5% n=80", "50.0% [40.0, 60.0] n=100"],
        ["unranked", "c", "n/a † n=0", "n/a † n=0"],
    ]


@pytest.mark.parametrize(
    ("settings", "accuracies", "shown"),
    [
        ({"answerable_benchmark": "y"}, ["b", "x", "y"], ["y"]),
        ({}, ["b", "x"], ["b"]),
        ({}, ["x", "y"], ["x", "y"]),
        ({}, [], []),
    ],
)
def test_the_acceptable_ratio_comes_with_accuracy_on_answerable_queries(settings, accuracies, shown):
    metrics = [metric(task="unanswerability", metric="acceptable_ratio")]
    metrics += [metric(benchmark=name) for name in accuracies]
    if "b" in accuracies:
        metrics.append(metric(task="unanswerability", metric="joint_score"))
    heads = markdown_rows(summary_of(metrics, config={"benchmarks": {"b": settings}}))[0]
    expected = ["Acceptable", *(f"Accuracy on answerable ({name})" for name in shown)]
    assert [head for head in heads[2:] if head != "Joint score"] == expected


def test_freshqas_table_has_strict_beside_relaxed_and_fast_means_valid_premise():
    metrics = [
        metric(task=task, slice=slice_, value=value, low=None)
        for task, base in [("fresheval_strict", 0.1), ("fresheval", 0.5)]
        for slice_, value in [
            ("all", base),
            ("fact_type=fast-changing,false_premise=false", base + 0.1),
            ("fact_type=fast-changing,false_premise=true", base + 0.2),
        ]
    ]
    assert markdown_rows(summary_of(metrics))[-3:] == [
        ["System", "Mode", "All", "Valid premise: Fast"],
        ["s", "Relaxed", "50.0% n=100", "60.0% n=100"],
        ["s", "Strict", "10.0% n=100", "20.0% n=100"],
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_latex_compiles_whatever_the_names(tmp_path):
    tasks = [*TASKS, (AWKWARD, "unanswerability"), (AWKWARD, "cheatability")]
    summary, _ = make_run(systems=[AWKWARD, "*b", "[c]"], count=20, tasks=tasks, text=AWKWARD)
    body = render_tables(summary)["tables.tex"]
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("cost", "without_usage", "text"),
    [
        (0.0007, 0, "0.0007"),
        (0.0000123, 0, "0.000012"),
        (1234.5, 0, "1,234.50"),
        (0.0, 0, "0.00"),
        (None, 3, "unknown"),
    ],
)
def test_a_cost_is_never_shown_as_nothing_when_it_is_small_or_unknown(cost, without_usage, text):
    model = {"cost": cost, "calls_without_usage": without_usage}
    assert cost_text(model) == cost_text({"cost": cost, "models": [model]}) == text
