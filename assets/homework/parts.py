"""The seven exercises of README.md. Replace each `raise NotImplementedError` with your own code."""

from collections.abc import Callable

import numpy as np
import torch


def sampler(rng: np.random.Generator, terminal: np.ndarray, batches: int, size: int, share: float) -> np.ndarray:
    """Exercise 1. Return row numbers (batches, size). In each batch, the fraction `share` of the rows are terminal.

    terminal  (R,)  1.0 for each step in the replay buffer that ended its episode, and 0.0 for the rest
    """
    raise NotImplementedError


def model_loss(outputs: torch.Tensor, targets: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Exercise 2. Return the state, reward and terminal losses: three single numbers.

    outputs  (B, S + 2)  the network's outputs: S numbers for the state, then the reward, then the terminal logit
    targets  (B, S + 2)  what really happened, in the same order; the last column is 0.0 or 1.0
    """
    raise NotImplementedError


def model_step(
    states: np.ndarray, outputs: np.ndarray, mean: np.ndarray, std: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Exercise 3. Return the next states (B, S), rewards (B,) and terminal probabilities (B,).

    states     (B, S)
    outputs    (B, S + 2)  the standardised change of state and reward, then the terminal logit
    mean, std  (S + 1,)    the mean and standard deviation that were used to standardise the change and the reward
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
    """Exercise 4. Return the advantages (T, N) of N episodes of up to T steps. Each column is one episode.

    rewards     (T, N)
    values      (T + 1, N)  the critic's estimates; values[t + 1] is the value of the state after step t
    terminated  (T, N)      1.0 where step t was terminal. In imagination it may be a probability.
    truncated   (T, N)      1.0 where the episode was cut off after step t, for example by a time limit
    """
    raise NotImplementedError


def a2c_loss(
    log_probabilities: torch.Tensor,
    advantages: torch.Tensor,
    values: torch.Tensor,
    returns: torch.Tensor,
    weights: torch.Tensor,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Exercise 5. Return the actor's loss and the critic's loss: two single numbers. Every argument is (B,).

    log_probabilities  of the actions taken, from the actor
    advantages         returns - values, perhaps rescaled. They depend on values, so gradients can reach the critic.
    values             from the critic
    returns            the targets that the critic should learn to predict
    weights            how much each step counts; they add up to 1, so a weighted sum is a mean
    """
    raise NotImplementedError


def planner(draw: Callable[..., np.ndarray], score: Callable[[np.ndarray], np.ndarray], rounds: int) -> np.ndarray:
    """Exercise 6. Return the best action sequence, (H,).

    draw()        gives C random sequences of H actions, (H, C): each column is one sequence
    score(plans)  runs each sequence in the world model, and gives their returns, (C,)
    rounds        is the number of rounds of the cross-entropy method (CEM); random shooting ignores it
    """
    raise NotImplementedError


def planning_update(
    value: float,
    outcomes: list[tuple[float, float, tuple[int, ...], bool]],
    values: dict[tuple[int, ...], list[float]],
    step_size: float,
    discount: float,
) -> float:
    """Exercise 7. Return the new value of one action in one state: a single number.

    value     that action's value now
    outcomes  what the model says that it leads to, each as (chance, reward, next_state, terminal)
    values    values[next_state] is a list of the values of the actions in that state
    """
    raise NotImplementedError
