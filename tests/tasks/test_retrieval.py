import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

from ragbench.config import BenchmarkConfig
from ragbench.tasks import Case
from ragbench.tasks.retrieval import RETRIEVAL, retrieval_scores
from ragbench.types import RETRIEVAL_ONLY, Item, Response


def test_each_rank_is_credited_with_the_facts_first_found_there():
    found = retrieval_scores(
        ["nothing", "red fox; owl", "the red fox", "none", "a bat"], ["red fox", "owl", "bat", "elk"]
    )
    assert found == pytest.approx(
        {"hits_at_4": 1, "hits_at_10": 1, "mrr_at_10": 1 / 2, "recall_at_10": 3 / 4, "map_at_10": (2 / 2 + 1 / 5) / 4}
    )


@pytest.mark.parametrize(("rank", "hits"), [(4, (1, 1)), (5, (0, 1)), (10, (0, 1)), (11, (0, 0))])
def test_hits_stop_at_their_rank(rank, hits):
    found = retrieval_scores(["nothing"] * (rank - 1) + ["owl"], ["owl"])
    assert (found["hits_at_4"], found["hits_at_10"]) == hits


@pytest.mark.parametrize(("chunk", "hit"), [("a r\ned  fox ran", 1), ("Red fox", 0), ("red", 0)])
def test_a_chunk_must_hold_the_whole_fact_but_for_spaces_and_newlines(chunk, hit):
    assert retrieval_scores([chunk], ["red fox"])["hits_at_10"] == hit


def test_map_stays_a_fraction_with_more_than_ten_facts():
    facts = list("abcdefghijkl")
    assert retrieval_scores(["".join(facts)], facts)["map_at_10"] == 1


def test_retrieving_nothing_scores_zero_but_a_failure_is_no_score():
    responses = [Response(retrieved=()), Response("text alone"), Response(error="timed out"), None]
    cases = [Case(Item("q", "Which?", facts=("owl",)), (), [each]) for each in responses]
    empty, without, failed, missing = RETRIEVAL.score(cases, None)
    assert set(empty.scores.values()) == {0}
    assert without.scores is failed.scores is missing.scores is missing.error is None
    assert "no retrieved chunks" in without.error
    assert failed.error == "timed out"


def test_a_failure_with_an_empty_list_is_unscored_and_an_empty_retrieval_scores_0():
    item = Item("1", "Why?", facts=("A fact.",))
    replies = [Response(error="timeout", retrieved=()), Response(error=RETRIEVAL_ONLY, retrieved=())]
    failed, empty = RETRIEVAL.score([Case(item, [], [reply]) for reply in replies], None)
    assert (failed.scores, failed.error, empty.scores["hits_at_10"]) == (None, "timeout", 0)


def outcome(item, response, *ks):
    task = RETRIEVAL.configured([BenchmarkConfig(path="unread", k=k) for k in ks or [None]])
    (found,) = task.score([Case(item, [], [response])], None)
    return found


@given(st.permutations(range(12)), st.sets(st.integers(0, 11), min_size=1), st.integers(1, 12))
def test_ndcg_by_id_is_sklearns(order, gold, k):
    item = Item("", "", evidence_ids=tuple(map(str, gold)))
    expected = ndcg_score([[each in gold for each in order]], [range(12, 0, -1)], k=k)
    found = outcome(item, Response(retrieved_ids=tuple(map(str, order))), k)
    assert found.scores[f"ndcg_at_{k}"] == pytest.approx(expected)


def test_ids_decide_where_both_sides_have_them_and_a_repeated_one_counts_once():
    item = Item("", "", facts=("owl",), evidence_ids=("a", "b"))
    assert (
        outcome(item, Response(retrieved=("owl",) * 3, retrieved_ids=("x", "a", "a")), 3).scores["recall_at_3"] == 0.5
    )
    assert outcome(item, Response(retrieved=("owl",)), 3).scores["recall_at_3"] == 1
    assert "have no ids" in outcome(Item("", "", evidence_ids=("a",)), Response(retrieved=("owl",))).error
    assert "only ids" in outcome(Item("", "", facts=("owl",)), Response(retrieved_ids=("a",))).error


def test_a_benchmark_without_k_keeps_the_usual_figures_beside_one_with_it():
    found = outcome(Item("", "", facts=("owl",)), Response(retrieved=("owl",)), None, [2])
    assert next(iter(found.scores)) == "mrr_at_10" and {"hits_at_4", "ndcg_at_2"} <= found.scores.keys()


@pytest.mark.parametrize(
    ("gold", "doubt"),
    [
        ({"evidence_ids": ("doc1",)}, "doc1 against doc1#0"),
        ({"facts": ("An owl, and all the rest of its page.",)}, "1 of 1 pieces of evidence are longer than any chunk"),
        ({"facts": ("a bird",)}, "word for word"),
        ({"facts": ("AN OWL",)}, "1 of 1 pieces of evidence count as missed, though a chunk has them in another case"),
    ],
)
def test_evidence_that_could_never_match_is_not_passed_off_as_a_bad_retriever(gold, doubt):
    assert doubt in outcome(Item("", "", **gold), Response(retrieved=("An owl,",), retrieved_ids=("doc1#0",))).note


def test_ids_that_disagree_with_the_texts_are_pointed_out_even_if_one_matches_by_chance():
    items = [Item("", "", facts=("owl",), evidence_ids=(str(number),)) for number in range(5)]
    cases = [Case(item, [], [Response(retrieved=("owl", "bat"), retrieved_ids=("0",))]) for item in items]
    note = next(RETRIEVAL.score(cases, None)).note
    assert "for 1 questions by id, which counts, but for 5 by text" in note and "5 responses don't have one id" in note
    assert outcome(items[0], Response(retrieved=("owl",), retrieved_ids=("0",))).note is None
