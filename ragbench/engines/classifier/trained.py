"""Where a trained classifier is. The driver reads this much without torch."""

import hashlib
from pathlib import Path

from ragbench.errors import InputError

FILE_NAME = "classifier.safetensors"
FORMAT_VERSION = 1
# Raise it with any change to how a text is cut or a verdict is reached, so that stored verdicts aren't reused.
_METHOD_VERSION = b"2"


def trained_file(folder: str) -> Path:
    """In a folder that `ragbench train-classifier` wrote. With no folder, the one that ships with the package."""
    file = Path(folder or Path(__file__).parent).expanduser() / FILE_NAME
    if not file.is_file():
        raise InputError(
            f"{folder}: has no {FILE_NAME}. Leave `model` out for ragbench's own classifier, "
            "or give a folder that `ragbench train-classifier` wrote."
        )
    return file


def fingerprint_of(folder: str) -> str:
    return hashlib.blake2b(_METHOD_VERSION + trained_file(folder).read_bytes(), digest_size=16).hexdigest()
