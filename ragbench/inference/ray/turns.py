"""Which models may run at the same time, how many GPUs each may have, and which stay loaded between calls."""

import math
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from ragbench.inference.ray.execution import Execution

# What a model occupies. One on the CPU uses every core; one that calls an API or a function needs only a process.
Resource = Literal["gpus", "cpu", "process"]
# How much there is of a resource: in all, under None, and of a GPU model's `accelerator_type`, under that name.
Capacity = Mapping[str | None, float]

_ROUNDING = 1e-6


@dataclass(eq=False)
class Share:
    """So many replicas, each of which takes `size` of the resource."""

    resource: Resource
    replicas: int = 1
    size: float = 1
    accelerator_type: str | None = None
    # How many replicas the model has work for.
    wanted: int = 1

    @property
    def needs(self) -> Hashable:
        return self.resource, self.replicas, self.size, self.accelerator_type

    def competes_with(self, other: "Share") -> bool:
        types = {self.accelerator_type, other.accelerator_type} - {None}
        return other is not self and other.resource == self.resource and len(types) < 2


class Turns:
    """A model holds a share from when it starts until it is ended. Any thread may call any method."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._held: list[Share] = []
        self._waiting: list[Share] = []
        self._kept: list[tuple[Hashable, Execution, Share]] = []

    def fits(self, share: Share, capacity: Capacity) -> bool:
        """Whether it fits beside the models that are loaded. Alone, any model may try."""
        with self._changed:
            alone = not any(map(share.competes_with, self._held))
            return alone or self._spare(share, capacity) >= share.replicas

    @contextmanager
    def waiting(self, share: Share) -> Iterator[None]:
        """Meanwhile, no other model grows into what comes free."""
        with self._changed:
            self._waiting.append(share)
        try:
            yield
        finally:
            with self._changed:
                self._waiting.remove(share)
                self._changed.notify_all()

    def take(self, share: Share, capacity: Capacity, wait_s: float) -> bool:
        """Take the share if it fits within so many seconds.

        Of models that want the same, the one that has waited longest goes first, as its weights were fetched first.
        """

        def is_next() -> bool:
            alike = (each for each in self._waiting if each.needs == share.needs)
            return next(alike, share) is share and self.fits(share, capacity)

        with self._changed:
            if taken := self._changed.wait_for(is_next, wait_s):
                self._held.append(share)
            return taken

    def has_rivals(self, share: Share) -> bool:
        with self._changed:
            return any(map(share.competes_with, self._held + self._waiting))

    def resize(self, share: Share, replicas: int, capacity: Capacity) -> None:
        """Shrink the share to so many replicas, or grow it towards that.

        It may take an equal part at once, and more only of what the others don't want for theirs.
        """
        with self._changed:
            share.wanted = replicas
            if replicas < share.replicas:
                share.replicas = replicas
                self._changed.notify_all()
            elif not any(map(share.competes_with, self._waiting)) and (spare := self._spare(share, capacity)) > 0:
                rivals = list(filter(share.competes_with, self._held))
                part = math.ceil(min(capacity.values()) / (1 + len(rivals)))
                owed = sum(max(min(each.wanted, part // each.size) - each.replicas, 0) * each.size for each in rivals)
                more = max(part // share.size - share.replicas, spare - math.ceil(owed / share.size), 0)
                share.replicas = min(replicas, share.replicas + min(int(more), spare))

    def give_back(self, share: Share) -> None:
        with self._changed:
            self._held.remove(share)
            self._changed.notify_all()

    def end(self, execution: Execution, share: Share) -> None:
        try:
            execution.end()
        finally:
            self.give_back(share)

    def keep(self, model: Hashable, execution: Execution, share: Share) -> None:
        with self._changed:
            share.wanted = share.replicas
            self._kept.append((model, execution, share))

    def resume(self, model: Hashable) -> tuple[Execution, Share] | None:
        """The model's kept execution, if it has one, which is now the caller's to keep again or end."""
        return self._remove(lambda kept, _: kept == model)

    def release(self, resource: Resource | None = None) -> None:
        """End the kept models that hold this resource, or all of them."""
        while kept := self._remove(lambda _, share: resource in (None, share.resource)):
            self.end(*kept)

    def _spare(self, share: Share, capacity: Capacity) -> int:
        """How many more of the share's replicas there is room for."""
        held = [each for each in self._held if each.resource == share.resource]
        spare = min(
            amount - sum(each.replicas * each.size for each in held if kind in (None, each.accelerator_type))
            for kind, amount in capacity.items()
        )
        return int((spare + _ROUNDING) // share.size)

    def _remove(self, wanted: Callable[[Hashable, Share], bool]) -> tuple[Execution, Share] | None:
        with self._changed:
            for index, (model, execution, share) in enumerate(self._kept):
                if wanted(model, share):
                    del self._kept[index]
                    return execution, share
        return None
