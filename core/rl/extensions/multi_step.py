"""Several steps as one transition, so that news of a reward travels back faster (Sutton and Barto, chapter 7).

That is exact only if the present policy chose the later actions, as it does in imagination. In old real episodes it did
not, but over a few steps the error is small beside the gain (Hessel et al., 2018).
"""

import numpy as np

from ..buffer import Transitions
from ..rollout import Episodes


def multi_step(episodes: Episodes, steps: int, discount: float) -> Transitions:
    """One from each step that was taken. Near an episode's end they are shorter.

    The reward is the discounted sum of the steps' own. The later steps' discounts count as a chance of having ended,
    so the usual target is still right: reward + discount * (1 - terminal) * value(next state).
    """
    first, column = np.nonzero(episodes.taken)
    rewards, going, now = episodes.rewards[first, column], 1 - episodes.terminal[first, column], first + 1
    for _ in range(steps - 1):
        more = np.flatnonzero(now < episodes.lengths[column])
        at = now[more], column[more]
        rewards[more] += going[more] * discount * episodes.rewards[at]
        going[more] *= discount * (1 - episodes.terminal[at])
        now[more] += 1
    states, actions = episodes.states[first, column], episodes.actions[first, column]
    return Transitions(states, actions, rewards, episodes.states[now, column], 1 - going)
