"""Replace the results in a run folder, so that a kill at any moment leaves the old ones or the new ones whole.

The files have fixed names and an object store can't rename, so no single step can swap them all. The old files are
therefore copied aside first, and that copy stands in for them until the new summary.json is in place.
"""

from contextlib import suppress
from fnmatch import fnmatchcase

from ragbench import files
from ragbench.errors import RagbenchError

SUMMARY = "summary.json"
ITEMS = "items.parquet"
TRACES = "traces.parquet"

_COPY = ".last-good"
_AT_THE_TOP = (ITEMS, TRACES, "report.html", "metrics.csv", "tables.md", "tables.tex")
_OF_A_SYSTEM = "freshqa_output*.json"


def replace_results(folder: str, new: str) -> None:
    """`new` is a folder that holds a whole set of results. Labels, the store and users' files are left alone."""
    copy = files.join(folder, _COPY)
    if files.exists(files.join(folder, SUMMARY)) and last_good(folder) == folder:
        _mirror(folder, copy)
    try:
        _mirror(new, folder)
    except BaseException:
        # If this fails too, the copy stays, as it does after a kill.
        with suppress(RagbenchError):
            if last_good(folder) == copy:
                _mirror(copy, folder)
                _discard(copy)
        raise
    _discard(copy)


def last_good(folder: str) -> str:
    """Where the files that summary.json describes are: in the folder, or in the copy if a replacement was cut short."""
    copy = files.join(folder, _COPY)
    current, copied = files.join(folder, SUMMARY), files.join(copy, SUMMARY)
    stands_in = files.exists(copied) and files.exists(current) and files.sha256(copied) == files.sha256(current)
    return copy if stands_in else folder


def result_files(folder: str) -> list[str]:
    """The names of those that the folder has, relative to it, and without summary.json."""
    names = [name for name in _AT_THE_TOP if files.exists(files.join(folder, name))]
    below = (name.split("/") for name in files.walk(files.join(folder, "systems")))
    return names + [
        files.join("systems", *parts) for parts in below if len(parts) == 2 and fnmatchcase(parts[1], _OF_A_SYSTEM)
    ]


def _mirror(source: str, target: str) -> None:
    names = result_files(source)
    # An earlier run's file for a system that this one lacks would pass for a current result.
    for name in sorted(set(result_files(target)) - set(names)):
        files.remove(files.join(target, name))
    for name in [*names, SUMMARY]:
        files.copy(files.join(source, name), files.join(target, name))


def _discard(copy: str) -> None:
    """A copy that can't be deleted does no harm, since it counts only while its summary.json is the folder's."""
    with suppress(RagbenchError):
        files.remove(files.join(copy, SUMMARY))
        files.remove_folder(copy)
