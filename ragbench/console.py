"""Messages for the terminal or a job's log. Control characters in users' text are escaped."""

import re
import sys

from ragbench.redaction import redact

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text with escape codes and direction overrides spelt out, so that a terminal won't act on them."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], text)


def shorten(text: str, width: int = 80) -> str:
    """Text on one line of at most `width` characters."""
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def say(message: str) -> None:
    """Write a line to standard error, which leaves standard output to the results."""
    sys.stderr.write(printable(redact(message)) + "\n")
    sys.stderr.flush()


def warn(message: str) -> None:
    say(f"warning: {message}")
