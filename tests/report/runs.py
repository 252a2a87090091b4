"""A seeded run to render: its summary and its items."""

import json
import math
import random
from collections import defaultdict

import pyarrow as pa

from ragbench.metrics.definitions import TaskDescription
from ragbench.metrics.groups import read_groups
from ragbench.metrics.traces import TRACE_SCHEMA, Traces
from ragbench.spool import Spool
from ragbench.types import ALL_SYSTEMS
from tests.metrics.items import DESCRIPTIONS

CHECKS = {check.name: check.choices for task in DESCRIPTIONS.values() for check in task.checks}
SYSTEMS = ("hybrid-rerank", "dense-top5", "bm25", "no-retrieval")
TASKS = (
    ("freshqa", "fresheval"),
    ("freshqa", "fresheval_strict"),
    ("hops", "equivalence"),
    ("hops", "unanswerability"),
    ("hops", "cheatability"),
    ("hops", "retrieval"),
)
F1S = {"answer_f1_oracle": 1, "answer_f1_probe": 0.6, "answer_f1_closed_book": 0.3}
RANKED_BY = {
    "unanswerability": "acceptable_ratio",
    "cheatability": "answer_f1_connected",
    "retrieval": "mrr_at_10",
}
TEXTS = (
    *("benchmark", "task", "system", "item_id", "question", "response", "status", "error", "verdict"),
    *("explanation", "decided_by", "details", *CHECKS, *(f"{check}_label" for check in CHECKS)),
)
SCHEMA = pa.schema(
    [(name, pa.string()) for name in TEXTS]
    + [(name, pa.list_(pa.string())) for name in ("answers", "slices")]
    + [(name, pa.float64()) for name in ("score", "confidence")]
    + [(name, pa.float64()) for task in DESCRIPTIONS.values() for name in task.score_columns]
)
WORDS = ("river", "mayor", "bridge", "treaty", "comet", "opera", "harbour", "senate", "glacier", "museum")


def item(**given):
    defaults = {
        "benchmark": "b",
        "task": "equivalence",
        "system": "s",
        "item_id": given.get("question", "0"),
        "question": "Why?",
    }
    return defaults | {"answers": [], "slices": [], "response": "So.", "status": "scored", "score": 1.0} | given


def described(names):
    """A name that isn't built in is a user's task, which is like equivalence."""
    like = DESCRIPTIONS["equivalence"]
    return {name: DESCRIPTIONS.get(name) or TaskDescription(name, like.metrics, like.checks) for name in names}


def groups(rows):
    rows = [row | {"details": json.dumps(row["details"])} if "details" in row else row for row in rows]
    return read_groups([pa.Table.from_pylist(rows, SCHEMA)], described(row["task"] for row in rows), Spool())


def traced(rows):
    """The groups, and traces with the rows' `retrieved`, `retrieved_ids` and `own_confidence`."""
    found = groups(rows)
    plain = {
        (row["system"], row["item_id"]): row | {"setting": "plain", "confidence": row.get("own_confidence")}
        for row in rows
    }
    return found, Traces.read([pa.Table.from_pylist(list(plain.values()), TRACE_SCHEMA)], found[0].spool)


def metric(**given):
    defaults = {"benchmark": "b", "task": "equivalence", "system": "s", "metric": "accuracy", "slice": "all"}
    figures = {"value": 0.5, "low": 0.4, "high": 0.6, "n": 100, "unscored": 0, "missing": 0}
    return defaults | figures | {"worst": None, "best": None, "note": None} | given


def summary_of(metrics, ranking=None, audit=(), **run):
    """Unless `ranking` is given, systems are ranked in the order of `metrics`."""
    tasks = {row["task"]: RANKED_BY.get(row["task"], "accuracy") for row in metrics}
    if ranking is None:
        boards = defaultdict(list)
        for row in metrics:
            ranks = (row["metric"], row["slice"]) == (tasks[row["task"]], "all") and row["n"]
            if ranks and row["system"] != ALL_SYSTEMS:
                boards[row["benchmark"], row["task"]].append(row)
        ranking = [
            {key: row[key] for key in ("benchmark", "task", "metric", "system", "value", "low", "high")}
            | {"rank": rank, "rank_worst": rank, "tied": False, "n": min(each["n"] for each in board)}
            for board in boards.values()
            for rank, row in enumerate(board, 1)
        ]
    defaults = {
        "config": {"benchmarks": {}},
        "started": "2026-03-01T09:30:00+00:00",
        "versions": {"ragbench": "0.1.0", "ray": "2.61.0"},
        "inputs": {},
        "prompts": {},
        "judge": None,
        "tasks": {name: task.as_json() for name, task in described([*DESCRIPTIONS, *tasks]).items()},
        "model_calls": 0,
        "tokens": {"prompt": 0, "completion": 0},
        "cost": None,
        "models": [],
        "stage_times": {"load": 0.4, "judge": 81.2},
        "matching": [],
        "notes": [],
    }
    return {
        "format_version": 1,
        "run": defaults | run,
        "metrics": metrics,
        "ranking": ranking,
        "unranked": [],
        "baselines": [],
        "audit": audit,
    }


def make_run(systems=SYSTEMS, count=60, tasks=TASKS, text="a river"):
    """A run with every section. `text` stands wherever a user's words can."""
    rows, metrics = [], []
    for benchmark, task in tasks:
        for position, system in enumerate(systems):
            skill = 0.85 - 0.5 * position / len(systems)
            own = [_item(benchmark, task, system, at, skill, position == 1, text) for at in range(count)]
            rows += own
            metrics += _metrics(own, text)
    model = {"role": "judge", "name": text, "engine": "vllm", "model": text, "requests": 900, "stored": 100}
    model |= {"calls": 800, "failed": 2, "prompt_tokens": 720_000, "completion_tokens": 40_000, "cost": 1.25}
    summary = summary_of(
        metrics,
        audit=[audit_of(*tasks[0], systems[0], text)],
        config={"benchmarks": {tasks[0][0]: {"path": text}}},
        inputs={text: "0f" * 32},
        prompts={"fresheval": "9a1c77e2"},
        judge="c0ffee12",
        model_calls=800,
        tokens={"prompt": 720_000, "completion": 40_000},
        cost=1.25,
        models=[model],
        matching=[{"benchmark": text, "system": text, "missing": 1, "unmatched": 1, "examples": [text]}],
        notes=[f"A note about {text}."],
    )
    return summary, groups(rows)


def _item(benchmark, task, system, at, skill, flaky, text):
    asked, replied = random.Random(at), random.Random(f"{task} {system} {at}")
    premise = f"false_premise={'true' if at % 4 == 0 else 'false'}"
    slices = [
        f"split={'dev' if at % 6 == 0 else 'test'}",
        premise,
        f"fact_type={asked.choice(['fast', 'slow', 'never'])}-changing,{premise}",
        f"{premise},num_hops={asked.choice(['one', 'multi'])}-hop",
        f"era={asked.choice(['before', 'since'])}-2022,{premise}",
    ]
    row = item(benchmark=benchmark, task=task, system=system, item_id=f"q{at}")
    row |= {
        "question": f"Which {' '.join(asked.sample(WORDS, 3))} is near {text}?",
        "answers": [asked.choice(WORDS), text],
        "slices": slices if task.startswith("fresheval") else [f"num_hops={2 + at % 2}", f"topic={text}"],
        "response": f"{' '.join(replied.choices(WORDS, k=replied.randint(3, 25)))}, by {text}.",
    }
    if flaky and at % 20 == 3:
        return row | {"status": "unscored", "score": None, "error": f"too long: {text}"}
    if flaky and at % 20 == 7:
        return row | {"status": "missing", "score": None, "response": None}
    good = replied.random() < skill - 0.15 * (task == "fresheval_strict")
    row["score"] = float(good)
    if task == "cheatability":
        return row | {name: good * share for name, share in F1S.items()}
    if task == "retrieval":
        return row | {"mrr_at_10": float(good)}
    check = "acceptability" if task == "unanswerability" else "correctness"
    verdict = CHECKS[check][not good]
    return row | {
        check: verdict,
        f"{check}_label": CHECKS[check][0] if at < 10 else None,
        "stance": replied.choice(CHECKS["stance"]) if task == "unanswerability" else None,
        "verdict": verdict,
        "explanation": f"It names the {replied.choice(WORDS)} of {text}.",
        "confidence": replied.uniform(0.5, 1),
        "decided_by": replied.choice(["rule", "judge", "judge", "fallback"]),
    }


def _metrics(rows, text):
    task = rows[0]["task"]
    measures = {RANKED_BY.get(task, "accuracy"): lambda row: row["score"]}
    if task == "unanswerability":
        measures |= {f"{label}_ratio": lambda row, it=label: row["stance"] == it for label in CHECKS["stance"]}
    if task == "cheatability":
        measures |= {name: lambda row, it=name: row[it] for name in F1S}
    for slice_ in ["all", *sorted({each for row in rows for each in row["slices"]})]:
        within = [row for row in rows if slice_ in ("all", *row["slices"])]
        statuses = [row["status"] for row in within]
        for name, measure in measures.items():
            values = [measure(row) for row in within if row["status"] == "scored"]
            figure = metric(metric=name, slice=slice_, n=len(values), value=None, low=None, high=None)
            figure |= {key: rows[0][key] for key in ("benchmark", "task", "system")}
            figure |= {status: statuses.count(status) for status in ("unscored", "missing")}
            if values:
                mean, margin = sum(values) / len(values), 0.8 / math.sqrt(len(values))
                figure |= {"value": mean, "low": max(0, mean - margin), "high": min(1, mean + margin)}
            if gaps := len(within) - len(values):
                figure |= {"worst": sum(values) / len(within), "best": (sum(values) + gaps) / len(within)}
            yield figure | ({"note": f"upper bound: {text}"} if name == "answer_f1_connected" else {})


def audit_of(benchmark, task, system, text):
    wrong = {"system": system, "question": text, "answers": [text], "response": text, "explanation": text}
    return {
        "benchmark": benchmark,
        "task": task,
        "check": "correctness",
        "labels": ["correct", "incorrect"],
        "labelled_by": [text],
        "n": 200,
        "agreement": {"value": 0.85, "low": 0.79, "high": 0.89},
        "kappa": {"value": 0.69, "low": 0.58, "high": 0.79},
        "baseline": {"value": 0.75, "low": 0.69, "high": 0.8},
        "confusion": [[100, 12], [18, 70]],
        "calibration": [
            {"confidence": mean, "agreement": mean - 0.04, "low": mean - 0.15, "high": mean + 0.02, "n": 50}
            for mean in (0.6, 0.75, 0.88, 0.97)
        ],
        "disagreements": [wrong | {"label": "correct", "verdict": "incorrect", "confidence": 0.98}],
    }
