"""What a run keeps of each phase that its algorithm reports."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..rl.rollout import Array, Episodes

Layout = Sequence[tuple[str, Sequence[int]]]  # the name and shape of each entry of a `state_dict`


@dataclass(repr=False)
class RecordedPhase:
    """Each of its arrays and measures is also an attribute, as in `phase.mean_return`."""

    kind: str
    episode: int  # the real episode that it belongs to, counted from 1
    arrays: dict[str, Any]  # arrays or `Episodes`, and the state of each part that changed. "real" is a real episode.
    measures: dict[str, Any] = field(default_factory=dict)  # those that a `Tally` names are added up
    seeds: dict[str, int] = field(default_factory=dict)
    functions: Sequence[str] = ()  # that did the work, each as "module:name" or "own:part"
    layouts: Mapping[str, Layout] = field(default_factory=dict)  # in a run's first phase: one for each part
    seconds: float = 0

    def __getattr__(self, name: str) -> Any:
        for named in (vars(self).get("arrays", {}), vars(self).get("measures", {})):
            if name in named:
                return named[name]
        raise AttributeError(f"This phase has no {name}.")

    def __repr__(self) -> str:
        return f"<{self.kind} of real episode {self.episode}, with {', '.join(self.arrays | self.measures)}>"


class ResumePoint(NamedTuple):
    """The parts that phases leave out, such as optimisers, as they were at the end of a real episode."""

    episode: int
    arrays: Mapping[str, Array]


def arrays_of(phase: RecordedPhase) -> dict[str, Array]:
    """Every array, with those of episodes under dotted names."""
    found: dict[str, Array] = {}
    for name, value in sorted(phase.arrays.items()):
        if isinstance(value, Episodes):
            found |= {f"{name}.{inner}": array for inner, array in vars(value).items()}
        else:
            found[name] = value
    return found


def layout_of(state: Mapping[str, Any]) -> Layout:
    return [(name, tuple(array.shape)) for name, array in state.items()]


def size_of(layout: Layout) -> int:
    return sum(math.prod(shape) for _, shape in layout)


def flatten(state: Mapping[str, Any], dtype: type = np.float32) -> Array:
    """A `state_dict` as one array. A matrix goes in column by column."""
    arrays = map(np.asarray, state.values())
    return np.concatenate([array.ravel("F" if array.ndim == 2 else "C") for array in arrays]).astype(dtype, copy=False)


def unflatten(layout: Layout, flat: Array) -> dict[str, Array]:
    state, rest = {}, flat.astype(np.float32)
    for name, shape in layout:
        size = math.prod(shape)
        state[name], rest = rest[:size].reshape(shape, order="F" if len(shape) == 2 else "C"), rest[size:]
    return state
