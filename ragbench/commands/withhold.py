"""`ragbench withhold`: unanswerable queries from a benchmark that has evidence, with no model."""

from ragbench import files
from ragbench.commands.query_output import KIND_NAMES, show_queries, show_yields
from ragbench.config import load_dotenv
from ragbench.config.query_settings import MULTI_HOP_KINDS, WithholdConfig
from ragbench.corpus.documents import read_corpus
from ragbench.datasets import Sources, load_benchmark
from ragbench.errors import InputError
from ragbench.plan import check_lasting
from ragbench.queries.musique_full import with_unanswerable_rows
from ragbench.queries.query_set import check_folder, write_query_set
from ragbench.queries.withholding import Question, documents_of, withhold
from ragbench.redaction import redact


def withhold_evidence(config: WithholdConfig) -> None:
    load_dotenv()
    check_lasting("output_dir", config.output_dir)
    check_folder(config.output_dir, [config.benchmark.path, config.corpus and config.corpus.path])
    sources, notes = Sources(), list[str]()
    questions = _questions(config, sources, notes)
    if config.corpus:
        documents = read_corpus(config.corpus, sources, notes)
    else:
        documents = documents_of([each.item for each in questions])
    files.check_writable(config.output_dir)
    made = withhold(questions, documents, config.share, config.seed)
    if absent := [kind for kind in MULTI_HOP_KINDS if not any(each.kind == kind for each in made.queries)]:
        notes.append(
            f"no query is {' or '.join(KIND_NAMES[each] for each in absent)}. Another --share or --seed may give some."
        )
    made.notes[:0] = notes
    inputs = {redact(location): sha256 for location, sha256 in sources.hashes.items()}
    settings = config.model_dump(mode="json", exclude={"output_dir"})
    show_yields(made)
    write_query_set(config.output_dir, made, {"command": "withhold", "settings": settings, "inputs": inputs})
    show_queries(made, config.output_dir)


def _questions(config: WithholdConfig, sources: Sources, notes: list[str]) -> list[Question]:
    # A format checks that the evidence is whole only for this task.
    settings = config.benchmark.model_copy(update={"tasks": ["cheatability"]})
    name = settings.path
    if settings.format is None and sources.table(settings).find("evidence"):
        settings = settings.model_copy(update={"format": "made_queries"})
    if config.unanswerable_rows:
        return with_unanswerable_rows(settings, sources)
    benchmark = load_benchmark("benchmark", settings, sources)
    if not any(paragraph.supporting for item in benchmark.items for paragraph in item.paragraphs):
        raise InputError(
            f"{name}: its questions have no evidence to withhold. If a column has it, add --set "
            "benchmark.columns.evidence=NAME. Or write queries from its corpus with `ragbench generate`."
        )
    notes += [each for each in benchmark.notes if "distractors" not in each]
    if any("answerable false" in each for each in benchmark.notes):
        notes.append("To make those rows unanswerable queries, add --unanswerable-rows.")
    return [Question(item) for item in benchmark.items]
