"""Download public benchmarks by name. A file gets its final name only once it has been checked."""

import hashlib
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ragbench import files
from ragbench.config import load_dotenv
from ragbench.config.schema import FileConfig
from ragbench.console import printable, say
from ragbench.datasets import Sources
from ragbench.datasets.catalogue import DOWNLOADS, UNPUBLISHED, Download, HubFile
from ragbench.errors import InputError, RagbenchError, suggestion
from ragbench.redaction import redact
from ragbench.results.versioned import read_versioned, write_json

RECORD = "fetched.json"
FORMAT_VERSION = 1
_PROGRESS_BYTES = 5 * 2**20


def fetch_benchmarks(names: Sequence[str], folder: str) -> int:
    """Returns the exit code. A name that fails doesn't stop the others."""
    load_dotenv()
    exit_code = 0
    for name in dict.fromkeys(names):
        try:
            _fetch(name, folder)
        except RagbenchError as error:
            say(f"error: {name}: {error}")
            exit_code = max(exit_code, error.exit_code)
    if not names or set(names) - DOWNLOADS.keys() - UNPUBLISHED.keys():
        print("ragbench fetch NAME... downloads any of these:")
        for name, download in DOWNLOADS.items():
            print(f"  {name:<21}{download.about}. Licence: {download.licence}")
    return exit_code


def _fetch(name: str, folder: str) -> None:
    if title := UNPUBLISHED.get(name.lower()):
        raise InputError(
            f"the {title} queries were never published. To make such queries from your own documents, "
            "see: ragbench generate --help"
        )
    if name not in DOWNLOADS:
        raise InputError(f"no benchmark has this name. {suggestion(name, [*DOWNLOADS, *UNPUBLISHED])}")
    download = DOWNLOADS[name]
    print(f"{name}: {download.about}. Licence: {download.licence}", flush=True)
    target = files.join(folder or ".", download.file_name)
    record = files.join(folder or ".", RECORD)
    recorded = _recorded(record).get(name, {}).get("sha256")

    sha256 = _existing(target, download.sha256)
    if sha256 is None or sha256 != (download.sha256 or recorded):
        files.check_writable(folder or ".")
        content = _checked_content(download, target)
        sha256 = hashlib.sha256(content).hexdigest()
        if not _existing(target, sha256):
            files.write_bytes(target, content)
        print(printable(f"  Saved {target} (sha256 {sha256})."), flush=True)
    else:
        print(printable(f"  {target} is already there (sha256 {sha256})."), flush=True)
    if sha256 != recorded:
        # A mirror's address may hold a login.
        address = redact(download.address()) if isinstance(download.source, HubFile) else download.source
        entry = {"file": download.file_name, "address": address, "sha256": sha256, "licence": download.licence}
        write_json(record, {"format_version": FORMAT_VERSION, "downloads": _recorded(record) | {name: entry}})


def _recorded(record: str) -> dict[str, dict[str, Any]]:
    entries = read_versioned(record, FORMAT_VERSION).get("downloads") if files.exists(record) else {}
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        raise InputError(f"{record}: is not a record of downloads. Move it, or choose another --output-dir.")
    return entries


def _existing(target: str, expected: str | None) -> str | None:
    """The hash of the file that has this name, if any. One with another hash is the user's, and is refused."""
    if not files.exists(target):
        return None
    sha256 = files.sha256(target)
    if expected and sha256 != expected:
        raise InputError(
            f"{target} exists and differs from the download, so it was left as it is. "
            "Move it, or choose another --output-dir."
        )
    return sha256


def _checked_content(download: Download, target: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="ragbench-") as scratch:
        # A part is kept for the next try only if a hash can show that the two parts belong together.
        keeps_part = download.sha256 and files.is_local(target)
        folder = Path(files.resolve(target)[1]).parent if keeps_part else Path(scratch)
        part = folder / f".{download.file_name}.partial"
        while True:
            resumed = part.exists()
            try:
                files.download(download.address(), part, _progress())
            except RagbenchError as error:
                if keeps_part and part.exists():
                    raise RagbenchError(f"{error} Run the same command again to resume.") from error
                raise
            content = files.read_bytes(str(part))
            problem = _problem(download, part, hashlib.sha256(content).hexdigest())
            files.remove(str(part))
            if problem is None:
                return content
            if not resumed:
                raise RagbenchError(f"{download.address()} {problem}")
            say("  The part from an earlier try doesn't fit. Starting again.")


def _problem(download: Download, part: Path, sha256: str) -> str | None:
    if download.sha256 is None:
        with suppress(InputError):
            table = Sources().table(FileConfig(path=str(part)))
            if table.find("question") and table.find("answer_0"):
                return None
        return (
            "sent something other than a FreshQA table, perhaps a sign-in page, so nothing was saved. "
            "Download the sheet as CSV from the link at https://github.com/freshllms/freshqa."
        )
    if sha256 == download.sha256:
        return None
    return (
        f"sent a file whose sha256 is {sha256}, not {download.sha256}, so nothing was saved. "
        "The file has changed, or a proxy or mirror sent something else. Check HTTPS_PROXY and HF_ENDPOINT."
    )


def _progress() -> Callable[[int, int | None], None]:
    """Whole lines and not a bar, so that they read as well in a job's log."""
    shown = 0

    def show(size: int, total: int | None) -> None:
        nonlocal shown
        if size >= shown + _PROGRESS_BYTES:
            shown = size - size % _PROGRESS_BYTES
            say(f"  {size / 2**20:.0f}{f' of {total / 2**20:.0f}' if total else ''} MiB")

    return show
