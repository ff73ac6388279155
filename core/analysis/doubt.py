"""How unsure an ensemble or a Gaussian head says that it is, beside how wrong it really is."""

from dataclasses import dataclass

import numpy as np

from ..rl.buffer import Transitions
from ..rl.rollout import Actions, Episodes, Floats
from ..rl.uncertainty import noise
from ..rl.world_model import WorldModel
from ..tasks.task import Task

INTERVAL, SPREADS_WIDE = 0.9, 1.645  # that share of a Gaussian lies within that many spreads of its mean


@dataclass(frozen=True)
class Doubt:
    """For each transition and variable, in the variable's own units."""

    disagreement: Floats  # the spread of the members' predictions; 0 for a single model
    noise: Floats  # the spread that Gaussian heads predict; 0 without them
    error: Floats  # absolute, of the members' mean

    @staticmethod
    def on(task: Task, model: WorldModel, states: Floats, actions: Actions, next_states: Floats) -> "Doubt":
        outputs = model.network(model.inputs(states, actions)).reshape(model.members, len(states), -1)
        spreads = noise(outputs) * model.scales.target_std[:-1] if model.gaussian else np.zeros_like(states)
        mean = model.step(states, actions).next_states
        gaps = task.error(model.interpret(states, outputs).next_states, mean)
        disagreement = gaps.std(axis=0, ddof=1) if model.members > 1 else np.zeros_like(gaps[0])
        return Doubt(disagreement, task.spreads(spreads), np.abs(task.error(mean, next_states)))

    @staticmethod
    def about(task: Task, model: WorldModel, seen: Transitions) -> "Doubt":
        return Doubt.on(task, model, seen.states, seen.actions, seen.next_states)

    @property
    def coverage(self) -> Floats:
        """(variables,): the share of true values inside the predicted interval. It should be `INTERVAL`."""
        return np.asarray((self.error <= SPREADS_WIDE * np.hypot(self.disagreement, self.noise)).mean(axis=0))


def rank_correlation(first: Floats, second: Floats) -> float:
    """Spearman's: 1 if they rise together, 0 if unrelated or if either is constant. Ties share their rank."""

    def ranks(values: Floats) -> Floats:
        ordered = np.sort(values)
        return np.asarray(np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right"), float)

    return float(np.corrcoef(ranks(first), ranks(second))[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0


def member_futures(model: WorldModel, imagined: Episodes, corrected_by: Episodes | None) -> Episodes:
    """Each member's own version of one imagined episode, on the same actions, and for as long.

    With `corrected_by`, every step starts from that real episode's state.
    """
    count, steps, actions = model.members, imagined.steps, imagined.actions.repeat(model.members, axis=1)
    states = np.empty((steps + 1, count, imagined.states.shape[2]), np.float32)
    rewards, terminal = np.empty((2, steps, count), np.float32)
    states[0] = imagined.states[0]
    for t in range(steps):
        now = (states[t] if corrected_by is None else corrected_by.states[t].repeat(count, axis=0))[:, None]
        step = model.interpret(now, model.network(model.inputs(now, actions[t][:, None])))
        states[t + 1], rewards[t], terminal[t] = step.next_states[:, 0], step.rewards[:, 0], step.terminal[:, 0]
    return Episodes(states, actions, rewards, terminal, np.full(count, steps))
