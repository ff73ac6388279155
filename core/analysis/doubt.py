"""How unsure an ensemble or a Gaussian head says that it is, beside how wrong it really is."""

from dataclasses import dataclass

import numpy as np

from ..algorithms.learned_model import LearnedModel
from ..rl.buffer import Transitions
from ..rl.extensions.gaussian import predicted_noise
from ..rl.rollout import Array, Episodes, World
from ..tasks.task import Task

INTERVAL, SPREADS_WIDE = 0.9, 1.645  # that share of a Gaussian lies within that many spreads of its mean
OTHER_SAMPLES = 8


@dataclass(frozen=True)
class Doubt:
    """For each transition and variable, in the variable's own units."""

    disagreement: Array  # the spread of the members' predictions; 0 for a single model
    noise: Array  # the spread that Gaussian heads predict; 0 without them
    error: Array  # absolute, of the members' mean

    @staticmethod
    def on(task: Task, model: LearnedModel, states: Array, actions: Array, next_states: Array) -> Doubt:
        spreads, mean = np.zeros_like(states), model.step(states, actions).next_states
        if model.gaussian:
            spreads = predicted_noise(model.outputs(states, actions)) * model.plain.target_normaliser.std[:-1]
        gaps = task.error(model.each_member().step(states, actions).next_states, mean)
        disagreement = gaps.std(axis=0, ddof=1) if model.members > 1 else np.zeros_like(gaps[0])
        return Doubt(disagreement, task.spreads(spreads), np.abs(task.error(mean, next_states)))

    @staticmethod
    def about(task: Task, model: LearnedModel, seen: Transitions) -> Doubt:
        return Doubt.on(task, model, seen.states, seen.actions, seen.next_states)

    @property
    def coverage(self) -> Array:
        """(variables,): the share of true values inside the predicted interval. It should be `INTERVAL`."""
        return np.asarray((self.error <= SPREADS_WIDE * np.hypot(self.disagreement, self.noise)).mean(axis=0))


def rank_correlation(first: Array, second: Array) -> float:
    """Spearman's: 1 if they rise together, 0 if unrelated or if either is constant. Ties share their rank."""

    def ranks(values: Array) -> Array:
        ordered = np.sort(values)
        return np.asarray(np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right"), float)

    return float(np.corrcoef(ranks(first), ranks(second))[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0


def member_futures(model: LearnedModel, imagined: Episodes, corrected_by: Episodes | None) -> Episodes:
    """Each member's own version of one imagined episode."""
    return _versions(model.each_member(), (model.members, 1), imagined, corrected_by)


def other_samples(sampling: World, imagined: Episodes, corrected_by: Episodes | None) -> Episodes:
    """Other draws of the noise in one imagined episode."""
    return _versions(sampling, (OTHER_SAMPLES,), imagined, corrected_by)


def _versions(world: World, shape: tuple[int, ...], imagined: Episodes, corrected_by: Episodes | None) -> Episodes:
    """On the same actions, and for as long. With `corrected_by`, every step starts from that real episode's state."""
    count, steps, actions = shape[0], imagined.steps, imagined.actions.repeat(shape[0], axis=1)
    states = np.empty((steps + 1, count, imagined.states.shape[2]), np.float32)
    rewards, terminal = np.empty((2, steps, count), np.float32)
    states[0] = imagined.states[0]
    for t in range(steps):
        now = states[t] if corrected_by is None else corrected_by.states[t].repeat(count, axis=0)
        step = world.step(now.reshape(*shape, -1), actions[t].reshape(*shape, *actions.shape[2:]))
        states[t + 1], rewards[t], terminal[t] = step.next_states.reshape(count, -1), *np.reshape(step[1:3], (2, count))
    return Episodes(states, actions, rewards, terminal, np.full(count, steps))
