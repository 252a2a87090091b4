"""Every setting of a run. docs/config.md describes them."""

import datetime
import os
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PlainSerializer,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ragbench import files
from ragbench.errors import InputError, suggestion
from ragbench.plugins import is_plugin

ENGINES = ("vllm", "openai", "transformers", "auto")
# The one engine that needs no model's name. It can only judge.
CLASSIFIER = "classifier"
EVERY_BENCHMARK = "*"
DEFAULT_KEY_ENV = "OPENAI_API_KEY"
# The one query that a server's address may have, which is Azure's. Any other might hold a key.
API_VERSION = re.compile(r"api-version=(\d{4}-\d\d-\d\d(-preview)?|preview|latest|v\d)")
FAILURE_MARKERS = ("No answer.", "Response failure", "Empty Response")
DECLINE_PHRASES = (
    "unanswerable",
    "unknown",
    "insufficient information",
    "not enough information",
    "no information",
    "cannot be determined",
    "I don't know",
    "I do not know",
    "I can't answer",
    "I cannot answer",
)

T = TypeVar("T")


def _path_as_text(value: Any) -> Any:
    return str(value) if hasattr(value, "__fspath__") else value


def _source(value: Any) -> Any:
    if hasattr(value, "__fspath__"):
        return str(value)
    if (isinstance(value, str) and value) or type(value).__name__ == "DataFrame":
        return value
    raise ValueError("must be a path, a URI or a DataFrame")


def _function(value: Any) -> Any:
    if isinstance(value, str) or callable(value):
        return value
    raise ValueError("must be module:name or a function")


def _version(value: Any) -> Any:
    if isinstance(value, float):
        raise ValueError("must be in quotes, since YAML reads 1.10 and 1.1 as one number")
    return value.isoformat() if isinstance(value, datetime.date) else value


def _describe(value: Any) -> str:
    if isinstance(value, str):
        return value
    if callable(value):
        name = getattr(value, "__qualname__", type(value).__qualname__)
        return f"{getattr(value, '__module__', '')}:{name}"
    return f"DataFrame of {len(value)} rows"


# A path, a URI or, from Python, a pandas DataFrame.
Source = Annotated[Any, AfterValidator(_source), PlainSerializer(_describe)]
Function = Annotated[str | Callable[..., Any], BeforeValidator(_function), PlainSerializer(_describe)]
Location = Annotated[str, BeforeValidator(_path_as_text), Field(min_length=1)]
OneOrMore = Annotated[list[T], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Values = Annotated[
    list[T],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple | range) else [value]),
    Field(min_length=1),
]
Version = Annotated[str, BeforeValidator(_version)]
Fraction = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _no_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key}. {suggestion(str(key), cls.model_fields)}")
        return given


class FileConfig(Section):
    path: Source
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    sheet: str | None = None
    encoding: str | None = None
    # The keys under which a JSON file has its rows, with dots between them.
    rows: str | None = None
    where: dict[str, Any] = {}
    # Maps ragbench's name for a column to the file's: {question: prompt, answers: gold}.
    columns: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, given: Any) -> Any:
        return given if isinstance(given, dict | FileConfig) else {"path": given}


class BenchmarkConfig(FileConfig):
    format: str | None = None
    tasks: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    split: str | None = None
    limit: PositiveInt | None = None
    seed: NonNegativeInt = 0
    answer_separator: Annotated[str, Field(min_length=1)] | None = None
    slices: OneOrMore[str] = []
    as_of: datetime.date | None = None
    distractors: NonNegativeInt | None = None
    max_splits: PositiveInt = 7
    closed_book: bool = True
    # The cut-offs of the retrieval metrics.
    k: Values[PositiveInt] | None = None
    answerable_benchmark: str | None = None
    joint_weights: tuple[Fraction, Fraction] = (0.7, 0.3)

    @field_validator("joint_weights")
    @classmethod
    def _weights_sum_to_one(cls, weights: tuple[float, float]) -> tuple[float, float]:
        if abs(sum(weights) - 1) > 1e-9:
            raise ValueError("the weights of accuracy and of the acceptable ratio must sum to 1")
        return weights


class CorpusConfig(FileConfig):
    """A table of documents, or a folder of text and Markdown files."""

    # In characters.
    chunk_size: Annotated[int, Field(ge=50)] = 1000


class ResponsesConfig(FileConfig):
    # A list makes each column a system.
    column: str | Annotated[list[str], Field(min_length=1)] | None = None
    system_column: str | None = None
    label_column: str | list[str] | None = None
    label_task: str | None = None
    label_check: str | None = None
    labelled_by: str = "unspecified"
    labels_random: bool = True
    # Columns to give means and percentiles of, besides those that are named like times, costs and token counts.
    numbers: OneOrMore[str] = []

    @model_validator(mode="after")
    def _one_way_to_split(self) -> Self:
        columns = self.column if isinstance(self.column, list) else None
        if columns and self.system_column:
            raise ValueError("give either a list of columns or system_column")
        labels = self.label_column
        if labels and (len(labels) if isinstance(labels, list) else 1) != (len(columns) if columns else 1):
            raise ValueError("label_column must name one column for each response column")
        return self


class Prices(Section):
    """The price of a million input tokens, and of a million output tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat

    def of(self, prompt_tokens: int, completion_tokens: int) -> float:
        return (prompt_tokens * self.input + completion_tokens * self.output) / 1e6


def model_settings(shorthand: str) -> dict[str, str]:
    engine, _, model = shorthand.partition(":")
    if shorthand == CLASSIFIER:
        return {"engine": CLASSIFIER}
    if engine not in (*ENGINES, CLASSIFIER) or not model:
        raise ValueError(
            f"must be a mapping of settings, {CLASSIFIER}, or ENGINE:MODEL with one of {', '.join(ENGINES)}"
        )
    return {"engine": engine, "model": model}


class ModelConfig(Section):
    engine: str = "auto"
    model: Location = ""
    revision: Version | None = None
    version: Version | None = None
    options: dict[str, Any] = {}
    temperature: NonNegativeFloat = 0.0
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    seed: NonNegativeInt = 0
    max_tokens: PositiveInt | None = None

    replicas: PositiveInt | None = None
    tensor_parallel: PositiveInt = 1
    gpus: NonNegativeFloat | None = None
    # Ray's name for a kind of GPU, such as H100.
    accelerator_type: Annotated[str, Field(min_length=1)] | None = None
    batch_invariant: bool = False
    concurrency: PositiveInt | None = None

    base_url: str | None = None
    # None sends no key.
    api_key_env: str | None = DEFAULT_KEY_ENV
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    timeout_s: PositiveFloat = 300
    outage_s: PositiveFloat = 300
    prices: Prices | None = None

    @field_validator("engine")
    @classmethod
    def _known_engine(cls, engine: str) -> str:
        if engine == CLASSIFIER and not issubclass(cls, _Judge):
            raise ValueError("the classifier can only be the judge, or the model of a check")
        if engine not in (known := (*ENGINES, CLASSIFIER)) and not is_plugin(engine):
            raise ValueError(f"unknown engine {engine}. {suggestion(engine, known)}")
        return engine

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if url is not None and (parts.scheme not in ("http", "https") or not parts.hostname):
            raise ValueError("must start with http:// or https://")
        if parts.username or (parts.query and not API_VERSION.fullmatch(parts.query)):
            raise ValueError(
                "must hold no login or query, except Azure's api-version; "
                "put the key in the variable that api_key_env names"
            )
        return url

    @field_validator("api_key_env")
    @classmethod
    def _name_of_a_variable(cls, name: str | None) -> str | None:
        if name is not None and (not name.isidentifier() or (len(name) >= 24 and not name.isupper())):
            raise ValueError("must be the name of an environment variable, not the key itself")
        return name

    @model_validator(mode="before")
    @classmethod
    def _engine_and_model(cls, given: Any) -> Any:
        return model_settings(given) if isinstance(given, str) else given

    @model_validator(mode="after")
    def _settings_suit_the_engine(self) -> Self:
        if self.base_url and self.engine in ("vllm", "transformers", "auto", CLASSIFIER):
            raise ValueError("base_url needs engine: openai")
        if self.tensor_parallel > 1 and self.engine in ("openai", "transformers", CLASSIFIER):
            raise ValueError("tensor_parallel needs engine: vllm")
        if self.gpus is not None and self.tensor_parallel > 1 and self.gpus != self.tensor_parallel:
            raise ValueError("gpus must equal tensor_parallel, or be left out")
        if self.gpus is not None and self.gpus > 1 and not self.gpus.is_integer():
            raise ValueError("gpus above 1 must be a whole number")
        if self.accelerator_type and (self.gpus == 0 or self.engine == "openai"):
            raise ValueError("accelerator_type is for a model that runs on the cluster's GPUs")
        return self


class SystemConfig(ModelConfig):
    responses: dict[str, ResponsesConfig] | None = None
    models: Annotated[list[Location], Field(min_length=1)] | None = None
    callable: Function | None = None
    benchmarks: OneOrMore[str] | None = None
    params: dict[str, Any] = {}
    prompt: str | None = None
    thinking: bool = False
    uses_given_context: bool = False
    shortens_prompts: bool = False
    corpus: dict[str, CorpusConfig] | None = None
    top_k: PositiveInt | None = None
    # Where a server's reply has the chunks that it retrieved, such as choices.0.message.context.citations.
    retrieved_path: Annotated[str, Field(min_length=1)] | None = None
    # One system for each combination of these values. Each of those has only its own values here.
    grid: dict[str, Values[Any]] = {}

    @field_validator("responses", "corpus", mode="before")
    @classmethod
    def _one_file_for_every_benchmark(cls, given: Any) -> Any:
        by_benchmark = given is None or (isinstance(given, dict) and "path" not in given)
        return given if by_benchmark else {EVERY_BENCHMARK: given}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        model = self.model or (not self.callable and "model" in self.grid)
        if sum(bool(kind) for kind in (self.responses, model, self.models, self.callable)) != 1:
            raise ValueError("give exactly one of responses, model, models and callable")
        if self.responses and (unused := self.model_fields_set - {"responses", "version"}):
            raise ValueError(f"{', '.join(sorted(unused))} has no effect on responses that already exist")
        if self.grid:
            return self  # Each combination is checked, with its values filled in.
        if self.retrieved_path and (self.engine != "openai" or self.corpus or self.callable):
            raise ValueError("retrieved_path is for a server that retrieves for itself: engine: openai, and no corpus")
        if self.params and not (self.callable or self.base_url):
            raise ValueError("params are for a callable or a base_url; a model takes options")
        if self.corpus and self.callable:
            raise ValueError("corpus is for a model; a callable does its own retrieval")
        if self.top_k and not self.corpus:
            raise ValueError("top_k needs a corpus; a callable or a base_url takes it under params")
        if self.corpus and "{context}" in (self.prompt or "") and "{question}" not in (self.prompt or ""):
            raise ValueError("a prompt with {context} needs {question} too")
        return self

    def corpus_for(self, benchmark: str) -> CorpusConfig | None:
        corpora = self.corpus or {}
        return corpora.get(benchmark) or corpora.get(EVERY_BENCHMARK)

    def file_for(self, benchmark: str) -> ResponsesConfig | None:
        files = self.responses or {}
        return files.get(benchmark) or files.get(EVERY_BENCHMARK)


class FallbackConfig(ModelConfig):
    model: Location
    mode: Literal["reasoned", "direct"] = "reasoned"
    max_requests: NonNegativeInt | None = None


class CascadeConfig(Section):
    threshold: Fraction = 0.9
    agreement: Fraction | None = None
    max_share: Fraction = 1.0
    to: Literal["reasoned", "fallback"] | None = None

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if self.agreement is not None and "threshold" in self.model_fields_set:
            raise ValueError("give either threshold or agreement")
        return self


class ScreenConfig(Section):
    # A sample can't prove an agreement of 1.
    agreement: Annotated[float, Field(ge=0.8, le=0.999)] = 0.97
    seed: NonNegativeInt = 0


class _Judge(ModelConfig):
    model: Annotated[str, BeforeValidator(_path_as_text), Field(validate_default=True)] = ""

    @field_validator("model")
    @classmethod
    def _has_a_model(cls, model: str, others: ValidationInfo) -> str:
        if not model and others.data.get("engine", CLASSIFIER) != CLASSIFIER:
            raise ValueError(f"is required, unless the engine is {CLASSIFIER}")
        return model


class CheckJudgeConfig(_Judge):
    """The model of one check. Without a `mode`, it has that of the judge's first pass."""

    mode: Literal["reasoned", "direct"] | None = None


class JudgeConfig(_Judge):
    mode: Literal["reasoned", "direct", "cascade"] = "reasoned"
    explain: Literal["none", "failures", "all"] = "none"
    # "fit", "offsets", or the calibration.json of an earlier run.
    calibration: Location | None = None
    cascade: CascadeConfig = CascadeConfig()
    fallback: FallbackConfig | None = None
    checks: dict[str, CheckJudgeConfig] = {}
    screen: ScreenConfig | None = None
    self_test: Literal["warn", "stop", "skip"] = "warn"

    @field_validator("screen", mode="before")
    @classmethod
    def _on_or_off(cls, given: Any) -> Any:
        return ({} if given else None) if isinstance(given, bool) else given

    @model_validator(mode="after")
    def _settings_suit_the_mode(self) -> Self:
        if "cascade" in self.model_fields_set and self.mode != "cascade":
            raise ValueError("cascade settings need mode: cascade")
        if self.cascade.to == "fallback" and self.fallback is None:
            raise ValueError("cascade.to is fallback, but there is no fallback")
        if self.calibration == "offsets" and self.self_test == "skip":
            raise ValueError("calibration: offsets is fitted on the self-test, so that can't be skipped")
        if self.screen and (self.calibration == "fit" or self.cascade.agreement is not None):
            raise ValueError(
                "screen can't go with `calibration: fit` or `cascade.agreement`, which need the judge's verdict on "
                "every labelled item. Run those without it, and then give their calibration.json or cascade.threshold"
            )
        reasons = self.mode == "cascade" and (self.fallback is None or self.cascade.to == "reasoned")
        if reasons and self.engine == CLASSIFIER:
            raise ValueError("the classifier can't reason, so its cascade must go to a fallback")
        return self


def _gpus_of_the_cluster() -> int | None:
    """A cluster's own file can set this variable on the head, for every job that is submitted there."""
    value = os.environ.get("RAGBENCH_MAX_GPUS", "").strip()
    if value and not value.isdecimal():
        raise InputError(f"RAGBENCH_MAX_GPUS is {value!r}. Set it to a whole number of GPUs, such as 8.")
    return int(value) if value else None


class RunningConfig(Section):
    """The settings that every command needs to run a model."""

    output_dir: Location = "results"
    store: Location | None = None
    gpu_wait_s: NonNegativeFloat = 900
    max_gpus: NonNegativeInt | None = Field(default_factory=_gpus_of_the_cluster)

    @property
    def store_location(self) -> str:
        return self.store or files.join(self.output_dir, "store")


class JudgingConfig(RunningConfig):
    """The settings that judging needs. `check-judge` uses these alone, since it has no benchmark."""

    judge: JudgeConfig | None = None
    # A file, or a version of the built-in prompt, such as v1.
    prompts: dict[str, Location] = {}


class Config(JudgingConfig):
    benchmarks: Annotated[dict[str, BenchmarkConfig], Field(min_length=1)]
    systems: dict[str, SystemConfig] = {}
    failure_markers: list[str] = list(FAILURE_MARKERS)
    decline_phrases: list[str] = list(DECLINE_PHRASES)
    min_coverage: Fraction = 0.0
    tracking: Literal["mlflow"] | None = None

    @property
    def all_failure_markers(self) -> list[str]:
        """`$ERROR$` is never an answer, so it is a marker whatever the list holds, unless the list is empty."""
        return [*self.failure_markers, "$ERROR$"] if self.failure_markers else []

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        named = [
            (f"systems.{name}", benchmark)
            for name, system in self.systems.items()
            for benchmark in (*(system.responses or system.benchmarks or ()), *(system.corpus or ()))
            if benchmark != EVERY_BENCHMARK
        ] + [
            (f"benchmarks.{name}.answerable_benchmark", benchmark.answerable_benchmark)
            for name, benchmark in self.benchmarks.items()
            if benchmark.answerable_benchmark
        ]
        for where, name in named:
            if name not in self.benchmarks:
                raise ValueError(f"{where}: no benchmark {name}. {suggestion(name, self.benchmarks)}")
        return self
