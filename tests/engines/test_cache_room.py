"""A local engine takes on no more jobs than its cache can hold between their steps."""

import asyncio
import threading

from ragbench.config import SystemConfig
from ragbench.engines import Launch
from ragbench.engines.decoding import Generated, Step
from ragbench.engines.local import LocalEngine
from ragbench.types import Completion, Prompt


class TwoSteps:
    def first_look(self):
        yield from ()
        return Completion()

    def decode(self, prompt, text):
        for _ in range(2):
            yield Step(list(text.encode()))
        return Completion(text)


class Counting(LocalEngine):
    """It finishes one step at a time, in order, and notes the most jobs that it has held."""

    cache_tokens = 1000

    def load(self, launch):
        self.queue, self.most, self.all_sent = [], 0, threading.Event()
        return TwoSteps(), 100

    def submit(self, job, step):
        self.queue.append(job)

    def advance(self):
        self.all_sent.wait()
        self.most = max(self.most, len(self.queue))
        return [(self.queue.pop(0), Generated([], [], computed=7))]


def most_at_once(texts):
    engine = Counting(Launch(SystemConfig(model="any")))

    async def work():
        asyncio.get_running_loop().call_later(0, engine.all_sent.set)
        return await asyncio.gather(*(engine.complete(Prompt("text"), text) for text in texts))

    assert [(each.text, each.computed_tokens) for each in asyncio.run(work())] == [(text, 14) for text in texts]
    return engine.most


def test_a_shared_beginning_takes_room_once_and_a_job_larger_than_the_cache_runs_alone():
    assert most_at_once([letter * 300 for letter in "abcdefghij"]) == 3
    assert most_at_once(["a" * 300 + letter for letter in "abcdefghij"]) == 10
    assert most_at_once([letter * 3000 for letter in "abc"]) == 1
