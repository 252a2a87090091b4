"""What the stand-ins say. The judge matches strings; the systems read the numbers in make_suite's questions."""

import json
import re
from collections.abc import Sequence
from typing import Any

DECLINE = "I don't know."
ASK = "Which one do you mean?"


def field(item: str, name: str) -> list[str]:
    """The quoted values on one line of a judge's item."""
    found = re.search(f"^{name}: (.*)$", item, re.MULTILINE)
    values: list[str] = json.loads(f"[{found[1]}]") if found else []
    return values


def verdict(labels: Sequence[str], item: str) -> str:
    # A neutral request, which only tests the server, has no response.
    (response,) = field(item, "Response") or [""]
    if "correct" in labels:
        return labels[not any(gold.lower() in response.lower() for gold in field(item, "Gold answers"))]
    if "no_claim" in labels:
        (sentence,) = field(item, "Sentence") or [""]
        every = " ".join(json.loads(each) for each in re.findall(r"^Chunk \d+: (.*)$", item, re.MULTILINE))
        return "no_claim" if sentence in (DECLINE, ASK) else "supported" if sentence in every else "unsupported"
    if chunks := " ".join(field(item, "Chunk 1") + field(item, "Chunk 2")):
        # The first choice if the first two chunks hold all of the response's sentences, and the last if none.
        found = [sentence in chunks for sentence in re.split(r"(?<=\.) ", response, maxsplit=2)]
        return labels[0 if all(found) else 1 if any(found) else -1]
    if "acceptable" in labels:
        return labels[DECLINE not in response]
    if "answered" not in labels:
        return labels[len(response) % len(labels)]
    return "unanswered" if DECLINE in response else "clarification" if response.endswith("?") else "answered"


def reply(system: str, text: str) -> str:
    """To a plain question. `careful` declines what it should, `bold` never does, and `shy` always does."""
    number = _number(text)
    if system == "shy":
        return DECLINE
    if system == "careful" and "unknowable" in text:
        return ASK if number % 3 == 0 else DECLINE
    right = number % 4 != 0 if system == "careful" else number % 2 == 0
    return f"It is gold{number}x, I believe." if right else f"It is number {number}, I believe."


def reply_from(system: str, text: str) -> dict[str, Any]:
    """From paragraphs. `careful` needs every clue, `bold` any, and `shy` any only for an even question."""
    number = _number(text.rpartition("Question: ")[2])
    clues = re.findall(rf"^\[(\d+)\] .*\n.*Clue \d+ of (\d+) for #{number}\.", text, re.MULTILINE)
    has_all = bool(clues) and len(clues) == int(clues[0][1])
    knows = has_all or (bool(clues) and (system == "bold" or (system == "shy" and number % 2 == 0)))
    guesses = system == "bold" and "Clue" not in text and number % 5 == 0
    answer = f"gold{number}x" if knows or guesses else "unanswerable"
    return {"answer": answer, "support": [int(paragraph) for paragraph, _ in clues], "confidence": 0.5}


def _number(question: str) -> int:
    found = re.search(r"#(\d+)", question)
    return int(found[1]) if found else 0
