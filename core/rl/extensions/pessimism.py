"""Keeping imagination to where the model has data, by making it a loss to stray. Kidambi et al. (2020)."""

from dataclasses import dataclass

import numpy as np

from ..rollout import Array, Step, World
from .bounds import Ranges


@dataclass
class Pessimistic:
    """A world in which an episode ends badly if it strays beyond `margin` times the range of the states seen.

    Merely ending would not do: where each step costs reward, the agent would stray in order to stop paying. So a stray
    earns the worst possible return, and no episode that stays can earn less, however short or long it is.
    """

    world: World
    ranges: Ranges
    margin: float
    discount: float

    def step(self, states: Array, actions: Array, *hidden: Array) -> Step:
        step, (low, high) = self.world.step(states, actions, *hidden), self.ranges.states
        reach = np.where(high > low, (high - low) * (self.margin / 2), np.inf)
        beyond = np.abs(step.next_states - (low + high) / 2) > reach
        if not np.count_nonzero(beyond):
            return step
        strayed = beyond.any(axis=1)
        worst, _ = self.ranges.discounted_returns(self.discount)
        rewards = np.where(strayed, worst, step.rewards)
        return step._replace(rewards=rewards, terminal=np.maximum(step.terminal, strayed))
