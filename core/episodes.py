"""Taking batches of episodes apart, and putting them together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .rl.rollout import Episodes


def side_by_side(singles: Sequence[Episodes]) -> Episodes:
    """Single episodes as one padded batch."""

    def joined(name: str) -> Any:
        arrays = [getattr(single, name) for single in singles]
        batch = np.zeros((max(map(len, arrays)), len(arrays), *arrays[0].shape[2:]), arrays[0].dtype)
        for column, array in enumerate(arrays):
            batch[: len(array), column] = array[:, 0]
        return batch

    lengths = np.concatenate([single.lengths for single in singles])
    return Episodes(
        joined("states"), joined("actions"), joined("rewards"), joined("terminal"), lengths, singles[0].soft
    )


def one_of(episodes: Episodes, index: int) -> Episodes:
    """A copy of one episode, without padding."""
    length, column = int(episodes.lengths[index]), [index]
    return Episodes(
        episodes.states[: length + 1, column],
        episodes.actions[:length, column].astype(np.int8 if episodes.actions.ndim == 2 else np.float32),
        episodes.rewards[:length, column],
        episodes.terminal[:length, column],
        episodes.lengths[column],
        episodes.soft,
    )


def first_steps(episodes: Episodes, count: int) -> Episodes:
    steps = (episodes.actions[:count], episodes.rewards[:count], episodes.terminal[:count])
    return Episodes(episodes.states[: count + 1], *steps, np.minimum(episodes.lengths, count), episodes.soft)
