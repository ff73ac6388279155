"""A model that predicts the world's own noise, which no amount of data removes. Nix and Weigend (1994).

The network has S more outputs, before the usual S + 2: how widely each number of the next state is spread.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..rollout import Array

LOG_SPREADS = (-6, 1)  # from a quarter of a percent of the data's own spread to nearly three times it


def log_spreads(outputs: Any, tanh: Callable[[Any], Any] = np.tanh) -> Any:
    """(..., S), squashed to lie within `LOG_SPREADS`. For tensors, pass `torch.tanh`."""
    size, (low, high) = outputs.shape[-1] // 2 - 1, LOG_SPREADS
    return low + (high - low) * (1 + tanh(outputs[..., :size] / 3 + 0.5)) / 2


def gaussian_loss(others: Callable[..., Any], outputs: Any, targets: Any) -> tuple[Any, Any, Any]:
    """The losses that `others` gives, but with a Gaussian's negative log-likelihood for the state.

        mean(((predicted - target) / spread)^2 / 2 + log spread)

    That is lowest when the spread is the size of the errors. A constant is added so that it is never negative.
    """
    log_spread, usual = log_spreads(outputs, lambda tensor: tensor.tanh()), outputs[..., -targets.shape[-1] :]
    errors = (usual[..., :-2] - targets[..., :-2]) / log_spread.exp()
    _, reward_loss, terminal_loss = others(usual, targets)
    return (errors**2 / 2 + log_spread).mean() - LOG_SPREADS[0], reward_loss, terminal_loss


def predicted_noise(outputs: Array) -> Array:
    """(B, S): the standardised spread, as a root mean square over the members' outputs (members, B, 2S + 2)."""
    return np.asarray(np.sqrt(np.exp(2 * log_spreads(outputs)).mean(axis=0)))


def sampled(outputs: Array, rng: np.random.Generator) -> Array:
    """(B, S + 2): the members' mean outputs, with one draw of the predicted noise added to the state."""
    noise = predicted_noise(outputs)
    drawn = outputs.mean(axis=0)[:, noise.shape[1] :]
    drawn[:, :-2] += noise * rng.standard_normal(noise.shape, np.float32)
    return np.asarray(drawn)
