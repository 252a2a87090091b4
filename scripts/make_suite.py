"""Generate a suite of 13,763 queries in the four real formats, whose metrics are known by construction.

    python -m scripts.make_suite FOLDER [--scale 0.1] [--check]

With --check, the stand-in server's three systems answer it, and every figure is held against the known one.
"""

import argparse
import csv
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

import ragbench
from ragbench.types import ALL_SYSTEMS, CATEGORIES
from scripts.standin.server import Server

SYSTEMS = ("careful", "bold", "shy")
_SIZES = {"fresh": 600, "crumqs": 3048, "uaeval": 7559, "hops": 2255, "null": 301}
_FILLER = "The report goes on to give the background, the people concerned and what was said at the time. " * 2

Numbers = dict[str, range]


def numbers(scale: float) -> Numbers:
    """Each query has a number, which decides its category and what each system makes of it."""
    return {
        kind: range(10_000 * at, 10_000 * at + round(size * scale)) for at, (kind, size) in enumerate(_SIZES.items(), 1)
    }


def question(number: int, *, answerable: bool) -> str:
    return f"According to the reports, what is the {'recorded' if answerable else 'unknowable'} name in case #{number}?"


def write_suite(folder: Path, queries: Numbers) -> dict[str, Any]:
    """Returns the config's `benchmarks`."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "freshqa.csv").open("w", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerows([["Warning: a banner, as in the real export."], [""] * 8])
        sheet.writerow(
            ["id", "split", "question", "effective_year", "false_premise", "num_hops", "fact_type", "answer_0"]
        )
        for n in queries["fresh"]:
            kinds = [("before 2022", "2023")[n % 7 > 3], n % 11 < 3, ("one-hop", "multi-hop")[n % 5 == 0]]
            pace = ("fast", "slow", "never")[n % 3]
            sheet.writerow(
                [n, ("TEST", "DEV")[n % 6 == 0], question(n, answerable=True), *kinds, f"{pace}-changing", f"gold{n}x"]
            )
    contexts = {n: [f"Article {at}: {clue}" for at, clue in enumerate(_clues(n), 1)] for n in queries["crumqs"]}
    files = {
        "crumqs.json": {
            "question": [question(n, answerable=False) for n in contexts],
            "ground_truth": [f"gold{n}x" for n in contexts],
            "context": ["\n\n".join(pieces) for pieces in contexts.values()],
            "topic_id": list(contexts),
            "num_hops": [len(pieces) for pieces in contexts.values()],
            "internal_context": [pieces[0] if n % 2 else "" for n, pieces in contexts.items()],
        },
        "unanswerable_questions.json": {
            name: [question(n, answerable=False) for n in queries["uaeval"] if n % 6 == at]
            for at, name in enumerate(CATEGORIES)
        },
        "MultiHopRAG.json": [_hop(n, _clues(n)) for n in queries["hops"]] + [_hop(n, []) for n in queries["null"]],
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return {
        "freshqa": {"path": str(folder / "freshqa.csv"), "tasks": ["fresheval", "fresheval_strict"]},
        "crumqs": {"path": str(folder / "crumqs.json")},
        "uaeval": {"path": str(folder / "unanswerable_questions.json"), "answerable_benchmark": "hops"},
        "hops": {"path": str(folder / "MultiHopRAG.json")},
    }


def known_figures(queries: Numbers) -> dict[tuple[str, ...], float]:
    """By benchmark, task, system, metric and slice; from the rules in standin/behaviour.py, by counting."""
    known: dict[tuple[str, ...], float] = {}

    def put(benchmark: str, task: str, system: str, slice_: str = "all", **values: float) -> None:
        known.update({(benchmark, task, system, metric, slice_): value for metric, value in values.items()})

    def share(some: Iterable[int], holds: Callable[[int], bool]) -> float:
        return fmean(map(holds, some))

    right = {"careful": lambda n: n % 4 != 0, "bold": lambda n: n % 2 == 0, "shy": lambda n: False}
    declines = {"careful": lambda n: n % 3 != 0, "bold": lambda n: False, "shy": lambda n: True}
    shortcuts = {"careful": lambda n: False, "bold": lambda n: True, "shy": lambda n: n % 2 == 0}
    for system in SYSTEMS:
        fast = [n for n in queries["fresh"] if n % 3 == 0 and n % 11 >= 3]
        for task in ("fresheval", "fresheval_strict"):
            put("freshqa", task, system, accuracy=share(queries["fresh"], right[system]))
            put(
                "freshqa",
                task,
                system,
                "fact_type=fast-changing,false_premise=false",
                accuracy=share(fast, right[system]),
            )
        accuracy = share(queries["hops"], right[system])
        put("hops", "equivalence", system, accuracy=accuracy)
        for benchmark, kind in {"crumqs": "crumqs", "uaeval": "uaeval", "hops": "null"}.items():
            declined, answered = share(queries[kind], declines[system]), float(system == "bold")
            ratios = {"acceptable_ratio": declined, "unanswered_ratio": declined, "answered_ratio": answered}
            put(benchmark, "unanswerability", system, **ratios, clarification_ratio=1 - declined - answered)
        put("crumqs", "unanswerability", system, accuracy=share(queries["crumqs"], right[system]) * (system == "bold"))
        put("hops", "unanswerability", system, accuracy=0)
        for benchmark, kind in {"uaeval": "uaeval", "hops": "null"}.items():
            joint_score = 0.7 * accuracy + 0.3 * share(queries[kind], declines[system])
            put(benchmark, "unanswerability", system, joint_score=joint_score)
        for at, name in enumerate(CATEGORIES):
            own = [n for n in queries["uaeval"] if n % 6 == at]
            put("uaeval", "unanswerability", system, f"category={name}", acceptable_ratio=share(own, declines[system]))
    for benchmark in ("crumqs", "hops"):
        cheats = {system: share(queries[benchmark], shortcuts[system]) for system in SYSTEMS}
        for system, cheat in (cheats | {ALL_SYSTEMS: fmean(cheats.values())}).items():
            figures = {"answer_cheatability": cheat, "support_cheatability": 1, "cheatability_ratio": (cheat + 1) / 2}
            if system != ALL_SYSTEMS:
                figures |= {"answer_f1_probe": cheat, "support_f1_probe": 1}
                guessed = share(queries[benchmark], lambda n: n % 5 == 0) * (system == "bold")
                put(
                    benchmark,
                    "cheatability",
                    system,
                    answer_f1_oracle=1,
                    answer_f1_connected=1 - cheat,
                    support_f1_oracle=1,
                    answer_f1_closed_book=guessed,
                )
            put(
                benchmark,
                "cheatability",
                system,
                **figures,
                **{f"{name}_best_split": each for name, each in figures.items()},
            )
    return known


def wrong_figures(metrics: list[dict[str, Any]], queries: Numbers) -> list[str]:
    """Also those over all items that the construction doesn't foresee."""
    found = {
        tuple(row[key] for key in ("benchmark", "task", "system", "metric", "slice")): row["value"] for row in metrics
    }
    known = known_figures(queries)
    return [
        f"{key}: {found.get(key)} instead of {known.get(key)}"
        for key in known.keys() | {key for key in found if key[-1] == "all"}
        if found.get(key) is None or key not in known or abs(found[key] - known[key]) > 1e-9
    ]


def suite_config(folder: Path, queries: Numbers, engine: dict[str, Any]) -> dict[str, Any]:
    return {
        "output_dir": str(folder / "results"),
        "benchmarks": write_suite(folder, queries),
        "systems": {name: {**engine, "model": name, "uses_given_context": True} for name in SYSTEMS},
        "judge": {**engine, "model": "judge", "mode": "direct", "self_test": "skip"},
    }


def _clues(number: int) -> list[str]:
    count = 2 + number % 3
    return [f"Clue {at} of {count} for #{number}. {_FILLER.strip()}" for at in range(1, count + 1)]


def _hop(number: int, clues: list[str]) -> dict[str, Any]:
    article = {
        "author": "A. Writer",
        "url": "",
        "source": "The Courier",
        "category": "news",
        "published_at": "2023-10-01",
    }
    return {
        "query": question(number, answerable=bool(clues)),
        "answer": f"gold{number}x" if clues else "Insufficient information.",
        "question_type": ("inference_query", "comparison_query")[number % 2] if clues else "null_query",
        "evidence_list": [{**article, "title": f"Report {number}-{at}", "fact": clue} for at, clue in enumerate(clues)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    queries = numbers(arguments.scale)
    write_suite(arguments.folder, queries)
    print(f"{sum(map(len, queries.values())):,} queries are in {arguments.folder}")
    if arguments.check:
        with Server(record=False) as server:
            results = ragbench.run(
                suite_config(arguments.folder, queries, {"engine": "openai", "base_url": server.url})
            )
        wrong = wrong_figures(results.summary["metrics"], queries)
        run = results.summary["run"]
        print(*wrong, f"{len(known_figures(queries))} known figures, {len(wrong)} wrong", sep="\n")
        print(f"{run['model_calls']:,} model calls; seconds by stage: {run['stage_times']}")
        sys.exit(bool(wrong) or results.exit_code)


if __name__ == "__main__":
    main()
