"""Networks run on NumPy, so that no screen has to import torch. On a few rows this is also several times quicker."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..errors import InputError
from ..rl.extensions.actions import ActionSpace, Continuous, Squashed
from ..rl.rollout import Array, Choose
from ..rl.world_model import Normaliser
from ..tasks.task import Task

Function = Callable[[Array], Array]
Layers = list[tuple[Array, Array]]  # each one's matrix (inputs, outputs) and bias; an ensemble's have a first axis more


def tanh(signal: Array) -> Array:
    return np.tanh(signal, out=signal)


def relu(signal: Array) -> Array:
    return signal.clip(0, np.inf, out=signal)  # several times quicker than np.maximum with a scalar


def layers_of(state: Mapping[str, object], prefix: str = "") -> Layers:
    """From a `state_dict`. Given a live network's, they share its memory, and so follow its training."""
    arrays = [np.asarray(value) for name, value in state.items() if name.startswith(prefix)]
    return [(w.T if w.ndim == 2 else w, bias) for w, bias in zip(arrays[::2], arrays[1::2], strict=False)]


def checked(layers: Layers, inputs: int, outputs: int, members: int = 1) -> None:
    """A file describes its own networks, so they may not be ones that can be run."""
    widths, stacked = [inputs, *(bias.shape[-1] for _, bias in layers[:-1]), outputs], (members,) * (members > 1)
    wanted = [((*stacked, rows, columns), members * columns) for rows, columns in pairwise(widths)]
    if [(matrix.shape, bias.size) for matrix, bias in layers] != wanted:
        raise InputError("This run's networks do not fit its task and its settings. The file may be damaged.")


def evaluator(layers: Layers, activation: Function) -> Function:
    """The activation comes between the layers."""
    *hidden, (last_matrix, last_bias) = layers
    product = np.dot if last_matrix.ndim == 2 else np.matmul  # dot starts faster

    def evaluate(signal: Array) -> Array:
        multiply = product if signal.ndim <= 2 else np.matmul
        for matrix, bias in hidden:
            signal = multiply(signal, matrix)
            signal += bias
            signal = activation(signal)
        outputs: Array = multiply(signal, last_matrix)
        outputs += last_bias
        return outputs

    return evaluate


def action_space_of(task: Task, off_policy: bool) -> ActionSpace:
    """How an agent's outputs become actions."""
    space = task.action_space
    return Squashed(space.low, space.high) if off_policy and isinstance(space, Continuous) else space


def decoder_of(state: Mapping[str, object]) -> Function:
    """From latent numbers to frames of bytes."""
    logits = evaluator(layers_of(state), relu)
    return lambda latents: np.rint(127.5 + 127.5 * np.tanh(np.nan_to_num(logits(latents)) / 2)).astype(np.uint8)


@dataclass
class NumpyAgent:
    """What `core.rl.a2c.Agent` computes, without gradients."""

    actor: Function
    critic: Function
    actions: ActionSpace
    inputs: Function  # standardises a state
    value_normaliser: Normaliser

    @staticmethod
    def of(state: Mapping[str, object], actions: ActionSpace, inputs: Function, values: Normaliser) -> NumpyAgent:
        actor, critic = (evaluator(layers_of(state, name), tanh) for name in ("actor.", "critic."))
        return NumpyAgent(actor, critic, actions, inputs, values)

    def values(self, states: Array) -> Array:
        outputs = self.critic(self.inputs(states))
        return np.asarray((outputs * self.value_normaliser.std + self.value_normaliser.mean)[..., 0])

    def probabilities(self, states: Array) -> Array:
        """(..., actions): the softmax of the actor's logits."""
        logits = self.actor(self.inputs(states))
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

    def chooser(self, rng: np.random.Generator, horizon: int, count: int = 1) -> Choose:
        """It draws all its random numbers at once, so that two worlds can be played with the same ones."""
        noise = self.actions.noise(rng, horizon, count)

        def choose(t: int, going: Array, states: Array) -> Array:
            return self.actions.pick(self.actor(self.inputs(states)), noise[t].take(going, axis=0))

        return choose
