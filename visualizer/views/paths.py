"""A picture for a task that has none: its episodes as moving paths over two of its variables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.rl.rollout import Array
from core.tasks.shapes import Box, Shape, circle, label, line
from core.tasks.task import Task, Variable
from visualizer.views.plot import Range, extent
from visualizer.views.wording import number

WIDTH, TRAIL = 1.6, 20  # the frame is this many times its height; steps
BOX: Box = (-0.3, -0.2, WIDTH + 0.15, 1.22)


@dataclass(frozen=True)
class Paths:
    task: Task
    axes: tuple[int, int]
    ranges: Sequence[Range]

    @staticmethod
    def around(task: Task, axes: tuple[int, int], states: Array, steps: int) -> Paths:
        """A task's only variable is drawn against the step."""
        across, up = (extent([task.read(states)[:, index]], margin=0.05) for index in axes)
        return Paths(task, axes, [(0, steps) if axes[0] == axes[1] else across, up])

    def backdrop(self) -> list[Shape]:
        across, up = (self.task.variables[index] for index in self.axes)
        across = Variable("step", "", *self.ranges[0]) if across is up else across
        shapes = [
            line("ground", (0, 1), (0, 0), (WIDTH, 0)),
            label((WIDTH / 2, -0.1), across.title),
            label((0.25, 1.09), up.title),
        ]
        for end in (0, 1):
            shapes.append(label((end * WIDTH, -0.1), number(self.ranges[0][end] * across.shown, 2)))
            shapes.append(label((-0.16, 0.04 + end * 0.92), number(self.ranges[1][end] * up.shown, 2)))
        return shapes

    def frames(self, states: Array) -> list[list[Shape]]:
        low, high = np.transpose(self.ranges)
        values = np.nan_to_num(self.task.read(states)[:, self.axes])
        if self.axes[0] == self.axes[1]:
            values[:, 0] = np.arange(len(values))
        points = [(x, y) for x, y in ((values - low) / (high - low) * [WIDTH, 1]).clip(-9, 9).round(3).tolist()]
        # A long episode keeps every few steps of its trail, so that the trail still covers some ground.
        stride = -(-len(points) // (6 * TRAIL))
        return [
            [
                line("limb", *points[max(step // stride - TRAIL, 0) * stride : step + 1 : stride], point),
                circle("body", point, 0.035),
            ]
            for step, point in enumerate(points)
        ]
