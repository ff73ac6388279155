"""Short rollouts that branch from remembered states, many at a time. Janner et al. (2019).

A model's errors compound, so a short rollout is more accurate than a whole episode. Starting anywhere in the buffer
still covers every stage of an episode, and a batch of rollouts costs little more than one.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..buffer import ReplayBuffer
from ..dyna import Dyna
from ..rollout import Array, Episodes
from .soft_endings import hard_or_soft_rollout


@dataclass
class Branching:
    """Takes the place of `imagine_episodes`."""

    horizon: int  # the most steps in a rollout
    together: int  # rollouts that share one update of the agent
    start_anywhere: bool  # at any remembered state, and not only at the first of an episode
    soft_endings: bool

    def __call__(self, dyna: Dyna, rng: np.random.Generator) -> Iterator[Episodes]:
        for done in range(0, dyna.config.n, self.together):
            count = min(self.together, dyna.config.n - done)
            starts = self.starts(dyna.buffer, rng, count)
            choose = dyna.policy.chooser(rng, self.horizon, count)
            yield hard_or_soft_rollout(dyna.imagination, choose, starts, self.horizon, self.soft_endings)

    def starts(self, buffer: ReplayBuffer, rng: np.random.Generator, count: int) -> Array:
        if self.start_anywhere:
            states = buffer.transitions.states
            return states[rng.integers(len(states), size=count)]
        return np.stack([buffer.episodes[i].states[0, 0] for i in rng.integers(len(buffer.episodes), size=count)])
