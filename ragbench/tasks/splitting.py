"""Cut a response into sentences, for a check that judges each one."""

import re

# A line's end, or a sentence's closing mark with the quotes, brackets and citations such as [1] that follow it.
_END = re.compile(
    r"""\n|[\u3002\uff01\uff1f]|(?<![.!?])[.!?]++["'\u2019\u201d)*]*+(?:\ ?\[[\d,\ ]+\])*+(?=[^\S\n]+[^\sa-z])"""
)
# A full stop after one of these ends no sentence: an initial, a title or an abbreviation.
_ABBREVIATION = re.compile(
    r"(?<![\w'\u2019])([A-Z]|[a-z]\.[a-z]|v|vs|Mr|Mrs|Ms|Dr|Prof|St|Mt|Sr|Jr|Gen|Gov|Sen|Rep|Inc|Ltd|Co|Corp|approx|cf)\Z"
)
# After one of these, it ends none if a number follows.
_BEFORE_A_NUMBER = re.compile(r"\b(No|no|p|pp|ca?|Fig|Vol|Art|Sec|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\Z")
_LIST_NUMBER = re.compile(r"[\s#*]*\d{1,2}")
_LONGEST_ABBREVIATION = 8


def sentences(text: str) -> list[str]:
    """At least one, each a part of the text as it stands. Lines with no letter or digit, such as rules, are dropped."""
    found, start = [], 0
    for end in _END.finditer(text):
        if end[0] != "." or not _goes_on(text, start, end.start()):
            found.append(text[start : end.end()])
            start = end.end()
    return [each.strip() for each in (*found, text[start:]) if any(map(str.isalnum, each))] or [text.strip()]


def _goes_on(text: str, start: int, stop: int) -> bool:
    """Whether the sentence that began at `start` goes on after the full stop at `stop`."""
    near = max(start, stop - _LONGEST_ABBREVIATION)
    if _ABBREVIATION.search(text, near, stop) or _LIST_NUMBER.fullmatch(text, start, stop):
        return True
    return bool(_BEFORE_A_NUMBER.search(text, near, stop)) and text[stop + 2 : stop + 3].isdigit()
