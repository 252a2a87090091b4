"""Choose the documents to withhold. Documents that belong together go together, or one would leak the other."""

import datetime
import hashlib
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ragbench.corpus.documents import Document
from ragbench.errors import InputError
from ragbench.metrics.groups import Mask


def by_share(
    documents: Sequence[Document], cluster: NDArray[np.intp], share: float, seed: int, required: Iterable[int] = ()
) -> Mask:
    """Whole clusters in the order of a seeded hash, up to a share of the documents. The `required` ones go first."""
    sizes, lots = np.bincount(cluster), dict[int, bytes]()
    for document, number in zip(documents, cluster.tolist(), strict=True):
        lots[number] = min(lot := hashlib.sha256(f"{seed}:{document.id}".encode()).digest(), lots.get(number, lot))
    chosen = {int(cluster[each]) for each in required}
    room = max(round(share * len(documents)), share > 0) - sum(sizes[each] for each in chosen)
    for number in sorted(lots.keys() - chosen, key=lots.__getitem__):
        if sizes[number] <= room:
            chosen.add(number)
            room -= sizes[number]
    return np.isin(cluster, list(chosen))


def by_date(documents: Sequence[Document], cluster: NDArray[np.intp], first_day: datetime.date) -> Mask:
    """Each cluster that has a document from that day on."""
    return np.isin(cluster, cluster[np.array([_day(each) >= first_day for each in documents])])


def _day(document: Document) -> datetime.date:
    try:
        return datetime.date.fromisoformat(document.date[:10])
    except ValueError:
        has = f"the date {document.date!r}" if document.date else "no date"
        raise InputError(
            f"withhold_from: the document {document.id} has {has}. Give each a date such as 2024-05-31."
        ) from None


def kept_and_withheld(documents: Sequence[Document], withheld: Mask) -> tuple[list[Document], list[Document]]:
    return list(compress(documents, ~withheld)), list(compress(documents, withheld))
