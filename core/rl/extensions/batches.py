"""Taking batches of episodes apart, and putting them together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..rollout import Array, Episodes


def side_by_side(singles: Sequence[Episodes]) -> Episodes:
    """Single episodes as one padded batch."""

    def joined(name: str) -> Array:
        arrays = [getattr(single, name) for single in singles]
        batch = np.zeros((max(map(len, arrays)), len(arrays), *arrays[0].shape[2:]), arrays[0].dtype)
        for column, array in enumerate(arrays):
            batch[: len(array), column] = array[:, 0]
        return batch

    lengths = np.concatenate([single.lengths for single in singles])
    return type(singles[0])(joined("states"), joined("actions"), joined("rewards"), joined("terminal"), lengths)


def one_of(episodes: Episodes, index: int) -> Episodes:
    """A copy of one episode, without padding."""
    columns = {name: array[:, [index]] for name, array in vars(episodes).items() if name != "lengths"}
    return first_steps(replace(episodes, lengths=episodes.lengths[[index]], **columns), int(episodes.lengths[index]))


def first_steps(episodes: Episodes, count: int) -> Episodes:
    steps = {name: getattr(episodes, name)[:count] for name in ("actions", "rewards", "terminal")}
    return replace(episodes, states=episodes.states[: count + 1], lengths=np.minimum(episodes.lengths, count), **steps)
