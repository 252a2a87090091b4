import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragbench.tasks.splitting import sentences


@pytest.mark.parametrize(
    "marked",
    [
        "It costs £4.20. |Dr. J. R. Kell set that in the U.S. Senate. |Why? |Nobody knows!",
        "No. |It is No. 5, e.g. Dunmere.",
        "Steps:\n|1. Open it. |Then wait.\n|2. **Close it.** |Done",
        'He said "Stop." |It stopped. [1] |It rolled back [2]. |42.',
        "它在1911年开通。|共有六站。",
    ],
)
def test_sentences_end_where_a_reader_ends_them(marked):
    assert sentences(marked.replace("|", "")) == [each.strip() for each in marked.split("|")]


@given(st.text(alphabet='aB1 .!?\n-[]"', max_size=60))
def test_no_word_is_lost_and_each_sentence_stands_in_the_response(text):
    found, at = sentences(text), 0
    assert found and [*filter(str.isalnum, "".join(found))] == [*filter(str.isalnum, text)]
    for sentence in found:
        at = text.index(sentence, at) + len(sentence)
