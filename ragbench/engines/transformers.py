"""Transformers, for a machine without vLLM.

A batch is packed into one sequence after the rubric, and a mask lets each token see the rubric and its own
request alone. So the rubric is computed and held once, requests share what they start with, and no padding
is computed at all. Transformers' own `generate` needs padding and a copy of the rubric's cache for each request.
docs/measurements.md compares the two.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, DynamicCache, TemperatureLogitsWarper, TopPLogitsWarper

from ragbench.engines.base import Launch
from ragbench.engines.decoding import Decoder, Generated, Step
from ragbench.engines.local import Job, LocalEngine, cpu_dtype, dies_of, reusable_tokens
from ragbench.engines.tokenizer import TEMPLATE_VARIABLES, load_tokens
from ragbench.engines.weights import locate_weights
from ragbench.errors import ModelUnavailableError

# Attention is computed between all tokens of a pack, masked or not, so a longer pack is slower per token.
_PACK_TOKENS = 1536
_CHUNK_TOKENS = 512
# With `compact_weights`, so many rows of a matrix are converted at a time.
_CONVERTED_ROWS = 1024


@dataclass
class _Row:
    """One request in the pack."""

    step: Step | None = None
    # Its tokens after the rubric, and the cache index of each one that has been computed.
    ids: list[int] = field(default_factory=list)
    slots: list[int] = field(default_factory=list)
    generated: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    random: Any = None
    # How many prompt tokens were computed for its step.
    computed: int = 0


class TransformersEngine(LocalEngine):
    def load(self, launch: Launch) -> tuple[Decoder, int]:
        self._config = config = launch.config
        self._tokens = load_tokens(config, launch.revision, "transformers")
        options = {name: value for name, value in config.options.items() if name != TEMPLATE_VARIABLES}
        self._batch_size = options.pop("batch_size", 32)
        context = options.pop("max_model_len", None)
        compact = options.pop("compact_weights", False)
        name, revision = locate_weights(config.model, launch.revision)
        self._device = "cuda" if launch.on_gpu and torch.cuda.is_available() else "cpu"
        settings = {"dtype": cpu_dtype() if self._device == "cpu" else "auto", "revision": revision} | options
        _kinds_of_layer(AutoConfig.from_pretrained(name, **settings).get_text_config())
        # Newer releases would fetch kernels from the hub and run them, which needs the internet and changes results.
        settings = {"use_kernels": False} | settings
        compact = compact and settings["dtype"] == "float32"
        settings |= {"dtype": "auto"} if compact else {}
        self._model = AutoModelForCausalLM.from_pretrained(name, **settings).to(self._device).eval()
        self._dtype = torch.float32 if compact else self._model.dtype
        if compact:
            _compute_in_float32(self._model)
        ends = self._model.generation_config.eos_token_id
        self._ends = {self._tokens.eos_id, *(ends if isinstance(ends, list) else [ends])}
        self._queue: deque[tuple[Job, Step]] = deque()
        self._rows: dict[Job, _Row] = {}
        self._rubric: list[int] = []
        self._cache = DynamicCache()
        # For each token in the cache, its position in its own request.
        self._positions: list[int] = []
        shape = self._model.config.get_text_config()
        self._layers = _kinds_of_layer(shape)
        self._window = shape.sliding_window if "sliding_attention" in self._layers else None
        decoder = Decoder(self._tokens, config, min(filter(None, (shape.max_position_embeddings, context))))
        return decoder, config.concurrency or 4 * self._batch_size

    def submit(self, job: Job, step: Step) -> None:
        if job in self._rows:
            self._begin(self._rows[job], step)
        else:
            self._queue.append((job, step))

    def advance(self) -> Iterator[tuple[Job, Generated]]:
        # torch reports a lack of memory, and any fault of a GPU, as a RuntimeError.
        with torch.inference_mode(), dies_of(RuntimeError, MemoryError):
            if not any(row.step for row in self._rows.values()):
                self._pack()
            active = [(job, row) for job, row in self._rows.items() if row.step]
            logits = self._feed([row for _, row in active])
            results = [self._choose(row, scores) for (_, row), scores in zip(active, logits, strict=True)]
        return ((job, result) for (job, _), result in zip(active, results, strict=True) if result)

    def _pack(self) -> None:
        """Start on the next requests that share a rubric."""
        prompt = self._queue[0][0].prompt
        rubric = self._tokens.frame(prompt).before
        if is_new := rubric != self._rubric or not rubric:
            self._rubric, self._cache = [], DynamicCache()
            if rubric:
                self._feed([_Row(ids=list(rubric))])
            self._rubric = rubric
        elif surplus := self._cache.get_seq_length() - len(rubric):
            self._cache.crop(-surplus)
        self._rows = {}
        room = _PACK_TOKENS
        while self._queue and self._queue[0][0].prompt == prompt and len(self._rows) < self._batch_size and room > 0:
            job, step = self._queue.popleft()
            self._rows[job] = _Row(random=torch.Generator().manual_seed(self._config.seed))
            self._begin(self._rows[job], step)
            room -= len(step.ids) - len(rubric)
        next(iter(self._rows.values())).computed = len(rubric) if is_new else 0

    def _begin(self, row: _Row, step: Step) -> None:
        ids = step.ids[len(self._rubric) :]
        row.slots = row.slots[: reusable_tokens(row.ids, ids)]
        row.step, row.ids, row.generated, row.logprobs, row.computed = step, ids, [], [], 0

    def _feed(self, rows: list[_Row]) -> Any:
        """Put the rows' new tokens through the model, and return the logits after the last of each."""
        start = self._cache.get_seq_length()
        ids: list[int] = []
        positions: list[int] = []
        readers: list[int] = []
        for number, row in enumerate(rows):
            if number and not row.slots:
                # Requests arrive sorted, so the one before shares the most: often the whole question.
                row.slots = rows[number - 1].slots[: reusable_tokens(rows[number - 1].ids, row.ids)]
            new = row.ids[len(row.slots) :]
            row.computed += 0 if row.generated else len(new)
            positions += range(len(self._rubric) + len(row.slots), len(self._rubric) + len(row.ids))
            row.slots += range(start + len(ids), start + len(ids) + len(new))
            readers += [number] * len(new)
            ids += new
        self._positions[start:] = positions
        visible = torch.zeros(len(rows), start + len(ids), dtype=torch.bool, device=self._device)
        visible[:, : len(self._rubric)] = True
        for number, row in enumerate(rows):
            visible[number, row.slots] = True
        lasts = [row.slots[-1] - start for row in rows]
        logits = []
        for at in range(0, len(ids), _CHUNK_TOKENS):
            end = min(at + _CHUNK_TOKENS, len(ids))
            seen = visible[readers[at:end], : start + end].tril(start + at)
            output = self._model(
                input_ids=self._tensor([ids[at:end]]),
                position_ids=self._tensor([positions[at:end]]),
                attention_mask=self._masks(seen, positions[at:end]),
                past_key_values=self._cache,
                logits_to_keep=self._tensor([last - at for last in lasts if at <= last < end]),
            )
            logits.append(output.logits[0])
        return torch.cat(logits).float().cpu()

    def _masks(self, seen: Any, positions: list[int]) -> Any:
        """One mask or, where only some layers have a sliding window, one for each kind of layer."""

        def mask(seen: Any) -> Any:
            zeros = torch.zeros_like(seen, dtype=self._dtype)
            return zeros.masked_fill(~seen, torch.finfo(zeros.dtype).min)[None, None]

        if self._window is None or max(positions) < self._window:
            return mask(seen)
        distances = self._tensor(positions)[:, None] - self._tensor(self._positions[: seen.shape[1]])
        sliding = mask(seen & (distances < self._window))
        return {"full_attention": mask(seen), "sliding_attention": sliding} if len(self._layers) > 1 else sliding

    def _tensor(self, values: list[Any]) -> Any:
        return torch.tensor(values, dtype=torch.long, device=self._device)

    def _choose(self, row: _Row, logits: Any) -> Generated | None:
        """Add the row's next token, and return its step's result if that ends it."""
        step = row.step
        assert step is not None
        logprobs = logits.log_softmax(-1)
        if step.labels:
            row.step = None
            return Generated([], logprobs[step.labels].tolist(), computed=row.computed)
        token = step.allowed[self._sample(logits[step.allowed], row)] if step.allowed else self._sample(logits, row)
        row.generated.append(token)
        row.logprobs.append(float(logprobs[token]))
        row.ids.append(token)
        recent = self._tokens.decode(row.generated[-16:]) if step.stop else ""
        finished = token in self._ends or token in step.stop_ids or any(stop in recent for stop in step.stop)
        if not finished and len(row.generated) < step.max_tokens:
            return None
        row.step = None
        return Generated(row.generated, row.logprobs, finished, row.computed)

    def _sample(self, logits: Any, row: _Row) -> int:
        if not self._config.temperature or (row.step and row.step.greedy):
            return int(logits.argmax())
        scores = TemperatureLogitsWarper(self._config.temperature)(None, logits[None])
        if self._config.top_p:
            scores = TopPLogitsWarper(self._config.top_p)(None, scores)
        # Each request has its own generator, so that its sample doesn't depend on its batch. What a seed draws
        # depends on the order of the tokens, so changing this order would change stored results.
        weights, tokens = scores[0].softmax(-1).sort(descending=True)
        return int(tokens[torch.multinomial(weights, 1, generator=row.random)])


def _compute_in_float32(model: Any) -> None:
    """The large matrices stay in the checkpoint's 16 bits, and are converted as they are used, which loses nothing."""
    for module in model.modules():
        if type(module) is torch.nn.Linear:
            module.forward = partial(_linear_in_float32, module)
        elif type(module) is torch.nn.Embedding:
            module.register_forward_hook(lambda _module, _inputs, output: output.float())
        else:
            for weights in module.parameters(recurse=False):
                weights.data = weights.data.float()


def _linear_in_float32(layer: Any, inputs: Any) -> Any:
    # On AMD's processors, oneDNN multiplies these pieces more than twice as fast as torch's default library.
    if inputs.is_cpu and inputs.numel() and torch.backends.mkldnn.is_available():
        inputs = inputs.to_mkldnn()
    pieces = [
        torch.nn.functional.linear(inputs, rows.float()).to_dense() for rows in layer.weight.split(_CONVERTED_ROWS)
    ]
    return torch.cat(pieces, dim=-1) + (0 if layer.bias is None else layer.bias.float())


def _kinds_of_layer(shape: Any) -> set[str]:
    """A layer that carries a state from token to token would mix up the requests of a pack, and is refused."""
    alike = "sliding_attention" if getattr(shape, "sliding_window", None) else "full_attention"
    layers = set(getattr(shape, "layer_types", None) or getattr(shape, "layers_block_type", None) or [alike])
    if layers - {"full_attention", "sliding_attention"}:
        raise ModelUnavailableError("its layers aren't all plain attention, which needs engine: vllm.")
    return layers
