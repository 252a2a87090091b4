"""`ragbench withhold`: every label must be true of the kept corpus."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragbench.config import BenchmarkConfig
from ragbench.datasets import Sources, load_benchmark
from ragbench.queries.withholding import Question, documents_of, withhold
from ragbench.types import Item, Paragraph
from tests.support.data import public
from tests.support.runs import read_lines, write_lines


def squeezed(text):
    return "".join(text.split())


def kind_by_search(evidence, kept_text):
    found = [squeezed(each) in kept_text for each in evidence]
    return "fully" if not any(found) else None if all(found) else "partly"


def evidence_in_the_file(row):
    """Read without ragbench's readers."""
    if "evidence_list" in row:
        return row["query"], [each["fact"] for each in row["evidence_list"]]
    if "paragraphs" in row:
        return row["question"], [each["paragraph_text"] for each in row["paragraphs"] if each["is_supporting"]]
    titles = {title for title, _ in row["supporting_facts"]}
    return row["question"], ["".join(sentences) for title, sentences in row["context"] if title in titles]


@pytest.mark.parametrize(
    "name", ["multihop/multihop_rag_500.json", "multihop/musique_200.jsonl", "dire/hotpotqa_199.json"]
)
def test_on_public_benchmarks_a_plain_search_of_the_kept_corpus_agrees_with_every_label(cli, tmp_path, name):
    assert cli("withhold", public(name), "--output-dir", tmp_path)[0] == 0
    with open(public(name)) as file:  # noqa: PTH123
        rows = json.load(file) if name.endswith(".json") else [json.loads(line) for line in file]
    kept = "\0".join(squeezed(each["text"]) for each in read_lines(tmp_path / "corpus.jsonl"))
    expected = {
        question.strip(): kind_by_search(evidence, kept) for question, evidence in map(evidence_in_the_file, rows)
    }
    labels = {each["question"]: each["unanswerable"] for each in read_lines(tmp_path / "queries.jsonl")}
    assert labels == expected and set(labels.values()) == {"fully", "partly", None}

    made = load_benchmark("made", BenchmarkConfig(path=tmp_path / "queries.jsonl"), Sources())
    assert set(made.tasks) == {"unanswerability", "equivalence", "cheatability"}
    assert [each.category is None for each in made.items] == [kind is None for kind in labels.values()]


def fact(n):
    return f"Fact {n} is that item{n} weighs {n} grams on scale{n} today."


@given(
    st.lists(
        st.lists(st.sets(st.integers(0, 40), min_size=1, max_size=2), min_size=1, max_size=3), min_size=1, max_size=9
    ),
    st.integers(0, 9),
)
def test_however_evidence_is_shared_and_repeated_every_question_gets_a_true_label(questions, seed):
    def paragraphs(own):
        return tuple(Paragraph("", " ".join(map(fact, sorted(facts))), True) for facts in own)

    items = [Item(str(n), f"Q{n}?", ("a",), paragraphs=paragraphs(own)) for n, own in enumerate(questions)]
    items.append(Item("x", "X?", ("a",), paragraphs=paragraphs([{98}, {99}])))
    made = withhold([Question(each) for each in items], documents_of(items), 0.5, seed)
    kept = " ".join(each.text for each in made.kept)
    assert len(made.queries) == len(items)
    for query, own in zip(made.queries, questions, strict=False):
        found = {fact(n) in kept for facts in own for n in facts}
        assert found == {"answerable": {True}, "fully": {False}, "partly": {True, False}}[query.kind]


def test_with_a_corpus_evidence_is_found_however_it_is_typed_and_a_doubtful_question_is_dropped(cli, tmp_path):
    documents = [{"id": f"d{n}", "body": f"Intro {n}.\n{fact(n).upper().replace(' ', '  ')}"} for n in range(10)]
    documents += [{"id": f"copy{n}", "body": f"As a reader wrote to us long ago: “{fact(n)}”"} for n in range(10)]
    questions = [{"question": f"Q{n}?", "answer": "a", "evidence": [fact(n)]} for n in range(10)]
    questions += [{"question": f"Half {n}?", "answer": "a", "evidence": [f"{fact(n)} {fact(50)}"]} for n in range(10)]
    questions += [{"question": "Bare?", "answer": "a", "evidence": []}]
    files = write_lines(tmp_path / "qa.jsonl", questions), "--corpus", write_lines(tmp_path / "docs.jsonl", documents)
    assert cli("withhold", *files, "--output-dir", "out")[0] == 0
    withheld = Counter(each["id"][-1] for each in read_lines(tmp_path / "out/withheld.jsonl"))
    assert list(withheld.values()) == [2, 2, 2]
    queries = read_lines(tmp_path / "out/queries.jsonl")
    assert all((each["question"][-2] in withheld) == (each["unanswerable"] == "fully") for each in queries)
    dropped = Counter(each["check"] for each in read_lines(tmp_path / "out/dropped.jsonl"))
    assert dropped == {"evidence_clear": 7, "has_evidence": 1}

    other = write_lines(tmp_path / "other.jsonl", [{"text": "Nothing of the kind."}])
    code, output = cli("withhold", files[0], "--corpus", other, "--output-dir", "out")
    assert code == 2 and "has none of the benchmark's evidence" in output


def test_links_and_chunks_in_a_corpus_make_no_answerable_question_unanswerable(cli, tmp_path):
    documents = {
        "linked": fact(1).replace("item1", "[item1](../items/1.md)"),
        "first half": fact(2),
        "second half": fact(3),
        "cut in a word": fact(4)[:-12],
    }
    evidence = {"linked": fact(1), "chunked": f"{fact(2)} {fact(3)}", "cut": fact(4), "short": "Lost.", "gone": fact(5)}
    questions = [
        {"id": name, "question": f"{name}?", "answer": "a", "evidence": text} for name, text in evidence.items()
    ]
    corpus = write_lines(tmp_path / "docs.jsonl", [{"title": name, "text": text} for name, text in documents.items()])
    arguments = "--corpus", corpus, "--output-dir", "out", "--share", 0
    code, output = cli("withhold", write_lines(tmp_path / "qa.jsonl", questions), *arguments)
    assert code == 0 and "labels are wrong" in output
    labels = {each["id"]: each["unanswerable"] for each in read_lines(tmp_path / "out/queries.jsonl")}
    assert labels == {"linked": None, "chunked": None, "gone": "fully"}

    titles = write_lines(tmp_path / "titles.jsonl", [{"question": "Q?", "answer": "a", "evidence": list(documents)}])
    code, output = cli("withhold", titles, *arguments)
    assert code == 2 and "holds the documents' titles" in output


def musique_row(name, steps, lacking=None):
    paragraphs = [
        {"idx": n, "title": f"T{n}", "paragraph_text": fact(n), "is_supporting": lacking is None and n in steps}
        for n in (*steps, 90)
        if n != lacking
    ]
    parts = [{"id": n, "answer": f"item{n}", "paragraph_support_idx": None if n == lacking else n} for n in steps]
    fields = {"paragraphs": paragraphs, "question_decomposition": parts, "answerable": lacking is None}
    return {"id": name, "question": f"{name}?", "answer": "a", "answer_aliases": []} | fields


def test_musiques_unanswerable_rows_become_queries_and_what_they_lack_is_withheld(cli, tmp_path):
    doubtful = musique_row("doubtful", (9, 10), 10)
    doubtful["question_decomposition"][1]["answer"] = "item7"
    rows = [musique_row("twin", (1, 2)), musique_row("twin", (1, 2), 2), musique_row("alone", (3, 4), 4)]
    rows += [musique_row("lender", (5, 6)), musique_row("borrower", (1, 6), 6), musique_row("whole", (7, 8)), doubtful]
    arguments = "withhold", write_lines(tmp_path / "full.jsonl", rows), "--output-dir", "out", "--share", 0
    assert "add --unanswerable-rows" in cli(*arguments)[1]
    assert cli(*arguments, "--unanswerable-rows")[0] == 0
    assert {each["title"] for each in read_lines(tmp_path / "out/withheld.jsonl")} == {"T2", "T6"}
    queries = read_lines(tmp_path / "out/queries.jsonl")
    assert {each["id"]: (each["unanswerable"], each["num_hops"], len(each["evidence"])) for each in queries} == {
        **dict.fromkeys(["twin", "lender", "borrower"], ("partly", 2, 2)),
        "alone": ("partly", 2, 0),
        "whole": (None, 2, 2),
    }
    assert [each["id"] for each in read_lines(tmp_path / "out/dropped.jsonl")] == ["doubtful"]


def test_it_replaces_only_its_own_unedited_files(cli, tmp_path):
    benchmark = write_lines(tmp_path / "full.jsonl", [musique_row(f"q{n}", (n, n + 1)) for n in range(9)])
    for _ in range(2):
        assert cli("withhold", benchmark, "--output-dir", "out")[0] == 0
    code, output = cli("withhold", benchmark, "--corpus", "out/corpus.jsonl", "--output-dir", "out")
    assert code == 2 and "is an input" in output
    doubtful = musique_row("doubtful", (1, 2), 2)
    doubtful["question_decomposition"][1]["answer"] = "item3"
    other = musique_row("other", (3, 4), 4)
    other["question_decomposition"][1]["answer"] = "item1"
    nothing = write_lines(tmp_path / "nothing.jsonl", [doubtful, other])
    code, output = cli("withhold", nothing, "--output-dir", "out", "--unanswerable-rows", "--share", 0)
    assert (
        code == 1 and "evidence_clear dropped 2 of 2" in output and len(read_lines(tmp_path / "out/queries.jsonl")) == 9
    )
    write_lines(tmp_path / "out/queries.jsonl", read_lines(tmp_path / "out/queries.jsonl")[1:])
    code, output = cli("withhold", benchmark, "--output-dir", "out")
    assert code == 2 and "has been edited" in output
    (tmp_path / "summary.json").write_text('{"format_version": 1}')
    code, output = cli("withhold", benchmark, "--output-dir", ".")
    assert code == 2 and "didn't write" in output


def test_a_table_whose_unanswerable_column_is_true_and_false_keeps_its_format(tmp_path):
    rows = [{"question": "Q?", "answer": "a", "category": "history", "unanswerable": False}]
    benchmark = load_benchmark("qa", BenchmarkConfig(path=write_lines(tmp_path / "qa.jsonl", rows)), Sources())
    assert (benchmark.format, benchmark.tasks) == ("qa", ("equivalence",))
