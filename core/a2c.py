"""Advantage actor-critic. It cannot tell real episodes from imagined ones."""

import numpy as np
import torch

from core.agent import Agent
from core.episode import Episodes
from core.errors import DivergedError
from core.optimiser import Optimiser
from core.returns import advantages
from core.settings import Settings


class A2C:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._actor, self._critic = Optimiser(agent.actor), Optimiser(agent.critic)

    @torch.enable_grad()
    def update(self, episodes: Episodes, settings: Settings) -> None:
        """One gradient step for the actor and one for the critic."""
        inputs = self._agent.inputs(episodes.states)
        values = self._critic.predict(inputs)[..., 0] * self._agent.value_scale
        advantage = torch.from_numpy(
            advantages(episodes, values.detach().numpy(), settings.discount, settings.gae_lambda)
        )
        # A step counts as much as the chance that the episode got that far.
        survival = episodes.survival
        weights = torch.from_numpy(survival / survival.sum())

        # The critic moves towards the return: its own value, corrected by the advantage.
        returns = values[:-1].detach() + advantage
        self._critic.descend((weights * (values[:-1] - returns) ** 2).sum(), settings.critic_rate)

        if settings.centre_advantages and len(episodes) > 1:
            # While the critic lags, every action looks good, or every action bad. Only the differences matter.
            advantage = advantage - (weights * advantage).sum()

        # The actor makes an action likelier if it turned out better than the critic expected.
        # Actions go first because a softmax along a short last axis is several times slower.
        log_policy = self._actor.predict(inputs[:-1]).movedim(-1, 0).contiguous().log_softmax(dim=0)
        log_chosen = log_policy.gather(0, torch.from_numpy(episodes.actions).long()[None])[0]
        entropy = -(log_policy.exp() * log_policy).sum(dim=0)
        gain = log_chosen * advantage + settings.entropy * entropy
        self._actor.descend(-(weights * gain).sum(), settings.actor_rate)

        if not (np.abs(self._agent.snapshot()) < 1e4).all():
            raise DivergedError("The agent's weights blew up. Lower actor_rate or critic_rate.")
