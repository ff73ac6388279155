"""Choosing actions. The agent is an actor, which scores actions, and a critic, which values states."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from .rollout import Choose, Floats, Ints


class Policy(Protocol):
    """A way of choosing actions."""

    def chooser(self, rng: np.random.Generator, horizon: int, count: int = 1) -> Choose:
        """The function that `rollout` asks at each step of `count` new episodes."""


def bounds_of(space: Any) -> Floats:
    """(2, S): an observation space's low and high, or two zeros for a number that has no bounds."""
    bounds = np.array([space.low, space.high], np.float64)
    return np.where((np.abs(bounds) < 1e6).all(axis=0), bounds, 0).astype(np.float32)


class Agent:
    def __init__(
        self,
        actor: Callable[[Floats], Floats],
        critic: Callable[[Floats], Floats],
        action_count: int,
        bounds: Floats,
        value_scale: float,
    ) -> None:
        self.actor, self.critic, self.action_count, self.value_scale = actor, critic, action_count, value_scale
        low, high = bounds
        self._centre, self._scale = (low + high) / 2, np.where(high > low, (high - low) / 4, 1).astype(np.float32)

    def inputs(self, states: Floats) -> Floats:
        """Each bounded number of the state, moved to lie between -2 and 2, so that a small angle counts too."""
        return np.asarray((states - self._centre) / self._scale, np.float32)

    def to_values(self, critic_outputs: Any) -> Any:
        """The critic's one output, as the state's value. For an array or a tensor."""
        return critic_outputs[..., 0] * self.value_scale

    def chooser(self, rng: np.random.Generator, horizon: int, count: int = 1) -> Choose:
        """Picks each action at random, with probability softmax(logits).

        Take it on trust that adding Gumbel noise to the logits and picking the largest does just that. The noise
        can be drawn beforehand, so the app can play a real and an imagined episode with the same luck.
        """
        noise = rng.gumbel(size=(horizon, count, self.action_count)).astype(np.float32)

        def choose(t: int, going: Ints, states: Floats) -> Ints:
            logits = self.actor(self.inputs(states))
            actions: Ints = (logits + noise[t].take(going, axis=0)).argmax(axis=1)
            return actions

        return choose
