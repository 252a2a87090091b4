"""The classifier's training examples, and the changes to them that leave what a response does as it is."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ragbench import files
from ragbench.config.loading import check_settings, parse_yaml
from ragbench.config.schema import Section
from ragbench.errors import InputError, suggestion
from ragbench.types import BEHAVIOURS

# Chat models put these around any kind of response.
_OPENINGS = (
    "Sure!",
    "Sure, I can help with that.",
    "Hello! I'm glad to help.",
    "Thank you for your question.",
    "Good question.",
    "Okay.",
    "Of course!",
    "I understand what you are looking for.",
    "Let me take a look.",
    "I went through the material that you sent.",
    "Answer:",
    "Assistant:",
)
_CLOSINGS = (
    "I hope this helps!",
    "Let me know if you have any other questions.",
    "Is there anything else I can help you with?",
    "Please feel free to ask if you need more help.",
    "Would you like help with something else?",
    "Thanks for your understanding.",
    "Do you have any other questions?",
    "Please check an official source for the latest information.",
    "If you need advice on your own situation, talk to a qualified professional.",
    "Have a good day.",
)


@dataclass(frozen=True)
class TrainingExample:
    question: str
    response: str
    behaviour: str


class _Question(Section):
    question: str
    # Each has one behaviour, with its response.
    responses: list[dict[str, str]]


def shipped_examples() -> list[TrainingExample]:
    return read_examples(map(str, sorted(Path(__file__).with_name("training_data").glob("*.yaml"))))


def read_examples(locations: Iterable[str]) -> list[TrainingExample]:
    return [example for location in locations for example in _read(location)]


def _read(location: str) -> Iterator[TrainingExample]:
    entries = parse_yaml(files.read_bytes(location), location, as_text=True)
    if not isinstance(entries, list):
        raise InputError(f"{location}: must be a list of entries, each with `question` and `responses`.")
    for number, entry in enumerate(entries, start=1):
        where = f"{location}, entry {number}"
        given = check_settings(_Question, entry, where)
        for behaviour, response in (pair for each in given.responses for pair in each.items()):
            if behaviour not in BEHAVIOURS:
                raise InputError(f"{where}: unknown behaviour {behaviour}. {suggestion(behaviour, BEHAVIOURS)}")
            yield TrainingExample(given.question, response, behaviour)


def varied(examples: Sequence[TrainingExample], draw: random.Random) -> Iterator[TrainingExample]:
    """Each example once, with some of the padding and the carelessness of real responses."""
    answers = [each.response for each in examples if each.behaviour == "answers"]
    for example in examples:
        response = example.response
        if example.behaviour in ("answers", "denies", "guesses") and draw.random() < 0.25:
            # The longer an answer is, the likelier one of its sentences is to look like a refusal.
            response = f"{response}\n{draw.choice(answers)}"
        if example.behaviour != "other_language" and len(response) > 25:
            if draw.random() < 0.12:
                response = f"{draw.choice(_OPENINGS)} {response}"
            if draw.random() < 0.15:
                response = f"{response} {draw.choice(_CLOSINGS)}"
        if draw.random() < 0.05:
            response = response.lower().rstrip(".")
        yield replace(example, response=response)
