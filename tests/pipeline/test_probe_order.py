"""A model gets the probe's inputs in the order that suits a prefix cache."""

from collections import defaultdict

from ragbench.config import load_config
from ragbench.inference.client import InferenceClient
from ragbench.inference.ray.sizing import Pool, cut_blocks
from ragbench.pipeline.answer import Answering
from ragbench.plan import load_plan
from ragbench.plan.evaluations import distinct_inputs
from ragbench.tasks.inputs import show_input
from scripts import make_suite
from tests.support.runs import STANDIN


def test_a_questions_inputs_are_sorted_and_in_one_block(tmp_path):
    config = make_suite.suite_config(tmp_path, make_suite.numbers(0.02), {"engine": STANDIN})
    plan = load_plan(load_config(config))
    system = plan.systems[0]
    requests = Answering(plan, InferenceClient(plan.config, dry_run=True)).requests(system)
    sent, by_question = [], defaultdict(list)
    for number, block in enumerate(cut_blocks(requests, Pool(1, 0, 1, 8, 8), system.config)):
        for row in requests.read(block).to_pylist():
            sent.append(text := row["prefix"] + row["suffix"])
            if text.startswith("[0] "):
                by_question[text.rpartition("Question: ")[2]].append((number, text))
    assert sorted(sent) == sorted(show_input(each, None) for each in distinct_inputs(system.evaluations).values())
    assert {len(own) for own in by_question.values()} == {3, 7, 15}
    assert all(own == sorted(own) and own[0][0] == own[-1][0] for own in by_question.values())
