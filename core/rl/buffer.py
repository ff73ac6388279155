"""The replay buffer: every real transition so far, and ways to draw batches from it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .rollout import Episodes, Floats, Ints


class Transitions(NamedTuple):
    """Single steps, a row each, with no regard to which episode they came from."""

    states: Floats
    actions: Ints
    rewards: Floats
    next_states: Floats
    terminal: Floats

    @staticmethod
    def of(episodes: Episodes) -> "Transitions":
        columns = episodes.states[:-1], episodes.actions, episodes.rewards, episodes.states[1:], episodes.terminal
        taken = episodes.taken
        return Transitions._make(column[taken] for column in columns)

    def rows(self, index: Ints | slice) -> "Transitions":
        return Transitions._make(column[index] for column in self)


class ReplayBuffer:
    def __init__(self) -> None:
        self.episodes: list[Episodes] = []
        self._joined: list[Transitions] = []
        self._episodes_joined = 0

    @property
    def transitions(self) -> Transitions:
        """All the episodes' steps in one table, which is extended only when there are new ones."""
        if new := self.episodes[self._episodes_joined :]:
            tables = [*self._joined, *map(Transitions.of, new)]
            self._joined = [Transitions._make(map(np.concatenate, zip(*tables, strict=True)))]
            self._episodes_joined = len(self.episodes)
        return self._joined[0]

    @property
    def has_signal(self) -> bool:
        """Whether anything has yet told one behaviour from another: a terminal, or two different rewards."""
        return bool(self.episodes) and bool(self.transitions.terminal.any() or np.ptp(self.transitions.rewards))

    def starts(self, rng: np.random.Generator, count: int, anywhere: bool) -> Floats:
        """Remembered states to imagine from: (count, S)."""
        if anywhere:
            return self.transitions.states[rng.integers(len(self.transitions.states), size=count)]
        return np.stack([self.episodes[i].states[0, 0] for i in rng.integers(len(self.episodes), size=count)])


# sample(rng, each transition's terminal flag, number of batches, batch size) -> row numbers (batches, batch size)
Sampler = Callable[[np.random.Generator, Floats, int, int], Ints]


def uniform_sample(rng: np.random.Generator, terminal: Floats, batches: int, size: int) -> Ints:
    return rng.integers(len(terminal), size=(batches, size))


def balanced_sample(rng: np.random.Generator, terminal: Floats, batches: int, size: int) -> Ints:
    """Row numbers (batches, size), drawn with replacement so that P(terminal) = 1/2.

    Terminals are so rare that a model which never predicts one is nearly always right. The paper oversamples them.
    """
    ends, others = np.flatnonzero(terminal), np.flatnonzero(terminal == 0)
    if not len(ends) or not len(others):
        return uniform_sample(rng, terminal, batches, size)
    half = size // 2
    return np.hstack([rng.choice(ends, (batches, half)), rng.choice(others, (batches, size - half))])
