"""Advantages for an episode that an earlier policy played. Espeholt et al. (2018).

A2C's gradient is right only for the present policy's own actions. V-trace corrects for that by weighting each step by
how much likelier its action is now than it was then.
"""

import numpy as np

from ..rollout import Array


def v_trace(
    ratios: Array,
    rewards: Array,
    values: Array,
    terminated: Array,
    truncated: Array,
    discount: float,
    gae_lambda: float,
) -> Array:
    """Advantages (T, N), given each action's probability now divided by its probability then.

        advantage[t] = min(ratio[t], 1) * (td_error[t] + discount * gae_lambda * advantage[t + 1])

    Where every ratio is 1, this is `advantage`. Cutting the ratios off at 1 keeps their products from exploding.
    """
    td_errors = rewards + discount * (1 - terminated) * values[1:] - values[:-1]
    carried = discount * gae_lambda * (1 - terminated) * (1 - truncated)
    advantages = np.zeros_like(values)
    for t in reversed(range(len(rewards))):
        advantages[t] = np.minimum(ratios[t], 1) * (td_errors[t] + carried[t] * advantages[t + 1])
    return advantages[:-1]
