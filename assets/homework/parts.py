"""The six exercises of README.md. Replace each `raise NotImplementedError` with your own code."""

from collections.abc import Callable

import numpy as np
import torch


def sampler(rng: np.random.Generator, terminal: np.ndarray, batches: int, size: int, share: float) -> np.ndarray:
    """Exercise 1. Row numbers (batches, size), of which a `share` in each batch are terminal.

    terminal  (R,)  1.0 for each remembered step that ended its episode, and 0.0 for the rest
    """
    raise NotImplementedError


def model_loss(outputs: torch.Tensor, targets: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Exercise 2. The state, reward and terminal losses: three single numbers.

    outputs  (B, S + 2)  the network's: S numbers for the state, then the reward, then the terminal's logit
    targets  (B, S + 2)  what really happened, in the same order; the last column is 0.0 or 1.0
    """
    raise NotImplementedError


def model_step(
    states: np.ndarray, outputs: np.ndarray, mean: np.ndarray, std: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Exercise 3. Next states (B, S), rewards (B,) and terminal probabilities (B,).

    states     (B, S)
    outputs    (B, S + 2)  the standardised change of state and reward, then the terminal's logit
    mean, std  (S + 1,)    what the change and the reward were standardised by
    """
    raise NotImplementedError


def advantage(
    rewards: np.ndarray,
    values: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    discount: float,
    gae_lambda: float,
) -> np.ndarray:
    """Exercise 4. The advantages (T, N) of N episodes, side by side.

    rewards     (T, N)
    values      (T + 1, N)  the critic's; values[t + 1] is that of the state after step t
    terminated  (T, N)      1.0 where step t was terminal. In imagination it may be a probability.
    truncated   (T, N)      1.0 where the episode was cut off after step t, as by a time limit
    """
    raise NotImplementedError


def a2c_loss(
    log_probabilities: torch.Tensor,
    advantages: torch.Tensor,
    values: torch.Tensor,
    returns: torch.Tensor,
    weights: torch.Tensor,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Exercise 5. The actor's loss and the critic's: two single numbers. Every argument is (B,).

    log_probabilities  of the actions taken, from the actor
    advantages         returns - values, perhaps rescaled; so they carry the critic's gradient
    values             from the critic
    returns            what really followed
    weights            each step's share of a mean; they add up to 1
    """
    raise NotImplementedError


def planner(draw: Callable[..., np.ndarray], score: Callable[[np.ndarray], np.ndarray], rounds: int) -> np.ndarray:
    """Exercise 6. The plan to follow, (H,).

    draw()        gives C random plans of H actions, (H, C): each column is a plan
    score(plans)  imagines each plan, and gives the returns, (C,)
    rounds        is for CEM, and random shooting ignores it
    """
    raise NotImplementedError
