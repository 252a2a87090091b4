"""A judge against people's labels on NQ301 and EVOUNA: raw, calibrated, in a cascade, and bias-corrected.

Prompts and features were chosen on a third of the questions. Agreement is reported on the other two thirds.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import ragbench
from ragbench.metrics import calibration_fit
from ragbench.metrics.correction import corrected_mean
from ragbench.metrics.evidence import contains_answer
from ragbench.metrics.intervals import Estimate, mean
from ragbench.tasks import CORRECTNESS
from scripts.studies.setting import base_config, is_held_out, parser

LABELS, DRAWS = 300, 20
LABELS_A_SYSTEM, CORRECTION_DRAWS = 150, 1000
EVOUNA_SYSTEMS = ("fid", "gpt4")


@dataclass
class Judged:
    """Labels and verdicts are 0 for correct and 1 for incorrect, as the judge numbers them."""

    items: pd.DataFrame

    def __post_init__(self) -> None:
        items = self.items = self.items.dropna(subset=["correctness", "correctness_label"]).reset_index(drop=True)
        self.truth = (items["correctness_label"] == "incorrect").to_numpy().astype(int)
        self.raw = (items["correctness"] == "incorrect").to_numpy().astype(int)
        self.asked = (items["decided_by"] == "judge").to_numpy()
        self.held_out = np.array([is_held_out(question) for question in items["question"]])
        shares = np.array([[0.5, 0.5] if each is None else each for each in items["correctness_probabilities"]])
        answers = [list(each) for each in items["answers"]]
        self.evidence = calibration_fit.features(CORRECTNESS, shares, items["response"], answers)
        self.folds = calibration_fit.folds(items["question"])
        self.matched = np.array([not contains_answer(*pair) for pair in zip(items["response"], answers, strict=True)])

    def calibrated(self, *, with_judge: bool = True) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for seed in range(DRAWS):
            rows = np.random.default_rng(seed).choice(len(self.truth), LABELS, replace=False)
            yield self.calibrated_on(rows, with_judge=with_judge)

    def calibrated_on(self, rows: np.ndarray, *, with_judge: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Verdicts and confidences as `calibration: fit` gives them, with labels on these rows."""
        evidence, rows = self.evidence[:, 0 if with_judge else 1 :], rows[self.asked[rows]]
        fit = calibration_fit.fit(evidence[rows], self.truth[rows], self.folds[rows], 2)
        assert fit is not None
        shares = fit.probabilities(evidence, self.folds)
        return np.where(self.asked, shares.argmax(axis=1), self.raw), np.where(self.asked, shares.max(axis=1), 1.0)

    def show_agreement(self, parts: dict[str, np.ndarray]) -> None:
        verdicts = {
            "string matching": [self.matched],
            "raw judge": [self.raw],
            "fit without the judge": [each for each, _ in self.calibrated(with_judge=False)],
            "calibrated judge": [each for each, _ in self.calibrated()],
        }
        for part, rows in parts.items():
            print(f"{part}: {rows.sum():,} responses")
            for name, draws in verdicts.items():
                agreement = [(each == self.truth)[rows].mean() for each in draws]
                spread = f" (sd {np.std(agreement):.1%} between draws)" * (len(draws) > 1)
                print(f"  {name:<22} {self.interval(self.agrees(draws), rows)}{spread}")

    def agrees(self, draws: Sequence[np.ndarray]) -> np.ndarray:
        """For each row, the share of the draws whose verdict agrees with its label."""
        return np.mean([each == self.truth for each in draws], axis=0)

    def interval(self, values: np.ndarray, rows: np.ndarray) -> str:
        """The mean over these rows, with a bootstrap over their questions."""
        by_question = pd.Series(values[rows]).groupby(self.items["question"][rows].to_numpy()).agg(["sum", "count"])
        drawn = np.random.default_rng(0).integers(len(by_question), size=(10_000, len(by_question)))
        sums, counts = (by_question[name].to_numpy()[drawn].sum(axis=1) for name in ("sum", "count"))
        low, high = np.quantile(sums / counts, [0.025, 0.975])
        return f"{values[rows].mean():.1%} [{low:.1%}, {high:.1%}]"


def nq301_file(arguments: argparse.Namespace) -> Path:
    """The published file, or a copy with a random sample of its held-out rows."""
    path: Path = arguments.data / "human_labels" / "nq301.jsonl"
    if not arguments.sample:
        return path
    lines = [line for line in path.read_text().splitlines() if is_held_out(json.loads(line)["question"])]
    drawn = np.random.default_rng(0).permutation(len(lines))[: arguments.sample]
    arguments.output_dir.mkdir(parents=True, exist_ok=True)
    sample: Path = arguments.output_dir / "nq301-sample.jsonl"
    sample.write_text("".join(f"{lines[row]}\n" for row in sorted(drawn)))
    return sample


def nq301(arguments: argparse.Namespace, path: Path) -> Judged:
    responses = {"path": path, "column": "response", "label_column": "human", "labelled_by": "Kamalloo et al."}
    settings = {"benchmarks": {"nq301": path}, "systems": {"nq301": {"responses": {"nq301": responses}}}}
    return Judged(ragbench.run(base_config(arguments, "nq301") | settings).items)


def evouna(arguments: argparse.Namespace) -> Judged:
    file = {"path": arguments.data / "human_labels" / "evouna_nq.json", "where": {"improper": False}}
    benchmark = {**file, "columns": {"answers": "golden_answer"}, "answer_separator": "/", "limit": 1000}
    systems = {
        name: {"responses": {"evouna": {**file, "column": f"answer_{name}", "label_column": f"judge_{name}"}}}
        for name in EVOUNA_SYSTEMS
    }
    return Judged(
        ragbench.run(base_config(arguments, "evouna") | {"benchmarks": {"evouna": benchmark}, "systems": systems}).items
    )


def show_cascade(judged: Judged, path: Path) -> None:
    """GPT-4's published verdicts stand in for the fallback. Where it gave none, the judge's verdict stays."""
    published = [json.loads(line)["gpt4"] for line in path.read_text().splitlines()]
    rows = np.flatnonzero(judged.held_out)
    gpt4 = np.array([-1 if each is None else int(not each) for each in published])[rows]
    truth = judged.truth[rows]
    draws = {"raw": [(judged.raw, judged.items["confidence"].to_numpy())], "calibrated": list(judged.calibrated())}
    decided, gpt4_agrees = rows[gpt4 >= 0], np.zeros(len(judged.truth))
    gpt4_agrees[rows] = gpt4 == truth
    print(f"GPT-4 alone: {judged.interval(gpt4_agrees, decided)} on the {len(decided):,} that it decided")
    for name, own in draws.items():
        difference = judged.agrees([verdicts for verdicts, _ in own]) - gpt4_agrees
        print(f"  {name} less GPT-4, on those: {judged.interval(difference, decided)}")
    for share in (0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1):
        figures = []
        for name, own in draws.items():
            agreement = []
            for verdicts, confidence in own:
                sent = np.argsort(confidence[rows], kind="stable")[: int(share * len(rows))]
                sent = sent[(gpt4[sent] >= 0) & judged.asked[rows][sent]]
                final = verdicts[rows].copy()
                final[sent] = gpt4[sent]
                agreement.append((final == truth).mean())
            figures.append(f"{name} {np.mean(agreement):.1%}")
        print(f"  {share:4.0%} escalated:", ", ".join(figures))


def show_correction(judged: Judged, path: Path) -> None:
    """Each draw's labels correct the raw judge, and also one that the same labels have calibrated."""
    systems = {name: np.flatnonzero(judged.items["system"] == name) for name in EVOUNA_SYSTEMS}
    truth, questions = 1.0 - judged.truth, pd.factorize(judged.items["question"])[0]
    raw = (judged.raw, judged.items["confidence"].to_numpy())
    found: dict[str, dict[str, list[Estimate]]] = {name: defaultdict(list) for name in systems}
    for seed in range(CORRECTION_DRAWS):
        random = np.random.default_rng(seed)
        drawn = {name: random.choice(rows, LABELS_A_SYSTEM, replace=False) for name, rows in systems.items()}
        labelled = np.concatenate(list(drawn.values()))
        labels = np.full(len(truth), np.nan)
        labels[labelled] = truth[labelled]
        judges = {"corrected": raw, "calibrated and corrected": judged.calibrated_on(labelled)}
        for system, rows in systems.items():
            found[system]["labels alone"].append(mean(truth[drawn[system]], questions[drawn[system]], binary=True))
            for name, (verdicts, confidence) in judges.items():
                predicted = np.where(verdicts == 0, confidence, 1 - confidence)
                found[system][name].append(corrected_mean(predicted[rows], labels[rows], questions[rows]))
    whole = pd.read_json(path).query("improper == False")
    for system, rows in systems.items():
        people, judge = truth[rows].mean(), 1 - judged.raw[rows].mean()
        print(f"{system}: raw judge {judge:.1%}, off by {100 * (judge - people):+.1f} points")
        targets = {f"these {len(rows):,}": people, f"all {len(whole):,}": whole[f"judge_{system}"].mean()}
        for name, estimates in found[system].items():
            value, low, high = np.array([(each.value, each.low, each.high) for each in estimates]).T
            covers = [
                f"{each:.1%} ({of}) in {((low <= each) & (each <= high)).mean():.1%}" for of, each in targets.items()
            ]
            size = f"off by {100 * np.abs(value - people).mean():.1f} points, {100 * (high - low).mean():.1f} wide"
            print(f"  {name}: {size}; covers {' and '.join(covers)}")


def main() -> None:
    options = parser(__doc__, ["nq301", "evouna"])
    options.add_argument("--sample", type=int, help="so many of NQ301's held-out rows, for a slow judge")
    arguments = options.parse_args()
    if arguments.only != "evouna":
        path = nq301_file(arguments)
        judged = nq301(arguments, path)
        whole = {} if arguments.sample else {"NQ301, all": np.ones_like(judged.held_out)}
        judged.show_agreement({"NQ301, held out": judged.held_out, **whole})
        show_cascade(judged, path)
    if arguments.only != "nq301":
        judged = evouna(arguments)
        sample = np.zeros_like(judged.held_out)
        sample[np.random.default_rng(0).choice(np.flatnonzero(judged.held_out), 1000, replace=False)] = True
        systems = {f"of them {name}": sample & (judged.items["system"] == name).to_numpy() for name in EVOUNA_SYSTEMS}
        judged.show_agreement({"EVOUNA, a held-out sample": sample, **systems})
        show_correction(judged, arguments.data / "human_labels" / "evouna_nq.json")


if __name__ == "__main__":
    main()
