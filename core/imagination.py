"""The world that planning happens in: the model, perhaps with guard rails or borrowed truths."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Ints
from core.reality import Truth
from core.rollout import Outcome, World
from core.spec import Stage
from core.tasks.task import Task
from core.world_model import WorldModel


class Cautious:
    """Ends an episode that strays well outside the states that the model was trained on."""

    def __init__(self, model: WorldModel, margin: float) -> None:
        low, high = model.low[:-1], model.high[:-1]
        self._model, self._centre = model, (low + high) / 2
        self._reach = np.where(high > low, margin * (high - low) / 2, np.inf)

    def step(self, states: Floats, actions: Ints) -> Outcome:
        next_states, rewards, terminal, cut = self._model.step(states, actions)
        strayed = (np.abs(next_states - self._centre) > self._reach).any(axis=1)
        return Outcome(next_states, rewards, np.maximum(terminal, strayed), cut)


@dataclass
class Swapped:
    """A model with some of its outputs replaced by the true ones."""

    model: World
    truth: World
    outputs: frozenset[str]

    def step(self, states: Floats, actions: Ints) -> Outcome:
        imagined, true = self.model.step(states, actions), self.truth.step(states, actions)
        dynamics = true if "dynamics" in self.outputs else imagined
        return Outcome(
            dynamics.next_states,
            (true if "reward" in self.outputs else imagined).rewards,
            (true if "termination" in self.outputs else imagined).terminal,
            dynamics.cut,
        )


def imagined_world(model: WorldModel, task: Task, stage: Stage) -> World:
    settings = stage.settings
    # Where steps cost reward, an ending is a prize, and the agent would learn to stray for it.
    cautious = settings.trust_margin and model.low[-1] >= 0
    world = Cautious(model, settings.trust_margin) if cautious else model
    return Swapped(world, Truth(task, stage.physics), settings.truths) if settings.truths else world
