"""What the screen spares and what it costs, with people's labels replayed as the judge.

Each set is run whole, on Ray, with and without the screen. The screen alone is then run again with many seeds.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

import ragbench
from ragbench.config import load_config
from ragbench.inference.client import InferenceClient
from ragbench.judging.deciders import by_rule
from ragbench.judging.screen_store import ScreenStore
from ragbench.judging.screening import Screening
from ragbench.judging.verdicts import Verdicts
from ragbench.metrics.figures import group_figures
from ragbench.pipeline.items import item_rows, judged_rows
from ragbench.plan import load_plan
from scripts.standin.replay import name_of

AGREEMENT = 0.97
FIGURE = ["metric", "system"]
# The label of a response to a question, on a check.
Labels = Callable[[str, str, str], str]
Study = tuple[dict[str, Any], Labels]


def financebench(data: Path, folder: Path) -> Study:
    rows = pd.read_json(data / "human_labels" / "financebench.jsonl", lines=True, dtype=False)
    rows.drop_duplicates("question")[["question"]].assign(category="out-of-database").to_csv(folder / "queries.csv")
    refused = {(row.question.strip(), row.response.strip()): row.label == "refusal" for row in rows.itertuples()}
    choices = {"stance": ("answered", "unanswered"), "acceptability": ("unacceptable", "acceptable")}
    file = {"path": data / "human_labels" / "financebench.jsonl", "column": "response"}
    config = {
        "benchmarks": {"financebench": {"path": folder / "queries.csv", "tasks": ["unanswerability"]}},
        "systems": {name: {"responses": file | {"where": {"system": name}}} for name in rows["system"].unique()},
    }
    return config, lambda check, question, response: choices[check][refused[question, response]]


def evouna(data: Path, _: Path) -> Study:
    file = {"path": data / "human_labels" / "evouna_nq.json", "where": {"improper": False}}
    systems = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")
    rows = [row for row in json.loads((data / "human_labels" / "evouna_nq.json").read_text()) if not row["improper"]]
    right = {
        (row["question"].strip(), (row[f"answer_{name}"] or "").strip()): row[f"judge_{name}"]
        for row in rows
        for name in systems
    }
    config = {
        "benchmarks": {"evouna": {**file, "columns": {"answers": "golden_answer"}, "answer_separator": "/"}},
        "systems": {name: {"responses": {**file, "column": f"answer_{name}"}} for name in systems},
    }
    return config, lambda _, question, response: "correct" if right[question, response] else "incorrect"


def noise(data: Path, folder: Path) -> Study:
    return evouna(data, folder)[0], lambda *request: random.Random(str(request)).choice(["correct", "incorrect"])


class Replay:
    """A run as far as its judge, and the verdict that the judge would give on each row that is left."""

    def __init__(self, config: dict[str, Any], labels: Labels) -> None:
        self.plan = plan = load_plan(load_config(config))
        every = [each for system in plan.systems for each in system.responses.values()]
        self.groups = {each: item_rows(each, plan.schema) for each in every}
        self.verdicts = verdicts = Verdicts(plan, self.groups)
        by_rule(verdicts)
        self.rows = rows = verdicts.open_rows()
        assert plan.judges.main is not None
        self.judge = plan.judges.main
        self.requests = requests = plan.judges.as_asked(self.judge, verdicts.requests(rows))
        self.client = InferenceClient(plan.config, dry_run=True)
        self.found = self.client.look_up(self.judge, requests)
        self.recorded: dict[str, str] = {}
        self.truth = np.empty(len(verdicts), dtype=object)
        texts = (plan.spool.each(ids) for ids in (requests.prefix, requests.suffix, verdicts.take("response", rows)))
        asked = zip(rows, requests.prompt, verdicts.items(rows), *texts, strict=True)
        for row, prompt, item, prefix, suffix, response in asked:
            check = plan.prompts.uses[prompt].source.check
            label = labels(check.name, item.question.strip(), response.strip())
            self.truth[row] = self.recorded.setdefault(name_of(check.choices, prefix + suffix), label)

    def figures(self, verdicts: Verdicts) -> pd.DataFrame:
        groups = (judged_rows(group, each, verdicts.rows_of(each)) for each, group in self.groups.items())
        rows = pd.DataFrame(row for group in groups for row in group_figures(group, group.description.metrics))
        return rows.query("slice == 'all' and metric != 'clarification_ratio'").set_index(FIGURE)

    def answer(self, verdicts: Verdicts, rows: Any) -> None:
        verdicts.update(rows, open=False, decided_by="judge", verdict=pa.array(self.truth[rows].tolist(), pa.string()))

    def screened(self, seed: int, unscreened: pd.DataFrame) -> list[dict[str, Any]]:
        """A row for each check."""
        assert self.plan.config.judge and self.plan.config.judge.screen
        object.__setattr__(self.plan.config.judge.screen, "seed", seed)
        verdicts, start = copy(self.verdicts), time.process_time()
        store = ScreenStore(self.client, self.judge, self.plan.config.judge, None)
        screening = Screening(self.plan, verdicts, self.judge, store, self.rows, self.requests, self.found)
        while len(rows := screening.wanted()):
            self.answer(verdicts, rows)
            screening.learn(verdicts)
        records = list(screening.decide())
        speed = sum(each.requests for each in records) / (time.process_time() - start)
        self.answer(verdicts, screening.left_for_the_judge())
        figures, truth = self.figures(verdicts), unscreened["value"]
        moved = 100 * (figures["value"] - truth)
        of_run = {
            "most that a system moved": moved.abs().max(),
            "most that all systems moved": moved.groupby("metric").mean().abs().max(),
            "intervals that cover": truth.between(figures["low"], figures["high"]).mean(),
            "their width over the unscreened": np.mean(
                (figures["high"] - figures["low"]) / (unscreened["high"] - unscreened["low"])
            ),
            "requests a CPU second": speed,
        }
        agrees = verdicts.table["verdict"].to_numpy() == self.truth
        results = []
        for record in records:
            decided = verdicts.equals("decided_by", "screen") & verdicts.equals("check", record.check)
            agreement = agrees[decided].mean() if decided.any() else np.nan
            own = {
                "check": record.check,
                "engaged": record.decided > 0,
                "spared": record.decided / record.requests,
                "spared outside the samples": record.decided / (record.requests - record.sampled),
                "agreement": agreement,
                "missed": agreement < AGREEMENT,
            }
            results.append(own | of_run)
        return results


def study(name: str, config: dict[str, Any], labels: Labels, folder: Path, seeds: int) -> None:
    recorded = folder / "verdicts.json"
    judge = {"engine": "scripts.standin.replay:Engine", "model": str(recorded), "mode": "direct", "self_test": "skip"}
    plain = config | {"judge": judge, "output_dir": folder / "plain"}
    screened = config | {"judge": judge | {"screen": {"agreement": AGREEMENT}}, "output_dir": folder / "screened"}
    replay = Replay(screened | {"output_dir": folder / "seeds"}, labels)
    recorded.write_text(json.dumps(replay.recorded))
    runs = [ragbench.run(each) for each in (plain, screened, screened)]
    print(f"\n{name}: calls without the screen, with it, and on a repeat:", end=" ")
    print(*(run.summary["run"]["model_calls"] for run in runs), runs[1].summary["run"]["screen"])
    unscreened = runs[0].metrics.query("slice == 'all' and metric != 'clarification_ratio'").set_index(FIGURE)
    results = pd.DataFrame(row for seed in range(seeds) for row in replay.screened(seed, unscreened))
    for check, own in results.groupby("check"):
        own = own.drop(columns="check").astype(float)
        spread = own.describe(percentiles=[0.05, 0.5, 0.95]).T.drop(columns=["count", "std"])
        print(f"{check}, over {seeds} seeds:\n{spread.assign(first=own.iloc[0]).round(3).to_string()}", flush=True)


def main() -> None:
    sets = {each.__name__: each for each in (financebench, evouna, noise)}
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path, help="the folder of public data; docs/development.md lists its files")
    options.add_argument("--seeds", type=int, default=200)
    options.add_argument("--only", choices=sets)
    arguments = options.parse_args()
    for name in [arguments.only] if arguments.only else sets:
        with tempfile.TemporaryDirectory() as folder:
            study(name, *sets[name](arguments.data, Path(folder)), Path(folder), arguments.seeds)


if __name__ == "__main__":
    main()
