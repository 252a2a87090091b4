"""A small RAG system for the tutorial. BM25 searches handbook.jsonl, and the answer quotes the two best passages."""

import json
from pathlib import Path
from typing import Any

import bm25s

PASSAGES = [json.loads(line) for line in Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()]


def words(texts: list[str]) -> Any:
    return bm25s.tokenize(texts, stopwords="en", return_ids=False, show_progress=False)


INDEX = bm25s.BM25()
INDEX.index(words([passage["text"] for passage in PASSAGES]), show_progress=False)


def answer(question: str, paragraphs: list[dict[str, Any]], top_k: int, min_score: float) -> dict[str, Any]:
    scores = INDEX.get_scores(words([question])[0])
    best = sorted(range(len(PASSAGES)), key=lambda at: -scores[at])[:top_k]
    chunks, top_score = [PASSAGES[at] for at in best], float(scores[best[0]])
    response = " ".join(chunk["text"] for chunk in chunks[:2]) if top_score >= min_score else "I don't know."
    return {"response": response, "retrieved": chunks, "confidence": top_score, "words": len(response.split())}
