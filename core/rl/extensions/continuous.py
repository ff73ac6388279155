"""Continuous actions: the actor outputs a Gaussian for each number, and a draw is clipped to the action's bounds."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Distribution

from ..a2c import Agent
from ..config import Config
from ..rollout import Array
from .actions import Continuous


class ClippedGaussian(Distribution):
    """Terms that are constant have no gradient, so they are left out."""

    def __init__(self, space: Continuous, outputs: Tensor) -> None:
        super().__init__(validate_args=False)
        self.space = space
        self.loc: Tensor
        self.scale: Tensor
        self.loc, self.scale = space.gaussian(outputs, torch.tanh)

    def sample(self, _sample_shape: Any = (), /) -> Tensor:
        return torch.from_numpy(self.space.decode(torch.normal(self.loc, self.scale).detach().numpy()))

    def log_prob(self, value: Tensor) -> Tensor:
        """An action at a bound stands for every draw beyond it, so it has that whole tail (Fujita and Maeda, 2018)."""
        space, actions = self.space, value.numpy()
        encoded = torch.from_numpy(space.encode(actions))
        distance = (encoded - self.loc) / self.scale
        inside, tail = -0.5 * distance**2 - self.scale.log(), torch.special.log_ndtr(-distance * encoded.sign())
        at_bound = torch.from_numpy((actions <= space.low) | (actions >= space.high))
        return torch.where(at_bound, tail, inside).sum(dim=-1)

    def entropy(self) -> Tensor:
        """That of the Gaussian, before it is clipped."""
        return self.scale.log().sum(dim=-1)


class ContinuousAgent(Agent):
    def __init__(self, observation_space: Any, space: Continuous, config: Config, rng: np.random.Generator) -> None:
        super().__init__(observation_space, space.actor_outputs, config, rng)
        self.space = space

    def policy(self, states: Array) -> Distribution:
        return ClippedGaussian(self.space, self.actor(torch.from_numpy(self.input_normaliser(states))))
