"""A configured model, checked and pinned before anything loads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import SecretStr

from ragbench import plugins
from ragbench.config import JudgeConfig, ModelConfig, SystemConfig
from ragbench.engines import engine_kind, engine_name
from ragbench.engines.classifier.trained import fingerprint_of
from ragbench.engines.weights import pin_weights
from ragbench.inference import keys
from ragbench.inference.function import find_function, source_fingerprint
from ragbench.inference.requests import digest

Role = Literal["system", "judge", "fallback", "generator"]

# Options that decide how fast a model runs, or what fits in it, but not what it says.
_CAPACITY_OPTIONS = {
    "batch_size",
    "block_size",
    "compact_weights",
    "cpu_offload_gb",
    "disable_log_stats",
    "download_dir",
    "enable_chunked_prefill",
    "enable_prefix_caching",
    "encoder",
    "enforce_eager",
    "gpu_memory_utilization",
    "hf_token",
    "kv_cache_memory_bytes",
    "max_model_len",
    "max_num_batched_tokens",
    "max_num_seqs",
}


@dataclass(frozen=True)
class Model:
    role: Role
    name: str
    config: ModelConfig
    # The hash of all that decides the model's results. It names the model's folder in the store.
    identity: str
    # The hash of the settings after a change of which a stored failure is tried again.
    limits: str
    revision: str | None = None
    api_key: SecretStr | None = None
    # As in Launch.
    trusted: bool = True
    # The hash of a function's source. Results that were stored with another one aren't reused.
    fingerprint: str | None = None

    @property
    def title(self) -> str:
        """What results call a judge or a fallback."""
        return self.config.model or self.config.engine

    def __str__(self) -> str:
        return f"{self.role} {self.name if self.role == 'system' else self.title}"


def can_change_unseen(config: ModelConfig) -> bool:
    """Whether this is a user's own function or server, whose answers can change while its config doesn't."""
    return isinstance(config, SystemConfig) and bool(config.callable or config.base_url)


def gpus_for_a_replica(config: ModelConfig, cluster_has_gpus: bool) -> float:
    if config.gpus is not None:
        return config.gpus
    kind = engine_kind(config)
    needs_gpu = config.tensor_parallel > 1 or config.accelerator_type or kind.needs_gpu()
    return config.tensor_parallel if needs_gpu or (kind.is_local and cluster_has_gpus and not kind.is_classifier) else 0


def check_model(role: Role, name: str, config: ModelConfig, judge: JudgeConfig | None = None) -> Model:
    """Raises InputError for a missing key, a function that won't load, or weights that don't exist.

    A system on the same server as the run's `judge`, or as its fallback, may be sent the default key.
    """
    engine, kind = engine_name(config), engine_kind(config)
    api_key = revision = fingerprint = None
    if (url := keys.server_url(config)) != config.base_url:
        config = config.model_copy(update={"base_url": url})
    if kind.needs_key:
        api_key = keys.api_key(name, config)
    elif isinstance(config, SystemConfig) and config.callable:
        function = find_function(config)
        fingerprint = source_fingerprint(config, function) if config.version is None else None
    elif plugins.is_plugin(engine):
        plugins.load(engine)
    elif kind.is_classifier:
        revision = fingerprint_of(config.model)
    elif kind.is_local:
        revision = pin_weights(config)

    decisive = {
        "model",
        "version",
        "base_url",
        "temperature",
        "top_p",
        "seed",
        "max_tokens",
        "batch_invariant",
    }
    decisive |= {"callable", "thinking", "retrieved_path"}
    settings = config.model_dump(mode="json", include=decisive, exclude_defaults=True)
    if revision and Path(config.model).expanduser().is_dir():
        settings.pop("model", None)  # The fingerprint stays the same when the folder moves.
    options = {key: value for key, value in config.options.items() if key not in _CAPACITY_OPTIONS}
    unseen = (name, config.params) if isinstance(config, SystemConfig) and can_change_unseen(config) else None
    identity = digest(engine, revision, settings, options, unseen)
    limits = digest(config.options, config.tensor_parallel, config.gpus, *filter(None, [config.accelerator_type]))
    return Model(role, name, config, identity, limits, revision, api_key, keys.is_trusted(config, judge), fingerprint)
