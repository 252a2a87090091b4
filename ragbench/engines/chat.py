"""A prompt as chat messages, and what every engine reads the same way in a reply."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from ragbench.types import Example, Prompt

Message = dict[str, str]

VERDICT_CUE = "\nVerdict:"
# A model that gives all of a check's choices together less probability than this was about to write something else.
ENOUGH_EVIDENCE = 0.01

THOUGHT_START = re.compile(r"<think(?:ing)?>|\[THINK\]")
_THOUGHT_END = re.compile(r"</think(?:ing)?>|\[/THINK\]")
# The characters on either side of a tag that is quoted.
_QUOTES = ("``", '""', "''", "()", "**", "\u201c\u201d", "\u2018\u2019")


def messages(prompt: Prompt, text: str, *, as_json: bool) -> list[Message]:
    """The rubric and its examples come first, so that requests of a kind share them as a prefix."""
    return [*_opening(prompt, as_json), {"role": "user", "content": text}]


@lru_cache(maxsize=256)
def _opening(prompt: Prompt, as_json: bool) -> list[Message]:
    rubric = "\n\n".join(part for part in (prompt.rubric, _how_to_reply(prompt, as_json)) if part)
    turns = [{"role": "system", "content": rubric}] if rubric else []
    for example in prompt.examples:
        turns.append({"role": "user", "content": example.text})
        turns.append({"role": "assistant", "content": _worked_reply(prompt, example, as_json)})
    return turns


def without_thoughts(reply: str) -> str | None:
    """What follows a thinking model's thoughts, or None if they never end. A tag that is only mentioned stays.

    Thoughts come first. They may lack their opening tag, which some chat templates write into the prompt.
    """
    answer = reply.strip()
    if not THOUGHT_START.match(answer) and (end := _unopened_end(answer)):
        answer = answer[end.end() :].lstrip()
    while start := THOUGHT_START.match(answer):
        answer = answer[start.end() :]
        if not (end := _unopened_end(answer) or next(_unquoted(_THOUGHT_END, answer), None)):
            return None
        answer = answer[end.end() :].lstrip()
    return answer


def _unopened_end(text: str) -> re.Match[str] | None:
    """The first closing tag that has no opening one, and is neither in a code block nor a word of a sentence."""
    start = next(_unquoted(THOUGHT_START, text), None)
    for tag in _unquoted(_THOUGHT_END, text[: start.start()] if start else text):
        before = text[: tag.start()]
        follows_a_word = before.endswith(" ") and before.rstrip(" ")[-1:] not in ("", "\n", ".", "?", "!")
        in_a_sentence = follows_a_word and not text.startswith("\n\n", tag.end())
        if not in_a_sentence and before.count("```") % 2 == 0:
            return tag
    return None


def _unquoted(tags: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    for tag in tags.finditer(text):
        if text[tag.start() - 1 : tag.start()] + text[tag.end() : tag.end() + 1] not in _QUOTES:
            yield tag


def softmax(logprobs: Sequence[float]) -> tuple[float, ...] | None:
    """Probabilities that sum to 1, or None if the model gave NaN or no finite number."""
    best = max(logprobs)
    if not math.isfinite(best) or any(map(math.isnan, logprobs)):
        return None
    weights = [math.exp(value - best) for value in logprobs]
    return tuple(weight / sum(weights) for weight in weights)


def paragraph_ids(written: Iterable[Any]) -> tuple[int, ...]:
    """Ids as numbers. Anything else that a system wrote names no paragraph, and so is a wrong prediction."""
    distinct = dict.fromkeys(str(each).strip() for each in written)
    return tuple(int(each) if re.fullmatch("[0-9]{1,9}", each) else -1 - index for index, each in enumerate(distinct))


def _how_to_reply(prompt: Prompt, as_json: bool) -> str:
    if not prompt.labels:
        return ""
    choice = " or ".join(prompt.labels)
    if as_json:
        explanation = '"explanation", one short sentence, and then ' if prompt.reply == "reasoned" else ""
        return f'Reply with a JSON object that holds {explanation}"verdict": {choice}.'
    if prompt.reply == "reasoned":
        return f'Explain in one short sentence. Then, on a new line, write "Verdict:" and {choice}.'
    if any(" " in label for label in prompt.labels):
        return f"Reply with one of these and nothing else: {choice}."
    return f"Reply with one word: {choice}."


def _worked_reply(prompt: Prompt, example: Example, as_json: bool) -> str:
    reasoned = prompt.reply == "reasoned"
    if prompt.reply == "sentence":
        return example.explanation
    if prompt.reply == "text":
        return example.label
    if as_json:
        explanation = {"explanation": example.explanation} if reasoned else {}
        return json.dumps({**explanation, "verdict": example.label}, ensure_ascii=False)
    return f"{example.explanation}{VERDICT_CUE} {example.label}" if reasoned else example.label
