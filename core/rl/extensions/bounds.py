"""Keeping predictions to what is possible. Far from its data a network predicts anything, and an agent would use it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..buffer import Transitions
from ..rollout import Array, Step, World

RUNAWAY = 1e13  # an imagined state this large has stopped meaning anything
LONGEST = 1000  # steps that a return is taken to last, where nothing is discounted


@dataclass
class Ranges:
    """The lowest and highest values in the replay buffer."""

    states: Array  # (2, S)
    rewards: Array  # (2, 2): a row for steps that went on, and a row for terminal ones

    @staticmethod
    def unknown(state_size: int) -> Ranges:
        ends = np.array([-RUNAWAY, RUNAWAY], np.float32)
        return Ranges(np.tile(ends[:, None], state_size), np.tile(ends, (2, 1)))

    @staticmethod
    def of(seen: Transitions) -> Ranges:
        columns, ends = seen.next_states.T.copy(), seen.terminal > 0
        kinds = [seen.rewards[kind] if kind.any() else seen.rewards for kind in (~ends, ends)]
        rewards = np.array([(rewards.min(), rewards.max()) for rewards in kinds])
        return Ranges(np.array([columns.min(axis=1), columns.max(axis=1)]), rewards)

    def measure(self, seen: Transitions) -> None:
        vars(self).update(vars(Ranges.of(seen)))

    def discounted_returns(self, discount: float) -> tuple[float, float]:
        """The worst and the best that an episode of any length can have, with these rewards.

        Its return is a weighted mean of going on for ever, of ending, and of being cut off, which earns nothing.
        """
        each_step, ending = self.rewards.tolist()
        extremes = [*(reward / max(1 - discount, 1 / LONGEST) for reward in each_step), *ending, 0.0]
        return min(extremes), max(extremes)

    def highest_return(self, time_limit: int) -> float:
        """The best sum of rewards: that of lasting, of ending at the last step, or of ending at once."""
        each_step, ending = self.rewards[:, 1].tolist()
        return float(max(each_step * time_limit, each_step * (time_limit - 1) + ending, ending))


@dataclass
class Bounded:
    """A world whose rewards stay within those seen, and whose episodes are cut off once their state runs away."""

    world: World
    ranges: Ranges
    make_valid: Callable[[Array], None]  # rounds any numbers of the state that can only be whole

    def step(self, states: Array, actions: Array, *hidden: Array) -> Step:
        next_states, rewards, terminal, truncated, hidden = self.world.step(states, actions, *hidden)
        self.make_valid(next_states)

        # The likelier an ending is, the nearer its reward must be to those that endings have had.
        usual, ending = self.ranges.rewards
        limits = usual + (ending - usual) * terminal[..., None]
        rewards = np.fmax(rewards, limits[..., 0])
        rewards = np.fmin(rewards, limits[..., 1])
        if np.abs(next_states).max() < RUNAWAY:
            return Step(next_states, rewards, terminal, truncated, hidden)
        next_states = np.nan_to_num(next_states, nan=RUNAWAY).clip(-RUNAWAY, RUNAWAY)
        ran_away = (np.abs(next_states) >= RUNAWAY).any(axis=-1)
        return Step(next_states, np.nan_to_num(rewards), np.nan_to_num(terminal), truncated | ran_away, hidden)


@dataclass
class MeasuringRanges:
    """A model's trainer that measures the ranges again before each fit."""

    trainer: Any
    ranges: Ranges

    def fit(self, seen: Transitions, batches: Array) -> Iterator[tuple[float, ...]]:
        self.ranges.measure(seen)
        yield from self.trainer.fit(seen, batches)
