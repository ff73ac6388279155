"""The world model: from a state and an action, it predicts the next state, the reward and the chance of ending."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .buffer import Transitions
from .rollout import Array, Step


@dataclass
class Normaliser:
    """A network learns best from numbers with mean 0 and spread 1. Calling this standardises each column."""

    mean: Array
    std: Array

    def __call__(self, rows: Array) -> Array:
        spread: Array = np.where(self.std > 0, self.std, np.inf)  # a constant has none, and so becomes 0
        return np.asarray((rows - self.mean) / spread, np.float32)

    def measure(self, rows: Array) -> None:
        columns = rows.T.copy()
        varies = np.ptp(columns, axis=1) > 0  # rounding could give a constant a tiny spread
        self.mean = np.where(varies, columns.mean(axis=1), columns[:, 0])
        self.std = np.where(varies, columns.std(axis=1), 0)


def model_step(states: Array, outputs: Array, mean: Array, std: Array) -> tuple[Array, Array, Array]:
    """The network's outputs (B, S + 2) as next states (B, S), rewards (B,) and terminal probabilities (B,).

    It learned the change of state and the reward standardised by `mean` and `std` (S + 1,), so that is undone.
    """
    change_and_reward = outputs[..., :-1] * std + mean
    terminal = 0.5 + 0.5 * np.tanh(0.5 * outputs[..., -1])  # the sigmoid, in a form that cannot overflow
    return states + change_and_reward[..., :-1], change_and_reward[..., -1], terminal


@dataclass
class WorldModel:
    """A network as a `World`. It predicts the change of state, since the next state would be mostly a copy."""

    network: Callable[[Array], Array]
    encode: Callable[[Array], Array]  # turns actions into one-hot rows
    input_normaliser: Normaliser  # for the state
    target_normaliser: Normaliser  # for the change of state and the reward
    model_step: Callable[..., tuple[Array, Array, Array]] = model_step  # the function above, or one of your own

    def step(self, states: Array, actions: Array) -> Step:
        outputs = self.network(self.inputs(states, actions))
        return Step(*self.model_step(states, outputs, self.target_normaliser.mean, self.target_normaliser.std))

    def inputs(self, states: Array, actions: Array) -> Array:
        """(B, S + number of actions)."""
        return np.concatenate([self.input_normaliser(states), self.encode(actions)], axis=-1)

    def targets(self, seen: Transitions) -> Array:
        """(B, S + 2): what the network should output."""
        return np.concatenate([self.target_normaliser(self.outcomes(seen)), seen.terminal[..., None]], axis=-1)

    def outcomes(self, seen: Transitions) -> Array:
        """(B, S + 1): the change of state, and the reward."""
        return np.concatenate([seen.next_states - seen.states, seen.rewards[..., None]], axis=-1)
