"""Measures over a grid of two state variables, with the others at zero."""

from dataclasses import dataclass

import numpy as np

from core.analysis.subject import Subject
from core.arrays import Floats, Ints
from core.rollout import Outcome

MOST_STEPS = 25


@dataclass(frozen=True)
class Grid:
    subject: Subject
    x: Floats  # cell centres
    y: Floats
    states: Floats  # (rows * columns, state size), row by row from the bottom

    @staticmethod
    def over(subject: Subject, across: int, up: int, steps_each: int = 1) -> "Grid":
        """64 by 64, or coarser if `steps_each` true steps from every cell would take too long."""
        variables = subject.task.variables
        size = int(subject.affordable(steps_each, 64**2) ** 0.5) if steps_each else 64
        centres = (np.arange(size) + 0.5) / size
        x, y = (variables[i].low + centres * (variables[i].high - variables[i].low) for i in (across, up))
        values = np.zeros((size, size, len(variables)), np.float32)
        values[..., across], values[..., up] = np.meshgrid(x, y)
        return Grid(subject, x, y, subject.task.observe(values.reshape(size * size, -1)))

    def _likeliest_actions(self, states: Floats) -> Ints:
        actions: Ints = self.subject.agent.probabilities(states).argmax(axis=1)
        return actions

    def _both_steps(self) -> tuple[Outcome, Outcome]:
        """(imagined, real): one step from every cell."""
        actions = self._likeliest_actions(self.states)
        return self.subject.model.step(self.states, actions), self.subject.truth.step(self.states, actions)

    def one_step_error(self, variable: int) -> Floats:
        imagined, real = self._both_steps()
        return np.abs(self.subject.task.error(imagined.next_states, real.next_states)[:, variable])

    def steps_until_parting(self) -> Floats:
        """Both worlds take the real one's actions. Not a number where it ends before they part."""
        subject = self.subject
        steps = np.full(len(self.states), float(MOST_STEPS))
        rows, real, imagined = np.arange(len(steps)), self.states, self.states
        for step in range(1, MOST_STEPS + 1):
            actions = self._likeliest_actions(real)
            real, _, ended, _ = subject.truth.step(real, actions)
            imagined = subject.model.step(imagined, actions).next_states
            parted = subject.task.parted(imagined, real)
            steps[rows[ended > 0]], steps[rows[parted]] = np.nan, step
            going = ~parted & (ended == 0)
            rows, real, imagined = rows[going], real[going], imagined[going]
            if not len(rows):
                break
        return steps

    def terminal(self) -> tuple[Floats, Floats]:
        """(predicted probability, true flag) that the next step ends the episode."""
        imagined, real = self._both_steps()
        return imagined.terminal, real.terminal

    def policy(self) -> Floats:
        """The expected action, from 0 for the first to 1 for the last."""
        probabilities = self.subject.agent.probabilities(self.states)
        return probabilities @ np.linspace(0, 1, probabilities.shape[1])

    def value(self) -> Floats:
        return self.subject.agent.values(self.states)
