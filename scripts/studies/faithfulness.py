"""A judge's faithfulness verdicts against the ratings of MTRAG's annotators.

Half of the responses were rated 4 of 4, and half 2 or less. A verdict agrees if it finds an unsupported sentence in
just the second kind. The rubric was not tuned on any of them.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import ragbench
from ragbench.metrics.intervals import mean
from scripts.studies.setting import base_config, parser


def balanced_sample(data: Path, size: int) -> pd.DataFrame:
    """A smaller sample is a part of every larger one."""
    rows = pd.read_json(data / "human_labels" / "mtrag_faithfulness.jsonl", lines=True).sample(frac=1, random_state=0)
    kinds = (rows[rows["faithfulness"] == 4], rows[rows["faithfulness"] <= 2])
    half = min(size // 2, *map(len, kinds))
    sample = pd.concat([kind[:half] for kind in kinds]).sample(frac=1, random_state=0)
    return sample.assign(unfaithful=sample["faithfulness"] <= 2).rename(columns={"contexts": "retrieved"})


def study(arguments: argparse.Namespace) -> None:
    sample = balanced_sample(arguments.data, arguments.sample)
    table = sample[["id", "question", "response", "retrieved"]]
    config = base_config(arguments, "faithfulness") | {
        "benchmarks": {"mtrag": {"path": table, "tasks": ["faithfulness"]}},
        "systems": {"all": {"responses": {"path": table}}},
    }
    config["judge"] |= {"self_test": "warn"}
    results = ragbench.run(config, overrides=arguments.set)
    items = results.items.merge(sample[["id", "unfaithful"]], left_on="item_id", right_on="id", validate="1:1")
    scored = items[items["status"] == "scored"]
    agrees = ((scored["verdict"] == "unsupported") == scored["unfaithful"]).to_numpy(float)
    found = mean(agrees, pd.factorize(scored["question"])[0].astype(np.intp), binary=True)
    print(f"Agreement: {found.value:.1%} [{found.low:.1%}, {found.high:.1%}] on {len(scored)} of {len(sample)}")
    print(pd.crosstab(scored["unfaithful"], scored["verdict"]))
    print(
        "Self-test:",
        {check: (each["agreed"], each["cases"]) for check, each in results.summary["run"]["self_test"].items()},
    )


if __name__ == "__main__":
    options = parser(__doc__, ())
    options.add_argument("--sample", type=int, default=148, help="how many responses")
    options.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting")
    study(options.parse_args())
