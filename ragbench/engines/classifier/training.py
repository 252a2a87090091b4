"""Trains the classifier. The same examples and seed give the same network on the same kind of processor."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from ragbench.engines.classifier.examples import TrainingExample, varied
from ragbench.engines.classifier.network import Network, new_heads
from ragbench.engines.local import cpu_dtype
from ragbench.types import BEHAVIOURS

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
EPOCHS, RUNS = 3, 3
_RANK, _SCALE = 16, 2.0
_BATCH = 24
_LEARNING_RATE, _HEAD_LEARNING_RATE = 1e-3, 1e-2
_INDEX = {behaviour: index for index, behaviour in enumerate(BEHAVIOURS)}
# An example has no labels on its sentences. Those that don't show its behaviour may be any of these.
_BESIDE = {
    "answers": ("says_nothing",),
    "denies": ("answers", "corrects_premise", "says_nothing"),
    "guesses": ("answers", "declines", "says_nothing"),
    "answers_part": ("answers", "declines", "says_nothing"),
    "hedges": ("answers", "declines", "says_nothing"),
    "asks": ("answers", "declines", "covers_readings", "says_nothing"),
    "corrects_premise": ("answers", "denies", "declines", "asks", "says_nothing"),
    "names_medium": ("answers", "declines", "asks", "says_nothing"),
    "declines": ("answers", "says_nothing"),
    "covers_readings": ("answers", "says_nothing"),
    "says_nothing": (),
    "other_language": (),
}
# How likely a sentence is taken to be none of those, as when an answer has a caveat.
_STRAY = 0.03
# Sentences are scored too well in training, so the head that weighs them learns from log-probabilities with noise.
_FLOOR, _NOISE = -5.0, 1.2


def train(
    network: Network, examples: Sequence[TrainingExample], epochs: int, runs: int, seed: int, say: Callable[[str], None]
) -> bytes:
    """Returns the content of the classifier's file.

    Each run starts from the same weights and sees the examples in another order. One run takes a few odd sentences for
    refusals, and another run others, so the mean of their weights errs less (a "model soup", arXiv:2203.05482).
    """
    torch.manual_seed(seed)
    draw = random.Random(seed)
    network.heads = new_heads(network.encoder.config.hidden_size)
    # Dropout stays off: on a CPU, drawing its masks takes as long as all the rest.
    network.encoder.requires_grad_(False).to(getattr(torch, cpu_dtype()))
    changes = {name: _add_change(layer) for name, layer in network.layers.items()}
    factors = [factor for pair in changes.values() for factor in pair]
    trained = [*factors, *network.heads.parameters()]
    start = [each.detach().clone() for each in trained]
    ends: dict[Any, list[Any]] = {each: [] for each in trained}
    for run in range(runs):
        for each, first in zip(trained, start, strict=True):
            each.data = first.clone()
        for epoch, loss in enumerate(_losses_by_epoch(network, factors, examples, epochs, draw)):
            say(f"run {run + 1} of {runs}, epoch {epoch + 1} of {epochs}: loss {loss:.3f}")
        for each in trained:
            ends[each].append(each.detach().clone())
    for each in network.heads.parameters():
        each.data = torch.stack(ends[each]).mean(0)
    # Set side by side, the runs' factors multiply to the sum of their changes.
    return network.saved(
        {name: (_SCALE / runs * torch.cat(ends[up], 1), torch.cat(ends[down])) for name, (up, down) in changes.items()}
    )


def _losses_by_epoch(
    network: Network, factors: list[Any], examples: Sequence[TrainingExample], epochs: int, draw: random.Random
) -> Iterator[float]:
    """One run of training."""
    groups = [{"params": factors}, {"params": network.heads.parameters(), "lr": _HEAD_LEARNING_RATE}]
    optimiser = torch.optim.AdamW(groups, _LEARNING_RATE, fused=True)
    starts = range(0, len(examples), _BATCH)
    steps = epochs * len(starts)
    # The rate rises over the first twentieth of the steps, and then falls to nothing.
    rates = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(20 * (step + 1), steps - step) / steps)
    for _ in range(epochs):
        shuffled, total = draw.sample(list(varied(examples, draw)), len(examples)), 0.0
        for start in starts:
            loss = _loss(network, shuffled[start : start + _BATCH])
            loss.backward()
            total += loss.item()
            torch.nn.utils.clip_grad_norm_(factors, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            rates.step()
        yield total / len(starts)


def _loss(network: Network, batch: Sequence[TrainingExample]) -> Any:
    """The response must get its behaviour, some sentence must show it, and no sentence may show a conflicting one."""
    scores = network.sentence_scores([each.response for each in batch])
    noisy = [(each.detach().clamp(min=_FLOOR) + _NOISE * torch.randn_like(each)).log_softmax(-1) for each in scores]
    logits = network.logits([each.question for each in batch], noisy)
    loss = cross_entropy(logits, torch.tensor([_INDEX[each.behaviour] for each in batch]), label_smoothing=0.02)
    for example, own in zip(batch, scores, strict=True):
        shares, behaviour = own.exp(), example.behaviour
        best = shares.amax(0)
        shown = best[_INDEX[behaviour]]
        if behaviour in ("guesses", "answers_part", "hedges") and len(shares) > 1:
            # These may be spread over a sentence that declines and another that answers.
            shown = torch.maximum(shown, best[_INDEX["declines"]] * best[_INDEX["answers"]])
        fitting = shares[:, [_INDEX[each] for each in (behaviour, *_BESIDE[behaviour])]].sum(1)
        loss = loss - ((shown + 1e-6).log() + (fitting + _STRAY).log().sum() / len(shares) ** 0.5) / len(batch)
    return loss


def _add_change(layer: Any) -> tuple[Any, Any]:
    """The two factors of a change to the layer's weights, which starts as none."""
    up = torch.nn.Parameter(torch.zeros(layer.out_features, _RANK))
    down = torch.nn.Parameter(torch.randn(_RANK, layer.in_features) / layer.in_features**0.5)
    layer.register_forward_hook(partial(_changed_output, up, down))
    return up, down


def _changed_output(up: Any, down: Any, _layer: Any, inputs: tuple[Any], output: Any) -> Any:
    return output + (inputs[0] @ down.T.to(output.dtype)) @ (_SCALE * up.T).to(output.dtype)
