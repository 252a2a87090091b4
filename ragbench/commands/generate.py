"""`ragbench generate`: have a model write queries from a corpus, and keep those that pass every check."""

from collections import Counter

import numpy as np

from ragbench import files
from ragbench.commands.dry_run import work_of
from ragbench.commands.query_output import show_queries, show_yields, write_review_sample
from ragbench.config import load_dotenv
from ragbench.config.query_settings import MULTI_HOP_KINDS, GenerateConfig
from ragbench.console import say
from ragbench.datasets import Sources
from ragbench.errors import EXIT_INCOMPLETE
from ragbench.inference.client import InferenceClient
from ragbench.inference.models import Model, check_model
from ragbench.inference.usage import Usage
from ragbench.plan import check_lasting
from ragbench.queries.candidates import Candidate, request_for
from ragbench.queries.generation import Preparation, generate_queries, prepare
from ragbench.queries.generator import Generator, Reply, Request, as_requests
from ragbench.queries.grouping import ChunkGroup
from ragbench.queries.model_checks import comparison
from ragbench.queries.query_set import QuerySet, check_folder, main_cause, write_query_set
from ragbench.redaction import redact
from ragbench.report import printing, terminal

# Settings that don't decide what is written.
_NOT_RECORDED = {"output_dir", "store", "gpu_wait_s", "max_gpus"}
# About as long as a question or a quote.
_SENTENCE_CHARACTERS = 150


def generate(config: GenerateConfig, *, dry_run: bool, retry_failed: bool, review: int | None) -> int:
    """Returns the exit code."""
    variables, sources = load_dotenv(), Sources()
    check_lasting("output_dir", config.output_dir)
    check_lasting("store", config.store_location)
    check_folder(config.output_dir, [config.corpus.path, config.withheld and config.withheld.path])
    prepared = prepare(config, sources)
    model = check_model("generator", "model", config.model)
    if dry_run:
        with InferenceClient(config, retry_failed=retry_failed, dry_run=True) as client:
            _show_work(prepared, client, model)
        return 0
    for note in prepared.notes:
        say(f"note: {note}")
    files.check_writable(config.output_dir, config.store_location)
    with InferenceClient(config, variables, retry_failed=retry_failed) as client:
        generator = Generator(client, model)
        made = generate_queries(prepared, generator)
        usage = client.usage[model.role, model.name]

    made.notes.extend(_notes_on_losses(prepared, made))
    made_by = {
        "command": "generate",
        "settings": config.model_dump(mode="json", exclude=_NOT_RECORDED, fallback=repr),
        "inputs": {redact(location): sha256 for location, sha256 in sources.hashes.items()},
        "model_revision": model.revision,
    }
    show_yields(made)
    printing.line(f"\n{_usage_line(usage)}")
    write_query_set(config.output_dir, made, made_by)
    show_queries(made, config.output_dir)
    if review:
        write_review_sample(made, config.output_dir, review, config.seed)
    if generator.to_retry:
        say(f"{generator.to_retry:,} requests failed, and their candidates were dropped. Run it again to retry them.")
    return EXIT_INCOMPLETE if generator.to_retry else 0


def _notes_on_losses(prepared: Preparation, made: QuerySet) -> list[str]:
    asked = {group.query_id: group.kind for group in prepared.groups}
    notes = []
    for kind in dict.fromkeys(asked.values()) if made.queries else ():
        own = [each for each in made.dropped if asked[each.query.id] == kind]
        if own and not any(each.kind == kind for each in made.queries):
            notes.append(f"no {kind} query is left. {main_cause(own)}")
    for each in made.yields:
        if each["check"] == "not_known" and each["dropped"] - each["failed"] > each["checked"] / 2:
            notes.append("the model seems to know this corpus. To keep what it recalls: --set skip_checks=not_known")
    return notes


def _usage_line(usage: Usage) -> str:
    cost = f", for {usage.cost:,.2f}" if usage.cost else ""
    tokens = f"{usage.prompt_tokens:,} tokens in and {usage.completion_tokens:,} out"
    return f"{usage.calls:,} model calls ({tokens}{cost}); {usage.stored:,} replies were stored already."


def _show_work(prepared: Preparation, client: InferenceClient, model: Model) -> None:
    checking: list[Request] = []
    for candidate in map(_typical_candidate, prepared.groups):
        for check in (each for each in prepared.checks if each.applies(candidate)):
            requests = check.requests(candidate)
            checking += requests + [comparison(candidate, candidate.answer)] * len(requests) * check.compares_answers
    writing = work_of(client, model, as_requests([request_for(group) for group in prepared.groups]))
    at_most = work_of(client, model, as_requests(checking).take(np.arange(0)), as_requests(checking))
    kinds = Counter(group.kind for group in prepared.groups)
    printing.table("Candidates", ("Kind", "To write"), kinds.items())
    notes = [f"note: {each}" for each in prepared.notes]
    notes.append("The checks are counted as if every candidate reached each one, and none of them were stored.")
    terminal.show_calls([writing | {"model": f"{model}, writing"}, at_most | {"model": "checking, at most"}], notes)


def _typical_candidate(group: ChunkGroup) -> Candidate:
    """What is asked about it is as long as for a real one."""
    openings = {number: each.chunk.text[:_SENTENCE_CHARACTERS] for number, each in enumerate(group.passages, start=1)}
    quotes = openings if group.kind in MULTI_HOP_KINDS else {}
    return Candidate(group, Reply("", None, None), openings[1], "an answer", openings[1], quotes)
