"""A recorded network, run on NumPy, so that no screen has to import torch."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ..rl.rollout import Floats

Function = Callable[[Floats], Floats]
ACTIVATIONS: dict[str, Function] = {
    "tanh": lambda signal: np.tanh(signal, out=signal),
    "relu": lambda signal: signal.clip(0, np.inf, out=signal),  # several times quicker than np.maximum with a scalar
}


class Layer(NamedTuple):
    """A linear map, and then an activation."""

    inputs: int
    outputs: int
    activation: Literal["tanh", "relu"] | None
    members: int = 1  # of an ensemble: each has weights of its own, and the outputs gain a first axis


Layers = tuple[Layer, ...]


class Networks(NamedTuple):
    actor: Layers
    critic: Layers
    model: Layers


def weight_count(layers: Layers) -> int:
    return sum(layer.members * (layer.inputs + 1) * layer.outputs for layer in layers)


def unflatten(layers: Layers, weights: Floats) -> list[tuple[Floats, Floats]]:
    """A flat array of weights as each layer's matrix (inputs, outputs) and bias."""
    arrays: list[tuple[Floats, Floats]] = []
    rest = weights.astype(np.float32)
    for rows, columns, _, members in layers:
        matrix, bias, rest = np.split(rest, [members * rows * columns, members * (rows + 1) * columns])
        if members > 1:
            arrays.append((matrix.reshape(members, rows, columns), bias.reshape(members, 1, columns)))
        else:
            arrays.append((matrix.reshape(rows, columns), bias))
    return arrays


def flatten(arrays: Iterable[tuple[Floats, Floats]]) -> Floats:
    return np.concatenate([array.ravel() for layer in arrays for array in layer])


def evaluator(layers: Layers, arrays: Sequence[tuple[Floats, Floats]]) -> Function:
    steps = [
        (matrix, bias, ACTIVATIONS[layer.activation] if layer.activation else None)
        for layer, (matrix, bias) in zip(layers, arrays, strict=True)
    ]

    def evaluate(signal: Floats) -> Floats:
        for matrix, bias, activation in steps:
            signal = signal.dot(matrix) if signal.ndim == matrix.ndim == 2 else signal @ matrix  # dot starts faster
            signal += bias
            if activation:
                signal = activation(signal)
        return signal

    return evaluate


def recorded(layers: Layers, weights: Floats) -> Function:
    return evaluator(layers, unflatten(layers, weights))
