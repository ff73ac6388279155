"""Gradient descent on a `Network`, in place."""

import torch
from torch.optim.adam import adam

from core.arrays import Floats
from core.network import Network, forward


class Optimiser:
    def __init__(self, network: Network) -> None:
        # from_numpy shares memory: a step here changes the network that acts.
        self._layers = [
            (torch.from_numpy(matrix).requires_grad_(), torch.from_numpy(bias).requires_grad_())
            for matrix, bias in network.layers
        ]
        self._activation = getattr(torch, network.activation)
        self._parameters = [tensor for layer in self._layers for tensor in layer]
        self._means = [torch.zeros_like(tensor) for tensor in self._parameters]
        self._squares = [torch.zeros_like(tensor) for tensor in self._parameters]
        self._steps = [torch.zeros((), dtype=torch.float32) for _ in self._parameters]

    def predict(self, inputs: Floats) -> torch.Tensor:
        """The network's output, with the gradients that `descend` needs."""
        outputs: torch.Tensor = forward(self._layers, self._activation, torch.from_numpy(inputs))
        return outputs

    def descend(self, loss: torch.Tensor, rate: float) -> None:
        gradients = list(torch.autograd.grad(loss, self._parameters))
        # Adam as a function: the class takes a second to import and longer a step.
        with torch.no_grad():
            adam(
                self._parameters, gradients, self._means, self._squares, [], self._steps,
                fused=True, amsgrad=False, maximize=False,
                lr=rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0,
            )  # fmt: skip
