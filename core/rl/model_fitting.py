"""Training the world model. It is plain supervised learning: every real transition comes with its answer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor, nn

from .buffer import Transitions
from .rollout import Ints
from .world_model import WorldModel


class ModelTrainer(Protocol):
    def fit(self, seen: Transitions, batches: Ints) -> Iterator[tuple[float, float, float]]:
        """Update on each row of `batches`, and yield its losses: state, reward and terminal."""


@dataclass
class SupervisedTrainer:
    model: WorldModel  # imagines with the same network
    network: nn.Module
    optimizer: torch.optim.Optimizer
    loss: Callable[[Tensor, Tensor], tuple[Tensor, Tensor, Tensor]]  # see `model_loss`

    def fit(self, seen: Transitions, batches: Ints) -> Iterator[tuple[float, float, float]]:
        self.model.rescale(seen)
        for rows in batches:
            batch = seen.rows(rows)
            inputs = torch.from_numpy(self.model.inputs(batch.states, batch.actions))
            losses = self.loss(self.network(inputs), torch.from_numpy(self.model.targets(batch)))

            loss = losses[0] + losses[1] + losses[2]
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            yield losses[0].item(), losses[1].item(), losses[2].item()
