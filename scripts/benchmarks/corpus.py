"""The time and memory that chunking, grouping and searching take as a corpus grows.

    python -m scripts.benchmarks.corpus DATA

Each document has ten random sentences of the Rust blog, and three of the invented names of which there are as many as
documents, so that the vocabulary grows too.
"""

import json
import random
import re
import sys
import tempfile
from pathlib import Path
from statistics import median

from scripts.benchmarks.measuring import measure, parser

SIZES = (12_500, 25_000, 50_000, 100_000)


def main() -> None:
    arguments = parser(__doc__).parse_args()
    posts = (
        json.loads(line)["text"]
        for line in (arguments.data / "corpora/rust_blog.jsonl").read_text().split("\n")
        if line
    )
    sentences = [each for post in posts for each in re.split(r"(?<=\.)\s+", post) if 40 < len(each) < 300]
    rng = random.Random(0)
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "corpus.jsonl")
            with path.open("w") as file:
                for number in range(size):
                    names = [f"Name{rng.randrange(size)}" for _ in range(3)]
                    text = " ".join([*names, *rng.sample(sentences, 10)])
                    file.write(json.dumps({"id": number, "title": names[0], "text": text}) + "\n")
            # A dry run does all that comes before the model, and every search of the checks.
            command = (
                sys.executable,
                "-m",
                "ragbench",
                "generate",
                "--corpus",
                path,
                "--output-dir",
                Path(folder, "out"),
            )
            options = ("--model", "openai:none", "--set", "model.base_url=http://127.0.0.1:1/v1", "--size", 1000)
            runs = [measure(*command, *options, "--dry-run") for _ in range(arguments.repeats)]
            seconds, memory = median(each.seconds for each in runs), max(each.peak_gib for each in runs)
            print(
                f"{size:,} documents, {path.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, {memory:.2f} GiB", flush=True
            )


if __name__ == "__main__":
    main()
