"""Not training when it has stopped helping, which saves time and leaves a good policy alone.

The learner is never told what counts as solving its task. It judges by its own real episodes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..buffer import ReplayBuffer
from ..dyna import Dyna, Phase
from ..rollout import Array
from .bounds import Ranges
from .exploration import has_signal
from .loops import Loop

WINDOW = 10  # episodes that are averaged, since one return depends much on where its episode started
PATIENCE = 2 * WINDOW  # episodes to wait for a better average, as in early stopping (Prechelt, 1998)


def is_perfect(returns: Array, buffer: ReplayBuffer, time_limit: int) -> Array:
    """Whether each return is all that imagination could promise, since its rewards stay within those seen."""
    highest = Ranges.of(buffer.transitions).highest_return(time_limit)
    return np.asarray(returns >= highest - 1e-6 * abs(highest))  # allowing for rounding


def has_levelled_off(returns: Array) -> bool:
    """Whether the best stretch of episodes was long ago, and the latest episode would not be out of place in it."""
    if len(returns) < WINDOW + PATIENCE:
        return False
    stretches = np.lib.stride_tricks.sliding_window_view(returns, WINDOW)
    best = stretches.mean(axis=1).argmax()
    return bool(best < len(stretches) - PATIENCE and returns[-1] >= stretches[best].min())


@dataclass
class Resting:
    """After an episode that leaves nothing to gain, there is no learning, fitting or planning."""

    loop: Loop

    def __call__(self, dyna: Dyna, episode: int) -> Iterator[Phase]:
        phases = self.loop(dyna, episode)
        yield next(phases)  # the real episode
        if self.rests(dyna.buffer, dyna.reality.time_limit):
            yield Phase("learn", [self.rests], measures={"rested": 1})
        else:
            yield from phases

    def rests(self, buffer: ReplayBuffer, time_limit: int) -> bool:
        if not has_signal(buffer):  # all episodes are as good as each other, because nothing has been found yet
            return False
        if is_perfect(buffer.episodes[-1].returns, buffer, time_limit).item():
            return True
        return has_levelled_off(np.concatenate([real.returns for real in buffer.episodes]))
