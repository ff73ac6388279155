"""Short rollouts that leave one real episode, as MBPO imagines them, and how wrong they become."""

from typing import NamedTuple

import numpy as np

from ..algorithms.learned_model import LearnedModel
from ..rl.rollout import Array, Episodes, rollout
from ..worlds import Endless, replaying
from .checkpoint import Checkpoint

EACH = 5  # rollouts from each real state


class Branches(NamedTuple):
    rollouts: Episodes  # EACH from the first real state, then from the second, and so on
    errors: Array  # (steps ahead, variables): the median size, where the model is given the real actions


def branches(checkpoint: Checkpoint, real: Episodes, horizon: int, seed: int) -> Branches:
    model, states, rng = checkpoint.model, real.states[:, 0], np.random.default_rng([seed, 2])
    assert isinstance(model, LearnedModel)
    starts = states[:-1].repeat(EACH, axis=0)
    rollouts = rollout(
        model.sampling_members(rng), checkpoint.agent.chooser(rng, horizon, len(starts)), starts, horizon
    )

    # Only a rollout that takes the real episode's actions has a real future to be checked against.
    steps = min(horizon, real.steps)
    ahead = np.arange(steps)[:, None] + np.arange(real.steps - steps + 1)
    checked = rollout(Endless(model.sampling_members(rng)), replaying(real.actions[ahead, 0]), states[ahead[0]], steps)
    return Branches(rollouts, np.median(np.abs(checkpoint.task.error(checked.states[1:], states[ahead + 1])), axis=1))
