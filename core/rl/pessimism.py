"""Extra: keeping imagination to where the model can be believed."""

from dataclasses import dataclass

import numpy as np

from .config import Config
from .rollout import Actions, Floats, Step, World
from .uncertainty import Doubting
from .world_model import Scales, WorldModel


@dataclass
class Pessimistic:
    """The model, but an episode that strays beyond `margin` times the range of states seen ends, and ends badly."""

    model: WorldModel
    margin: float
    worst: float = 0  # the lowest return that has followed any real step. Where steps cost, ending alone is a prize.
    through: World | None = None  # the model with some other change already made to it
    _scales: Scales | None = None  # those that `_centre` and `_reach` were worked out from

    def step(self, states: Floats, actions: Actions) -> Step:
        if self._scales is not (scales := self.model.scales):
            low, high, self._scales = scales.low[:-1], scales.high[:-1], scales
            self._centre, self._reach = (low + high) / 2, np.where(high > low, (high - low) * (self.margin / 2), np.inf)
        step = (self.through or self.model).step(states, actions)
        beyond = np.abs(step.next_states - self._centre) > self._reach
        if not np.count_nonzero(beyond):
            return step
        strayed = beyond.any(axis=1)
        rewards = np.where(strayed, self.worst, step.rewards)
        return Step(step.next_states, rewards, np.maximum(step.terminal, strayed), step.truncated)


def world_to_plan_in(model: WorldModel, config: Config, worst: float) -> World:
    weight = config.curiosity - config.pessimism
    world: World = Doubting(model, weight) if weight else model
    return Pessimistic(model, config.trust_margin, worst, world) if config.trust_margin else world
