"""Measures over a grid of two state variables. Each cell holds what Watch shows when launched from it."""

from dataclasses import dataclass

import numpy as np

from ..rl.rollout import ENDS_ABOVE, Array, Choose, Step
from .checkpoint import Checkpoint, leanings

MOST_STEPS = 25
DIGITS = 6  # of a start, so that a link can hold it exactly


def stopped(step: Step) -> Array:
    return np.asarray((step.terminal > ENDS_ABOVE) | step.truncated)


@dataclass(frozen=True)
class Grid:
    checkpoint: Checkpoint
    choose: Choose  # every cell has the same random numbers, those of one episode
    size: int  # cells along each side
    starts: Array  # (rows * columns, variables), row by row from the bottom

    @staticmethod
    def over(checkpoint: Checkpoint, across: int, up: int, steps_each: int = 1, seed: int = 0) -> Grid:
        """64 by 64, or coarser if `steps_each` true steps from every cell would take too long.

        The other variables are as near zero as their ranges allow.
        """
        variables = checkpoint.task.variables
        size = int(checkpoint.reality.affordable(steps_each, 64**2) ** 0.5) if steps_each else 64
        if checkpoint.planner:  # each cell costs whole decisions
            size = min(size, max(int((3 * checkpoint.planner.affordable / max(steps_each, 1)) ** 0.5), 4))
        centres = (np.arange(size) + 0.5) / size
        x, y = (
            np.array([float(f"{v.low + centre * (v.high - v.low):.{DIGITS}g}") for centre in centres])
            for v in (variables[across], variables[up])
        )
        starts = np.tile([v.at_rest for v in variables], (size, size, 1)).astype(np.float64)
        starts[..., across], starts[..., up] = np.meshgrid(x, y)
        choose = checkpoint.chooser(seed, checkpoint.task.time_limit)
        return Grid(checkpoint, choose, size, starts.reshape(size * size, -1))

    @property
    def states(self) -> Array:
        return self.checkpoint.task.observe(self.starts)

    def _both_steps(self, t: int, imagined: Array, real: Array) -> tuple[Array, Step, Step]:
        """The actions that the agent chooses in the real world, and what the model and the truth make of them."""
        actions = self.choose(t, np.zeros(1, int), real)
        return actions, self.checkpoint.model.step(imagined, actions), self.checkpoint.reality.truth.step(real, actions)

    def first_step(self) -> tuple[Array, Step, Step]:
        return self._both_steps(0, self.states, self.states)

    def one_step_error(self, variable: int) -> Array:
        _, imagined, real = self.first_step()
        return abs(self.checkpoint.task.error(imagined.next_states, real.next_states)[:, variable])

    def steps_until_parting(self) -> Array:
        """Not a number where either episode ends before they diverge, and at most `MOST_STEPS`."""
        task = self.checkpoint.task
        steps = np.full(len(self.starts), MOST_STEPS if task.time_limit >= MOST_STEPS else np.nan, dtype=float)
        rows, real, imagined = np.arange(len(steps)), self.states, self.states
        for t in range(min(MOST_STEPS, task.time_limit)):
            _, guess, true = self._both_steps(t, imagined, real)
            parted, ended = task.parted(guess.next_states, true.next_states).any(axis=1), stopped(guess) | stopped(true)
            steps[rows[ended]], steps[rows[parted]] = np.nan, t + 1
            going = ~parted & ~ended
            rows, real, imagined = rows[going], true.next_states[going], guess.next_states[going]
            if not len(rows):
                break
        return steps

    def policy(self) -> Array:
        """The expected action, from 0 for the first to 1 for the last; or a continuous one's first mean."""
        if self.checkpoint.planner:
            task, taken = self.checkpoint.task, self.choose(0, np.zeros(1, int), self.states)
            return np.asarray(taken[:, 0] if task.action_bounds else taken / max(len(task.actions) - 1, 1))
        found = leanings(self.checkpoint.agent, self.states)
        return found[:, 0] if self.checkpoint.task.action_bounds else found @ np.linspace(0, 1, found.shape[1])

    def value(self) -> Array:
        """The critic's, or a planner's score for the sequence that it chooses."""
        if planner := self.checkpoint.planner:
            return np.array([planner.decide(state, 0, 0).rounds[-1].scores[0] for state in self.states])
        return self.checkpoint.agent.values(self.states)
