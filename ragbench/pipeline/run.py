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
from ragbench.pipeline.items import item_rows, with_verdicts
from ragbench.pipeline.provenance import describe_run
from ragbench.plan import load_plan
from ragbench.results.folder import Results, write_results
from ragbench.results.reduce import reduce


def run(config: Config, *, retry_failed: bool = False) -> Results:
    started, times = datetime.now(UTC), dict[str, float]()

    with _stage(times, "load"):
        variables = load_dotenv()
        plan = load_plan(config)
        labelling, calibrations = Labelling(plan), load_calibrations(plan)
        files.check_writable(config.output_dir, config.store_location)

    with InferenceClient(config, variables, retry_failed=retry_failed) as client:
        with _stage(times, "answer"), closing(Answering(plan, client).responses()) as responses:
            rows = {each: labelling.attach(item_rows(each, plan.schema, plan.note), each) for each in responses}
            waiting = plan.in_order(rows)

        with _stage(times, "judge"):
            verdicts = Verdicts(plan, waiting)
            self_test = decide(verdicts, plan, client, calibrations)

    with _stage(times, "reduce"):
        groups = [with_verdicts(group, verdicts.rows_of(each)) for each, group in waiting.items()]
        del verdicts  # Writing needs the memory.
        summary = reduce(groups, describe_run(plan, client.usage.values(), self_test, started, times))

    results = Results(config.output_dir, summary, groups)
    write_results(results)
    return results


@contextmanager
def _stage(times: dict[str, float], name: str) -> Iterator[None]:
    start = time.monotonic()
    yield
    times[name] = round(time.monotonic() - start, 3)
