"""The screen's verdicts in the store. They are filed apart from the judge's, and only the same screen reads them."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ragbench.config import JudgeConfig
from ragbench.inference.client import InferenceClient, Lookup
from ragbench.inference.models import Model
from ragbench.inference.requests import Requests, Rows, completion_table, digest
from ragbench.judging.calibration import OFFSETS, Calibrations
from ragbench.metrics.groups import Mask
from ragbench.metrics.intervals import Floats
from ragbench.types import Completion

# A stored verdict's `probabilities` hold the columns of `Screened.numbers`. Another layout needs another version.
FORMAT_VERSION = 1
_NUMBERS = 5


@dataclass(frozen=True)
class Screened:
    """The screen's verdicts on some requests."""

    verdicts: pa.Array
    # For each: its confidence; the share of errors, and that share's high end, for its system and choice; and the
    # errors in the whole sample that proved the screen, and that sample's size.
    numbers: Floats


class ScreenStore:
    def __init__(self, client: InferenceClient, judge: Model, config: JudgeConfig, saved: Calibrations | None) -> None:
        assert config.screen is not None
        learnt_from = (
            config.calibration == OFFSETS,
            sorted((key, each.weights.tolist()) for key, each in (saved or {}).items()),
            config.cascade.threshold if config.mode == "cascade" else None,
        )
        identity = digest("screen", FORMAT_VERSION, judge.identity, config.screen.model_dump(), learnt_from)
        self._client, self._model = client, replace(judge, identity=identity)

    def read(self, requests: Requests, by_judge: Lookup, among: Mask | bool = True) -> tuple[Rows, Screened]:
        """Those `among` the requests that it has a verdict on and the judge hasn't, and those verdicts."""
        found = self._client.look_up(self._model, requests)
        stored_rows = found.stored_row_of_each
        own = np.flatnonzero(among & (stored_rows >= 0) & (by_judge.stored_row_of_each < 0))
        rows = found.stored.select(["label", "probabilities"]).take(stored_rows[own])
        numbers = pc.list_flatten(rows["probabilities"]).to_numpy().reshape(len(rows), _NUMBERS)
        return own, Screened(rows["label"].combine_chunks(), numbers)

    def write(self, requests: Requests, screened: Screened) -> None:
        numbers = pa.FixedSizeListArray.from_arrays(screened.numbers.ravel(), _NUMBERS)
        table = completion_table([Completion()]).take(np.zeros(len(requests), np.intp))
        for name, values in {"label": screened.verdicts, "probabilities": numbers}.items():
            field = table.field(name)
            table = table.set_column(table.column_names.index(name), field, values.cast(field.type))
        self._client.store(self._model, requests, table)
