"""How much better than the critic expected did each action turn out?"""

from collections.abc import Callable

import numpy as np

from .rollout import Episodes, Floats


def td_error(rewards: Floats, values: Floats, continues: Floats, discount: float) -> Floats:
    """The temporal-difference error (T, N), from rewards and continues (T, N) and the critic's values (T + 1, N).

        delta[t] = reward[t] + discount * continues[t] * value[t + 1] - value[t]

    A terminal has no future, so `continues` is 0 there. A time limit is only us looking away: `continues` stays 1,
    and the critic's value stands in for the steps that were not taken. Sutton and Barto (2018), section 6.1.
    """
    return np.asarray(rewards + discount * continues * values[1:] - values[:-1], np.float32)


def gae(td_errors: Floats, continues: Floats, discount: float, gae_lambda: float) -> Floats:
    """Generalised advantage estimates (T, N), from TD errors and continues (T, N).

        advantage[t] = delta[t] + discount * gae_lambda * continues[t] * advantage[t + 1]

    A lambda of 0 trusts the critic after one step; 1 trusts only the rewards. Schulman et al. (2016), section 3.
    """
    result, carried = td_errors.copy(), gae_lambda * (discount * continues)
    for t in reversed(range(len(result) - 1)):
        result[t] += carried[t] * result[t + 1]
    return result


def advantage(
    rewards: Floats, values: Floats, terminated: Floats, truncated: Floats, discount: float, gae_lambda: float
) -> Floats:
    """(T, N). Either kind of ending stops the sum of TD errors, but only a terminal takes away the next value."""
    td_errors = td_error(rewards, values, 1 - terminated, discount)
    return gae(td_errors, (1 - terminated) * (1 - truncated), discount, gae_lambda)


def advantages(
    episodes: Episodes, values: Floats, discount: float, gae_lambda: float, estimate: Callable[..., Floats] = advantage
) -> Floats:
    """`advantage` for these episodes: (T, N), and 0 in the padding."""
    found = estimate(episodes.rewards, values, episodes.terminated, episodes.truncated, discount, gae_lambda)
    return found * episodes.taken
