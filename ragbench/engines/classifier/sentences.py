"""What the classifier reads of a response and of its question."""

import re

# A long response shows what it does at its start or its end.
_FIRST, _LAST = 6, 4
# So many characters are enough for those sentences, and bound the work on a huge response.
_CHARACTERS = 4000
# A line break, or the space after a sentence's end. Neither an initial nor a list's number ends one.
_BREAK = re.compile(r"\s*\n\s*|(?:(?<=[^\W\d_]{2}[.!?])|(?<=[\d)%\"']{2}[.!?])|(?<=[.!?][\")]))\s+(?=[^\sa-z])")
_LIST_ITEM = re.compile(r"([-*\N{BULLET}|]|\d+[.)])\s")
_SECOND_QUESTION = re.compile(r"\?.+\?|\band (\w+ )?(wh\w+|how|is|are|was|were|do|does|did|can|will)\b", re.IGNORECASE)


def sentences(response: str) -> list[str]:
    """At least one. Of a long response, the first and the last, after the items of its lists have made room."""
    if len(response) > 2 * _CHARACTERS:
        response = f"{response[:_CHARACTERS]}\n{response[-_CHARACTERS:]}"
    text = response.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").strip()
    found = [each for each in _BREAK.split(text) if re.search(r"\w", each)] or [text]
    items = [at for at, each in enumerate(found[1:-1], start=1) if _LIST_ITEM.match(each)]
    left_out = set(items[1:][: max(len(found) - _FIRST - _LAST, 0)])
    found = [each for at, each in enumerate(found) if at not in left_out]
    return found if len(found) <= _FIRST + _LAST else found[:_FIRST] + found[-_LAST:]


def has_two_parts(question: str) -> bool:
    return bool(_SECOND_QUESTION.search(question[:_CHARACTERS]))
