"""Extra: a model that knows what it does not know.

Members of an ensemble disagree where data is scarce, and more data removes that. A Gaussian head predicts the
world's own noise, and no amount of data removes that. Lakshminarayanan et al. (2017); Chua et al. (2018).
"""

from dataclasses import dataclass

import numpy as np

from .rollout import Actions, Floats, Step
from .world_model import WorldModel, gaussian_heads


def disagreement(outputs: Floats, state_size: int) -> Floats:
    """(B, S): the spread of the members' standardised predictions, from their outputs (members, B, outputs)."""
    return np.asarray(outputs[..., -2 - state_size : -2].std(axis=0, ddof=1))


def noise(outputs: Floats) -> Floats:
    """(B, S): the standardised spread that the members' Gaussian heads predict, as a root mean square."""
    return np.asarray(np.sqrt(np.exp(2 * gaussian_heads(outputs)[0]).mean(axis=0)))


@dataclass
class Doubting:
    """An ensemble whose rewards gain `weight` times its disagreement: curiosity if positive, pessimism if negative.

    The bonus is in units of the largest reward seen, and fades by itself as the members come to agree.
    """

    model: WorldModel
    weight: float

    def step(self, states: Floats, actions: Actions) -> Step:
        model = self.model
        outputs = model.network(model.inputs(states, actions))
        doubt = np.fmin(disagreement(outputs, states.shape[-1]).mean(axis=-1), 1)
        step = model.interpret(states, outputs.mean(axis=0))
        largest = max(-model.scales.low[-1], model.scales.high[-1]) or 1
        return step._replace(rewards=step.rewards + self.weight * largest * doubt)
