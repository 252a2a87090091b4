"""Which API key a model has, and which servers may be sent the default one."""

import os
from urllib.parse import urlsplit

from pydantic import SecretStr

from ragbench.config import JudgeConfig, ModelConfig, SystemConfig
from ragbench.config.schema import DEFAULT_KEY_ENV
from ragbench.engines import engine_kind
from ragbench.errors import InputError

_OPENAI = "https://api.openai.com"
_PORTS = {"http": 80, "https": 443}


def server_url(config: ModelConfig) -> str | None:
    """The config's `base_url`, or else the one that the engine takes from the environment."""
    variable = engine_kind(config).base_url_env
    return config.base_url or (os.environ.get(variable) if variable else None) or None


def is_own_server(config: ModelConfig) -> bool:
    """Whether the model is served from an address that isn't OpenAI's."""
    return _origin(server_url(config) or _OPENAI) != _origin(_OPENAI)


def is_trusted(config: ModelConfig, judge: JudgeConfig | None) -> bool:
    """Whether the server may have the default key unasked, with its organisation and project."""
    if config.api_key_env is None:
        return False
    if not isinstance(config, SystemConfig) or not is_own_server(config):
        return True
    if "api_key_env" in config.model_fields_set and config.api_key_env == DEFAULT_KEY_ENV:
        return True
    judges: list[ModelConfig] = [judge, *filter(None, [judge.fallback]), *judge.checks.values()] if judge else []
    return _origin(server_url(config) or _OPENAI) in {_origin(server_url(each) or _OPENAI) for each in judges}


def api_key(name: str, config: ModelConfig) -> SecretStr | None:
    variable = config.api_key_env
    if variable is None:
        if server_url(config) is None:
            raise InputError(f"{name}: api_key_env is null, but OpenAI needs a key. Leave it out, or set base_url.")
        return None
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{name}: the key in {variable} has characters that are not printable ASCII. Copy it again.")
    if key:
        return SecretStr(key)
    # A server of the user's own may need no key.
    if server_url(config) and "api_key_env" not in config.model_fields_set:
        return None
    if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:
        raise InputError(
            f"{name}: no API key. This is a Ray job, which has neither your shell's variables nor a .env that git "
            f"ignores or the runtime environment excludes. Set {variable} on the head node before `ray start`. Or "
            "put it in a file there, and begin the job's command with: python -m dotenv -f /path/to/keys.env run --"
        )
    raise InputError(f"{name}: no API key. Set {variable} in the environment or in a .env file.")


def _origin(url: str) -> tuple[str, str | None, int | None]:
    try:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname, parts.port or _PORTS.get(parts.scheme)
    except ValueError as error:
        raise InputError(f"{url}: not a server's address: {error}.") from None
