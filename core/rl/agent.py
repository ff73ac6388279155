"""Choosing actions. The agent is an actor, which scores actions, and a critic, which values states."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from .actions import ActionSpace
from .rollout import Actions, Choose, Floats, Ints


class Policy(Protocol):
    """A way of choosing actions."""

    def chooser(self, rng: np.random.Generator, horizon: int, count: int = 1) -> Choose:
        """The function that `rollout` asks at each step of `count` new episodes."""


class Units(NamedTuple):
    """Networks work best with numbers near 1. These turn the world's numbers into such, and back."""

    state_centre: Floats
    state_scale: Floats
    value_centre: float
    value_scale: float
    measured: bool = False  # Extra: they come from the replay buffer. See units.py.

    @staticmethod
    def declared(bounds: Floats, value_scale: float) -> "Units":
        """Each bounded number of the state is moved to lie between -2 and 2, so that a small angle counts too."""
        low, high = bounds
        return Units((low + high) / 2, np.where(high > low, (high - low) / 4, 1).astype(np.float32), 0, value_scale)


def bounds_of(space: Any) -> Floats:
    """(2, S): an observation space's low and high, or two zeros for a number that has no bounds."""
    bounds = np.array([space.low, space.high], np.float64)
    return np.where((np.abs(bounds) < 1e6).all(axis=0), bounds, 0).astype(np.float32)


@dataclass
class Agent:
    actor: Callable[[Floats], Floats]
    critic: Callable[[Floats], Floats]
    actions: ActionSpace
    units: Units

    def inputs(self, states: Floats) -> Floats:
        units = self.units
        scaled = np.asarray((states - units.state_centre) / units.state_scale, np.float32)
        # Extra: arcsinh grows like a logarithm, so a number far beyond the data does not drown out the others.
        return np.arcsinh(scaled) if units.measured else scaled

    def to_values(self, critic_outputs: Any) -> Any:
        """The critic's one output, as the state's value. For an array or a tensor."""
        return critic_outputs[..., 0] * self.units.value_scale + self.units.value_centre

    def values(self, states: Floats) -> Floats:
        return np.asarray(self.to_values(self.critic(self.inputs(states))))

    def chooser(self, rng: np.random.Generator, horizon: int, count: int = 1) -> Choose:
        """Draws each action at random, from the distribution that the actor outputs."""
        noise = self.actions.noise(rng, horizon, count)

        def choose(t: int, going: Ints, states: Floats) -> Actions:
            return self.actions.pick(self.actor(self.inputs(states)), noise[t].take(going, axis=0))

        return choose
