"""Several world models that start from different random weights, and learn from different batches.

They come to agree only where the data forces them to. Lakshminarayanan et al. (2017).
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from ..rollout import Array


class EnsembleLinear(nn.Module):
    """A linear layer for each member, all applied in one call."""

    def __init__(self, members: int, inputs: int, outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.tensor(rng.uniform(-bound, bound, (members, inputs, outputs))).float())
        self.bias = nn.Parameter(torch.tensor(rng.uniform(-bound, bound, (members, 1, outputs))).float())

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """From (members, B, inputs), or from (B, inputs) that all are given, to (members, B, outputs)."""
        return torch.baddbmm(self.bias, inputs.expand(len(self.weight), -1, -1), self.weight)


def ensemble(members: int, inputs: int, width: int, outputs: int, rng: np.random.Generator) -> nn.Sequential:
    first, second, third = (
        EnsembleLinear(members, *sizes, rng) for sizes in ((inputs, width), (width, width), (width, outputs))
    )
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), third)


def sample_for_each(
    sample: Callable[..., Array], members: int, rng: np.random.Generator, terminal: Array, batches: int, size: int
) -> Array:
    """Row numbers (batches, members, size): each member has a batch of its own."""
    return sample(rng, terminal, batches * members, size).reshape(batches, members, size)
