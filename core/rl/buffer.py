"""The replay buffer: every real transition so far, and ways to draw batches from it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .rollout import Actions, Episodes, Floats, Ints


class Transitions(NamedTuple):
    """Single steps, a row each, with no regard to which episode they came from."""

    states: Floats
    actions: Actions
    rewards: Floats
    next_states: Floats
    terminal: Floats

    @staticmethod
    def of(episodes: Episodes) -> "Transitions":
        columns = episodes.states[:-1], episodes.actions, episodes.rewards, episodes.states[1:], episodes.terminal
        taken = episodes.taken  # as an index it turns (T, N, ...) into (steps, ...), without the padding
        return Transitions._make(column[taken] for column in columns)

    def rows(self, index: Ints | slice) -> "Transitions":
        return Transitions._make(column[index] for column in self)


class ReplayBuffer:
    def __init__(self) -> None:
        self.episodes: list[Episodes] = []
        self._tables: list[Transitions] = []
        self._in_tables = 0  # how many of the episodes

    @property
    def transitions(self) -> Transitions:
        """All the episodes' steps as one table. It is kept, and extended when there are new episodes."""
        if self._in_tables < len(self.episodes):
            self._tables += [Transitions.of(episode) for episode in self.episodes[self._in_tables :]]
            columns = [np.concatenate(parts) for parts in zip(*self._tables, strict=True)]
            self._tables, self._in_tables = [Transitions(*columns)], len(self.episodes)
        return self._tables[0]

    def starts(self, rng: np.random.Generator, count: int, anywhere: bool) -> Floats:
        """Remembered states to imagine from: (count, S)."""
        if anywhere:  # Extra
            return self.transitions.states[rng.integers(len(self.transitions.states), size=count)]
        return np.stack([self.episodes[i].states[0, 0] for i in rng.integers(len(self.episodes), size=count)])


# sample(rng, each transition's terminal flag, number of batches, batch size) -> row numbers (batches, batch size)
Sampler = Callable[[np.random.Generator, Floats, int, int], Ints]


def uniform_sample(rng: np.random.Generator, terminal: Floats, batches: int, size: int) -> Ints:
    return rng.integers(len(terminal), size=(batches, size))


def balanced_sample(rng: np.random.Generator, terminal: Floats, batches: int, size: int, share: float = 0.5) -> Ints:
    """Row numbers (batches, size), drawn with replacement so that P(terminal) = `share`, which is usually 1/2.

    Terminals are so rare that a model which never predicts one is nearly always right. So we oversample them.
    The price is a model that overrates them. `terminal` is (transitions,).
    From the paper that config.py follows.
    """
    ends, others = np.flatnonzero(terminal), np.flatnonzero(terminal == 0)
    if not len(ends) or not len(others):
        return uniform_sample(rng, terminal, batches, size)
    count = max(int(size * share), 1)
    return np.hstack([rng.choice(ends, (batches, count)), rng.choice(others, (batches, size - count))])
