"""Reading, cutting, comparing and searching documents."""

import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragbench.config.schema import CorpusConfig
from ragbench.corpus.chunks import cut_into_chunks
from ragbench.corpus.documents import Document, read_corpus
from ragbench.corpus.near_duplicates import clusters, near_duplicates
from ragbench.corpus.search import SearchIndex
from ragbench.corpus.words import as_written, occurrences, plain
from ragbench.datasets import Sources
from ragbench.errors import InputError


def read(path, **settings):
    notes = []
    return read_corpus(CorpusConfig(path=path, **settings), Sources(), notes), " ".join(notes)


def test_a_folder_gives_titles_and_dates_and_says_what_it_leaves_out(tmp_path):
    contents = {
        "a/2021-03-04-post.md": "# Café #\r\n\r\nText.".encode("utf-8-sig"),
        "hugo.md": b'+++\ntitle = "Hugo"\ndate = 2020-01-02\n+++\nBody.',
        "jekyll.MD": b"---\ntitle: 007\ndate: 2019-05-06\n---\nBody.",
        "notes.txt": "Plain.".encode("utf-16"),
        "rules.md": b"---\nJust a line\n---\nBody.",
        "empty.md": b"\n",
        "scan.pdf": b"%PDF",
        ".git/HEAD.txt": b"x",
    }
    for name, content in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    documents, notes = read(tmp_path)
    assert documents == [
        Document("a/2021-03-04-post.md", "Café", "# Café #\n\nText.", date="2021-03-04"),
        Document("hugo.md", "Hugo", "Body.", date="2020-01-02"),
        Document("jekyll.MD", "007", "Body.", date="2019-05-06"),
        Document("notes.txt", "notes", "Plain."),
        Document("rules.md", "rules", "---\nJust a line\n---\nBody."),
    ]
    assert "1 .pdf" in notes and "1 of 6 documents are empty and left out: empty.md" in notes


def test_a_folder_without_text_names_what_it_has(tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF")
    with pytest.raises(InputError, match=r"It has 1 \.pdf: convert them"):
        read(tmp_path)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json", "xlsx"])
def test_a_table_gives_the_same_documents_in_any_kind_of_file(tmp_path, suffix):
    frame = pd.DataFrame({"Doc ID": [1, 2, 2], "Title": ["A", None, None], "Words": ["One,\n“two”.", "3", "3"]})
    path = tmp_path / f"docs.{suffix}"
    options = {"orient": "records"} if suffix == "json" else {"index": False}
    getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(path, **options)
    with pytest.raises(InputError, match="no text column"):
        read(path)
    documents, notes = read(path, columns={"text": "words"})
    assert documents == [Document("1", "A", "One,\n“two”."), Document("2", "", "3")] and "1 of its rows repeat" in notes


@given(st.text(st.sampled_from("ab é.\n字"), max_size=600), st.integers(50, 200))
def test_chunks_fit_their_size_and_lose_no_text(text, size):
    chunks = [each.text for each in cut_into_chunks([Document("a", "", text)], size)]
    assert all(0 < len(each) <= size for each in chunks)
    assert "".join("".join(chunks).split()) == "".join(text.split())


@given(st.lists(st.text("abA ,", max_size=6), max_size=5), st.lists(st.text("abB .", max_size=20), max_size=5))
def test_occurrences_are_those_of_a_plain_search(phrases, texts):
    pairs = [
        (i, j)
        for i, phrase in enumerate(phrases)
        for j, text in enumerate(texts)
        if plain(phrase).strip() and plain(phrase) in plain(text)
    ]
    assert sorted(occurrences(phrases, texts)) == pairs


def test_a_quote_is_found_as_whole_words_in_any_script():
    assert as_written("rust 1.5 is", "Rust 1.50 is out") is None
    assert as_written("灯塔建于1911年", "这座灯塔建于1911年。") == "灯塔建于1911年"
    assert as_written("born in 1911", "He was born in 1911.2 people came") is None
    assert as_written("the impl Trait syntax", "with the `impl Trait`\nsyntax.") == "the `impl Trait`\nsyntax"


def test_an_edited_copy_is_a_near_duplicate_and_a_text_with_half_in_common_is_not():
    rng = random.Random(0)
    own = [[f"w{rng.randrange(5000)}" for _ in range(200)] for _ in range(40)]
    texts = [
        *own,
        *(["Copy:", *each[:100], "x", *each[101:]] for each in own[:10]),
        *(each[:100] + each[::-2] for each in own[:10]),
    ]
    found = clusters(60, near_duplicates([" ".join(each) for each in texts])).tolist()
    assert found[:10] == found[40:50] and len(set(found)) == 50


def test_search_ranks_by_rare_stems_breaks_ties_by_order_and_finds_nothing_for_unknown_words():
    texts = ["A boat sails.", "The ferries and a boat.", "A boat sails.", "灯塔很高"]
    index = SearchIndex(cut_into_chunks([Document(str(n), "", text) for n, text in enumerate(texts)], 100))
    assert index.search("Which ferry is a boat?", 2) == [1, 0]
    assert index.search("boat", 5, np.array([False, False, True, True])) == [2]
    assert (index.search("灯塔在哪", 5), index.search("the zebra", 5)) == ([3], [])
    assert SearchIndex(cut_into_chunks([Document("a", "", "the")], 100)).search("the", 5) == []
