"""The replay memory: every real transition so far."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.episode import Episodes


class Transitions(NamedTuple):
    states: Floats
    actions: Ints
    rewards: Floats
    next_states: Floats
    terminal: Floats

    @staticmethod
    def of(episodes: Episodes) -> "Transitions":
        taken = episodes.taken
        return Transitions(
            episodes.states[:-1][taken],
            episodes.actions[taken],
            episodes.rewards[taken],
            episodes.states[1:][taken],
            episodes.terminal[taken],
        )

    def rows(self, index: Ints | slice) -> "Transitions":
        return Transitions._make(column[index] for column in self)


class Memory:
    def __init__(self) -> None:
        self.episodes: list[Episodes] = []
        self._parts: list[Transitions] = []

    def add(self, episode: Episodes) -> None:
        self.episodes.append(episode)
        self._parts.append(Transitions.of(episode))

    @property
    def transitions(self) -> Transitions:
        if len(self._parts) > 1:
            self._parts = [Transitions._make(map(np.concatenate, zip(*self._parts, strict=True)))]
        return self._parts[0]

    @property
    def has_signal(self) -> bool:
        """Whether anything has yet told one behaviour from another: an ending or a change of reward."""
        return bool(self.episodes) and bool(self.transitions.terminal.any() or np.ptp(self.transitions.rewards))

    def batches(self, rng: np.random.Generator, count: int, size: int, balance: bool) -> Ints:
        """Rows for `count` batches: (count, size)."""
        terminal = self.transitions.terminal
        ends, others = np.flatnonzero(terminal), np.flatnonzero(terminal == 0)
        if not (balance and len(ends) and len(others)):
            return rng.integers(len(terminal), size=(count, size))
        # Terminals are so rare that a model could ignore them, so they get half of every batch.
        half = size // 2
        return np.hstack([rng.choice(ends, (count, half)), rng.choice(others, (count, size - half))])

    def starts(self, rng: np.random.Generator, count: int, anywhere: bool) -> Floats:
        """Remembered states to imagine from."""
        if anywhere:
            return self.transitions.states[rng.integers(len(self.transitions.states), size=count)]
        return np.stack([self.episodes[i].states[0, 0] for i in rng.integers(len(self.episodes), size=count)])
