"""Training the world model. It is plain supervised learning: every real transition comes with its answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import nn

from .buffer import Transitions
from .config import Config
from .losses import gaussian_loss, reward_loss, robust_loss, state_loss, terminal_loss
from .rollout import Ints
from .world_model import WorldModel, gaussian_heads, heads


class ModelTrainer(Protocol):
    def fit(self, seen: Transitions, batches: Ints) -> Iterator[tuple[float, float, float]]:
        """Update on each row of `batches`, and yield its losses: state, reward and terminal."""


@dataclass
class SupervisedTrainer:
    model: WorldModel  # imagines with the same network
    network: nn.Module
    optimizer: torch.optim.Optimizer
    config: Config

    def fit(self, seen: Transitions, batches: Ints) -> Iterator[tuple[float, float, float]]:
        self.model.rescale(seen)
        for rows in batches:
            batch = seen.rows(rows)
            inputs = torch.from_numpy(self.model.inputs(batch.states, batch.actions))
            outputs = self.network(inputs)
            if self.config.gaussian:  # Extra
                log_spread, outputs = gaussian_heads(outputs, torch.tanh)
            state, reward, logit = heads(outputs)
            true_state, true_reward, terminal = map(torch.from_numpy, heads(self.model.targets(batch)))
            if beyond := self.config.robust_beyond:  # Extra
                errors = robust_loss(state, true_state, beyond), robust_loss(reward, true_reward, beyond)
            else:
                errors = state_loss(state, true_state), reward_loss(reward, true_reward)
            if self.config.gaussian:  # Extra
                errors = gaussian_loss(state, log_spread, true_state), errors[1]
            losses = *errors, terminal_loss(logit, terminal)

            loss = losses[0] + losses[1] + losses[2]
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            yield losses[0].item(), losses[1].item(), losses[2].item()
