"""The public benchmarks that `ragbench fetch` downloads. A new one is an entry in DOWNLOADS."""

import os
import posixpath
import shlex
from dataclasses import dataclass


@dataclass(frozen=True)
class HubFile:
    repository: str
    revision: str
    path: str


@dataclass(frozen=True)
class Download:
    file_name: str
    about: str
    licence: str
    source: HubFile | str
    # None for FreshQA, whose authors edit the sheet in place.
    sha256: str | None

    def address(self) -> str:
        if isinstance(source := self.source, str):
            return source
        from huggingface_hub import hf_hub_url

        # The library reads HF_ENDPOINT once, on import, which may be before .env is loaded.
        mirror = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
        return hf_hub_url(
            source.repository, source.path, repo_type="dataset", revision=source.revision, endpoint=mirror
        )


DOWNLOADS = {
    "freshqa": Download(
        "freshqa.csv",
        "FreshQA (Vu et al. 2023), the release of 2025-11-24",
        "Apache-2.0",
        "https://docs.google.com/spreadsheets/d/1X6oTXzU1L9PWc2uim1eVzdX8V7y7_4crWfdJhVV08L4/export?format=csv",
        None,
    ),
    "hotpotqa": Download(
        "hotpot_dev_distractor_v1.parquet",
        "HotpotQA (Yang et al. 2018), the dev set with distractors",
        "CC BY-SA 4.0",
        HubFile(
            "hotpotqa/hotpot_qa",
            "1908d6afbbead072334abe2965f91bd2709910ab",
            "distractor/validation-00000-of-00001.parquet",
        ),
        "c20b638ca82b21d04fe12e14ff417ad05153d4d215a65de54497fca4e972f7c6",
    ),
    "multihop_rag": Download(
        "MultiHopRAG.json",
        "MultiHop-RAG (Tang and Yang 2024), the queries",
        "ODC-BY",
        HubFile("yixuantt/MultiHopRAG", "main", "MultiHopRAG.json"),
        "03cfb4926461f868684903aadc8024447bdda5bb3f6804741424cce338515bff",
    ),
    "multihop_rag_corpus": Download(
        "corpus.json",
        "MultiHop-RAG (Tang and Yang 2024), the news articles",
        "ODC-BY",
        HubFile("yixuantt/MultiHopRAG", "main", "corpus.json"),
        "20b61b5ab84de84a927420c5d265b7ec8d859ae49980699958a787ade9e4d28f",
    ),
    "musique": Download(
        "musique_ans_v1.0_dev.jsonl",
        "MuSiQue (Trivedi et al. 2022), the answerable dev set, from a mirror",
        "CC BY 4.0",
        HubFile("dgslibisey/MuSiQue", "c8f4f8c9465fb69d31a8eae894c3fd509c4ca321", "musique_ans_v1.0_dev.jsonl"),
        "15fa63794d18a94ce12411aca6e2327e65b6e83b0b1490efab3f1962e48abf3b",
    ),
}
UNPUBLISHED = {"crumqs": "CRUMQs", "uaeval4rag": "UAEval4RAG"}


def fetch_command(location: str) -> str | None:
    """The command that would put a file at this location, going by the file's name."""
    folder, file_name = posixpath.split(location)
    name = next((name for name, download in DOWNLOADS.items() if download.file_name == file_name), None)
    if name is None or location.startswith(("http://", "https://")):
        return None
    return shlex.join(["ragbench", "fetch", name, "--output-dir", folder or "."])
