"""The two kinds of action. Each says how the actor's outputs become an action, and how the world model reads one.

Luck is drawn beforehand, as `noise`, so that the app can play a real and an imagined episode with the same luck.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .rollout import Actions, Floats

NARROWEST, WIDEST = 0.25, 1  # a Gaussian policy's spread, in halves of the action's range


class Discrete:
    """One of `size` actions: 0, 1, 2, ... The actor outputs a logit for each."""

    def __init__(self, size: int) -> None:
        self.size = self.actor_outputs = size
        self._one_hot = np.eye(size, dtype=np.float32)

    def encode(self, actions: Actions) -> Floats:
        return self._one_hot.take(actions, axis=0)

    def noise(self, rng: np.random.Generator, *shape: int) -> Floats:
        return rng.gumbel(size=(*shape, self.size)).astype(np.float32)

    def pick(self, outputs: Floats, noise: Floats) -> Actions:
        """Take it on trust that the largest of logits plus Gumbel noise is a draw from softmax(logits)."""
        actions: Actions = (outputs + noise).argmax(axis=-1)
        return actions

    def random(self, rng: np.random.Generator, *shape: int) -> Actions:
        return rng.integers(self.size, size=shape)


class Continuous:
    """`size` numbers, each within its bounds. The actor outputs a Gaussian for each, and draws are clipped."""

    def __init__(self, low: Floats, high: Floats) -> None:
        self.low, self.high = np.asarray([low, high], np.float32)
        self.centre, self.reach = (self.low + self.high) / 2, (self.high - self.low) / 2
        self.size, self.actor_outputs = len(low), 2 * len(low)

    def encode(self, actions: Actions) -> Floats:
        """From -1 to 1."""
        return np.asarray((actions - self.centre) / self.reach, np.float32)

    def decode(self, encoded: Floats) -> Floats:
        return np.asarray((self.centre + self.reach * encoded).clip(self.low, self.high), np.float32)

    def noise(self, rng: np.random.Generator, *shape: int) -> Floats:
        return rng.standard_normal((*shape, self.size), np.float32)

    def gaussian(self, outputs: Any, tanh: Callable[[Any], Any] = np.tanh) -> tuple[Any, Any]:
        """The mean and spread of the encoded action. For tensors, pass `torch.tanh`."""
        squashed = tanh(outputs)
        return squashed[..., : self.size], NARROWEST + (WIDEST - NARROWEST) * (1 + squashed[..., self.size :]) / 2

    def pick(self, outputs: Floats, noise: Floats) -> Actions:
        mean, spread = self.gaussian(outputs)
        return self.decode(mean + spread * noise)

    def random(self, rng: np.random.Generator, *shape: int) -> Actions:
        """More than half are at a bound, where an action does most."""
        return self.decode(2 * self.noise(rng, *shape))


ActionSpace = Discrete | Continuous


def actions_of(space: Any) -> ActionSpace:
    """From Gymnasium's `Discrete`, or its flat `Box`."""
    return Continuous(space.low, space.high) if space.shape else Discrete(int(space.n))
