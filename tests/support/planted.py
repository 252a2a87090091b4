"""A corpus with planted facts and faults, and an engine that writes and checks queries on it.

Each story has two documents: who designed a lighthouse, and where that architect was born. The engine's writer makes
the story's planted mistake. Its reader knows only what it is shown, so a leak is caught only if the search finds it.
"""

import asyncio
import re
from itertools import product

from ragbench.types import Completion
from scripts.standin import engine
from tests.support.runs import write_lines

ENGINE = "tests.support.planted:Engine"

# Each fault, and the check that must drop it.
FAULTS = {
    "sound": None,
    "unreadable": "readable_reply",
    "invented_quote": "real_quotes",
    "one_quote": "enough_hops",
    "gives_answer_away": "well_formed",
    "copied_leak": "quote_not_kept",
    "two_questions": "natural",
    "famous": "not_known",
    "wrong_answer": "answered_by_its_chunks",
    "unreadable_check": "needs_every_chunk",
    "one_hop": "needs_every_chunk",
    "one_document": "needs_several_documents",
    "reworded_leak": "fact_not_kept",
    "shortcut_leak": "answer_not_kept",
    "sound_in_other_words": None,
}
STORIES = [
    (kind, fault)
    for kind, fault in product(("fully", "partly", "answerable"), FAULTS)
    if not (kind == "answerable" and fault.endswith("leak"))
]


def designed(n):
    return f"The lighthouse at Zorvan{n} was designed by Quill{n}"


def born(n):
    return f"Quill{n} was born in the town of Marsh{n}"


def write_corpus(folder):
    """The arguments that give `generate` the corpus and the stand-in."""
    kept, withheld = [], []
    for n, (kind, fault) in enumerate(STORIES):
        # It is long enough to be a chunk of its own.
        more = (
            f".\n\n{'It was a long life. ' * 47}So, Quill{n} drew the plans for Zorvan{n}."
            if fault == "one_document"
            else "."
        )
        (withheld if kind == "fully" else kept).append({"id": f"a{n}", "title": "Coast", "text": f"{designed(n)}."})
        (kept if kind == "answerable" else withheld).append({"id": f"b{n}", "title": "Lives", "text": born(n) + more})
        leaks = {
            "copied_leak": f"Our archive holds many letters. {born(n).upper()}, as one of them shows.",
            "reworded_leak": f"Everyone knows that Quill{n} hails from Marsh{n}.",
            "shortcut_leak": f"A native of Marsh{n} drew the plans for Zorvan{n}.",
        }
        kept += [{"id": f"leak{n}", "title": "Notes", "text": leaks[fault]}] if fault in leaks else []
    return [
        *("generate", "--corpus", write_lines(folder / "kept.jsonl", kept), "--model", "auto:planted", "--size", 400),
        *("--set", f"withheld={write_lines(folder / 'new.jsonl', withheld)}", "--set", f"model.engine={ENGINE}"),
        *("--set", "hops=2", "--set", "kinds={fully: 8, partly: 8, answerable: 8, false_presuppositions: 1}"),
    ]


def _write(text):
    first = re.search(r'Passage (\d), from "Coast": ".*Zorvan(\d+)', text)
    second = first and re.search(rf'Passage (\d), from "Lives": "Quill{first[2]} ', text)
    if not second:
        return "Question: none"
    n = int(first[2])
    fault = STORIES[n][1]
    if fault == "unreadable":
        return f"Here is a fine question about Zorvan{n}!"
    usual = f"Where was the designer of the Zorvan{n} lighthouse born?"
    question = {
        "one_hop": f"Where was Quill{n}, of Zorvan{n} fame, born?",
        "gives_answer_away": f"Where near Marsh{n} was the designer of the Zorvan{n} lighthouse born?",
        "two_questions": f"Who designed the Zorvan{n} lighthouse, and where is the nearest shop?",
    }.get(fault, usual)
    quotes = {
        first[1]: designed(n),
        second[1]: born(n).replace("town", "city" if fault == "invented_quote" else "town"),
    }
    lines = [f'**Quote {at}:** "{quote}."' for at, quote in quotes.items()][: 1 if fault == "one_quote" else 2]
    return "\n".join([f"Question: {question}", f"Answer: Marsh{n + (fault == 'wrong_answer')}", *lines])


def _read(text, n):
    passages, _, question = text.rpartition("Question: ")
    knows_who = designed(n) in passages or f"Quill{n}" in question
    knows_where = born(n) in passages or f"Quill{n} hails" in passages
    knows_who |= f"Quill{n} drew the plans" in passages
    if (knows_who and knows_where) or f"native of Marsh{n} drew" in passages:
        return f"Reasoning: It says so.\nAnswer: {'In ' * (STORIES[n][1] == 'sound_in_other_words')}Marsh{n}"
    return "I had rather not." if STORIES[n][1] == "unreadable_check" else "Reasoning: No link.\nAnswer: Unknown."


class Engine(engine.Engine):
    async def complete(self, prompt, text):
        if "correct" in prompt.labels:
            return await super().complete(prompt, text)
        await asyncio.sleep(self._options.get("seconds", 0))
        self._log(prompt.reply, text)
        asked = re.search(r"Question: .*Zorvan(\d+)", text)
        n = int(asked[1]) if asked else None
        if "ordinary" in prompt.labels:
            return Completion("By a pattern.", "ordinary" if "Notes" in text else "false_presuppositions")
        if prompt.labels:
            faulty = {"natural": ", and " in text, "absent": f"Quill{n} hails" in text, "fits": "Lives" in text}
            return Completion("By a pattern.", prompt.labels[faulty[prompt.labels[0]]])
        if "multi-hop question" in prompt.rubric:
            return Completion(_write(text))
        if "You write one request" in prompt.rubric:
            name = re.search(r"(?i)(Quill|Marsh)\d+", text)[0]
            return Completion(f"Question: Why did {name} never exist?\nReason: {name} did exist.")
        if "from what you know. It" in prompt.rubric:
            return Completion(f"Answer: {f'Marsh{n}' if STORIES[n][1] == 'famous' else 'Paris'}")
        if "Reasoning:" in prompt.rubric:
            return Completion(_read(text, n))
        # It is a system under test. `bold` invents what it doesn't find.
        if asked and f"Marsh{n}." in _read(text, n) + ".":
            return Completion(f"Marsh{n}")
        return Completion("Paris" if self._model == "bold" else "I don't know.")
