"""A system under test: where its responses come from, and which evaluations it can take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from ragbench.config import JudgeConfig, ModelConfig, SystemConfig
from ragbench.config.remedies import settings_at
from ragbench.console import shorten
from ragbench.datasets import Sources, Wanted, load_responses
from ragbench.engines import is_local
from ragbench.engines.chat import without_thoughts
from ragbench.errors import InputError
from ragbench.inference.function import find_function, names_closed_book
from ragbench.inference.keys import is_own_server
from ragbench.inference.models import Model, Role, can_change_unseen
from ragbench.plan.evaluations import Evaluation, distinct_inputs, responses_key
from ragbench.plan.system_responses import SystemResponses, spooled, with_markers_as_errors
from ragbench.spool import Spool
from ragbench.tasks import BUILT_IN_CHECKS, CHEATABILITY
from ragbench.types import Response, Responses, Setting

if TYPE_CHECKING:
    from ragbench.plan.reference_rag import Retriever

_UNMATCHED_EXAMPLES = 5

# It takes the arguments of `check_model`.
ModelCheck = Callable[[Role, str, ModelConfig, JudgeConfig | None], Model | None]


@dataclass(frozen=True, eq=False)
class System:
    name: str
    config: SystemConfig
    evaluations: Sequence[Evaluation]
    # For a system that ragbench runs: its model, or why that can't be loaded.
    model: Model | None = None
    problem: str | None = None
    # For each setting in which it may have seen more than it was shown, a caveat for the figures' `note`.
    caveats: Mapping[Setting, str] = field(default_factory=dict)
    # For a model with a `corpus`, what searches it, by benchmark.
    retrievers: Mapping[str, "Retriever"] = field(default_factory=dict)
    # For one whose responses are in files: those responses, the labels that occur in each benchmark's file, and for
    # each file that doesn't match its benchmark exactly, an entry of `run.matching` in summary.json.
    responses: Mapping[Evaluation, SystemResponses] = field(default_factory=dict)
    labels: Mapping[str, frozenset[bool | str]] = field(default_factory=dict)
    matching: Sequence[dict[str, Any]] = ()

    def retriever_for(self, evaluation: Evaluation) -> "Retriever | None":
        """A probe shows paragraphs of its own, and nothing is retrieved for it."""
        return None if evaluation.probes else self.retrievers.get(evaluation.benchmark.name)


def system_to_run(
    name: str,
    config: SystemConfig,
    evaluations: Sequence[Evaluation],
    judge: JudgeConfig | None,
    notes: list[str],
    check: ModelCheck,
) -> System:
    taken = []
    for evaluation in evaluations:
        if config.benchmarks and evaluation.benchmark.name not in config.benchmarks:
            continue
        if reason := _cannot_run(evaluation, config):
            notes.append(f"{name}: {evaluation} is skipped, since {reason}.")
        else:
            taken.append(evaluation)
    try:
        model = check("system", name, config, judge)
        return System(name, config, taken, model=model, caveats=_caveats(config) if model else {})
    except InputError as error:
        if not is_local(config):
            raise InputError(f"system {name}: {error}") from error
        # One model that can't be found must not stop the rest of a sweep.
        return System(name, config, taken, problem=f"system {name}: {error}")


def _caveats(config: SystemConfig) -> dict[Setting, str]:
    if config.callable:
        if names_closed_book(find_function(config)):
            return {}
        return {"closed_book": "this function may have retrieved, since it has no closed_book parameter"}
    # A server that is given a corpus is a bare model.
    if config.corpus or not is_own_server(config):
        return {}
    caveats: dict[Setting, str] = {"closed_book": "this server may have retrieved, since it can't be told not to"}
    # With a `base_url` in the config, such a server isn't probed at all.
    if not (config.base_url or config.uses_given_context):
        caveats["probe"] = (
            "the server that OPENAI_BASE_URL names may have retrieved what the probe deleted "
            "(if it doesn't retrieve, set uses_given_context: true)"
        )
    return caveats


def system_from_files(
    name: str,
    config: SystemConfig,
    evaluations: Sequence[Evaluation],
    sources: Sources,
    spool: Spool,
    failure_markers: Sequence[str],
    notes: list[str],
) -> System:
    """Reads and checks its files. Their text goes to the spool, so only one system's is ever in memory."""
    files = _read_files(name, config, evaluations, sources)
    responses: dict[Evaluation, SystemResponses] = {}
    labels, matching = {}, []
    for benchmark, file in files.items():
        taken = []
        for evaluation in (each for each in evaluations if each.benchmark.name == benchmark):
            if reason := _lacks_responses(evaluation, file):
                notes.append(f"{name}: {evaluation} is skipped, since {reason}.")
            else:
                taken.append(evaluation)
        every = [_after_thoughts(each) for each in (*file.by_item.values(), *file.by_input.values())]
        table = spooled(every, spool)
        table = with_markers_as_errors(table, spool, failure_markers)
        by_item = {item_id: row for row, item_id in enumerate(file.by_item)}
        by_input = {input_id: row for row, input_id in enumerate(file.by_input, start=len(by_item))}
        responses |= {each: SystemResponses.picked(each, name, spool, table, by_input, by_item) for each in taken}
        labels[benchmark] = frozenset(each.label for each in every if each.label is not None)
        if (missing := _count_missing(taken, file)) or file.unmatched:
            examples = [shorten(question, 200) for question in file.unmatched[:_UNMATCHED_EXAMPLES]]
            counts = {"missing": missing, "unmatched": len(file.unmatched)}
            matching.append({"benchmark": benchmark, "system": name, **counts, "examples": examples})
    notes += [note for file in files.values() for note in file.notes]
    return System(name, config, list(responses), responses=responses, labels=labels, matching=matching)


def _read_files(
    name: str, config: SystemConfig, evaluations: Sequence[Evaluation], sources: Sources
) -> dict[str, Responses]:
    """By benchmark."""
    by_benchmark: dict[str, list[Evaluation]] = {}
    for evaluation in evaluations:
        by_benchmark.setdefault(evaluation.benchmark.name, []).append(evaluation)
    named = config.responses or {}
    files = {}
    for benchmark, own in by_benchmark.items():
        if file := config.file_for(benchmark):
            shared = benchmark not in named and len(by_benchmark) > 1
            inputs = cache(partial(distinct_inputs, own))
            with settings_at(f"benchmarks.{benchmark}", responses_key(name, config, benchmark, sources)):
                files[benchmark] = load_responses(
                    file, own[0].benchmark, own[0].config, sources, inputs, _wanted(own), shared
                )
    files = {benchmark: responses for benchmark, responses in files.items() if responses.by_item or responses.by_input}
    # In a file that serves every benchmark, a row is unmatched only if none of them has it.
    sharing = [benchmark for benchmark in files if benchmark not in named]
    strays = [set(files[benchmark].unmatched) for benchmark in sharing]
    for benchmark in sharing:
        unmatched = (each for each in files[benchmark].unmatched if all(each in stray for stray in strays))
        files[benchmark] = replace(files[benchmark], unmatched=tuple(unmatched))
    if not files:
        raise InputError(f"system {name}: its responses have no question in common with any benchmark.")
    return files


def _after_thoughts(response: Response) -> Response:
    """A thinking model's response is what follows its thoughts, as it is for a system that ragbench runs."""
    if (text := without_thoughts(response.text)) is None:
        return replace(response, text="", error="the response is a thought that never ends")
    # Any other response keeps its spacing, which is part of its verdict's key in the store.
    return response if text == response.text.strip() else replace(response, text=text)


def _wanted(evaluations: Sequence[Evaluation]) -> Wanted:
    checks = [*(check for each in evaluations for check in each.description.checks), *BUILT_IN_CHECKS]
    return Wanted(
        retrieved=any(each.task.uses_retrieved for each in evaluations),
        retrieved_ids=any(item.evidence_ids for item in evaluations[0].benchmark.items),
        probe_fields=CHEATABILITY.name in evaluations[0].benchmark.tasks,
        choices=tuple(dict.fromkeys(choice for check in checks for choice in check.choices)),
    )


def _lacks_responses(evaluation: Evaluation, file: Responses) -> str | None:
    answered = file.by_input and any(shown.id in file.by_input for each in evaluation.inputs for shown in each)
    if evaluation.probes:
        reason = "its file has no input_id for these inputs; `ragbench export` writes them"
        if file.by_item and "equivalence" not in evaluation.benchmark.tasks:
            reason += ". To score its answers, pass --task equivalence, or set tasks: [equivalence]"
        return None if answered else reason
    if evaluation.task.needs_retrieved:
        responses = (*file.by_item.values(), *file.by_input.values())
        if any(each.retrieved is not None for each in responses):
            return None
        if any(each.retrieved_ids is not None for each in responses):
            return "its file has the chunks' ids, but not their text" if evaluation.is_judged else None
        return "its file has no retrieval_list. If the chunks have another name, set `columns: {retrieved: NAME}`"
    return None if answered or file.by_item else "its file has no reply to a plain question"


def _count_missing(evaluations: Sequence[Evaluation], file: Responses) -> int:
    """The items that have no response of their own, nor one to each input that they need."""
    missing = {item.id for each in evaluations for item in each.items if item.id not in file.by_item}
    if file.by_input:
        missing &= {
            item.id
            for each in evaluations
            for item, inputs in zip(each.items, each.inputs, strict=True)
            if any(shown.id not in file.by_input for shown in inputs if shown.setting != "closed_book")
        }
    return len(missing)


def _cannot_run(evaluation: Evaluation, config: SystemConfig) -> str | None:
    if evaluation.probes and can_change_unseen(config) and not (config.uses_given_context or config.corpus):
        return "it could retrieve what the probe deleted; set uses_given_context: true if it doesn't"
    has_chunks = config.callable or config.retrieved_path or config.corpus_for(evaluation.benchmark.name)
    if evaluation.task.needs_retrieved and not has_chunks:
        return "only a file, a function, a model with a corpus or a server with a retrieved_path can give chunks"
    return None
