"""Using how far an ensemble's members disagree. They do so where data is scarce, and more data removes it.

As a penalty it keeps the agent where the model can be trusted (Yu et al., 2020). As a bonus it is curiosity, and
sends the agent where there is most to learn (Pathak et al., 2019).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..rollout import Array, Step, World
from .bounds import Ranges


def disagreement(outputs: Array, state_size: int) -> Array:
    """(B, S): the spread of the members' standardised predictions, from their outputs (members, B, outputs)."""
    return np.asarray(outputs[..., -2 - state_size : -2].std(axis=0, ddof=1))


@dataclass
class DisagreementPenalty:
    """A world whose rewards lose `weight` times the disagreement, in units of the largest reward seen."""

    world: World
    outputs: Callable[[Array, Array], Array]  # the members', for some states and actions
    ranges: Ranges
    weight: float  # negative for curiosity

    def step(self, states: Array, actions: Array, *hidden: Array) -> Step:
        step = self.world.step(states, actions, *hidden)
        spread = np.fmin(disagreement(self.outputs(states, actions), states.shape[-1]).mean(axis=-1), 1)
        largest = np.abs(self.ranges.rewards).max() or 1
        return step._replace(rewards=step.rewards - self.weight * largest * spread)
