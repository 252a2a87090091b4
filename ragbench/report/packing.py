"""Columns of text, dictionary-encoded and compressed, as assets/columns.js reads them.

They make one zlib stream. For each column it holds a code for each row (0 is null), the byte length of each distinct
value, and those values in UTF-8. Integers are little-endian.
"""

import base64
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True, slots=True)
class Payload:
    # What the browser needs to know before it opens `data`.
    header: dict[str, Any]
    data: str


def pack(columns: Iterable[tuple[str, pa.Array]]) -> Payload:
    """The columns, which are of large strings, are taken one at a time."""
    # The fastest level, since every run waits for this.
    compressor = zlib.compressobj(level=1)
    stream = bytearray()
    layout = []
    for name, values in columns:
        encoded = values.dictionary_encode()
        distinct = encoded.dictionary
        code_type = np.min_scalar_type(len(distinct)).newbyteorder("<")
        codes = (np.asarray(encoded.indices.fill_null(-1)) + 1).astype(code_type)
        lengths = np.asarray(pc.binary_length(distinct)).astype("<u4")
        text = distinct.buffers()[2][: int(lengths.sum())] if lengths.any() else b""
        for part in (codes.tobytes(), lengths.tobytes(), text):
            stream += compressor.compress(part)
        layout.append({"name": name, "rows": len(codes), "width": code_type.itemsize, "distinct": len(distinct)})
    stream += compressor.flush()
    return Payload({"columns": layout}, base64.b64encode(stream).decode())
