"""A verdict needs evidence: the model must have been about to write one of the choices."""

import asyncio
from dataclasses import replace

import pytest

import ragbench
from ragbench.config import SystemConfig
from ragbench.engines import EngineDiedError, Launch
from ragbench.engines.decoding import Decoder, Generated
from ragbench.engines.local import LocalEngine, dies_of
from ragbench.engines.tokens import Tokens
from ragbench.errors import ModelError
from ragbench.types import Completion, Prompt
from tests.support.runs import api, figure, qa_config, read_lines, summary_of
from tests.support.scripted_model import TEMPLATES, ScriptedModel, following, tokenizer_with

JUDGE = Prompt("direct", "Is it so?", labels=("yes", "no"))
OPENING = "<|im_end|>\n<|im_start|>assistant\n"


def verdict(reply, prompt=JUDGE):
    return ScriptedModel(TEMPLATES["qwen2_5"], following("ITEM", OPENING + reply)).complete(prompt, "ITEM")


@pytest.mark.parametrize("reply", ["no", "No", "NO", "**no**", "**No**"])
def test_a_choice_counts_in_capitals_and_in_bold(reply):
    assert verdict(reply).label == "no" and verdict(reply).probabilities[1] > 0.99
    assert verdict(f"It isn't.\nVerdict: {reply}", replace(JUDGE, reply="reasoned")).label == "no"


@pytest.mark.parametrize("reply", ["Let me see.", "**Well**"])
def test_a_model_that_would_write_something_else_gives_no_verdict(reply):
    found = verdict(reply)
    assert (found.failure, found.label, found.probabilities) == ("no_evidence", None, None)
    assert f"(yes, no) have 0.00% of the model's probability between them; it would write {reply[:8]!r}" in found.error


def test_the_start_that_all_choices_share_needs_evidence_too():
    shared = replace(JUDGE, labels=("it is so", "it is not"))
    model = ScriptedModel(TEMPLATES["qwen2_5"], lambda so_far: "so" if so_far.endswith("it is ") else "Let me see.")
    assert model.complete(shared, "ITEM").failure == "no_evidence"
    assert verdict("it is so", shared).label == "it is so"


class Rambler:
    """A judge that has no verdict on a response with "ramble" in it."""

    capacity = 4

    def __init__(self, launch):
        self._log = launch.config.options["log"]

    async def complete(self, prompt, text):
        await asyncio.sleep(0.02)
        with open(self._log, "a") as log:  # noqa: PTH123
            log.write("{}\n")
        if "ramble" in text:
            return Completion(failure="no_evidence", error="it would write 'Let me see'")
        return Completion(label="correct", probabilities=(0.9, 0.1))


def rambling(folder, count, rambles, **judge):
    judge = {"engine": f"{__name__}:Rambler", "options": {"log": str(folder / "log")}, **judge}
    return qa_config(folder, count, changed={n: f"I ramble, {n}." for n in rambles}, judge=judge)


@pytest.mark.usefixtures("embedded_ray")
@pytest.mark.slow
def test_a_judge_without_evidence_stops_early_with_the_cause_and_spends_nothing_on_the_fallback(tmp_path, server):
    config = rambling(tmp_path, 3000, range(3000), fallback=api(server))
    with pytest.raises(ModelError, match=r"gives no verdict on (\S+) of \1 items.*would write 'Let me see'"):
        ragbench.run(config)
    assert len(read_lines(tmp_path / "log")) < 1500 and not server.bodies


@pytest.mark.usefixtures("embedded_ray")
@pytest.mark.slow
def test_a_judge_without_evidence_on_most_items_stops_a_rerun_too_without_loading(tmp_path):
    config = rambling(tmp_path, 20, range(12))
    for _ in range(2):
        with pytest.raises(ModelError, match=r"gives no verdict on 1[12] of"):
            ragbench.run(config)
    assert len(read_lines(tmp_path / "log")) <= 20


@pytest.mark.usefixtures("embedded_ray")
@pytest.mark.slow
def test_a_few_items_without_evidence_are_unscored_or_go_to_the_fallback(tmp_path, server):
    config = rambling(tmp_path, 40, range(12))
    assert ragbench.run(config).exit_code == 3 and figure(summary_of(config))["n"] == 28
    result = ragbench.run(rambling(tmp_path, 40, range(12), fallback=api(server)))
    assert result.exit_code == 0 and figure(summary_of(config))["value"] == pytest.approx(28 / 40)
    assert len(read_lines(tmp_path / "log")) == 40


class Faulty(LocalEngine):
    """An engine whose steps go wrong after the first look: in the engine itself, or in our use of their results."""

    def load(self, launch):
        self._fault, self._steps = launch.config.model, []
        return Decoder(Tokens(tokenizer_with(TEMPLATES["qwen3"]), thinking=False), launch.config, 1000), 1

    def submit(self, job, step):
        self._steps.append(job)

    def advance(self):
        with dies_of(RuntimeError):
            if self._fault == "engine":
                raise RuntimeError("CUDA error")
        return [(self._steps.pop(), Generated([], [0.0]))]


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [("engine", EngineDiedError, "CUDA error"), ("ours", ModelError, r"an error in ragbench.*at decoding\.py:\d+")],
)
def test_an_error_in_our_code_is_not_a_dead_engine(fault, error, message):
    engine = Faulty(Launch(SystemConfig(engine="transformers", model=fault)))
    with pytest.raises(error, match=message) as raised:
        asyncio.run(engine.complete(JUDGE, "ITEM"))
    assert type(raised.value) is error
