"""Keep keys out of logs, results and the store."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any
from urllib.parse import quote, unquote

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(
    r"(^|[_-]|(?<=[a-z])(?=[A-Z]))"
    r"(?i:(api_?)?keys?|token|(api|access|auth)[_-]?tokens?|secrets?|passwords?|passwd|passphrase|pwd"
    r"|auth|authorization|bearer|credentials?|cookies?|dsn|conn(ection)?[_-]?str(ing)?)$"
)
_URL_LOGIN = re.compile(r"(?<=://)[^/\s@]+@")
# Azure's `api-version`, alone, is no secret and is part of the address.
_URL_QUERY = re.compile(r"(https?://[^\s?]+)\?(?!api-version=[\w-]{1,18}(?!\S))\S+")
# The password in a database's address, as a URL or as `name=value` pairs.
_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@|\b(?:password|pwd)=([^\s;&]+)", re.IGNORECASE)
# The settings that a user fills freely, and that ragbench hands on.
_HANDED_ON = ("params", "options", "grid")
# A variable with a shorter value is a placeholder such as "EMPTY", and hiding that would mangle messages.
_SHORTEST_SECRET = 8
# A shorter secret may be an ordinary word, and hiding that would change a response's score.
_SHORTEST_IN_A_RESPONSE = 20


def is_named_like_a_key(variable: str) -> bool:
    # PWD is the shell's current folder.
    return variable != "PWD" and bool(_SECRET_NAME.search(variable))


def secret_variables() -> list[str]:
    """The values of the environment's variables that are named like keys."""
    named = (value for name, value in os.environ.items() if is_named_like_a_key(name))
    return [value for value in named if len(value) >= _SHORTEST_SECRET]


def secret_settings(value: Any, is_secret: bool = False) -> Iterator[str]:
    """All that lies under a name like a key's in `params` or `options`, and the passwords in addresses."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from secret_settings(inner, is_secret or bool(_SECRET_NAME.search(str(name))))
    elif isinstance(value, list | tuple | set | frozenset):
        for inner in value:
            yield from secret_settings(inner, is_secret)
    elif hasattr(value, "get_secret_value"):  # Pydantic's SecretStr. Importing that would slow --help.
        yield from secret_settings(value.get_secret_value(), is_secret=True)
    elif _can_be_secret(value):
        if is_secret:
            yield str(value)
        for in_url, in_pair in _PASSWORD.findall(str(value)):
            yield from {in_url or in_pair, unquote(in_url or in_pair)}


def hide_in_response(text: str, secrets: Iterable[str]) -> str:
    """Hide the long secrets, and the long parts of those such as `Bearer KEY` and `session=KEY`."""
    for secret in secrets:
        for part in (secret, *re.split(r"[\s;=]+", secret)):
            if len(part) >= _SHORTEST_IN_A_RESPONSE:
                text = text.replace(part, HIDDEN)
    return text


def redact(message: str, secrets: Iterable[str] = ()) -> str:
    """A message without the environment's keys, these secrets, or the logins and signatures that URLs can carry."""
    for value in secret_variables():
        message = message.replace(value, HIDDEN)
    message = _URL_QUERY.sub(r"\1", _URL_LOGIN.sub("", message))
    return _without_pieces(message, secrets) if secrets else message


def _without_pieces(message: str, secrets: Iterable[str]) -> str:
    """Errors quote a value escaped or cut short, so any eight of its characters in a row are hidden.

    A shorter secret is hidden where it stands as a word.
    """
    size, hidden = _SHORTEST_SECRET, bytearray(len(message))
    forms = {form for each in secrets for form in (each, repr(each)[1:-1], json.dumps(each)[1:-1], quote(each))}
    pieces = {form[start : start + size] for form in forms for start in range(len(form) - size + 1)}
    spans = [(start, start + size) for start in range(len(message)) if message[start : start + size] in pieces]
    for form in forms:
        if len(form) < size:
            spans += [found.span() for found in re.finditer(rf"(?<!\w){re.escape(form)}(?!\w)", message)]
    for start, end in spans:
        hidden[start:end] = b"\1" * (end - start)
    runs = groupby(zip(hidden, message, strict=True), key=lambda pair: pair[0])
    return "".join(HIDDEN if is_hidden else "".join(letter for _, letter in run) for is_hidden, run in runs)


def redact_config(value: Any, handed_on: bool = False, is_secret: bool = False) -> Any:
    """A copy of a config in which keys, and settings that are named like keys, are hidden.

    Only within `params` and `options` does a name hide all that lies under it: a system may be called `auth`.
    """
    if isinstance(value, Mapping):
        return {
            name: redact_config(
                inner,
                handed_on or name in _HANDED_ON,
                is_secret or ((handed_on or isinstance(inner, str)) and bool(_SECRET_NAME.search(str(name)))),
            )
            for name, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [redact_config(inner, handed_on, is_secret) for inner in value]
    if is_secret and _can_be_secret(value):
        return HIDDEN
    return redact(value, list(secret_settings(value)) if handed_on else ()) if isinstance(value, str) else value


def _can_be_secret(value: Any) -> bool:
    return isinstance(value, str | int) and not isinstance(value, bool) and value != ""
