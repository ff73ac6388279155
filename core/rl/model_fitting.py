"""Training the world model. It is plain supervised learning: every real transition comes with its answer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .buffer import Transitions
from .rollout import Array
from .world_model import WorldModel


def mlp(inputs: int, width: int, outputs: int, activation: type[nn.Module], rng: np.random.Generator) -> nn.Sequential:
    """A network with two hidden layers. PyTorch's usual initial weights are drawn from `rng`, so a seed fixes them."""
    layers = nn.Linear(inputs, width), nn.Linear(width, width), nn.Linear(width, outputs)
    for layer in layers:
        bound = layer.in_features**-0.5
        layer.weight.data[:] = torch.tensor(rng.uniform(-bound, bound, (layer.in_features, layer.out_features)).T)
        layer.bias.data[:] = torch.tensor(rng.uniform(-bound, bound, layer.out_features))
    return nn.Sequential(layers[0], activation(), layers[1], activation(), layers[2])


def model_loss(outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The paper's three losses, from the network's outputs and what they should have been. Both are (B, S + 2)."""
    state_loss = functional.mse_loss(outputs[..., :-2], targets[..., :-2])
    reward_loss = functional.mse_loss(outputs[..., -2], targets[..., -2])
    terminal_loss = functional.binary_cross_entropy_with_logits(outputs[..., -1], targets[..., -1])
    return state_loss, reward_loss, terminal_loss


@dataclass
class SupervisedTrainer:
    model: WorldModel
    network: nn.Module  # the one that the model imagines with
    optimizer: torch.optim.Optimizer
    loss: Callable[[Tensor, Tensor], tuple[Tensor, Tensor, Tensor]] = model_loss

    def fit(self, seen: Transitions, batches: Array) -> Iterator[tuple[float, ...]]:
        """Make one update for each batch of row numbers, and yield its three losses."""
        self.model.input_normaliser.measure(seen.states)
        self.model.target_normaliser.measure(self.model.outcomes(seen))
        for rows in batches:
            batch = seen.rows(rows)
            outputs = self.network(torch.from_numpy(self.model.inputs(batch.states, batch.actions)))
            state_loss, reward_loss, terminal_loss = self.loss(outputs, torch.from_numpy(self.model.targets(batch)))

            self.optimizer.zero_grad()
            (state_loss + reward_loss + terminal_loss).backward()
            self.optimizer.step()
            yield state_loss.item(), reward_loss.item(), terminal_loss.item()
