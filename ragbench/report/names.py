"""Tell long system names apart, by finding the stretches that they share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ragbench.console import shorten

# Names up to this long are always shown whole.
SHORT_NAME = 32
# Leaving out fewer characters than this isn't worth an ellipsis.
_LEAST_SHARED = 10
# This much of a shared stretch stays, so that `top_k=2` doesn't become `2`.
_CONTEXT = 9
_LONGEST_ENDING = 80
# The joiner keeps a line from breaking after the ellipsis.
_LEFT_OUT = "…\N{WORD JOINER}"
# A number or a word, with the punctuation after it. A very long one is cut up.
_WORD = re.compile(r"(?:\d{1,12}|[^\W\d_]{1,12}|[\W_])[\W_]{0,3}")

# A stretch of a name, and whether it can be left out because other names have it too.
Stretch = tuple[str, bool]


@dataclass(frozen=True, slots=True)
class Name:
    stretches: Sequence[Stretch]

    @property
    def short(self) -> str:
        """With an ellipsis for each shared stretch. It still differs from the other names."""
        *start, (ending, _) = self.stretches
        return "".join(_LEFT_OUT if shared else text for text, shared in start) + shorten(ending, _LONGEST_ENDING)


def names_of(systems: Iterable[str]) -> dict[str, Name]:
    words = {system: _WORD.findall(system) for system in systems}
    found = dict(_split(words, 0, []))
    return {system: Name(found[system] if len(system) > SHORT_NAME else [(system, False)]) for system in words}


def _split(words: dict[str, list[str]], start: int, before: list[Stretch]) -> Iterator[tuple[str, list[Stretch]]]:
    """These names have their first `start` words in common, and `before` holds the stretches of those."""
    branches: dict[tuple[str, ...], dict[str, list[str]]] = {}
    for name, own in words.items():
        branches.setdefault(tuple(own[start : start + 1]), {})[name] = own
    for branch in branches.values():
        name, own = next(iter(branch.items()))
        if len(branch) == 1:
            yield name, [*before, ("".join(own[start:]), False)]
            continue
        end = start
        while len({tuple(each[end : end + 1]) for each in branch.values()}) == 1:
            end += 1
        # Its first word is what sets this branch apart from the others.
        first = start + (len(branches) > 1)
        last = next(at for at in range(first, end + 1) if len("".join(own[at:end])) <= _CONTEXT)
        head, middle, tail = ("".join(part) for part in (own[start:first], own[first:last], own[last:end]))
        stretches = [(head, False), (middle, len(middle) >= _LEAST_SHARED), (tail, False)]
        yield from _split(branch, end, before + [stretch for stretch in stretches if stretch[0]])
