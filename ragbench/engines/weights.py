"""Where a local model's weights are, and what tells one set of them from another."""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from ragbench.config import ModelConfig
from ragbench.console import warn
from ragbench.errors import InputError

_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")
_MODEL_FILES = (".safetensors", ".bin", ".pt", ".gguf", ".json", ".jinja", ".model", ".txt", ".py")
_SMALL_FILES = (".json", ".jinja", ".model", ".txt", ".py", ".tiktoken")
# Options of vLLM and Transformers that change which files are loaded, or where they are kept.
_OWN_WAY_OF_LOADING = {
    *("download_dir", "load_format", "config_format", "hf_token"),
    *("cache_dir", "variant", "subfolder", "gguf_file", "use_safetensors", "token"),
}
_ONLY_ON_WORKERS = (
    "Check the path. If only the workers have it, set version to any name for these weights, such as version: v1, "
    "since the driver can't read them to tell them from others."
)
_SAMPLES, _SAMPLE_BYTES = 64, 1 << 16
# Mistral's own format has params.json where Hugging Face's has config.json. A repository may hold both formats.
_CONFIGS = ("config.json", "params.json")
# Weights are one file of such a name, or the shards that NAME.index.json lists.
_SAFETENSORS, _PICKLED, _MISTRAL = "model.safetensors", "pytorch_model.bin", "consolidated.safetensors"
# What a loader reads if the repository has it. Without some, a model loads and then behaves differently.
_OPTIONAL_FILES = [
    "config.json",
    "generation_config.json",
    "chat_template.*",
    "tokenizer.json",
    "tokenizer_config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "hf_quant_config.json",
    "configuration_*.py",
    "modeling_*.py",
    "tokenization_*.py",
]


def pin_weights(config: ModelConfig) -> str | None:
    """A hub model's commit, or a folder's fingerprint. None if only its name and `version` can tell it."""
    folder = Path(config.model).expanduser()
    if folder.is_dir():
        _check_folder(folder)
        return _fingerprint(folder)
    if not _HUB_NAME.fullmatch(config.model):
        if config.version is None:
            raise InputError(f"{config.model}: no such folder. {_ONLY_ON_WORKERS}")
        return None
    if cached := _cached_snapshot(config.model, config.revision):
        return cached.name
    return _ask_the_hub(config)


def locate_weights(model: str, revision: str | None) -> tuple[str, str | None]:
    """What to load, and at which revision. Weights on disk are given as a folder, so no hub is called.

    A download that may be unfinished keeps its name, so that the loader fetches the rest, or waits for the replica
    that is fetching it.
    """
    if (folder := Path(model).expanduser()).is_dir():
        return str(folder), None
    snapshot = _cached_snapshot(model, revision) if _HUB_NAME.fullmatch(model) else None
    if snapshot and _has_weights(snapshot) and _has_tokenizer(snapshot) and _has_optional_files(model, snapshot):
        return str(snapshot), None
    return model, revision


def is_from_the_hub(config: ModelConfig) -> bool:
    """Whether its engine would load the hub's usual files, from the usual cache."""
    is_a_name = bool(_HUB_NAME.fullmatch(config.model)) and not Path(config.model).expanduser().is_dir()
    return is_a_name and _OWN_WAY_OF_LOADING.isdisjoint(config.options)


def download_weights(model: str, revision: str | None, engine: str, share_of_disk: float) -> int:
    """Fetch what this engine will load, unless the disk would then be fuller than that. Returns the bytes fetched."""
    from huggingface_hub import snapshot_download

    if locate_weights(model, revision)[0] != model:
        return 0
    files = {each.filename: each for each in snapshot_download(model, revision=revision, dry_run=True)}
    small = [name for name in files if "/" not in name and (name.endswith(_SMALL_FILES) or "tokenizer.model" in name)]
    snapshot = Path(snapshot_download(model, revision=revision, allow_patterns=small))
    # As in `_has_weights`: a repository may hold the same weights in several formats.
    formats = [_MISTRAL] * (engine == "vllm") + [_SAFETENSORS, _PICKLED]
    listed = (_shards(snapshot, each) or [each] for each in formats)
    weights = next((names for names in listed if files.keys() >= set(names)), [])
    size = sum(files[name].file_size or 0 for name in weights if files[name].will_download)
    disk = shutil.disk_usage(snapshot)
    if not size or disk.free - size < (1 - share_of_disk) * disk.total:
        return 0
    snapshot_download(model, revision=revision, allow_patterns=weights)
    return size


def _cached_snapshot(model: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    for name in _CONFIGS:
        if isinstance(found := try_to_load_from_cache(model, name, revision=revision), str):
            return Path(found).parent
    return None


def _has_weights(snapshot: Path) -> bool:
    """Whether either engine would find all of them: vLLM takes Mistral's format if it sees it, Transformers never."""
    has_mistral = any(snapshot.glob("consolidated*.safetensors"))
    if has_mistral and not ((snapshot / "params.json").exists() and _is_whole(snapshot, _MISTRAL)):
        return False
    if not (snapshot / "config.json").exists():
        return has_mistral
    # Both engines take .bin files only where they see no safetensors.
    return _is_whole(snapshot, _SAFETENSORS if any(snapshot.glob("*.safetensors*")) else _PICKLED)


def _is_whole(folder: Path, weights: str) -> bool:
    """Only the index can tell how many shards there are: some models count theirs from 0, and some from 1."""
    return all((folder / name).exists() for name in _shards(folder, weights) or [weights])


def _shards(folder: Path, weights: str) -> list[str]:
    listed = _read_json(folder / f"{weights}.index.json").get("weight_map")
    return sorted(set(map(str, listed.values()))) if isinstance(listed, dict) else []


def _has_tokenizer(snapshot: Path) -> bool:
    """With its chat template, which may be a file of its own. Mistral's tokenizers need none."""
    if not (snapshot / "tokenizer_config.json").exists():
        return (snapshot / "tekken.json").exists() or any(snapshot.glob("tokenizer.model.v*"))
    settings = _read_json(snapshot / "tokenizer_config.json")
    has_template = "chat_template" in settings or (snapshot / "chat_template.jinja").exists()
    return has_template and (snapshot / "tokenizer.json").exists()


def _has_optional_files(model: str, snapshot: Path) -> bool:
    """By the list of the repository's files that recent hub clients keep in the cache. True if there is no list."""
    from huggingface_hub import errors, snapshot_download

    try:
        snapshot_download(model, revision=snapshot.name, allow_patterns=_OPTIONAL_FILES, local_files_only=True)
    except errors.LocalEntryNotFoundError:
        return False
    return True


def _read_json(file: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged, which is for the loader to report."""
    try:
        content = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def _fetch_config(config: ModelConfig) -> Path:
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(config.model, "config.json", revision=config.revision))
    except errors.RemoteEntryNotFoundError:
        return Path(hf_hub_download(config.model, "params.json", revision=config.revision))


def _ask_the_hub(config: ModelConfig) -> str | None:
    from huggingface_hub import errors

    try:
        return _fetch_config(config).parent.name
    except (
        errors.HfHubHTTPError,
        errors.LocalEntryNotFoundError,
        errors.HFValidationError,
        OSError,
    ) as error:
        cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
            raise InputError(
                f"{config.model}: no such folder, and the Hugging Face hub doesn't give this model. "
                "Check its name and revision, set HF_TOKEN if it is gated, or engine: openai if it is an API's."
            ) from error
    if not (config.revision or config.version):
        raise InputError(
            f"{config.model}: no such folder, not in the Hugging Face cache, and the hub can't be reached. "
            "If the workers have it, set revision or version."
        )
    warn(f"{config.model}: the hub can't be reached, so the store knows it by its revision and version.")
    return config.revision


def _check_folder(folder: Path) -> None:
    """A folder with no shard at all passes: the driver may hold only the small files of the workers' copy."""
    if not any((folder / name).is_file() for name in _CONFIGS):
        raise InputError(f"{folder}: not a model's folder, since it has no config.json or params.json.")
    formats = (_SAFETENSORS, _PICKLED, _MISTRAL)
    if any((folder / weights).exists() or _is_whole(folder, weights) for weights in formats):
        return
    for weights in formats:
        shards = _shards(folder, weights)
        missing = [name for name in shards if not (folder / name).exists()]
        if len(missing) < len(shards):
            raise InputError(
                f"{folder}: lacks {len(missing)} of the {len(shards)} files that {weights}.index.json lists, "
                f"such as {missing[0]}. Finish the download or the copy."
            )


def _fingerprint(folder: Path) -> str:
    """Small files count whole, and weights by evenly spaced samples, which any training changes."""
    digest = hashlib.blake2b(digest_size=16)
    for file in sorted(folder.iterdir()):
        if file.suffix in _MODEL_FILES and file.is_file():
            size = file.stat().st_size
            digest.update(f"{file.name}:{size}:".encode())
            with file.open("rb") as content:
                for offset in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
                    content.seek(offset, os.SEEK_SET)
                    digest.update(content.read(_SAMPLE_BYTES))
    return digest.hexdigest()
