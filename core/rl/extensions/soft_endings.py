"""Treating an imagined ending as a risk, so that a 40% chance of falling does not count as safe.

The episode goes on, and each step counts by the chance of having survived that far. Hafner et al. (2020) do the same.
"""

import numpy as np

from ..rollout import Array, Choose, Episodes, World, rollout

SOFT_ENDS_ABOVE = 0.99  # beyond this, too little chance is left to be worth imagining


class SoftEpisodes(Episodes):
    @property
    def terminated(self) -> Array:
        """(T, N): the probability itself."""
        return self.terminal

    @property
    def weights(self) -> Array:
        """(T, N): the probability of having got that far."""
        survival = self.taken.astype(np.float32)
        survival[1:] *= np.cumprod(1 - self.terminal[:-1], axis=0)
        return survival


def hard_or_soft_rollout(world: World, choose: Choose, starts: Array, horizon: int, soft: bool) -> Episodes:
    if soft:
        return SoftEpisodes(**vars(rollout(world, choose, starts, horizon, SOFT_ENDS_ABOVE)))
    return rollout(world, choose, starts, horizon)
