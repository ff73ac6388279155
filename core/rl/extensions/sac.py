"""Soft actor-critic (SAC; Haarnoja et al., 2018), and its form for discrete actions (Christodoulou, 2019).

A2C asks how an episode went, so it needs fresh ones. SAC learns Q(s, a), the value of taking action a in state s, from
single transitions. It does not matter which policy made those, or whether they were imagined: it is off-policy.

    soft value(s) = the mean, over the actor's actions, of Q(s, a) - temperature * log probability(a)
    Q(s, a) is trained towards reward + discount * soft value(next state)
    the actor is trained to raise the soft value

The temperature pays the actor for staying undecided, and is adjusted until the actor's entropy is as wanted.
"""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..a2c import Agent
from ..buffer import Transitions
from ..rollout import Array, Episodes
from .actions import ActionSpace, Discrete, Squashed
from .ensemble import EnsembleLinear

TRACKING = 0.03  # how far the target networks move towards the trained ones in each update
ACTOR_EVERY = 2  # updates of Q for each of the actor (Fujimoto et al., 2018)
VALUE_SCALE = 10  # values are learned in units of this many typical rewards
FIRST_TEMPERATURE = 0.01
ENTROPY_SHARE = 0.3  # of the most that discrete actions can have. Continuous ones aim for -1 each, as in the paper.


def twin_q(inputs: int, width: int, outputs: int, rng: np.random.Generator) -> nn.Sequential:
    """Two networks. Layer normalisation keeps their values from running away where there is no data."""
    first, second, third = (
        EnsembleLinear(2, *sizes, rng) for sizes in ((inputs, width), (width, width), (width, outputs))
    )
    norm = nn.LayerNorm(width, elementwise_affine=False)
    return nn.Sequential(first, norm, nn.ReLU(inplace=True), second, norm, nn.ReLU(inplace=True), third)


class ActionValues(nn.Module):
    """Q has an output for each discrete action. A continuous action is one of its inputs instead."""

    def __init__(self, state_size: int, actions: ActionSpace, width: int, rng: np.random.Generator) -> None:
        super().__init__()
        sizes = (state_size, actions.size) if isinstance(actions, Discrete) else (state_size + actions.size, 1)
        self.q = twin_q(sizes[0], width, sizes[1], rng)
        self.target = deepcopy(self.q).requires_grad_(False)  # a slow copy, so that Q does not chase itself
        self.log_temperature = nn.Parameter(torch.tensor([math.log(FIRST_TEMPERATURE)]))


@dataclass
class SAC:
    agent: Agent  # its critic only follows the values that Q implies, for screens and planners to read
    values: ActionValues
    actions: Discrete | Squashed
    q_optimizer: torch.optim.Optimizer
    agent_optimizer: torch.optim.Optimizer  # of the agent and the temperature
    discount: float

    def measure(self, real: Sequence[Episodes]) -> None:
        """Take the scales of states and values from the real data, so that the task's units do not matter."""
        self.agent.input_normaliser.measure(np.vstack([episode.states[:, 0] for episode in real]))
        typical_reward = float(np.sqrt(np.mean(np.vstack([episode.rewards for episode in real]) ** 2))) or 1
        self.agent.value_normaliser.std = np.array([VALUE_SCALE * typical_reward], np.float32)

    def update(self, batch: Transitions, number: int, rng: np.random.Generator) -> float:
        """Returns Q's loss."""
        states, next_states = (self.inputs(rows) for rows in (batch.states, batch.next_states))
        rewards = torch.from_numpy(batch.rewards / self.agent.value_normaliser.std)
        temperature = self.values.log_temperature.exp().item()
        with torch.no_grad():
            value, entropy = self.value_and_entropy(self.values.target, next_states, rng)
            entropy = entropy.clamp(min=0)  # A continuous action's can be negative, which would be a fine for going on.
            targets = rewards + self.discount * torch.from_numpy(1 - batch.terminal) * (value + temperature * entropy)
        q_loss = ((self.q_of(states, batch.actions) - targets) ** 2).mean()
        descend(self.q_optimizer, q_loss)
        for slow, trained in zip(self.values.target.parameters(), self.values.q.parameters(), strict=True):
            slow.lerp_(trained.detach(), TRACKING)

        if number % ACTOR_EVERY == 0:
            value, entropy = self.value_and_entropy(self.values.q, states, rng)
            actor_loss = -(value + temperature * entropy).mean()
            temperature_loss = self.values.log_temperature[0] * (entropy.mean().item() - self.wanted_entropy)
            critic_loss = functional.mse_loss(self.agent.critic(states)[:, 0], value.detach())
            descend(self.agent_optimizer, actor_loss + temperature_loss + critic_loss)
        return q_loss.item()

    def inputs(self, states: Array) -> Tensor:
        return torch.from_numpy(self.agent.input_normaliser(states))

    @property
    def wanted_entropy(self) -> float:
        size = self.actions.size
        return ENTROPY_SHARE * math.log(size) if isinstance(self.actions, Discrete) else -size

    def q_of(self, states: Tensor, actions: Array) -> Tensor:
        """(2, B): each network's value of the actions that were taken."""
        encoded = torch.from_numpy(self.actions.encode(actions))
        if isinstance(self.actions, Discrete):
            return torch.sum(self.values.q(states) * encoded, dim=-1)
        return torch.squeeze(self.values.q(torch.cat([states, encoded], dim=-1)), dim=-1)

    def value_and_entropy(
        self, q: Callable[[Tensor], Tensor], states: Tensor, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        """(B,) each, of the actor's choice. An actor seeks out Q's errors, so the lower of the two networks counts."""
        outputs = self.agent.actor(states)
        if isinstance(self.actions, Discrete):
            log_probabilities = outputs.log_softmax(dim=-1)
            probabilities = log_probabilities.exp()
            return (probabilities * q(states).amin(dim=0)).sum(dim=-1), -(probabilities * log_probabilities).sum(dim=-1)

        # One draw stands for the mean. Its noise is drawn apart, so that a gradient can flow through the action.
        mean, log_spread = self.actions.unsquashed(outputs, torch.tanh)
        noise = torch.from_numpy(self.actions.noise(rng, len(states)))
        drawn = mean + log_spread.exp() * noise
        log_slope = 2 * (math.log(2) - drawn - functional.softplus(-2 * drawn))  # of tanh, which crowds draws together
        entropy = (noise**2 / 2 + log_spread + math.log(math.tau) / 2 + log_slope).sum(dim=-1)
        return q(torch.cat([states, drawn.tanh()], dim=-1)).amin(dim=0)[:, 0], entropy


def descend(optimizer: Any, loss: Tensor) -> None:
    """One gradient step, for the optimiser's own weights alone."""
    optimizer.zero_grad()
    torch.autograd.backward(loss, inputs=[weights for group in optimizer.param_groups for weights in group["params"]])
    optimizer.step()
