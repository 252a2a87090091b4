"""The benchmark formats. A new one is a file here and a line in FORMATS."""

from ragbench.datasets.formats import (
    crumqs,
    freshqa,
    hotpotqa,
    made_queries,
    multihop_rag,
    musique,
    qa,
    squad,
    uaeval4rag,
)
from ragbench.datasets.formats.format import Format

# A file has the first format that recognises it, and `qa` recognises any.
FORMATS: dict[str, Format] = {
    "freshqa": freshqa.FORMAT,
    "multihop_rag": multihop_rag.FORMAT,
    "hotpotqa": hotpotqa.FORMAT,
    "musique": musique.FORMAT,
    "crumqs": crumqs.FORMAT,
    "uaeval4rag": uaeval4rag.FORMAT,
    "made_queries": made_queries.FORMAT,
    "squad": squad.FORMAT,
    "qa": qa.FORMAT,
}
