"""A scheduler for vLLM that logs each step, so that every side of a benchmark is counted by the engine itself."""

import json
import time
from pathlib import Path
from typing import Any

from vllm.v1.core.sched.async_scheduler import AsyncScheduler
from vllm.v1.core.sched.scheduler import Scheduler


class _Counting(Scheduler):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._log = Path(self.vllm_config.additional_config["log"]).open("a", buffering=1)  # noqa: SIM115
        self._steps: dict[int, tuple[float, int]] = {}

    def schedule(self, *arguments: Any, **settings: Any) -> Any:
        start = time.time()
        step = super().schedule(*arguments, **settings)
        prompt_tokens = 0
        for name, count in step.num_scheduled_tokens.items():
            request = self.requests[name]
            written = max(request.num_computed_tokens - request.num_prompt_tokens, 0)
            prompt_tokens += max(count - written, 0)
        self._steps[id(step)] = start, prompt_tokens
        return step

    def update_from_output(self, step: Any, *arguments: Any, **settings: Any) -> Any:
        outputs = super().update_from_output(step, *arguments, **settings)
        start, prompt_tokens = self._steps.pop(id(step))
        print(json.dumps({"start": start, "end": time.time(), "prompt_tokens": prompt_tokens}), file=self._log)
        return outputs


class _CountingAsync(_Counting, AsyncScheduler):  # type: ignore[misc]
    pass


class Counting(Scheduler):  # type: ignore[misc]
    """It becomes the kind of scheduler that vLLM would have chosen."""

    def __new__(cls, **settings: Any) -> Any:
        is_async = settings["vllm_config"].scheduler_config.async_scheduling
        return (_CountingAsync if is_async else _Counting)(**settings)
