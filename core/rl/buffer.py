"""The replay buffer: every real transition so far, and ways to draw batches from it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .rollout import Array, Episodes


class Transitions(NamedTuple):
    """Single steps, a row each, with no regard to which episode they came from."""

    states: Array
    actions: Array
    rewards: Array
    next_states: Array
    terminal: Array

    @staticmethod
    def of(episodes: Episodes) -> Transitions:
        columns = episodes.states[:-1], episodes.actions, episodes.rewards, episodes.states[1:], episodes.terminal
        taken = episodes.taken  # as an index, it turns (T, N, ...) into (steps, ...) and drops the padding
        return Transitions._make(column[taken] for column in columns)

    def rows(self, index: Array | slice) -> Transitions:
        return Transitions._make(column[index] for column in self)


@dataclass
class ReplayBuffer:
    episodes: list[Episodes] = field(default_factory=list)

    @property
    def transitions(self) -> Transitions:
        """All the episodes' steps as one table."""
        tables = [Transitions.of(episode) for episode in self.episodes]
        return Transitions._make(np.concatenate(column) for column in zip(*tables, strict=True))


def uniform_sample(rng: np.random.Generator, terminal: Array, batches: int, size: int) -> Array:
    """Row numbers (batches, size), all equally likely. `terminal` has a 0 or a 1 for each row of the buffer."""
    return rng.integers(len(terminal), size=(batches, size))


def balanced_sample(rng: np.random.Generator, terminal: Array, batches: int, size: int, share: float = 0.5) -> Array:
    """Row numbers (batches, size), drawn with replacement so that a `share` of each batch is terminal.

    Terminals are so rare that a model which never predicts one is nearly always right, so the paper oversamples them.
    The price is a model that thinks them commoner than they are.
    """
    ends, others = np.flatnonzero(terminal), np.flatnonzero(terminal == 0)
    if not len(ends) or not len(others):
        return uniform_sample(rng, terminal, batches, size)
    count = max(int(size * share), 1)
    return np.hstack([rng.choice(ends, (batches, count)), rng.choice(others, (batches, size - count))])
