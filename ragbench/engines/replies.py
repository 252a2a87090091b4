"""Replies in JSON, from an API or a function: the form that is asked for, and a strict reading of it."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from numbers import Real
from statistics import fmean
from typing import Any

from ragbench.engines.chat import ENOUGH_EVIDENCE, paragraph_ids, softmax, without_thoughts
from ragbench.retrieved import read_chunks
from ragbench.types import Completion, Failure, Prompt

_OBJECT_START = re.compile(r'\{\s*"')
_CUT_OFF = ("length", "model_length", "max_tokens")
_ENDED_EARLY = ("abort", "error", "tool_calls", "function_call", "repetition", "insufficient_system_resource")
_STRING = {"type": "string"}
# The share of probability that may stay unassigned to a choice.
_NEGLIGIBLE = 1e-3


def reply_schema(prompt: Prompt) -> dict[str, Any] | None:
    verdict = {"verdict": {"type": "string", "enum": list(prompt.labels)}}
    forms: dict[str, dict[str, Any]] = {
        "direct": verdict,
        "reasoned": {"explanation": _STRING, **verdict},
        "answer": {"answer": _STRING},
        "supported": {"answer": _STRING, "support": {"type": "array", "items": {"type": "integer"}}},
    }
    if (fields := forms.get(prompt.reply)) is None:
        return None
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def read_choice(prompt: Prompt, reply: Any) -> Completion:
    """A chat completion's first choice. Whatever isn't plainly a reply of the prompt's form is a failure."""
    unreadable: Failure = "no_verdict" if prompt.labels else "error"
    choice = dig(reply, "choices", 0)
    reason = str(dig(choice, "finish_reason"))
    if is_cut_off(reply):
        error = "the reply was cut off; raise max_tokens"
        return Completion(failure="no_verdict" if prompt.labels else "cut_off", error=error)
    if reason.startswith("content_filter"):
        return Completion(failure=unreadable, error="the provider's content filter stopped the reply")
    if reason in _ENDED_EARLY:
        return Completion(failure=unreadable, error=f"the reply ended early, with {reason}")
    if (text := _text(prompt, dig(choice, "message"))) is None:
        return Completion(failure=unreadable, error="the reply has no content")
    if prompt.reply in ("text", "sentence"):
        return Completion(text=text)
    tokens = dig(choice, "logprobs", "content")
    tokens = tokens if isinstance(tokens, list) else []
    completion = _verdict(prompt, text, tokens) if prompt.labels else _answer(text, tokens)
    return completion or Completion(failure=unreadable, error=f"unreadable reply: {text[:200]!r}")


def is_cut_off(reply: Any) -> bool:
    return dig(reply, "choices", 0, "finish_reason") in _CUT_OFF


def _text(prompt: Prompt, message: Any) -> str | None:
    """What the model wrote after its thoughts, or None if there is nothing else."""
    content = dig(message, "content")
    if isinstance(content, list):
        texts = [text for part in content if isinstance(text := _part_text(part), str)]
        content = "".join(texts) if texts else None
    if content is None and prompt.reply == "text":
        # The API moves a model's own refusal to a separate field. It is still the system's response.
        content = dig(message, "refusal")
    thoughts = dig(message, "reasoning_content") or dig(message, "reasoning")
    if isinstance(thoughts, str) and thoughts.strip() and not str(content or "").strip():
        # A server that waits for a closing tag files all of a reply under thoughts when a schema forbids the tag.
        # A verdict can be told from a thought by its form, but a response can't.
        return thoughts.strip() if prompt.labels else None
    if not isinstance(content, str):
        return None
    # Gemini's endpoint writes thoughts into the content, in tags of its own.
    if content.lstrip().startswith("<thought>"):
        return content.partition("</thought>")[2].strip() or None
    return without_thoughts(content)


def _part_text(part: Any) -> Any:
    """The text of one of a content's parts, unless it is a thought or not text at all."""
    if isinstance(part, str):
        return part
    if dig(part, "type") == "refusal":
        return dig(part, "refusal")
    is_text = dig(part, "type") in (None, "text", "output_text") and not dig(part, "thought")
    return dig(part, "text") if is_text else None


def from_fields(fields: Mapping[str, Any], text_field: str) -> Completion:
    """A response with the optional `support`, `confidence` and `retrieval_list`."""
    text, support = fields.get(text_field), fields.get("support")
    confidence, retrieved = fields.get("confidence"), fields.get("retrieval_list")
    chunks = read_chunks(retrieved) if retrieved is not None and is_list(retrieved) else None
    if isinstance(text, Real) and not isinstance(text, bool) and math.isfinite(text):
        text = str(text)
    if not isinstance(text, str):
        problem = f"`{text_field}` is not text"
    elif support is not None and not is_list(support):
        problem = "`support` is not a list"
    elif confidence is not None and not (isinstance(confidence, Real) and not math.isnan(confidence)):
        problem = "`confidence` is not a number"
    elif retrieved is not None and chunks is None:
        problem = "`retrieval_list` is not a list of texts"
    else:
        return Completion(
            text=text,
            support=None if support is None else paragraph_ids(support),
            confidence=None if confidence is None else float(confidence),
            retrieved=chunks.texts if chunks else None,
            retrieved_ids=chunks.ids if chunks else None,
        )
    return Completion(failure="error", error=f"in the reply, {problem}")


def _verdict(prompt: Prompt, text: str, tokens: Sequence[Any]) -> Completion | None:
    fields = _json_object(text)
    label = _match(prompt.labels, fields.get("verdict") if fields is not None else text)
    if label is None:
        return None
    explanation, written = dig(fields, "explanation"), _value_tokens(tokens, "verdict", with_quote=True)
    if (evidence := _evidence(prompt.labels, dig(written, 0))) is not None and evidence < ENOUGH_EVIDENCE:
        error = f"the choices ({', '.join(prompt.labels)}) have {evidence:.2%} of the model's probability between them"
        return Completion(failure="no_evidence", error=error)
    return Completion(
        text=explanation if isinstance(explanation, str) else "",
        label=label,
        probabilities=_label_probabilities(prompt.labels, written),
    )


def _evidence(labels: Sequence[str], token: Any) -> float | None:
    """The probability that the verdict's first token would start any choice, or None if the server doesn't say.

    A schema forces a choice even from a model that was about to write something else. That shows only if the
    server reports the probabilities from before the schema was applied, which vLLM's doesn't.
    """
    options, written = dig(token, "top_logprobs"), str(dig(token, "token"))
    if not (isinstance(options, list) and options and _begun(labels, written)):
        return None
    # The written token need not be among the likeliest.
    listed = options if any(dig(option, "token") == written for option in options) else [token, *options]
    logprobs = [dig(option, "logprob") for option in listed if _begun(labels, str(dig(option, "token")))]
    if not all(isinstance(logprob, Real) for logprob in logprobs):
        return None
    return sum(math.exp(min(logprob, 0)) for logprob in logprobs)


def _match(labels: Sequence[str], verdict: Any) -> str | None:
    """The choice that a verdict names, whatever its case. Without a schema, a server may write "3" as a number."""
    if not isinstance(verdict, str | int | float) or isinstance(verdict, bool):
        return None
    written = str(verdict).strip()
    named = [written] if written in labels else [each for each in labels if each.casefold() == written.casefold()]
    return named[0] if len(named) == 1 else None


def _answer(text: str, tokens: Sequence[Any]) -> Completion | None:
    fields = _json_object(text)
    is_json = text.startswith(("{", "`"))
    if fields is None or not (is_json or "answer" in fields):
        # A server that ignores the schema still gave an answer, unless it is a broken attempt at the form.
        return None if is_json else Completion(text=text, confidence=_mean_logprob(tokens))
    completion = from_fields(fields, "answer" if "answer" in fields else "response")
    measured = _mean_logprob(_value_tokens(tokens, "answer"))
    return completion if measured is None else replace(completion, confidence=measured)


def _json_object(text: str) -> dict[str, Any] | None:
    """The one object that a text ends with, in a code fence or not. Prose may come before it, but no other object."""

    def no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a field is duplicated")
        return dict(pairs)

    if not (start := _OBJECT_START.search(text)):
        return None
    try:
        value = json.loads(text[start.start() :].removesuffix("```"), object_pairs_hook=no_repeats, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _value_tokens(tokens: Sequence[Any], field: str, *, with_quote: bool = False) -> list[Any]:
    """The tokens that spell a field's string and, if wanted, the quote that closes it."""
    pieces = [str(dig(token, "token") or "") for token in tokens]
    found = list(re.finditer(rf'(?<!\\)"{field}"\s*:\s*"((?:[^"\\]|\\.)*)"', "".join(pieces)))
    if not found:
        return []
    first, last = found[-1].start(1), found[-1].end(0 if with_quote else 1)
    ends = accumulate(map(len, pieces))
    return [
        token for token, piece, end in zip(tokens, pieces, ends, strict=True) if first < end and end - len(piece) < last
    ]


def _label_probabilities(labels: Sequence[str], tokens: Sequence[Any], before: str = "") -> tuple[float, ...] | None:
    """From the alternatives to the verdict's first token, or None where they don't tell the choices apart.

    If the token that was written starts several choices, the next token's alternatives divide its probability among
    them. Nothing can divide that of a token that wasn't written. An unlisted choice gets no more than is left.
    """
    written, options = dig(tokens, 0, "token"), dig(tokens, 0, "top_logprobs")
    if not (isinstance(written, str) and isinstance(options, list) and (possible := _begun(labels, before + written))):
        return None
    weights = dict.fromkeys(labels, 0.0)
    listed, shared, unassigned = [], 0.0, 0.0
    for option in options:
        token, logprob = str(dig(option, "token")), dig(option, "logprob")
        if isinstance(logprob, Real):
            listed.append(math.exp(min(float(logprob), 0)))
            meant = _begun(labels, before + token)
            if len(meant) == 1:
                weights[meant[0]] += listed[-1]
            elif token == written:
                shared += listed[-1]
            elif meant:
                unassigned += listed[-1]
    if len(possible) > 1:
        if not shared or (shares := _label_probabilities(possible, tokens[1:], before + written)) is None:
            return None
        for label, share in zip(possible, shares, strict=True):
            weights[label] += shared * share
    if not any(weights.values()) or unassigned > _NEGLIGIBLE * sum(weights.values()):
        return None
    floor = max(min(*listed, 1 - sum(listed)), 1e-12)
    return softmax([math.log(weight or floor) for weight in weights.values()])


def _begun(labels: Sequence[str], written: str) -> list[str]:
    """The choices that the start of a JSON string can still become."""
    start, closed, _ = written.lstrip(' :"').casefold().partition('"')
    if closed:
        return [label for label in labels if label.casefold() == start]
    return [label for label in labels if start and label.casefold().startswith(start)]


def _mean_logprob(tokens: Sequence[Any]) -> float | None:
    values = [dig(token, "logprob") for token in tokens]
    return fmean(values) if values and all(isinstance(value, Real) for value in values) else None


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def dig(value: Any, *path: str | int) -> Any:
    """What lies at a path in a server's JSON, or None where the server left it out."""
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value
