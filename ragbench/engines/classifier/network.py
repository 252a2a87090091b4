"""The classifier's network. An encoder scores each sentence for each behaviour, and a small head weighs the scores.

One sentence shows that a response declines or asks, however long the rest is. An encoder that reads the response
whole learns from its length and topic instead, and fails on text of another style.

The encoder comes from the hub. Only low-rank changes to its weights (LoRA) and the heads are trained and saved, so the
file is small enough to ship with the package.
"""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from ragbench.engines.classifier.sentences import has_two_parts, sentences
from ragbench.engines.classifier.trained import FORMAT_VERSION
from ragbench.engines.local import cpu_dtype
from ragbench.errors import ModelError
from ragbench.types import BEHAVIOURS

# The tokens that are read of one sentence, and the most in one batch, padding included.
_SENTENCE_TOKENS, _BATCH_TOKENS = 56, 768
_HIDDEN = 48

Tokens = list[int]


class Network:
    def __init__(self, encoder: str, revision: str | None = None) -> None:
        """With the encoder as it was published, and untrained heads."""
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.name = encoder
        self.tokenizer, self.encoder = _load(encoder, revision)
        self.heads = new_heads(self.encoder.config.hidden_size)
        self.layers = {
            name: layer
            for name, layer in self.encoder.named_modules()
            if isinstance(layer, torch.nn.Linear) and name.startswith("encoder.layer.")
        }
        if not self.layers:
            raise ValueError("it isn't an encoder of BERT's family")
        weights = (layer.weight.detach().numpy().tobytes() for layer in self.layers.values())
        self._checksum = hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in weights)).hexdigest()

    @classmethod
    def load(cls, file: Path, encoder: str | None = None, revision: str | None = None, device: str = "cpu") -> Self:
        """`encoder` is a copy of the one that the file names, such as a folder."""
        try:
            with safe_open(file, "pt") as saved:
                about = json.loads(saved.metadata()["ragbench"])
                tensors = {name: saved.get_tensor(name).float() for name in saved.keys()}  # noqa: SIM118
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{file} is not a classifier as `ragbench train-classifier` writes it.") from error
        if about["format_version"] > FORMAT_VERSION or about["behaviours"] != list(BEHAVIOURS):
            raise ModelError(f"{file} was written by a later release of ragbench. Upgrade, or train it again.")
        network = cls(encoder or about["encoder"], revision)
        if network._checksum != about["encoder_checksum"]:
            raise ModelError(
                f"{network.name} doesn't have the weights of {about['encoder']} that the classifier was trained on. "
                "Set `revision` or `options.encoder` to those, or run `ragbench train-classifier`."
            )
        network.heads.load_state_dict({name: tensors[f"heads.{name}"] for name in network.heads.state_dict()})
        for name, layer in network.layers.items():
            layer.weight.data = layer.weight.data + tensors[f"{name}.up"] @ tensors[f"{name}.down"]
        network.encoder.to(device, getattr(torch, cpu_dtype()) if device == "cpu" else torch.float32)
        network.heads.to(device).eval()
        return network

    def saved(self, changes: Mapping[str, tuple[Any, Any]]) -> bytes:
        """`changes` has two factors for each layer, `up` and `down`, whose product is added to its weights."""
        tensors = {f"heads.{name}": tensor for name, tensor in self.heads.state_dict().items()}
        for name, (up, down) in changes.items():
            tensors |= {f"{name}.up": up, f"{name}.down": down}
        about = {
            "format_version": FORMAT_VERSION,
            "encoder": self.name,
            "encoder_checksum": self._checksum,
            "behaviours": list(BEHAVIOURS),
        }
        halved = {name: tensor.detach().half().contiguous() for name, tensor in tensors.items()}
        return bytes(save(halved, {"ragbench": json.dumps(about)}))

    def sentence_scores(self, responses: Sequence[str]) -> list[Any]:
        """For each response, the log-probability of each behaviour by each of its sentences alone."""
        split = [sentences(response) for response in responses]
        distinct = list(dict.fromkeys(sentence for each in split for sentence in each))
        # A special token that is spelt out in a response is only text.
        tokens = [_both_ends(each) for each in self.tokenizer(distinct, split_special_tokens=True)["input_ids"]]
        order = sorted(range(len(tokens)), key=lambda row: len(tokens[row]))
        vectors = torch.cat([self._vectors(batch) for batch in _batches([tokens[row] for row in order])])
        scores = self.heads["sentence"](vectors).float().log_softmax(-1)
        place = {distinct[row]: at for at, row in enumerate(order)}
        return [scores[[place[sentence] for sentence in each]] for each in split]

    def _vectors(self, batch: Sequence[Tokens]) -> Any:
        width, pad, device = len(batch[-1]), self.tokenizer.pad_token_id, self.encoder.device
        padded = torch.tensor([each + [pad] * (width - len(each)) for each in batch], device=device)
        real = torch.arange(width, device=device) < torch.tensor([[len(each)] for each in batch], device=device)
        states = self.encoder(input_ids=padded, attention_mask=real.long()).last_hidden_state.float()
        return (states * real[..., None]).sum(1) / real.sum(1, keepdim=True)

    def logits(self, questions: Sequence[str], scores: Sequence[Any]) -> Any:
        """From the sentences' highest and mean scores, and those of the first two and of the last."""
        rows = []
        for question, each in zip(questions, scores, strict=True):
            shares = each.exp()
            counts = shares.new_tensor([math.log(len(shares)) / 2, has_two_parts(question)])
            rows.append(torch.cat([shares.amax(0), shares.mean(0), shares[0], shares[:2][-1], shares[-1], counts]))
        return self.heads["response"](torch.stack(rows)).float()

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        """For each question and response, the probability of each behaviour."""
        questions, responses = zip(*pairs, strict=True)
        with torch.inference_mode():
            found: list[list[float]] = self.logits(questions, self.sentence_scores(responses)).softmax(-1).tolist()
        return found


def new_heads(width: int) -> Any:
    kinds, nn = len(BEHAVIOURS), torch.nn
    response = nn.Sequential(nn.Linear(5 * kinds + 2, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, kinds))
    return nn.ModuleDict({"sentence": nn.Linear(width, kinds), "response": response})


def _both_ends(tokens: Tokens) -> Tokens:
    """A long sentence may list what was searched, and only then say that nothing was found."""
    half = _SENTENCE_TOKENS // 2
    return tokens if len(tokens) <= _SENTENCE_TOKENS else tokens[:half] + tokens[-half:]


def _batches(shortest_first: Sequence[Tokens]) -> Iterator[list[Tokens]]:
    batch: list[Tokens] = []
    for tokens in shortest_first:
        if batch and (len(batch) + 1) * len(tokens) > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(tokens)
    yield batch


def _load(name: str, revision: str | None) -> tuple[Any, Any]:
    """From the cache if it is there, so that a node with no internet doesn't wait for the hub."""

    def load(**settings: Any) -> tuple[Any, Any]:
        encoder = AutoModel.from_pretrained(name, revision=revision, dtype=torch.float32, **settings)
        return AutoTokenizer.from_pretrained(name, revision=revision, **settings), encoder

    try:
        return load(local_files_only=True)
    except OSError:
        return load()
