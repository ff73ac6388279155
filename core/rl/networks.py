"""The actor, the critic and the world model are each one of these."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from .rollout import Floats


class MLP(nn.Module):
    """A multilayer perceptron with two hidden layers."""

    def __init__(self, inputs: int, width: int, outputs: int, activation: type[nn.Module]) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(inputs, width),
            activation(),
            nn.Linear(width, width),
            activation(),
            nn.Linear(width, outputs),
        )

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = self.layers(inputs)
        return outputs


@torch.no_grad()
def initialise(network: nn.Module, rng: np.random.Generator, output_scale: float = 1) -> None:
    """PyTorch's usual random weights, but drawn from `rng`, so that one seed fixes a whole run."""
    linears = [layer for layer in network.modules() if isinstance(layer, nn.Linear)]
    for layer in linears:
        bound = layer.in_features**-0.5
        layer.weight.copy_(torch.tensor(rng.uniform(-bound, bound, (layer.in_features, layer.out_features)).T))
        layer.bias.copy_(torch.tensor(rng.uniform(-bound, bound, layer.out_features)))
    for parameter in linears[-1].parameters():
        parameter.mul_(output_scale)


def as_function(network: nn.Module) -> Callable[[Floats], Floats]:
    """The network as a function from array to array, for acting and imagining, which need no gradients."""

    @torch.no_grad()
    def function(inputs: Floats) -> Floats:
        outputs: Floats = network(torch.from_numpy(inputs)).numpy()
        return outputs

    return function


class EnsembleLinear(nn.Module):
    """Extra: a linear layer for each member of an ensemble, all applied in one call."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(members, inputs, outputs))
        self.bias = nn.Parameter(torch.empty(members, 1, outputs))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """From (members, B, inputs), or from (B, inputs) that all are given, to (members, B, outputs)."""
        return torch.baddbmm(self.bias, inputs.expand(len(self.weight), -1, -1), self.weight)


def ensemble(members: int, inputs: int, width: int, outputs: int, rng: np.random.Generator) -> nn.Module:
    """Extra: world models that differ in their random weights. They come to agree only where data forces them to."""
    first, second, third = layers = [
        EnsembleLinear(members, *sizes) for sizes in ((inputs, width), (width, width), (width, outputs))
    ]
    for layer in layers:
        for parameter in (layer.weight, layer.bias):
            bound = layer.weight.shape[1] ** -0.5
            parameter.detach().copy_(torch.tensor(rng.uniform(-bound, bound, parameter.shape)))
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), third)
