"""Taking the agent's scales from the data, so that it learns the same in metres as in millimetres.

The scales change as data arrives. Between acting and the update on that episode, nothing may change the policy or the
values, so the networks' first and last layers are adjusted to match. For the values, this is PopArt (van Hasselt et
al., 2016). An agent that plans takes its new input scales at the start of each planning round instead.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..a2c import Agent
from ..buffer import ReplayBuffer, Transitions
from ..dyna import Dyna
from ..rollout import Episodes
from ..world_model import Normaliser
from .bounds import Ranges

# The inputs' standard deviation. With 1, a new tanh network is nearly linear, and is slow to learn a sharp decision.
INPUT_SPREAD = 2
NEGLIGIBLE = 1e-12  # dividing by a smaller range of returns could overflow


def start_undecided(agent: Agent) -> None:
    """Before the first episode there are no scales, so both networks output zero whatever they are shown."""
    for weights in [*agent.actor[-1].parameters(), *agent.critic[-1].parameters()]:
        weights.data.zero_()
    for normaliser in (agent.input_normaliser, agent.value_normaliser):
        normaliser.mean, normaliser.std = np.zeros((2, len(normaliser.mean)), np.float32)


def has_learned(network: Any) -> bool:
    """A network that still outputs zero has nothing that must be kept."""
    return bool(network[-1].weight.any())


def change_inputs(layer: Any, old: Normaliser, new: Normaliser) -> None:
    """Adjust a first layer so that it makes of `new(state)` what it made of `old(state)`."""
    layer.bias.data += layer.weight.data @ torch.from_numpy(old(new.mean))
    layer.weight.data *= torch.from_numpy(new.std / np.where(old.std > 0, old.std, np.inf))


def change_outputs(layer: Any, old: Normaliser, new: Normaliser) -> None:
    """Adjust a last layer so that its output means in the new scale what it meant in the old one."""
    factor, shift = (old.std / new.std).item(), ((old.mean - new.mean) / new.std).item()
    layer.weight.data *= factor
    layer.bias.data.mul_(factor).add_(shift)


def measure_inputs(agent: Agent, seen: Transitions) -> None:
    """In place, since whatever acts for the agent shares its normalisers."""
    agent.input_normaliser.measure(np.vstack([seen.states, seen.next_states]))
    agent.input_normaliser.std /= INPUT_SPREAD


def rescale_inputs(agent: Agent, seen: Transitions) -> None:
    """Standardise the states, and leave the networks' function as it was."""
    old = replace(agent.input_normaliser)
    measure_inputs(agent, seen)
    for network in filter(has_learned, (agent.actor, agent.critic)):
        change_inputs(network[0], old, agent.input_normaliser)


def rescale_values(agent: Agent, seen: Transitions, discount: float) -> None:
    """Let critic outputs of -1 and 1 mean the worst and the best possible return, and leave the values as they were."""
    worst, best = Ranges.of(seen).discounted_returns(discount)
    spread = (best - worst) / 2 if best - worst > NEGLIGIBLE else 1
    values = Normaliser(*np.array([[(best + worst) / 2], [spread]], np.float32))
    if has_learned(agent.critic):
        change_outputs(agent.critic[-1], agent.value_normaliser, values)
    vars(agent.value_normaliser).update(vars(values))


@dataclass
class Normalising:
    """An agent's trainer that first measures the replay buffer again, if that has grown."""

    trainer: Any
    agent: Agent
    buffer: ReplayBuffer
    discount: float
    plans: bool  # if so, `Restandardising` looks after the inputs once they have been measured at all
    measured: int = 0  # episodes

    def update(self, episodes: Episodes) -> None:
        if self.measured < len(self.buffer.episodes):
            if not (self.plans and self.agent.input_normaliser.std.any()):
                rescale_inputs(self.agent, self.buffer.transitions)
            rescale_values(self.agent, self.buffer.transitions, self.discount)
            self.measured = len(self.buffer.episodes)
        self.trainer.update(episodes)


@dataclass
class Restandardising:
    """Wraps `imagine_episodes`. It standardises the agent's inputs afresh, and leaves the weights alone.

    That does change the policy, which the round then trains. It is better than keeping the function: at first
    CartPole's cart moves only centimetres, and weights that suit those would saturate every unit once it moves metres.
    """

    imagine: Callable[[Dyna, np.random.Generator], Iterator[Episodes]]
    agent: Agent

    def __call__(self, dyna: Dyna, rng: np.random.Generator) -> Iterator[Episodes]:
        measure_inputs(self.agent, dyna.buffer.transitions)
        return self.imagine(dyna, rng)


def scale_free_loss(
    loss: Callable[..., tuple[Tensor, Tensor]],
    value_normaliser: Normaliser,
    log_probabilities: Tensor,
    advantages: Tensor,
    values: Tensor,
    returns: Tensor,
    weights: Tensor,
) -> tuple[Tensor, Tensor]:
    """A2C's `loss`, made independent of the size of the rewards.

    The advantages are standardised, as is usual in PPO. While the critic lags, every action looks good, or every action
    bad, and only the differences matter. Those under a thousandth of the values' scale are noise, and are left small.
    """
    scale = value_normaliser.std.item()
    centred = advantages - (weights * advantages).sum()
    spread = (weights * centred**2).sum().item() ** 0.5
    actor_loss, critic_loss = loss(log_probabilities, centred / (spread + scale / 1000), values, returns, weights)
    return actor_loss, critic_loss / scale**2
