"""The policy in PyTorch, from the actor's outputs. Each method gives one number for each step: (T, N)."""

import torch
from torch import Tensor
from torch.distributions import Categorical

from .actions import ActionSpace, Continuous
from .rollout import Actions

GAUSSIAN_OPENNESS = 3  # so that one bonus suits both kinds of policy


class Softmax:
    def __init__(self, logits: Tensor) -> None:
        self._policy = Categorical(logits=logits, validate_args=False)

    def log_probability(self, actions: Actions) -> Tensor:
        found: Tensor = self._policy.log_prob(torch.from_numpy(actions))
        return found

    def openness(self) -> Tensor:
        """Extra: the mean log probability of all actions. It falls without limit as any is ruled out."""
        found: Tensor = self._policy.logits.mean(dim=-1)
        return found

    def entropy(self) -> Tensor:
        found: Tensor = self._policy.entropy()
        return found


class ClippedGaussian:
    """Constants, which have no gradient, are left out."""

    def __init__(self, space: Continuous, outputs: Tensor) -> None:
        self._space = space
        self._mean: Tensor
        self._spread: Tensor
        self._mean, self._spread = space.gaussian(outputs, torch.tanh)

    def log_probability(self, actions: Actions) -> Tensor:
        """An action at a bound stands for every draw beyond it, so it has that whole tail (Fujita and Maeda, 2018)."""
        space, encoded = self._space, torch.from_numpy(self._space.encode(actions))
        distance = (encoded - self._mean) / self._spread
        inside, tail = -0.5 * distance**2 - self._spread.log(), torch.special.log_ndtr(-distance * encoded.sign())
        at_bound = torch.from_numpy((actions <= space.low) | (actions >= space.high))
        return torch.where(at_bound, tail, inside).sum(dim=-1)

    def openness(self) -> Tensor:
        """Extra: it falls as the spread narrows, and as the mean nears a bound, where its gradient would vanish."""
        return GAUSSIAN_OPENNESS * (self._spread * (1.0001 - self._mean**2)).log().sum(dim=-1)

    def entropy(self) -> Tensor:
        """Before clipping."""
        return self._spread.log().sum(dim=-1)


def distribution(space: ActionSpace, outputs: Tensor) -> Softmax | ClippedGaussian:
    return ClippedGaussian(space, outputs) if isinstance(space, Continuous) else Softmax(outputs)
