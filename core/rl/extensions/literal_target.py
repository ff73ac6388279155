"""Predicting the next state itself, as the paper words it. The network then spends itself on copying its input."""

import numpy as np

from ..buffer import Transitions
from ..rollout import Array, Step
from ..world_model import Normaliser, WorldModel


class Unmeasured(Normaliser):
    """Leaves its numbers in their own units."""

    def measure(self, rows: Array) -> None: ...


class LiteralModel(WorldModel):
    """The next state is the change from a state of zero. Its `target_normaliser` should be `Unmeasured`."""

    def step(self, states: Array, actions: Array) -> Step:
        outputs, normaliser = self.network(self.inputs(states, actions)), self.target_normaliser
        return Step(*self.model_step(np.zeros_like(states), outputs, normaliser.mean, normaliser.std))

    def outcomes(self, seen: Transitions) -> Array:
        return super().outcomes(seen._replace(states=np.zeros_like(seen.states)))
