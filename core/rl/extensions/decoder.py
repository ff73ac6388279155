"""The decoder, which turns latent numbers back into a frame.

It lets us see what the model imagines. The agent and the world model never use it, so a blurred picture need not mean
a poor model.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ..model_fitting import mlp
from ..rollout import Array

WIDTH = 32  # units in each hidden layer
RATE, BATCH_SIZE = 0.03, 32


def decoder_network(latent_size: int, pixels: int, rng: np.random.Generator) -> nn.Module:
    """It gives a logit for each pixel, whose sigmoid is the brightness from 0 to 1."""
    return mlp(latent_size, WIDTH, pixels, nn.ReLU, rng)


@dataclass
class DecoderTrainer:
    network: nn.Module
    make_optimizer: Callable[..., Any] = torch.optim.Adam

    def fit(self, latents: Array, frames: Array, batches: Array) -> Iterator[float]:
        """Make one update for each batch of row numbers, and yield its loss."""
        optimizer = self.make_optimizer(self.network.parameters(), RATE)
        for done, rows in enumerate(batches):
            logits = self.network(torch.from_numpy(latents[rows]))
            loss = functional.binary_cross_entropy_with_logits(logits, torch.from_numpy(frames[rows]) / 255)

            optimizer.param_groups[0]["lr"] = RATE * min(2 * (1 - done / len(batches)), 1)  # end with fine steps
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            yield loss.item()
