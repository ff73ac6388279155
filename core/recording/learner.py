"""All that the recorder knows of an algorithm."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch

from ..errors import InputError
from ..rl.dyna import Phase
from ..rl.rollout import Array
from .phases import RecordedPhase, flatten, layout_of, size_of, unflatten


class Stateful(Protocol):
    def state_dict(self) -> Mapping[str, Any]: ...

    def load_state_dict(self, state: Any, /) -> Any: ...


@dataclass
class Fields:
    """An object whose attributes are all arrays, made `Stateful`."""

    holder: object

    def state_dict(self) -> Mapping[str, Array]:
        return vars(self.holder)

    def load_state_dict(self, state: Mapping[str, torch.Tensor]) -> None:
        vars(self.holder).update({name: tensor.numpy() for name, tensor in state.items()})


@dataclass
class Tracked:
    """A part whose state is looked at whenever a phase says that it has trained the `owner`."""

    owner: str
    part: Stateful
    history: bool = True  # false keeps only its latest state, for resuming
    dtype: type = np.float32  # with a coarser one, training goes on from the rounded numbers that were recorded
    largest: float = 1e15  # a number beyond this means that training blew up
    advice: str = ""  # what to tell the user if it does

    def saved(self) -> Array:
        return flatten(self.part.state_dict(), self.dtype)

    def load(self, flat: Array) -> None:
        if flat.shape != (size := size_of(layout := layout_of(self.part.state_dict())),):
            raise InputError(f"The {self.owner} now has {size:,} numbers, and the run recorded {flat.size:,}.")
        self.part.load_state_dict({name: torch.from_numpy(array) for name, array in unflatten(layout, flat).items()})


@dataclass
class Learner:
    """An algorithm that has been put together for one task and one set of settings."""

    start: Phase
    iterate: Callable[[int], Iterator[Phase]]  # the phases of one real episode, of which the first has it as "real"
    parts: Mapping[str, Tracked]
    remember: Callable[[RecordedPhase], None]  # take a recorded phase as what happened, as by filling a replay buffer
    last_kind: str  # a run that is over ends after its last episode's phase of this kind
