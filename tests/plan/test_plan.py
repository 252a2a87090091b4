"""What the load stage makes of a config, and what it refuses before any model loads."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

import ragbench
from ragbench.config import load_config
from ragbench.errors import InputError, RagbenchError
from ragbench.plan import load_plan
from ragbench.tasks import Ask, Check, Example, JudgedTask, Metric, ScoredTask, show_with_chunks
from tests.support.runs import qa_config, write_lines

TONE = Check("tone", ("polite", "rude"), rubric="Is it polite?")
POLITE = Metric("polite_ratio", ("tone",), label="polite")
TASK = JudgedTask("manners", (POLITE,), list, checks=(TONE,))


@pytest.fixture
def config_of(tmp_path, monkeypatch):
    """A config with these tasks, as if they were in a user's module."""

    def build(*tasks):
        named = {f"TASK{number}": task for number, task in enumerate(tasks)}
        monkeypatch.setitem(sys.modules, "my_own", SimpleNamespace(**named))
        config = qa_config(tmp_path, 2)
        config["benchmarks"]["qa"]["tasks"] = [f"my_own:{name}" for name in named]
        return config

    return build


def with_check(**changes):
    return replace(TASK, checks=(replace(TONE, **changes),))


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (with_check(choices=("polite",)), "at least two choices"),
        (with_check(choices="polite"), "at least two choices"),
        (with_check(choices=("polite", "Polite")), "differ at most in case"),
        (with_check(choices=("polite", "very\nrude")), "on one line"),
        (with_check(rubric=""), "has no prompt tone"),
        (with_check(examples=(Example("Hi.", "A greeting.", "polit"),)), "Did you mean polite"),
        (with_check(show=show_with_chunks), "needs_retrieved=True"),
        (with_check(name="the tone"), "letters, digits and underscores"),
        (with_check(name="toen"), "must name one check. Did you mean toen"),
        (replace(TASK, checks=TONE), "must be a tuple of ragbench.tasks.Check"),
        (replace(TASK, checks=(TONE, TONE)), "the same name"),
        (replace(TASK, checks=(TONE, replace(TONE, name="status"))), "needs the column status"),
        (replace(TASK, checks=(TONE, replace(TONE, name="tone_label"))), "needs the column tone_label"),
        (replace(TASK, metrics=()), "at least one"),
        (replace(TASK, metrics=(replace(POLITE, columns="tone"),)), "must be a tuple of names"),
        (replace(TASK, metrics=(replace(POLITE, label=None),)), "must have a label"),
        (replace(TASK, metrics=(replace(POLITE, label="kind"),)), "counts kind, which is not a choice of tone"),
        (replace(TASK, metrics=(POLITE, Metric("mean", ("tone",)))), "reads tone as a score"),
        (replace(TASK, asks=lambda item, config: [Ask("stance", "stance", "")]), "unknown check stance"),
        (ScoredTask("mine", (Metric("right", ("correctness",)),), list, list), "has a column correctness already"),
    ],
)
def test_a_faulty_task_is_refused_with_its_fault(config_of, task, message):
    with pytest.raises(InputError, match=message):
        load_plan(load_config(config_of(task)))


def test_two_different_tasks_cannot_share_a_name(config_of):
    with pytest.raises(InputError, match="two different tasks are named manners"):
        load_plan(load_config(config_of(TASK, with_check(choices=("polite", "curt")))))


def test_tasks_that_share_a_checks_name_keep_their_own_prompts(config_of, tmp_path):
    other = replace(with_check(choices=("curt", "polite"), rubric="Is it curt?"), name="brevity")
    config = config_of(TASK, other)
    plan = load_plan(load_config(config))
    assert [(each.rubric, each.labels) for each in plan.prompts.all] == [
        ("Is it polite?", ("polite", "rude")),
        ("Is it curt?", ("curt", "polite")),
    ]
    assert len(set(plan.judges.fingerprints().values())) == 2
    (tmp_path / "tone.txt").write_text("Be strict.")
    replaced = load_plan(load_config(config | {"prompts": {"tone": tmp_path / "tone.txt"}}))
    assert [each.rubric for each in replaced.prompts.all] == ["Be strict."] * 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rule": lambda item, response: ("kind", "So.")}, "a rule of manners failed.*'kind', which is not a choice"),
        ({"show": lambda response: response.retrieved[0]}, "`show` of the check tone in manners.*needs_retrieved=True"),
        ({"show": lambda response: None}, "it gave NoneType, not a string"),
    ],
)
def test_a_checks_own_code_that_fails_is_named(config_of, changes, message):
    with pytest.raises(RagbenchError, match=message):
        ragbench.run(config_of(with_check(**changes)))


def test_chunks_are_handed_only_to_a_task_that_reads_them(config_of, tmp_path):
    config = config_of(TASK, replace(with_check(show=show_with_chunks, needs_retrieved=True), name="reader"))
    write_lines(tmp_path / "mine.jsonl", [{"question": "Case #0?", "response": "So.", "retrieved": ["A chunk."]}])

    def kept(tasks):
        config["benchmarks"]["qa"]["tasks"] = tasks
        (system,) = load_plan(load_config(config)).systems
        (responses,) = system.responses.values()
        return next(iter(responses)).retrieved

    assert kept(["my_own:TASK0"]) == ()
    assert kept(["my_own:TASK1"]) == ("A chunk.",)
