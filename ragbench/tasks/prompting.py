"""The judge's prompts: a rubric and examples from a file, and the item as quoted data."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import resources

from ragbench import files
from ragbench.config.loading import check_settings, parse_yaml
from ragbench.config.schema import Section
from ragbench.errors import InputError, suggestion
from ragbench.types import CATEGORIES, Check, Example, Prompt, Response

# The prompts in prompts/, with their versions. NAME.yaml is the newest, and an earlier one is NAME.VERSION.yaml.
# Stored verdicts are found by a prompt's text, so a released version is never edited.
VERSIONS = {
    "fresheval": ("v1",),
    "fresheval_strict": ("v1",),
    "equivalence": ("v1", "v2"),
    "stance": ("v1", "v2"),
    "acceptability": ("v1",),
    "faithfulness": ("v1",),
}
BUILT_IN = tuple(VERSIONS)

_as_json = json.JSONEncoder(ensure_ascii=False).encode


class _ExampleFile(Section):
    question: str
    answers: list[str] = []
    response: str
    retrieved: list[str] = []
    # For a check that judges each sentence. By default it is the whole response.
    sentence: str | None = None
    explanation: str
    label: str


class _Rubric(Section):
    rubric: str
    examples: list[_ExampleFile] = []


class _PromptFile(_Rubric):
    categories: dict[str, _Rubric] = {}


def quote(text: str) -> str:
    """JSON quoting keeps each field on its own line, so a response can't pose as another field or a verdict."""
    quoted = _as_json(text)
    # JSON doesn't escape these Unicode line breaks.
    return quoted.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def show_item(question: str, answers: Sequence[str] = (), **context: str | None) -> str:
    """The start of the last message, which is the same for every system's response to the item."""
    lines = [f"{name.capitalize()}: {quote(value)}" for name, value in context.items() if value]
    lines.append(f"Question: {quote(question)}")
    if answers:
        distinct = {answer.casefold(): answer for answer in answers}.values()
        lines.append(f"Gold answers: {', '.join(map(quote, distinct))}")
    return "\n".join(lines) + "\n"


def show_response(response: Response | str) -> str:
    text = response if isinstance(response, str) else response.text
    return f"Response: {quote(text.strip())}"


def show_with_chunks(response: Response) -> str:
    """For `Check.show`: the retrieved chunks in their order, and then the response."""
    chunks = [f"Chunk {rank}: {quote(chunk)}" for rank, chunk in enumerate(response.retrieved or (), start=1)]
    return "\n".join([*(chunks or ["No chunks were retrieved."]), show_response(response.text)])


def show_sentence(sentence: str) -> str:
    """It comes last, so that the requests about one response share all that is before it."""
    return f"\nSentence: {quote(sentence)}"


def show_for(check: Check, response: Response, sentence: str | None = None) -> str:
    """What follows the item in a worked example or a test case."""
    shown = check.show(response) if check.show else show_response(response.text)
    return shown + show_sentence(sentence or response.text.strip()) if check.by_sentence else shown


def is_version(name: str, given: str) -> bool:
    """Whether the `prompts` setting names a version of a built-in prompt, and not a file."""
    if name not in VERSIONS or not re.fullmatch(r"v\d+", given) or files.exists(given):
        return False
    if given not in VERSIONS[name]:
        raise InputError(f"prompts.{name}: there is no version {given}. It has {', '.join(VERSIONS[name])}.")
    return True


def load_prompt(
    name: str, check: Check, location: str | None = None, version: str | None = None
) -> Mapping[str | None, Prompt]:
    """A built-in prompt, or the file that replaces it, by query category. The key None holds the general prompt."""
    file = _read(name if location or version in (None, VERSIONS[name][-1]) else f"{name}.{version}", location)
    where = location or name
    for category in file.categories:
        if category not in CATEGORIES:
            raise InputError(f"{where}: unknown category {category}. {suggestion(category, CATEGORIES)}")
    if file.categories and (absent := [name for name in CATEGORIES if name not in file.categories]):
        raise InputError(f"{where}: categories lacks {', '.join(absent)}. Give all six, or none.")

    def build(*parts: _Rubric) -> Prompt:
        return Prompt(
            reply="direct",
            rubric="\n\n".join(part.rubric.strip() for part in parts),
            examples=tuple(_example(given, check, where) for part in parts for given in part.examples),
            labels=check.choices,
        )

    return {None: build(file), **{name: build(file, part) for name, part in file.categories.items()}}


def explanation_prompt(prompt: Prompt) -> Prompt:
    """Asks why a verdict was given, under the same rubric. The verdict follows the item."""
    return Prompt(
        reply="sentence",
        rubric=f"{prompt.rubric}\n\nEach item ends with its verdict. In one short sentence, say what accounts for it.",
        examples=tuple(replace(each, text=each.text + show_verdict(each.label)) for each in prompt.examples),
    )


def show_verdict(label: str) -> str:
    return f"\nVerdict: {label}"


def _read(name: str, location: str | None) -> _PromptFile:
    if location is None:
        content = resources.files("ragbench.tasks").joinpath("prompts", f"{name}.yaml").read_bytes()
    else:
        content = files.read_bytes(location, at_most=1 << 20)
    try:
        if location is None or location.lower().endswith((".yaml", ".yml")):
            file = check_settings(_PromptFile, parse_yaml(content, location or name, as_text=True), location or name)
        else:
            file = _PromptFile(rubric=content.decode("utf-8-sig").replace("\r\n", "\n"))
    except UnicodeError:
        raise InputError(f"{location}: save the prompt as UTF-8 text.") from None
    if not file.rubric.strip():
        raise InputError(f"{location}: the rubric is empty.")
    return file


def _example(given: _ExampleFile, check: Check, where: str) -> Example:
    if given.label not in check.choices:
        raise InputError(f"{where}: unknown label {given.label}. {suggestion(given.label, check.choices)}")
    shown = show_for(check, Response(given.response, retrieved=tuple(given.retrieved)), given.sentence)
    return Example(show_item(given.question, given.answers) + shown, given.explanation, given.label)
