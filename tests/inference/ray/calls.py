"""Calls to a scheduler, made as the inference client makes them, with requests whose results are known."""

from contextlib import closing

import numpy as np
import pyarrow as pa

from ragbench.config import SystemConfig
from ragbench.inference.models import check_model
from ragbench.inference.requests import unpack
from ragbench.types import Prompt
from tests.support.runs import STANDIN, read_lines


class Questions:
    """Requests for the questions with these numbers, each of `size` bytes. `reads` has the length of each read."""

    def __init__(self, numbers, reply="text", size=20):
        self.numbers, self.prompts, self.reads = list(numbers), (Prompt(reply),), []
        self.prefix = np.arange(len(self.numbers))
        self.sizes = np.broadcast_to(size, len(self.numbers))

    def __len__(self):
        return len(self.numbers)

    def prefix_order(self):
        return np.arange(len(self))[::-1]

    def read(self, rows):
        self.reads.append(len(rows))
        texts = [f"#{self.numbers[row]} ".ljust(self.sizes[row]) for row in rows]
        return pa.table({"row": rows, "prompt": [0] * len(rows), "prefix": texts, "suffix": [""] * len(rows)})

    def expected(self):
        """What scripts/standin/behaviour.py says."""
        if self.prompts[0].reply == "sentence":
            return ["After the fact."] * len(self)
        return [f"It is number {n}, I believe." if n % 2 else f"It is gold{n}x, I believe." for n in self.numbers]


def standin(log, name="model", options=None, **settings):
    config = SystemConfig(engine=STANDIN, model=name, options={"log": str(log), **(options or {})}, **settings)
    return check_model("system", name, config)


def logged(log, event):
    return [each for each in read_lines(log) if each["event"] == event]


def completions(scheduler, model, requests, *, keep, budget=None, watch=None):
    """Each request's completion, and all updates. `watch` is called with the number of results at each update."""
    by_row, updates = {}, []
    with closing(scheduler.run(model, requests, budget, 1, keep_loaded=keep)) as stream:
        for update in stream:
            updates.append(update)
            by_row |= {each["row"]: each for table in update.results for each in unpack(table).to_pylist()}
            if len(by_row) == len(requests):
                break
            assert update.error is None, update.error
            if watch:
                watch(len(by_row))
    return [by_row[row] for row in range(len(requests))], updates


def call(scheduler, model, requests, **options):
    """Check that every request gets its own result, and return the number of loads that the call reported."""
    results, updates = completions(scheduler, model, requests, **options)
    assert [each["text"] for each in results] == requests.expected()
    return sum(len(update.loaded) for update in updates)
