"""The one neural network: two hidden layers, defined once for NumPy and torch alike.

Acting and drawing need no gradients, so they run on NumPy, which starts faster and costs less a call.
`optimiser.py` wraps the very same memory in torch tensors when it is time to learn.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from core.arrays import Floats

Activation = Literal["tanh", "relu"]
ACTIVATIONS: dict[Activation, Callable[[Floats], Floats]] = {
    "tanh": np.tanh,
    "relu": lambda inputs: np.maximum(inputs, 0),
}


def forward(layers: Sequence[tuple[Any, Any]], activation: Callable[[Any], Any], signal: Any) -> Any:
    for matrix, bias in layers[:-1]:
        signal = activation(signal @ matrix + bias)
    matrix, bias = layers[-1]
    return signal @ matrix + bias


class Network:
    def __init__(self, inputs: int, width: int, outputs: int, activation: Activation) -> None:
        shapes = list(pairwise((inputs, width, width, outputs)))
        self.activation = activation
        # The layers are views of one flat array, so recording a moment is a single copy.
        self.weights = np.zeros(sum((rows + 1) * columns for rows, columns in shapes), np.float32)
        self.layers: list[tuple[Floats, Floats]] = []
        rest = self.weights
        for rows, columns in shapes:
            matrix, bias, rest = np.split(rest, [rows * columns, (rows + 1) * columns])
            self.layers.append((matrix.reshape(rows, columns), bias))

    def initialise(self, rng: np.random.Generator, output_gain: float = 1) -> None:
        for matrix, bias in self.layers:
            bound = len(matrix) ** -0.5
            matrix[:] = rng.uniform(-bound, bound, matrix.shape)
            bias[:] = rng.uniform(-bound, bound, bias.shape)
        for array in self.layers[-1]:
            array *= output_gain

    def __call__(self, inputs: Floats) -> Floats:
        outputs: Floats = forward(self.layers, ACTIVATIONS[self.activation], inputs)
        return outputs
