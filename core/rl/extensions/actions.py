"""The two kinds of action, in NumPy: how each is drawn, and how the world model reads it.

The random numbers are drawn beforehand, as `noise`, so that a real and an imagined episode can share them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..rollout import Array

NARROWEST, WIDEST = 0.25, 1  # a Gaussian policy's spread, in halves of the action's range


class Discrete:
    """One of `size` actions: 0, 1, 2, ... The actor outputs a logit for each."""

    def __init__(self, size: int) -> None:
        self.size = self.actor_outputs = size
        self._one_hot = np.eye(size, dtype=np.float32)

    def encode(self, actions: Array) -> Array:
        return self._one_hot.take(actions, axis=0)

    def noise(self, rng: np.random.Generator, *shape: int) -> Array:
        return rng.gumbel(size=(*shape, self.size)).astype(np.float32)

    def pick(self, outputs: Array, noise: Array) -> Array:
        """The largest of the logits plus Gumbel noise is a draw from softmax(logits): Maddison et al. (2014)."""
        actions: Array = (outputs + noise).argmax(axis=-1)
        return actions

    def random(self, rng: np.random.Generator, *shape: int) -> Array:
        return rng.integers(self.size, size=shape)


class Continuous:
    """`size` numbers, each within its bounds. The actor outputs a Gaussian for each, and draws are clipped."""

    def __init__(self, low: Array, high: Array) -> None:
        self.low, self.high = np.asarray([low, high], np.float32)
        self.centre, self.reach = (self.low + self.high) / 2, (self.high - self.low) / 2
        self.size, self.actor_outputs = len(low), 2 * len(low)

    def encode(self, actions: Array) -> Array:
        """From -1 to 1."""
        return np.asarray((actions - self.centre) / self.reach, np.float32)

    def decode(self, encoded: Array) -> Array:
        return np.asarray((self.centre + self.reach * encoded).clip(self.low, self.high), np.float32)

    def noise(self, rng: np.random.Generator, *shape: int) -> Array:
        return rng.standard_normal((*shape, self.size), np.float32)

    def gaussian(self, outputs: Any, tanh: Callable[[Any], Any] = np.tanh) -> tuple[Any, Any]:
        """The mean and spread of the encoded action. For tensors, pass `torch.tanh`."""
        squashed = tanh(outputs)
        return squashed[..., : self.size], NARROWEST + (WIDEST - NARROWEST) * (1 + squashed[..., self.size :]) / 2

    def pick(self, outputs: Array, noise: Array) -> Array:
        mean, spread = self.gaussian(outputs)
        return self.decode(mean + spread * noise)

    def random(self, rng: np.random.Generator, *shape: int) -> Array:
        """More than half are at a bound, where an action does most."""
        return self.decode(2 * self.noise(rng, *shape))


ActionSpace = Discrete | Continuous
