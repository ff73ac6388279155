"""Extra: taking the agent's units from the data, so that it learns the same in metres as in millimetres."""

import numpy as np

from .advantages import gae
from .agent import Units
from .rollout import Episodes, Floats
from .world_model import HUGE, TINY, mean_and_std

STATE_SCALE = 0.35  # of a standard deviation


def blind(state_size: int) -> Units:
    """For the first episode, before there is anything to measure: every state looks the same."""
    return Units(np.zeros(state_size, np.float32), np.full(state_size, HUGE, np.float32), 0, TINY, measured=True)


def returns_to_go(real: Episodes, discount: float) -> Floats:
    """(T,): the discounted return from each step of an episode. If it was cut off, its mean reward goes on."""
    rewards = real.rewards.copy()
    rewards[-1] += real.continues[-1] * rewards.mean() * discount / max(1 - discount, 1e-3)
    return gae(rewards, real.continues, discount, gae_lambda=1)[:, 0]


def measured(states: Floats, returns: Floats) -> Units:
    centre, spread = mean_and_std(states, if_constant=HUGE)
    mean = returns.mean()
    value_scale = max(returns.std(), np.abs(mean) / 20, np.float32(TINY))  # equal returns have a size, but no spread
    return Units(centre, np.float32(STATE_SCALE) * spread, float(mean), float(value_scale), measured=True)


def keeping_values(old: Units, new: Units) -> tuple[float, float]:
    """A factor and a shift for the critic's output, after which it means in new units what it did in the old.

    This is PopArt (van Hasselt et al., 2016). A critic that has had no units yet has nothing to keep.
    """
    if old.value_scale < 2 * TINY:
        return 1, 0
    return old.value_scale / new.value_scale, (old.value_centre - new.value_centre) / new.value_scale
