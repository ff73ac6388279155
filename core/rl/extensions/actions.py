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


class Squashed(Continuous):
    """For SAC: a draw from the Gaussian goes through tanh, in place of being clipped, and its spread can be tiny."""

    def unsquashed(self, outputs: Any, tanh: Callable[[Any], Any] = np.tanh) -> tuple[Any, Any]:
        """The mean and the log of the spread, before tanh."""
        return outputs[..., : self.size], 3 * tanh(outputs[..., self.size :] / 3 + 0.8) - 2  # from -5 to 1

    def gaussian(self, outputs: Any, tanh: Callable[[Any], Any] = np.tanh) -> tuple[Any, Any]:
        """After tanh it is no Gaussian, so this gives the centre and half the width of its middle 68%."""
        mean, log_spread = self.unsquashed(outputs)
        low, high = tanh(mean - np.exp(log_spread)), tanh(mean + np.exp(log_spread))
        return (low + high) / 2, (high - low) / 2

    def pick(self, outputs: Array, noise: Array) -> Array:
        mean, log_spread = self.unsquashed(outputs)
        return self.decode(np.tanh(mean + np.exp(log_spread) * noise))


ActionSpace = Discrete | Continuous
