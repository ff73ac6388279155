"""How much better than expected each action turned out."""

import numpy as np

from core.arrays import Floats
from core.episode import Episodes


def advantages(episodes: Episodes, values: Floats, discount: float, gae_lambda: float) -> Floats:
    """Generalised advantage estimates (T, N), from the critic's values (T + 1, N).

        surprise[t]  = reward[t] + discount * continues[t] * value[t + 1] - value[t]
        advantage[t] = surprise[t] + discount * gae_lambda * continues[t] * advantage[t + 1]

    A terminal has no future, so `continues` is 0 there. A time limit is only us looking away:
    `continues` stays 1, and the critic's value stands in for the steps that were not taken.
    """
    future = discount * episodes.continues
    result = (episodes.rewards + future * values[1:] - values[:-1]) * episodes.taken
    carried = gae_lambda * future
    for step in reversed(range(len(result) - 1)):
        result[step] += carried[step] * result[step + 1]
    return np.asarray(result, dtype=np.float32)
