"""Rewarding the policy for staying undecided, so that it does not settle on an early model's mistakes."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.distributions import Categorical, Distribution

from ..a2c import A2C
from ..rollout import Episodes
from .continuous import ClippedGaussian

GAUSSIAN_OPENNESS = 3  # so that one bonus suits both kinds of policy


def openness(policy: Distribution) -> Tensor:
    """(T, N): a log barrier, which falls without limit as any action is ruled out. Agarwal et al. (2021).

    For a choice of actions it is their mean log probability. A Gaussian's falls as its spread narrows, and as its mean
    nears a bound, where the gradient would vanish.
    """
    if isinstance(policy, ClippedGaussian):
        return GAUSSIAN_OPENNESS * (policy.scale * (1.0001 - policy.loc**2)).log().sum(dim=-1)
    assert isinstance(policy, Categorical)
    return policy.logits.mean(dim=-1)


@dataclass
class A2CWithBonuses(A2C):
    entropy: float = 0  # Mnih et al. (2016), section 4
    openness: float = 0

    def total_loss(self, episodes: Episodes, policy: Distribution, values: Tensor) -> Tensor:
        loss, weights = super().total_loss(episodes, policy, values), torch.from_numpy(episodes.weights)
        for weight, bonus in ((self.entropy, type(policy).entropy), (self.openness, openness)):
            if weight:
                loss = loss - weight * (weights / weights.sum() * bonus(policy)).sum()
        return loss
