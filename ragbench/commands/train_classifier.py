"""`ragbench train-classifier`: train the classifier on the examples that ship with it, and on any of the user's."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from ragbench import files
from ragbench.console import say
from ragbench.engines.classifier.examples import read_examples, shipped_examples
from ragbench.engines.classifier.trained import FILE_NAME
from ragbench.errors import InputError


def train_classifier(
    folder: str, more: Sequence[str], *, encoder: str | None, epochs: int | None, runs: int | None, seed: int
) -> Path:
    """Returns the file that it wrote. One that was there stays until the new one is whole."""
    if not files.is_local(folder):
        raise InputError(f"--output-dir {folder}: must be a folder on this machine.")
    examples = shipped_examples() + read_examples(more)
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError("training needs torch and Transformers. Install ragbench[classifier].")
    files.check_writable(folder)
    from ragbench.engines.classifier import training
    from ragbench.engines.classifier.network import Network

    encoder, epochs = encoder or training.ENCODER, epochs or training.EPOCHS
    say(f"training {encoder} on {len(examples):,} examples")
    try:
        network = Network(encoder)
    except (OSError, ValueError) as error:
        raise InputError(f"--encoder {encoder}: can't be loaded: {error}") from error
    file = Path(folder).expanduser() / FILE_NAME
    files.write_bytes(str(file), training.train(network, examples, epochs, runs or training.RUNS, seed, say))
    return file
