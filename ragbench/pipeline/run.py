"""A run from start to finish: load, answer, judge, reduce, write. docs/architecture.md walks through it."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from ragbench import files
from ragbench.config import Config, load_dotenv
from ragbench.inference.client import InferenceClient
from ragbench.judging.calibration import load_calibrations
from ragbench.judging.deciders import decide
from ragbench.judging.labelling import Labelling
from ragbench.judging.verdicts import Verdicts
from ragbench.pipeline.answer import Answering
from ragbench.pipeline.items import item_rows, judged_rows
from ragbench.pipeline.provenance import describe_run
from ragbench.pipeline.trace_rows import collect_traces
from ragbench.plan import load_plan
from ragbench.results.folder import Results, write_results
from ragbench.results.reduce import reduce
from ragbench.results.tracking import check_tracking, log_results


def run(config: Config, *, retry_failed: bool = False) -> Results:
    started, times = datetime.now(UTC), dict[str, float]()

    with _stage(times, "load"):
        variables = load_dotenv()
        plan = load_plan(config)
        labelling, calibrations = Labelling(plan), load_calibrations(plan)
        files.check_writable(config.output_dir, config.store_location)
        if config.tracking:
            check_tracking()

    with InferenceClient(config, variables, retry_failed=retry_failed) as client:
        with _stage(times, "answer"), closing(Answering(plan, client).responses()) as responses:
            rows = {each: labelling.attach(item_rows(each, plan.schema, plan.note), each) for each in responses}
            waiting = plan.in_order(rows)

        with _stage(times, "judge"):
            verdicts = Verdicts(plan, waiting)
            judging = decide(verdicts, plan, client, calibrations)

    with _stage(times, "reduce"):
        groups = [judged_rows(group, each, verdicts.rows_of(each)) for each, group in waiting.items()]
        del verdicts  # Writing needs the memory.
        traces = collect_traces(waiting, plan.spool)
        summary = reduce(groups, describe_run(plan, client.usage.values(), judging, started, times), traces)

    results = Results(config.output_dir, summary, groups, traces)
    write_results(results)
    if config.tracking:
        log_results(results)
    return results


@contextmanager
def _stage(times: dict[str, float], name: str) -> Iterator[None]:
    start = time.monotonic()
    yield
    times[name] = round(time.monotonic() - start, 3)
