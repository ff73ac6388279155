"""Keeping the agent able to learn, by limiting the weights of its first layers. Elsayed et al. (2024).

At first CartPole's cart moves only by centimetres, and the agent learns weights to suit. Once it travels metres, those
weights drive every tanh unit to -1 or 1, where the unit ignores the pole and has no gradient. Normalising cannot help,
since it leaves the networks' function as it was. So each planning round begins by cutting such weights back.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..a2c import Agent
from ..dyna import Dyna
from ..rollout import Episodes


@dataclass
class ClippingWeights:
    """Wraps `imagine_episodes`, or whatever has taken its place."""

    imagine: Callable[[Dyna, np.random.Generator], Iterator[Episodes]]
    agent: Agent
    largest: float

    def __call__(self, dyna: Dyna, rng: np.random.Generator) -> Iterator[Episodes]:
        for network in (self.agent.actor, self.agent.critic):
            next(network.parameters()).data.clamp_(-self.largest, self.largest)
        return self.imagine(dyna, rng)
