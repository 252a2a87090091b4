"""A real retriever over MultiHop-RAG's facts, with a reader whose mistakes are known."""

import json
import zlib
from functools import cache
from pathlib import Path


@cache
def _index(path):
    # Not while tests are collected: it loads numba, which breaks the tests that start vLLM in this process.
    import bm25s

    rows = json.loads(Path(path).read_text())
    facts = sorted({piece["fact"].strip() for row in rows for piece in row["evidence_list"]})
    index = bm25s.BM25()
    index.index(bm25s.tokenize(facts, return_ids=False, show_progress=False), show_progress=False)

    def search(question):
        return index.get_scores(bm25s.tokenize([question], return_ids=False, show_progress=False)[0])

    return {row["query"].strip(): row for row in rows}, facts, search


def answer(question, paragraphs, path, top_k, cautious):
    """It knows the answer from half of the evidence, but slips on one question in five."""
    rows, facts, search = _index(path)
    scores = search(question)
    chunks = [facts[at] for at in (-scores).argsort(kind="stable")[:top_k]]
    gold = [piece["fact"].strip() for piece in rows[question]["evidence_list"]]
    if 2 * sum(fact in chunks for fact in gold) < len(gold):
        response = "I don't know." if cautious else "Zzz."
    else:
        response = rows[question]["answer"] if zlib.crc32(question.encode()) % 5 else "Zzz."
    return {"response": response, "retrieved": chunks, "characters": sum(map(len, chunks))}
