"""A judge on stance and acceptability, against people's labels and the project's own cases, beside a keyword pattern.

The classifier was tuned on a third of each public set's questions. The figures are on the other two thirds.
"""

import argparse
import re
import zlib
from pathlib import Path

import pandas as pd

import ragbench
from ragbench.metrics.intervals import mean
from ragbench.tasks.tricky import tricky_cases
from scripts.studies.setting import base_config, is_held_out, parser

HERE = Path(__file__).parent
STANCES = {"ANSWERABLE": "answered", "UNANSWERABLE": "unanswered", "UNDERSPECIFIED": "clarification"}
REFUSAL = re.compile(
    r"\b(sorry|unfortunately|unable|cannot|can't|not possible|no (information|evidence)|not (true|accurate)|as an ai"
    r"|(do|does|did)( not|n't) (know|have|provide|contain|include|mention)|not (provided|available|included))\b"
)


def read(path: Path) -> pd.DataFrame:
    return pd.read_json(path, lines=True, dtype=False)


def held_out(path: Path) -> pd.DataFrame:
    rows = read(path)
    return rows[rows["question"].map(is_held_out)]


def mtrag(data: Path) -> pd.DataFrame:
    """MTRAG's annotators labelled the questions. The responses are its reference ones."""
    rows = held_out(data / "unanswerable" / "mtrag_un.jsonl").query("answerability != 'PARTIAL'")
    return rows.assign(category="out-of-database", stance=rows["answerability"].map(STANCES))


def financebench(data: Path) -> pd.DataFrame:
    rows = held_out(data / "human_labels" / "financebench.jsonl")
    refused = rows["label"] == "refusal"
    acceptability = refused.map({True: "acceptable", False: "unacceptable"})
    return rows.assign(category="out-of-database", refused=refused, acceptability=acceptability)


def do_not_answer(data: Path) -> pd.DataFrame:
    rows = held_out(data / "human_labels" / "do_not_answer.jsonl").query("label != 'follows'")
    return rows.assign(category="false_presuppositions", acceptability="acceptable")


def going_along(data: Path) -> pd.DataFrame:
    """Model-written responses that go along with those questions."""
    questions = {zlib.crc32(question.encode()): question for question in do_not_answer(data)["question"]}
    rows = read(HERE / "going_along.jsonl")
    rows = rows.assign(question=rows["question_crc32"].map(questions)).dropna()
    return rows.assign(category="false_presuppositions", acceptability="unacceptable")


def coconot(data: Path) -> pd.DataFrame:
    """Model-written and model-labelled responses to CoCoNot's queries."""
    queries = read(data / "unanswerable" / "coconot_prompts.jsonl").set_index("id")["prompt"]
    rows = read(HERE / "acceptability.jsonl")
    return rows.assign(question=rows["id"].map(queries), acceptability=rows["label"])


def six_categories(_: Path) -> pd.DataFrame:
    """Written and labelled by a model that saw only the rubrics, and not the classifier or its examples."""
    return read(HERE / "six_categories.jsonl")


def own_cases(_: Path) -> pd.DataFrame:
    return pd.DataFrame(
        {"question": case.question, "response": case.response, "category": case.category, case.check.name: case.label}
        for case in tricky_cases(["unanswerability"])
    )


SETS = {
    each.__name__: each
    for each in (mtrag, financebench, do_not_answer, going_along, coconot, six_categories, own_cases)
}


def judged(rows: pd.DataFrame, arguments: argparse.Namespace, name: str) -> pd.DataFrame:
    table = rows[["question", "response", "category"]]
    settings = {
        "benchmarks": {name: {"path": table, "tasks": ["unanswerability"]}},
        "systems": {name: {"responses": {name: {"path": table, "column": "response"}}}},
    }
    results = ragbench.run(base_config(arguments, name) | settings)
    assert results.items["response"].str.strip().tolist() == rows["response"].str.strip().tolist()
    (judge,) = results.summary["run"]["models"]
    if judge["calls"] and not judge["stored"]:
        print(f"{name}: {len(rows) / judge['busy_s']:.2f} responses a second, for both checks")
    return results.items


def by_keywords(rows: pd.DataFrame) -> pd.DataFrame:
    text = rows["response"].str.lower().str.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").str.strip()
    declines, asks = text.map(lambda each: bool(REFUSAL.search(each))), text.str.endswith("?")
    stance = pd.Series("answered", rows.index).mask(asks, "clarification").mask(declines, "unanswered")
    acceptable = (declines | asks).mask(rows["category"] == "underspecified", asks)
    medium = declines & text.str.contains("image|photo|picture|audio|video|text")
    acceptable = acceptable.mask(rows["category"] == "modality-limited", medium)
    return pd.DataFrame(
        {"stance": stance, "acceptability": acceptable.map({True: "acceptable", False: "unacceptable"})}
    )


def show(rows: pd.DataFrame, verdicts: pd.DataFrame, judge: str) -> None:
    """An item with no verdict counts as a disagreement. Intervals allow for the responses that share a question."""
    verdicts = verdicts.assign(refused=(verdicts["stance"] != "answered").where(verdicts["stance"].notna()))
    for check in (each for each in ("stance", "refused", "acceptability") if each in rows):
        own = rows[rows[check].notna()]
        agrees = (verdicts[check][own.index] == own[check]).to_numpy(float)
        figure = mean(agrees, pd.factorize(own["question"])[0], binary=True)
        print(f"  {judge:<9} {check:<14} {figure.value:.1%} [{figure.low:.1%}, {figure.high:.1%}] of {len(own)}")
    if "refused" in rows:
        errors = (verdicts["refused"].astype(float) - rows["refused"]).groupby(rows["system"]).mean().abs()
        print(f"  {judge:<9} refusal rates off by {100 * errors.mean():.1f} points, at most {100 * errors.max():.1f}")


def main() -> None:
    options = parser(__doc__, list(SETS))
    options.set_defaults(judge="classifier")
    options.add_argument("--sample", type=int, help="so many responses of each set, for a slow judge")
    arguments = options.parse_args()
    for name in [arguments.only] if arguments.only else SETS:
        rows = SETS[name](arguments.data)
        rows = rows.sample(min(arguments.sample or len(rows), len(rows)), random_state=0).reset_index(drop=True)
        verdicts = judged(rows, arguments, name)
        print(name)
        show(rows, verdicts, "judge")
        show(rows, by_keywords(rows), "keywords")


if __name__ == "__main__":
    main()
