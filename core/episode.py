"""Episodes, real or imagined, in the one form that the agent learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Ints

ENDS_ABOVE = 0.5


@dataclass(frozen=True)
class Episodes:
    """N episodes of at most T steps, padded with zeros."""

    states: Floats  # (T + 1, N, state size)
    actions: Ints  # (T, N)
    rewards: Floats  # (T, N)
    terminal: Floats  # (T, N): the chance that the step ends the episode; 0 or 1 in reality
    lengths: Ints  # (N,)
    soft: bool = False  # whether `terminal` counts as a probability, or is rounded to yes or no

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def steps(self) -> int:
        return int(self.lengths.sum())

    @property
    def taken(self) -> Flags:
        """(T, N): false in the padding."""
        return np.arange(len(self.actions))[:, None] < self.lengths

    @property
    def continues(self) -> Floats:
        """(T, N): the chance that there is a future after each step. A time limit leaves it at 1."""
        return 1 - self.terminal if self.soft else (self.terminal <= ENDS_ABOVE).astype(np.float32)

    @property
    def survival(self) -> Floats:
        """(T, N): the chance of being there to take each step."""
        survival = self.taken.astype(np.float32)
        survival[1:] *= np.cumprod(self.continues[:-1], axis=0)
        return survival

    @property
    def returns(self) -> Floats:
        """(N,): each episode's expected sum of rewards."""
        return np.asarray((self.rewards * self.survival).sum(axis=0, dtype=np.float64))

    def one(self, index: int) -> "Episodes":
        """A copy of one episode, without padding."""
        length, column = int(self.lengths[index]), [index]
        return Episodes(
            self.states[: length + 1, column],
            self.actions[:length, column],
            self.rewards[:length, column],
            self.terminal[:length, column],
            self.lengths[column],
            self.soft,
        )


def side_by_side(singles: Sequence[Episodes]) -> Episodes:
    """Single episodes as one padded batch."""
    longest = max(single.steps for single in singles)

    def joined(name: str, extra: int = 0) -> np.ndarray:
        parts = [getattr(single, name) for single in singles]
        batch = np.zeros((longest + extra, len(parts), *parts[0].shape[2:]), parts[0].dtype)
        for column, part in enumerate(parts):
            batch[: len(part), column] = part[:, 0]
        return batch

    lengths = np.concatenate([single.lengths for single in singles])
    return Episodes(
        joined("states", 1), joined("actions"), joined("rewards"), joined("terminal"), lengths, singles[0].soft
    )
