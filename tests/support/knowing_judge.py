"""The stand-in engine, but right on every case of the self-test.

With the option `always`, it gives that choice wherever it can. With `rambles_on`, cases of that label get no verdict.
With `leans_to`, that choice's odds are multiplied by 100, where those of the right one are 9 to 1.
"""

from ragbench.tasks.prompting import load_prompt
from ragbench.tasks.tricky import tricky_cases
from ragbench.types import Completion
from scripts.standin import engine


class Engine(engine.Engine):
    def __init__(self, launch):
        super().__init__(launch)
        cases = tricky_cases()
        prompts = {each: load_prompt(*each) for each in {(case.ask.prompt, case.check) for case in cases}}
        self._labels = {
            (
                prompts[case.ask.prompt, case.check][case.ask.category].rubric,
                case.ask.text + case.shown,
            ): case.label
            for case in cases
        }

    async def complete(self, prompt, text):
        completion = await super().complete(prompt, text)
        label = self._labels.get((prompt.rubric, text))
        if self._options.get("always") in prompt.labels:
            return Completion(label=self._options["always"])
        if leaning := self._options.get("leans_to"):
            right = label or completion.label
            odds = [(9 if each == right else 1) * (100 if each == leaning else 1) for each in prompt.labels]
            return Completion(
                label=prompt.labels[odds.index(max(odds))], probabilities=tuple(each / sum(odds) for each in odds)
            )
        if label and label == self._options.get("rambles_on"):
            return Completion(failure="no_verdict", error="the reply has no verdict")
        return Completion(label=label) if label else completion
