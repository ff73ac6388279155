"""PyTorch networks as recorded layers, and back."""

from typing import Literal

from torch import nn

from ..rl.networks import EnsembleLinear
from ..rl.rollout import Floats
from .layers import Layer, Layers, evaluator, flatten, unflatten

NAMES: dict[type, Literal["tanh", "relu"]] = {nn.Tanh: "tanh", nn.ReLU: "relu"}


class Mirror:
    """A network's own weights, seen as NumPy arrays. On a few rows, calling this is several times quicker."""

    def __init__(self, network: nn.Module) -> None:
        self.layers = describe(network)
        self._arrays = [
            (weight.T if weight.ndim == 2 else weight, linear.bias.detach().numpy())
            for linear in network.modules()
            if isinstance(linear, nn.Linear | EnsembleLinear)
            for weight in [linear.weight.detach().numpy()]
        ]
        self.function = evaluator(self.layers, self._arrays)

    def weights(self) -> Floats:
        return flatten(self._arrays)

    def restore(self, weights: Floats) -> None:
        for (matrix, bias), saved in zip(self._arrays, unflatten(self.layers, weights), strict=True):
            matrix[:], bias[:] = saved


def describe(network: nn.Module) -> Layers:
    layers: list[Layer] = []
    for module in network.modules():
        if isinstance(module, nn.Linear):
            layers.append(Layer(module.in_features, module.out_features, None))
        elif isinstance(module, EnsembleLinear):
            members, inputs, outputs = module.weight.shape
            layers.append(Layer(inputs, outputs, None, members))
        elif type(module) in NAMES and layers and not layers[-1].activation:
            layers[-1] = layers[-1]._replace(activation=NAMES[type(module)])
        elif not list(module.children()):
            raise TypeError(f"A run records Linear layers, each with Tanh or ReLU or nothing, and not {module}.")
    return tuple(layers)
