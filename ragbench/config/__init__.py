"""A run's settings, and how they are read."""

from ragbench.config.loading import ConfigSource, load_config, load_dotenv
from ragbench.config.schema import (
    BenchmarkConfig,
    CheckJudgeConfig,
    Config,
    FallbackConfig,
    FileConfig,
    JudgeConfig,
    ModelConfig,
    ResponsesConfig,
    SystemConfig,
)

__all__ = [
    "BenchmarkConfig",
    "CheckJudgeConfig",
    "Config",
    "ConfigSource",
    "FallbackConfig",
    "FileConfig",
    "JudgeConfig",
    "ModelConfig",
    "ResponsesConfig",
    "SystemConfig",
    "load_config",
    "load_dotenv",
]
