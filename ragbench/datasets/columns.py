"""The usual names of each kind of column. The first is ragbench's own, which `columns:` maps."""

import re
from collections.abc import Collection

from ragbench.config.schema import FileConfig
from ragbench.datasets.tables import cells
from ragbench.datasets.tables.table import Hints, Table
from ragbench.errors import InputError, suggestion

QUESTION = ("question", "questions", "query", "queries", "user_input", "prompt", "input")
ID = ("id", "_id", "question_id", "qid", "query_id")
GOLD = (
    "gold_answers",
    "gold_answer",
    "golden_answers",
    "golden_answer",
    "gold",
    "ground_truth",
    "ground_truths",
    "expected_output",
    "expected_answer",
    "expected_response",
    "correct_answers",
    "correct_answer",
    "reference_answers",
    "reference_answer",
    "ref_answer",
)
# Rarer names, such as `gt_answer`. They count in a file that has none of GOLD.
OTHER_GOLD = re.compile(
    r"gt|(gt|true|ideal|gold|golden|ground_?truth|expected|correct|reference|ref|target)_(answer|response|output)s?"
)
# Further gold answers, beside the main one.
ALIASES = ("answer_aliases", "alternative_answers", "alt_answers", "alt_ans")
# These hold gold answers in some files, and a system's responses in others.
ANSWER = ("answers", "answer")
EITHER = (*ANSWER, "output", "messages")
# These hold gold answers in some files, and citations or the like in others.
REFERENCE = ("reference", "target", "references", "targets", "expected", "ideal")
RESPONSE = (
    "response",
    "responses",
    "model_response",
    "model_answer",
    "model_output",
    "generated_answer",
    "generated_text",
    "predicted_answer",
    "prediction",
    "completion",
    "generation",
    "reply",
)
# Rarer names. They count in a file that has none of RESPONSE.
OTHER_RESPONSE = (
    "pred",
    "predictions",
    "predicted",
    "pred_answer",
    "actual_output",
    "actualoutput",
    "generated",
    "generated_output",
    "llm_answer",
    "llm_output",
    "rag_answer",
    "system_answer",
)
RETRIEVED = (
    "retrieved",
    "retrieval_list",
    "retrieved_docs",
    "retrieved_documents",
    "retrieved_chunks",
    "retrieved_contexts",
    "retrieval_context",
)
RETRIEVED_IDS = ("retrieved_ids", "retrieved_context_ids", "retrieved_chunk_ids", "retrieved_doc_ids")
# Besides `latency_s`, the columns of numbers that get means and percentiles without being asked for.
MEASURED = re.compile(r"(.+_)?(latency|duration|elapsed|cost|tokens|seconds|ms)(_.+)?")
SUPPORT = ("support", "predicted_support_idxs", "supporting_paragraphs", "sp")
CONFIDENCE = ("confidence", "answer_confidence")
EVIDENCE = ("evidence_list", "gold_list")
# In a user's own table.
OWN_EVIDENCE = ("evidence", "reference_contexts", "ground_truth_contexts")
EVIDENCE_IDS = ("evidence_ids", "reference_context_ids")
# These show a file to be a benchmark, whose `answer` is the gold one.
OF_A_BENCHMARK = (*EVIDENCE, "supporting_facts", "answer_aliases", "answer_0")
# These show a file to be a system's predictions, whose `answer` is the response.
OF_PREDICTIONS = ("input_id", "sp", "answer_confidence")
# These are never the question, the gold answer or the response.
OF_OTHER_USE = (
    *(*ID, *ALIASES, *RETRIEVED, *SUPPORT, *CONFIDENCE, *EVIDENCE),
    *(*RETRIEVED_IDS, *EVIDENCE_IDS, *OWN_EVIDENCE[1:]),
    *("input_id", "split", "category", "question_type", "context", "contexts", "error", "benchmark"),
    *("answer_relevancy", "answer_correctness", "answer_similarity"),
)

_SOME_RESPONSE = re.compile(r".+_response|response_(\d+|[a-z])")
_NO_RESPONSE = re.compile(
    r"(eval|judge|gold|golden|gt|true|ref|reference|expected|correct|ideal|target|ground|has|is)_.*"
)

_KEYS = ("question", "id", "input_id")
_ROLES = (
    *_KEYS,
    *("answers", "split", "category", "reason", "false_premise", "fact_type", "num_hops", "effective_year"),
    *("question_type", "evidence_list", "context", "internal_context", "topic_id", "supporting_facts"),
    *("paragraphs", "answer_aliases", "answerable", "is_impossible"),
    *("response", "retrieved", "support", "confidence", "declined", "error", "benchmark"),
)
# These don't mark a header, since they are rare or are common as plain words.
_RARER_ROLES = (
    *("text", "title", "source", "date", "unanswerable"),
    *("evidence", "evidence_ids", "retrieved_ids", "latency_s"),
)
_KNOWN = frozenset((*_ROLES, *GOLD, *ANSWER, *REFERENCE[:2], *RESPONSE, *RETRIEVED, *SUPPORT, "answer_0"))


def renamed(name: str, config: FileConfig) -> dict[str, str]:
    """The config's `columns`, checked."""
    given = {cells.name(role): column for role, column in config.columns.items()}
    for role in given.keys() - {*_ROLES, *_RARER_ROLES}:
        raise InputError(
            f"{name}: columns has the unknown key {role}. Its keys are ragbench's names, and its values "
            f"the file's. {suggestion(role, (*_ROLES, *_RARER_ROLES))}"
        )
    return given


def named_as_responses(table: Table) -> list[str]:
    """The columns whose names say that they hold responses."""
    usual = table.present(RESPONSE)
    found = [
        column
        for column in table.columns
        if column in usual or (_SOME_RESPONSE.fullmatch(column) and not _NO_RESPONSE.fullmatch(column))
    ]
    return found or [column for column in table.present(OTHER_RESPONSE) if table.holds_text(column)]


def hints(renamed: dict[str, str], also: Collection[str], rows_at: tuple[str, ...]) -> Hints:
    named = [renamed[role] for role in (*_KEYS, "text") if role in renamed]
    keys = (*QUESTION, *ID, "input_id", "problem", "custom_id", "doc_id", *also, *named)
    return Hints(frozenset(map(cells.name, keys)), _KNOWN, rows_at)
