"""Advantage actor-critic (A2C; Mnih et al., 2016). It cannot tell real episodes from imagined ones.

The actor gives each action a probability. The critic gives each state a value: the discounted sum of rewards to expect
from there on. An action's advantage is how much better it turned out than that value promised.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Distribution

from .config import Config
from .model_fitting import mlp
from .rollout import Array, Choose, Episodes
from .world_model import Normaliser


class Agent(nn.Module):
    def __init__(self, observation_space: Any, actions: int, config: Config, rng: np.random.Generator) -> None:
        super().__init__()
        self.actor = mlp(observation_space.shape[0], config.agent_width, actions, nn.Tanh, rng)
        self.critic = mlp(observation_space.shape[0], config.agent_width, 1, nn.Tanh, rng)
        for weights in [*self.actor[-1].parameters(), *self.critic[-1].parameters()]:
            weights.data *= 0.1  # so that the agent starts undecided

        # Rescale each bounded input to [-2, 2], so that narrow ones count too. Leave the unbounded ones as they are.
        bounds = np.array([observation_space.low, observation_space.high], np.float64)
        low, high = np.where((np.abs(bounds) < 1e6).all(axis=0), bounds, [[-2], [2]]).astype(np.float32)
        self.input_normaliser = Normaliser((low + high) / 2, (high - low) / 4)
        self.value_normaliser = Normaliser(np.zeros(1, np.float32), np.full(1, config.value_scale, np.float32))

    def policy(self, states: Array) -> Distribution:
        return Categorical(logits=self.actor(torch.from_numpy(self.input_normaliser(states))), validate_args=False)

    def values(self, states: Array) -> Tensor:
        outputs: Tensor = self.critic(torch.from_numpy(self.input_normaliser(states)))
        return outputs[..., 0] * float(self.value_normaliser.std[0]) + float(self.value_normaliser.mean[0])

    def chooser(self, rng: np.random.Generator, _horizon: int, _count: int = 1, /) -> Choose:
        """The function that picks a rollout's actions. Other policies look ahead; this one needs only the states."""
        torch.manual_seed(int(rng.integers(2**32)))
        return lambda _t, _going, states: self.policy(states).sample().numpy()


def advantage(
    rewards: Array, values: Array, terminated: Array, truncated: Array, discount: float, gae_lambda: float
) -> Array:
    """Generalised advantage estimates (T, N), given values (T + 1, N). Schulman et al. (2016), section 3.

        td_error[t]  = reward[t] + discount * value[t + 1] - value[t]
        advantage[t] = td_error[t] + discount * gae_lambda * advantage[t + 1]

    Either kind of ending stops that sum. A terminal also has no next value. A truncated episode could have gone on,
    so there the critic's value stands in for the steps that were not taken.
    """
    td_errors = rewards + discount * (1 - terminated) * values[1:] - values[:-1]
    carried = gae_lambda * (discount * ((1 - terminated) * (1 - truncated)))
    advantages = td_errors.astype(np.float32)
    for t in reversed(range(len(advantages) - 1)):
        advantages[t] += carried[t] * advantages[t + 1]
    return np.asarray(advantages)


def a2c_loss(
    log_probabilities: Tensor, advantages: Tensor, values: Tensor, returns: Tensor, weights: Tensor
) -> tuple[Tensor, Tensor]:
    """The actor's loss and the critic's, as means over steps. All are (T, N), and the weights add up to 1.

    Lowering the first makes an action likelier if it had an advantage. Lowering the second moves each value towards
    the discounted return that followed. Advantages and returns are targets, so no gradient may flow through them.
    """
    actor_loss = -(weights * log_probabilities * advantages.detach()).sum()
    critic_loss = (weights * (values - returns.detach()) ** 2).sum()
    return actor_loss, critic_loss


@dataclass
class A2C:
    agent: Agent
    optimizer: torch.optim.Optimizer
    config: Config
    advantage: Callable[..., Array] = advantage
    loss: Callable[..., tuple[Tensor, Tensor]] = a2c_loss

    def update(self, episodes: Episodes) -> None:
        """One gradient step for the actor and the critic."""
        policy = self.agent.policy(episodes.states[:-1])  # no action was taken in the last state
        self.optimizer.zero_grad()
        self.total_loss(episodes, policy, self.agent.values(episodes.states)).backward()
        self.optimizer.step()

    def total_loss(self, episodes: Episodes, policy: Distribution, values: Tensor) -> Tensor:
        ends, rates = (episodes.terminated, episodes.truncated), (self.config.discount, self.config.gae_lambda)
        advantages = torch.from_numpy(self.advantage(episodes.rewards, values.detach().numpy(), *ends, *rates))
        returns = values[:-1].detach() + advantages  # each step's discounted return, as the advantage estimates it
        weights = torch.from_numpy(episodes.weights / episodes.weights.sum())  # 0 in the padding
        log_probabilities = policy.log_prob(torch.from_numpy(episodes.actions))
        actor_loss, critic_loss = self.loss(log_probabilities, advantages, values[:-1], returns, weights)
        return actor_loss + critic_loss
