"""Advantage actor-critic (A2C). It cannot tell real episodes from imagined ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import nn

from .advantages import advantage, advantages
from .agent import Agent, Units
from .config import Config
from .distributions import distribution
from .losses import a2c_loss
from .rollout import Episodes, Floats
from .units import keeping_values


class AgentTrainer(Protocol):
    def update(self, episodes: Episodes) -> None: ...


@dataclass
class A2C:
    agent: Agent  # acts with the same two networks
    actor: nn.Module
    critic: nn.Module
    optimizer: torch.optim.Optimizer
    config: Config
    advantage: Callable[..., Floats] = advantage
    loss: Callable[..., tuple[torch.Tensor, torch.Tensor]] = a2c_loss

    def update(self, episodes: Episodes) -> None:
        """One gradient step for the actor and the critic."""
        config = self.config
        inputs = torch.from_numpy(self.agent.inputs(episodes.states))  # (T + 1, N, S)
        survival = torch.from_numpy(episodes.survival)
        weights = survival / survival.sum()  # for a mean over steps that ignores the padding

        # The advantage is what really followed, less the critic's value. So what followed is value + advantage.
        values = self.agent.to_values(self.critic(inputs))  # (T + 1, N)
        advantage = torch.from_numpy(
            advantages(episodes, values.detach().numpy(), config.discount, config.gae_lambda, self.advantage)
        )
        values = values[:-1]  # no action was taken in the last state
        returns = values.detach() + advantage

        if config.centre_advantages and len(episodes) > 1:
            # Extra. While the critic lags, every action looks good, or every action bad. Only differences matter.
            advantage = advantage - (weights * advantage).sum()
        scale = self.agent.units.value_scale
        if config.measure_units:  # Extra. Neither loss should depend on the size of the rewards.
            advantage = advantage / ((weights * advantage**2).sum().sqrt() + scale / 1000)

        # The actor moves towards the actions that had an advantage, and the critic towards what followed.
        policy = distribution(self.agent.actions, self.actor(inputs[:-1]))
        actor_loss, critic_loss = self.loss(
            policy.log_probability(episodes.actions), advantage, values, returns, weights
        )
        if config.measure_units:  # Extra
            critic_loss = critic_loss / scale**2
        if config.entropy:  # Extra
            actor_loss = actor_loss - config.entropy * (weights * policy.entropy()).sum()
        if config.openness:  # Extra
            actor_loss = actor_loss - config.openness * (weights * policy.openness()).sum()

        loss = actor_loss + critic_loss
        if config.weigh_episodes and len(episodes) < config.episodes_per_update:
            # Extra. One real episode is noisy, and should not undo what a whole batch of imagined ones has taught.
            loss = loss * len(episodes) / config.episodes_per_update
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    @torch.no_grad()
    def change_units(self, new: Units) -> None:
        """Extra. The critic's last layer is adjusted so that its outputs keep their meaning."""
        factor, shift = keeping_values(self.agent.units, new)
        *_, weight, bias = self.critic.parameters()
        weight.mul_(factor)
        bias.mul_(factor).add_(shift)
        self.agent.units = new
