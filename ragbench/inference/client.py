"""Complete these requests with this model: the one way in which systems, the judge and the fallback are called."""

import threading
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ragbench.config.schema import Config, RunningConfig
from ragbench.console import say, warn
from ragbench.engines import engine_name
from ragbench.errors import ModelError, ModelUnavailableError
from ragbench.inference.early_stop import Evidence
from ragbench.inference.models import Model
from ragbench.inference.progress import progress
from ragbench.inference.requests import COMPLETION, RESULT, Requests, Rows, completion_table, unpack
from ragbench.inference.store import Store
from ragbench.inference.usage import Usage, count_refused, note_on_refused
from ragbench.spool import Spool
from ragbench.types import LASTING_FAILURES, OVER_BUDGET, Completion

if TYPE_CHECKING:
    from ragbench.inference.ray.scheduler import Scheduler, Update

_SAVE_EVERY_S = 2
_TIDY_EVERY_S = 120


@dataclass(frozen=True)
class Lookup:
    """What the store has for some requests. Identical requests count as one distinct request."""

    # For each request, which distinct request it is.
    distinct: Rows
    # For each distinct request, its first row among the requests, and its row in `stored` or -1.
    first: Rows
    stored_row: Rows
    stored: pa.Table
    # What `engine: auto` had picked for the stored rows.
    runtimes: frozenset[str] = frozenset()

    @property
    def lacking(self) -> Rows:
        """The distinct requests that have to be made."""
        return np.flatnonzero(self.stored_row < 0)

    @property
    def stored_row_of_each(self) -> Rows:
        """For each request, distinct or not, its row in `stored` or -1."""
        return self.stored_row[self.distinct]

    @property
    def reused(self) -> int:
        return int((self.stored_row >= 0).sum())


@dataclass(frozen=True)
class Completed:
    """A completion for each request, whose texts, chunks and `fields` are ids in the requests' spool.

    If the model stopped early, the requests that it didn't reach have failed with that cause.
    """

    table: pa.Table
    stopped: ModelError | None = None


class InferenceClient:
    """Starts Ray only once the store lacks something, or to learn what `engine: auto` would pick."""

    def __init__(
        self, config: RunningConfig, variables: Iterable[str] = (), *, retry_failed: bool = False, dry_run: bool = False
    ) -> None:
        """`variables` names the environment variables that the workers should have too.

        A `dry_run` can't ask the cluster what `engine: auto` would pick, and counts the results of any pick as stored.
        """
        self._dry_run = dry_run
        self._runtimes: dict[tuple[str, str], set[str]] = {}
        self.usage: dict[tuple[str, str], Usage] = {}
        self._store, self._retry_failed = Store(config.store_location), retry_failed
        markers = config.all_failure_markers if isinstance(config, Config) else []
        self._markers = [each.strip().lower() for each in markers]
        self._scheduler_settings = (config.gpu_wait_s, list(variables), config.max_gpus)
        self._scheduler: Scheduler | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._scheduler:
            self._scheduler.close()

    def connect(self) -> "Scheduler":
        """Call it on the main thread before completing on others: Ray's processes die with their thread."""
        if self._scheduler is None:
            from ragbench.inference.ray.scheduler import Scheduler

            self._scheduler = Scheduler(*self._scheduler_settings)
        return self._scheduler

    def release(self) -> None:
        """Unload a model that was kept loaded."""
        if self._scheduler:
            self._scheduler.release()

    def runtimes(self, model: Model) -> set[str]:
        """The engines, devices and dtypes that `engine: auto` would pick for the model now."""
        if (key := (model.identity, model.limits)) not in self._runtimes:
            self._runtimes[key] = self.connect().runtimes(model)
        return self._runtimes[key]

    def look_up(self, model: Model, requests: Requests, *, any_failure: bool = False) -> Lookup:
        """With `any_failure`, it also finds the failures that a call would try again."""

        def usable(rows: pa.Table) -> pa.Table:
            if rows["failure"].null_count < len(rows) and not any_failure:
                still_fails = pc.and_(pc.equal(rows["limits"], model.limits), not self._retry_failed)
                rows = rows.filter(pc.or_(pc.is_null(rows["failure"]), still_fails))
            if model.role == "system" and self._markers:
                # A failure marker means that the system crashed, so it is asked again.
                said = pc.utf8_lower(pc.utf8_trim_whitespace(rows["text"]))
                rows = rows.filter(pc.invert(pc.is_in(said, pa.array(self._markers, said.type))))
            if model.fingerprint:
                rows = _unknown_or_among(rows, "fingerprint", [model.fingerprint])
            return _spooled(rows.drop_columns(["limits", "fingerprint"]), requests.spool)

        encoded = requests.keys.dictionary_encode()
        distinct = encoded.indices.to_numpy()
        stored = self._store.read(model.identity, encoded.dictionary, usable)
        if _runtimes_in(stored) and not self._dry_run:
            stored = _unknown_or_among(stored, "runtime", self.runtimes(model))
        rows = pc.index_in(encoded.dictionary, value_set=stored["key"]).fill_null(-1).to_numpy().astype(np.intp)
        first = np.unique(distinct, return_index=True)[1]
        runtimes = _runtimes_in(stored.select(["runtime"]).take(rows[rows >= 0]))
        return Lookup(distinct, first, rows, stored.select(COMPLETION.names), runtimes)

    def complete(
        self,
        model: Model,
        requests: Requests,
        *,
        found: Lookup | None = None,
        budget: int | None = None,
        concurrent_models: int = 1,
        keep_loaded: bool = False,
        upcoming: int = 0,
        stopped: ModelError | None = None,
        hard: bool = False,
    ) -> Completed:
        """`found` spares a second look-up. With a `budget`, at most so many requests are sent, the first ones first.

        `concurrent_models` is how many models share the GPUs. With `keep_loaded`, the model waits for another call.
        With `upcoming`, these requests only test the model before a call with so many, and it waits for that call.
        If the model has `stopped` already, only the store is read.
        Requests that were picked for being `hard` may mostly lack evidence without that stopping the run.
        """
        found = found or self.look_up(model, requests)
        lacking = found.lacking[:budget]
        spooled = partial(_spooled, spool=requests.spool)
        usage = self.usage.setdefault((model.role, model.name), Usage.of(model))
        usage.requests += len(found.first)
        usage.stored += found.reused
        usage.add_runtimes(found.runtimes)
        rows, tables = found.stored_row.copy(), [found.stored]
        reused = found.stored.select(["failure", "error", "refused"]).take(rows[rows >= 0])
        if refused := count_refused(reused["refused"]):
            usage.add_refused(refused)
            warn(f"{model}: stored {note_on_refused(refused)}")
        evidence = Evidence(requests, found.first, stops=not (upcoming or hard))
        evidence.add(found.first[rows >= 0], reused, stored=True)
        stopped = stopped or evidence.error(str(model))
        if len(lacking) and not stopped:
            say(f"{model}: {len(lacking):,} requests to make, {found.reused:,} stored")
            to_make = found.first[lacking]
            arrivals = _Arrivals(self._store, model, requests.keys, to_make, spooled, evidence)
            updates = self.connect().run(
                model, requests.take(to_make), budget, concurrent_models, keep_loaded or bool(upcoming), upcoming
            )
            stopped = self._follow(model, updates, arrivals, len(to_make), upcoming)
            new = pa.concat_tables(arrivals.tables)
            rows[lacking[new["row"].to_numpy()]] = len(found.stored) + np.arange(len(new))
            tables.append(new.select(COMPLETION.names))
            usage.add(new, model.config.prices)
            usage.add_runtimes(_runtimes_in(new))
        self._store.tidy(model.identity)
        unreached = Completion(failure="error", error=str(stopped)) if stopped else OVER_BUDGET
        table = pa.concat_tables([*tables, spooled(completion_table([unreached]))])
        rows[rows < 0] = len(table) - 1
        return Completed(table.take(rows[found.distinct]), stopped)

    def stored(self, model: Model, requests: Requests) -> pa.Table:
        """A completion for each request, with no call: those that the store lacks have failed. It is no usage."""
        found = self.look_up(model, requests, any_failure=True)
        absent = completion_table([Completion(failure="error", error="it isn't in the store")])
        table = pa.concat_tables([found.stored, _spooled(absent, requests.spool)])
        return table.take(np.where(found.stored_row < 0, len(table) - 1, found.stored_row)[found.distinct])

    def count_stored(self, model: Model, requests: Requests) -> int:
        """How many of the distinct requests the store has any result for, usable or not."""
        stored = self._store.read(
            model.identity, requests.keys, lambda rows: rows.select(["key", "failure", "created"])
        )
        return len(stored["key"].unique())

    def has_first_release_results(self, model: Model) -> bool:
        return self._store.has_format_1(model.identity)

    def store_unreadable(self, model: Model, requests: Requests, errors: Sequence[str]) -> None:
        """Store that a judge gave no verdict on these requests, so that a rerun needn't load it."""
        found = self.look_up(model, requests)
        new = found.first[found.lacking]
        failures = completion_table([Completion(failure="no_verdict", error=errors[row]) for row in new])
        self.store(model, requests.take(new), failures)

    def store(self, model: Model, requests: Requests, completions: pa.Table) -> None:
        """Store results that no replica gave, as if this model had."""
        if len(requests) and engine_name(model.config) == "auto":
            completions = completions.append_column("runtime", pa.repeat(min(self.runtimes(model)), len(requests)))
        self._store.append(model.identity, requests.keys, completions, model.limits)

    def _follow(
        self, model: Model, updates: "Generator[Update, None, None]", arrivals: "_Arrivals", count: int, upcoming: int
    ) -> ModelError | None:
        """Take in the results of `count` requests. Returns why the model stopped early, if it did."""
        usage = self.usage[model.role, model.name]
        error: ModelError | None = ModelUnavailableError("its replicas ended before their work did.")
        earlier_s = usage.busy_s
        # Saving comes before the replicas are ended, which a second Ctrl-C or a SIGKILL may not wait for.
        with progress(str(model), count) as show, closing(updates), closing(arrivals):
            for update in updates:
                arrivals.add(update.results)
                show(arrivals.count)
                for note in update.notes:
                    warn(f"{model}: {note}")
                if update.loaded and usage.engine == "auto":
                    usage.engine = update.loaded[0]
                    say(f"{model}: engine auto picked {usage.engine}")
                usage.busy_s = round(earlier_s + update.busy_s, 3)
                usage.loads += len(update.loaded)
                if no_evidence := arrivals.evidence.error(str(model)):
                    return no_evidence
                if arrivals.count == count or update.error:
                    error = None if arrivals.count == count else update.error
                    break
        left = f"{upcoming or count - arrivals.count:,} of its requests are left"
        return error and type(error)(f"{model}: {str(error).rstrip('.')}. {left}.")


class _Arrivals:
    """Results as they stream in. Each request's first is kept, and is saved to the store within seconds."""

    def __init__(
        self,
        store: Store,
        model: Model,
        keys: pa.Array,
        to_make: Rows,
        spooled: Callable[[pa.Table], pa.Table],
        evidence: Evidence,
    ) -> None:
        """`keys` and `evidence` are of all requests. A result's row counts among those in `to_make`."""
        self.count, self.evidence = 0, evidence
        self.tables = [spooled(RESULT.empty_table())]
        self._store, self._model, self._keys, self._spooled = store, model, keys.take(to_make), spooled
        self._to_make = to_make
        self._seen = np.zeros(len(to_make), dtype=bool)
        self._unsaved: list[pa.Table] = []
        self._last_save = self._last_tidy = time.monotonic()

    def add(self, results: Sequence[bytes]) -> None:
        if results:
            table = pa.concat_tables(map(unpack, results)).combine_chunks()
            # A replica that Ray took for dead may yet report what another has redone.
            rows, firsts = np.unique(table["row"].to_numpy(), return_index=True)
            table = table.take(np.sort(firsts[~self._seen[rows]]))
            self._seen[rows] = True
            self._unsaved.append(table)
            self.count += len(table)
            self.evidence.add(self._to_make[table["row"].to_numpy()], table)
        if time.monotonic() - self._last_save >= _SAVE_EVERY_S:
            self.close()
        if time.monotonic() - self._last_tidy >= _TIDY_EVERY_S:
            self._last_tidy = time.monotonic()
            threading.Thread(target=self._store.tidy, args=(self._model.identity,), daemon=True).start()

    def close(self) -> None:
        self._last_save = time.monotonic()
        if self._unsaved:
            table = pa.concat_tables(self._unsaved).combine_chunks()
            lasting = table.filter(pc.is_in(table["failure"], pa.array([None, *LASTING_FAILURES])))
            keys = self._keys.take(lasting["row"])
            model = self._model
            self._store.append(model.identity, keys, lasting.drop_columns("row"), model.limits, model.fingerprint)
            self._unsaved = []
            self.tables.append(self._spooled(table))


def _unknown_or_among(rows: pa.Table, column: str, values: Iterable[str]) -> pa.Table:
    return rows.filter(pc.is_in(rows[column], pa.array([None, *values], pa.string())))


def _runtimes_in(rows: pa.Table) -> frozenset[str]:
    return frozenset(pc.unique(rows["runtime"]).drop_null().to_pylist())


def _spooled(completions: pa.Table, spool: Spool) -> pa.Table:
    """With ids in place of their text."""
    columns = {name: spool.add(completions[name]) for name in ("text", "fields")}
    columns |= {name: spool.add_lists(completions[name]) for name in ("retrieved", "retrieved_ids")}
    return pa.table({name: columns.get(name, completions[name]) for name in completions.column_names})
