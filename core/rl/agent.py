"""Choosing actions. The agent is an actor, which scores actions, and a critic, which values states."""

from collections.abc import Callable
from dataclasses import dataclass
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
        """States on a common scale, so that a small angle counts as much as a large position."""
        return np.asarray((states - self._centre) / self._scale, np.float32)

    def to_values(self, critic_outputs: Any) -> Any:
        """The critic's one output, as the return that it expects. For an array or a tensor."""
        return critic_outputs[..., 0] * self.value_scale

    def chooser(self, rng: np.random.Generator, horizon: int, count: int = 1) -> Choose:
        # The largest of logit + Gumbel noise is a draw from softmax(logits). Drawing the noise beforehand lets
        # the same luck be played in two worlds.
        noise = rng.gumbel(size=(horizon, count, self.action_count)).astype(np.float32)

        def choose(t: int, going: Ints | slice, states: Floats) -> Ints:
            logits = self.actor(self.inputs(states))
            actions: Ints = (logits + noise[t, going]).argmax(axis=1)
            return actions

        return choose


@dataclass
class HeldRandomActions:
    """An extra, for exploring: random actions that change at every step cancel out, but held ones get somewhere."""

    action_count: int
    longest_hold: int

    def chooser(self, rng: np.random.Generator, horizon: int, count: int = 1) -> Choose:  # noqa: ARG002
        jumps = rng.integers(1, max(self.action_count, 2), size=horizon)  # never 0, so never the same action again
        actions = (np.cumsum(jumps) + rng.integers(self.action_count)) % self.action_count
        holds = rng.integers((self.longest_hold + 1) // 2, self.longest_hold + 1, size=horizon)
        held = np.repeat(actions, holds)
        return lambda t, _going, states: np.full(len(states), held[t])
