"""Downloading benchmarks. One server on loopback stands in for the hub, the FreshQA sheet and a proxy."""

import hashlib
import http.server
import json
import os
import shlex
import threading
from dataclasses import replace
from pathlib import Path

import fsspec
import pytest
import yaml

from ragbench.datasets.catalogue import DOWNLOADS
from tests.support.data import ROOT
from tests.support.runs import wait_until

HOPS = json.dumps([{"query": f"Who is {n}?", "answer": "Ada"} for n in range(50)]).encode()
SHEET = b"Warning: a banner,,\n,,\nid,question,answer_0\n0,Who leads the league?,Avel Town\n"
HOPS_PATH = "/datasets/yixuantt/MultiHopRAG/resolve/main/MultiHopRAG.json"
SAVED, PART = Path("data/MultiHopRAG.json"), Path("data/.MultiHopRAG.json.partial")


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Site(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        if self.path == HOPS_PATH:  # The hub sends a download on to its storage.
            return self.answer(302, Location="/hops")
        site.asked.append((self.path, self.headers["Range"]))
        if self.headers["Proxy-Authorization"]:
            return self.answer(407)
        content = site.content.get(self.path.rpartition("/")[2])
        if content is None:
            return self.answer(404)
        if not (site.has_ranges and self.headers["Range"]):
            return self.answer(200, content)
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        self.answer(206 if start < len(content) else 416, content[start:])

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: self.server.cut_at])
        if self.server.cut_at and body == HOPS:
            wait_until(lambda: PART.exists() and PART.stat().st_size, timeout=20)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def site(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", []
        server.content, server.has_ranges, server.cut_at = {"hops": HOPS, "sheet?format=csv": SHEET}, True, None
        monkeypatch.setenv("HF_ENDPOINT", f"{server.url}/")
        monkeypatch.setitem(DOWNLOADS, "multihop_rag", replace(DOWNLOADS["multihop_rag"], sha256=sha256(HOPS)))
        sheet = replace(DOWNLOADS["freshqa"], source=f"{server.url}/sheet?format=csv")
        monkeypatch.setitem(DOWNLOADS, "freshqa", sheet)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def put(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)


def in_data():
    return sorted(path.name for path in Path("data").glob("*"))


def test_downloads_are_saved_shown_with_their_licences_and_recorded(cli, site):
    code, output = cli("fetch", "multihop_rag", "freshqa")
    assert code == 0 and "ODC-BY" in output and "Apache-2.0" in output and sha256(SHEET) in output
    assert in_data() == ["MultiHopRAG.json", "fetched.json", "freshqa.csv"]
    assert (SAVED.read_bytes(), Path("data/freshqa.csv").read_bytes()) == (HOPS, SHEET)
    assert json.loads(Path("data/fetched.json").read_text()) == {
        "format_version": 1,
        "downloads": {
            "multihop_rag": {
                "file": "MultiHopRAG.json",
                "address": site.url + HOPS_PATH,
                "sha256": sha256(HOPS),
                "licence": "ODC-BY",
            },
            "freshqa": {
                "file": "freshqa.csv",
                "address": f"{site.url}/sheet?format=csv",
                "sha256": sha256(SHEET),
                "licence": "Apache-2.0",
            },
        },
    }
    site.asked.clear()
    code, output = cli("fetch", "multihop_rag", "freshqa")
    assert (code, site.asked, output.count("is already there")) == (0, [], 2)


@pytest.mark.parametrize(("names", "expected"), [((), 0), (("hotpot",), 2)])
def test_no_name_or_an_unknown_one_lists_the_names(cli, names, expected):
    code, output = cli("fetch", *names)
    assert code == expected and all(f"  {name} " in output for name in DOWNLOADS)
    assert ("Did you mean hotpotqa?" in output) == bool(names) and not Path("data").exists()


@pytest.mark.parametrize("name", ["crumqs", "uaeval4rag"])
def test_an_unpublished_benchmark_points_to_generate(cli, name):
    code, output = cli("fetch", name)
    assert code == 2 and "never published" in output and "ragbench generate" in output


@pytest.mark.parametrize(("name", "path"), [("multihop_rag", SAVED), ("freshqa", Path("data/freshqa.csv"))])
@pytest.mark.parametrize("fetched_before", [False, True])
def test_a_users_own_file_is_never_overwritten(cli, name, path, fetched_before):
    if fetched_before:
        assert cli("fetch", name)[0] == 0
    put(path, b"mine")
    code, output = cli("fetch", name)
    assert code == 2 and "left as it is" in output and path.read_bytes() == b"mine"


def test_the_right_file_from_elsewhere_is_accepted_and_recorded(cli, site):
    put(SAVED, HOPS)
    put(Path("data/freshqa.csv"), SHEET)
    assert cli("fetch", "multihop_rag", "freshqa")[0] == 0
    assert site.asked == [("/sheet?format=csv", None)]
    assert list(json.loads(Path("data/fetched.json").read_text())["downloads"]) == ["multihop_rag", "freshqa"]


@pytest.mark.parametrize("content", [b"[", b'{"format_version": 1}', b'{"format_version": 2, "downloads": {}}'])
def test_a_record_that_cant_be_read_is_left_alone(cli, content):
    put(Path("data/fetched.json"), content)
    code, output = cli("fetch", "freshqa")
    assert code == 2 and "data/fetched.json" in output and Path("data/fetched.json").read_bytes() == content


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_cut_download_resumes(cli, site, has_ranges):
    site.cut_at, site.has_ranges = 100, has_ranges
    code, output = cli("fetch", "multihop_rag")
    assert code == 1 and "connection was cut" in output and "again to resume" in output and not SAVED.exists()
    site.cut_at = None
    assert cli("fetch", "multihop_rag")[0] == 0
    assert site.asked == [("/hops", None), ("/hops", "bytes=100-")]
    assert SAVED.read_bytes() == HOPS and not PART.exists()


@pytest.mark.parametrize(
    ("part", "requests"), [(HOPS, 1), (HOPS + b"more", 2), (b"other", 2)], ids=["whole", "too long", "wrong"]
)
def test_a_part_that_is_whole_or_doesnt_fit_still_ends_in_the_right_file(cli, site, part, requests):
    put(PART, part)
    assert cli("fetch", "multihop_rag")[0] == 0
    assert SAVED.read_bytes() == HOPS and len(site.asked) == requests


def test_a_cut_sheet_leaves_no_part_since_it_may_be_edited_meanwhile(cli, site):
    site.cut_at = len(SHEET) - 5
    code, output = cli("fetch", "freshqa")
    assert code == 1 and "resume" not in output and in_data() == []


def test_a_wrong_hash_saves_nothing_and_gives_both_hashes(cli, site):
    site.content["hops"] = b"[]"
    code, output = cli("fetch", "multihop_rag")
    assert code == 1 and f"is {sha256(b'[]')}, not {sha256(HOPS)}" in output and in_data() == []


@pytest.mark.parametrize("content", [b"<!DOCTYPE html><title>Sign in</title>", b"", b"question,answer\nWho?,Ada\n"])
def test_a_sheet_that_isnt_freshqa_is_not_saved(cli, site, content):
    site.content["sheet?format=csv"] = content
    code, output = cli("fetch", "freshqa")
    assert code == 1 and "other than a FreshQA table" in output and in_data() == []


def test_a_failed_name_doesnt_lose_the_others(cli):
    code, output = cli("fetch", "multihop_rag", "musique", "freshqa")
    assert code == 1 and "error: musique:" in output and "404" in output
    assert in_data() == ["MultiHopRAG.json", "fetched.json", "freshqa.csv"]


def test_a_big_file_shows_its_progress(cli, site, monkeypatch):
    big = site.content["corpus.json"] = bytes(12 * 2**20)
    monkeypatch.setitem(DOWNLOADS, "multihop_rag_corpus", replace(DOWNLOADS["multihop_rag_corpus"], sha256=sha256(big)))
    code, output = cli("fetch", "multihop_rag_corpus")
    assert code == 0 and output.count(" of 12 MiB") == 2


def test_a_download_goes_through_the_proxy(cli, site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", site.url)
    assert cli("fetch", "freshqa")[0] == 0
    assert site.asked == [(f"{site.url}/sheet?format=csv", None)]


@pytest.mark.parametrize(("scheme", "cause"), [("http://", "the proxy answered 407"), ("", "http://HOST:PORT")])
def test_a_failing_proxy_is_named_without_its_password(cli, site, monkeypatch, scheme, cause):
    monkeypatch.setenv("HTTP_PROXY", site.url.replace("http://", f"{scheme}ada:s3cr3t@"))
    code, output = cli("fetch", "freshqa")
    assert code == 1 and cause in output and "s3cr3t" not in output


def test_a_mirrors_password_is_neither_shown_nor_recorded(cli, site, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", site.url.replace("//", "//ada:s3cr3t@"))
    output = cli("fetch", "multihop_rag", "musique")[1]
    assert SAVED.exists() and "s3cr3t" not in output + Path("data/fetched.json").read_text()


def test_the_output_dir_may_be_a_uri(cli, site, tmp_path):
    for _ in range(2):
        assert cli("fetch", "multihop_rag", "--output-dir", f"memory://{tmp_path.name}")[0] == 0
    assert fsspec.filesystem("memory").cat(f"/{tmp_path.name}/MultiHopRAG.json") == HOPS and len(site.asked) == 1


def test_an_output_dir_that_cant_be_written_is_found_before_the_download(cli, site):
    Path("data").touch()
    code, output = cli("fetch", "multihop_rag")
    assert code == 2 and "can't be written" in output and site.asked == []


def export(cli, path):
    Path("config.yaml").write_text(yaml.safe_dump({"benchmarks": {"b": {"path": path}}}))
    return cli("export", "config.yaml", "--output", "inputs.jsonl")


@pytest.mark.parametrize("path", ["data/freshqa.csv", "freshqa.csv", "Ada's data/freshqa.csv"])
def test_a_missing_file_names_the_command_that_downloads_it(cli, path):
    code, output = export(cli, path)
    assert code == 2 and f"{path}: no such file" in output
    program, *arguments = shlex.split(output.partition("To download it: ")[2])
    assert program == "ragbench" and cli(*arguments)[0] == 0
    assert export(cli, path)[0] == 0


@pytest.mark.parametrize("path", ["data/mine.csv", "{url}/freshqa.csv", "folder/freshqa.csv"])
def test_no_command_is_offered_where_it_wouldnt_help(cli, site, path):
    Path("folder/freshqa.csv").mkdir(parents=True)
    code, output = export(cli, path.format(url=site.url))
    assert code == 2 and "ragbench fetch" not in output


@pytest.mark.parametrize("name", ["freshqa", "hotpotqa", "multihop_rag", "musique"])
def test_each_config_reads_the_file_that_fetch_saves(name):
    settings = yaml.safe_load((ROOT / "configs" / f"{name}.yaml").read_text())
    assert settings["benchmarks"][name]["path"] == f"data/{DOWNLOADS[name].file_name}"
