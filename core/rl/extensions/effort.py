"""Training for longer when there is more to learn from, so that an easy task is quick and a hard one gets enough.

Fits and planning rounds grow in proportion to the data, as they would with a fixed number of passes over it.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from ..dyna import Dyna, Phase
from ..rollout import Array
from .loops import Loop

USUAL_STEPS = 200  # improvable steps for which the settings' own amounts are enough


def improvable_steps(rewards: Array) -> int:
    """The real steps that left room to do better: those that cost something, or earned less than another has."""
    return int(np.count_nonzero(rewards < max(rewards.max(), 0)))


@dataclass
class GrowingEffort:
    loop: Loop
    most: float
    together: int  # imagined episodes that share one update, so that a round is made of whole batches

    def __call__(self, dyna: Dyna, episode: int) -> Iterator[Phase]:
        config = copy(dyna.config)
        phases = self.loop(replace(dyna, config=config), episode)
        yield next(phases)  # the real episode, which counts too
        multiple = min(max(improvable_steps(dyna.buffer.transitions.rewards) / USUAL_STEPS, 1), self.most)
        vars(config).update(
            n=config.n + int(config.n * (multiple - 1) / self.together) * self.together,
            first_fit_updates=int(config.first_fit_updates * multiple),
            fit_updates=int(config.fit_updates * multiple),
        )
        yield from phases
