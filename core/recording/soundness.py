"""Checks on recorded phases, so that screens can trust them.

Training and reading a file apply the same checks, so whatever was recorded can be opened.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..errors import InputError
from ..rl.extensions.actions import Continuous
from ..rl.rollout import Array, Episodes
from ..tasks.task import MAX_TIME_LIMIT, Task
from .phases import RecordedPhase, arrays_of, size_of

DTYPES = (np.float32, np.float16, np.int32, np.int8, np.uint8, np.bool_)
ABSURD, MOST_EPISODES = 1e15, 64
ROUNDING = 0.01  # the share by which a phase that is trained again may differ


class Past(Protocol):
    phases: list[RecordedPhase]


def largest(array: Array) -> float:
    """The largest magnitude, or not a number."""
    if array.dtype == np.float16:  # NumPy compares halves slowly, and without a sign their bits sort as they do
        return float((array.view(np.uint16) & 0x7FFF).max().view(np.float16))
    return float(np.abs(array).max())


@dataclass
class Inspector:
    task: Task
    sizes: dict[str, int] | None = None  # of each part's state

    def check(self, phase: RecordedPhase, run: Past) -> None:
        """Refuse `phase` unless it can follow those of `run`."""
        if self.sizes is None:
            self.sizes = {name: size_of(layout) for name, layout in [*run.phases, phase][0].layouts.items()}
        if complaint := self._complaint(phase, run.phases, self.sizes):
            raise InputError(f"Phase {len(run.phases)} {complaint}.")

    def _complaint(self, phase: RecordedPhase, earlier: Sequence[RecordedPhase], sizes: dict[str, int]) -> str:
        real = phase.arrays.get("real")
        if phase.episode != (earlier[-1].episode + (real is not None) if earlier else 0) or (real and not earlier):
            return "is out of order"
        if not earlier and not set(sizes) <= set(phase.arrays):
            return "lacks the saved state of a network"
        for name, array in arrays_of(phase).items():
            if array.dtype not in DTYPES:
                return f"has {name} of the wrong type"
            if not array.size or (name in sizes and array.shape != (sizes[name],)):
                return f"has {name} of the wrong shape"
            if array.dtype.kind == "f" and not largest(array) < (ABSURD if name in sizes or "." in name else np.inf):
                return f"has numbers in {name} that are too large or not finite"
        if real is not None and not (isinstance(real, Episodes) and self._is_one_real_episode(real)):
            return "has a real episode of an impossible shape"
        batches = (value for value in phase.arrays.values() if isinstance(value, Episodes))
        return next(filter(None, map(self._about_episodes, batches)), "")

    def _is_one_real_episode(self, real: Episodes) -> bool:
        states, task = real.states, self.task
        right_type = states.dtype == np.uint8 or not task.channels
        return right_type and states.shape[1:] == (1, task.state_size) and len(states) <= task.time_limit + 1

    def _about_episodes(self, episodes: Episodes) -> str:
        """An imagined state need not be an observation, so it may have any size."""
        space, shape = self.task.action_space, episodes.rewards.shape
        if not (
            len(shape) == 2
            and shape[0] <= MAX_TIME_LIMIT
            and shape[1] <= MOST_EPISODES
            and episodes.states.shape[:-1] == (shape[0] + 1, shape[1])
            and episodes.actions.shape == ((*shape, space.size) if isinstance(space, Continuous) else shape)
            and episodes.terminal.shape == shape
            and (episodes.lengths.shape, episodes.lengths.dtype) == (shape[1:], np.int32)
            and episodes.lengths.min() >= 1
            and episodes.lengths.max() == shape[0]
        ):
            return "has episodes of an impossible shape"
        if isinstance(space, Continuous):
            taken = episodes.actions[episodes.taken]
            if not ((space.low <= taken) & (taken <= space.high)).all():
                return "has an action out of bounds"
        elif (
            episodes.actions.dtype != np.int8 or not 0 <= episodes.actions.min() <= episodes.actions.max() < space.size
        ):
            return "has an unknown action"
        return "" if 0 <= episodes.terminal.min() <= episodes.terminal.max() <= 1 else "has an impossible probability"


def difference(recorded: RecordedPhase, again: RecordedPhase, before: Callable[[str], Array | None]) -> str:
    """How a phase that was trained again differs from its recording, beyond rounding. Empty if it does not.

    A part's state is judged by how far the phase moved it from `before`.
    """
    old, new = arrays_of(recorded), arrays_of(again)
    for name in (name for name in new if name in old and not name.startswith("sample.")):
        was, now, start = old[name].astype(float), new[name].astype(float), before(name) if "." not in name else None
        if was.shape != now.shape:
            return f"its {name} has the shape {now.shape}, and the recorded one has {was.shape}"
        moved = was - start if start is not None and start.shape == was.shape else was
        if np.linalg.norm(now - was) > ROUNDING * np.linalg.norm(moved):
            worst = np.abs(now - was).argmax()
            return f"a number of its {name} is {now.flat[worst]:.6g} where the run recorded {was.flat[worst]:.6g}"
    return ""
