"""A planner's candidate futures as lines: around the scene, and as a chart of one variable."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from core.rl.extensions.mpc import Round
from core.rl.rollout import ENDS_ABOVE, Array
from core.tasks.shapes import Box, Part, Physics, Shape, label, line
from core.tasks.task import Task
from visualizer.views.playback import Chart
from visualizer.views.plot import Range, extent
from visualizer.views.wording import number

WIDTH, HEIGHT = 900, 520  # of the chart, in units small enough for whole numbers
BOX: Box = (-110, -85, WIDTH + 45, HEIGHT + 115)


@dataclass(frozen=True)
class Fan:
    task: Task
    decisions: Sequence[Sequence[Round]]  # for each real step, its rounds
    shown: int  # which round
    steps: Sequence[int]  # how far ahead each point of a future is
    elites: int  # how many of a round's first candidates are among the best

    @cached_property
    def _values(self) -> Array:
        """(real steps, candidates, points, variables)."""
        return self.task.read(np.array([rounds[self.shown].states for rounds in self.decisions]).swapaxes(1, 2))

    @cached_property
    def _styles(self) -> list[list[tuple[Part, float, int]]]:
        """For each future: its part, its score among all that decision's rounds, and its points until it ends."""
        scores = np.array([[found.scores for found in rounds] for rounds in self.decisions])
        low, spread = scores.min(axis=(1, 2))[:, None], np.ptp(scores, axis=(1, 2))[:, None]
        gains, ones = scores[:, self.shown] - low, np.ones_like(scores[:, 0])
        shares = np.divide(gains, spread, out=ones, where=spread > 0)
        lengths = 1 + (np.array([rounds[self.shown].survival for rounds in self.decisions]) > ENDS_ABOVE).sum(axis=1)
        parts: list[Part] = [
            "plan" if not i else "elite" if i < self.elites else "future" for i in range(shares.shape[1])
        ]
        rows = zip(shares.round(2).tolist(), lengths.tolist(), strict=True)
        return [list(zip(parts, *row, strict=True)) for row in rows]

    def _lines(self, points: np.ndarray, dot: float) -> list[list[Shape]]:
        """The worst first, so that the best lie on top. A dot marks a predicted ending."""
        frames = []
        for paths, styles in zip(points.tolist(), self._styles, strict=True):
            futures = list(zip(paths, styles, strict=True))[::-1]
            frames.append(
                [Shape("line", part, path[:length], score) for path, (part, score, length) in futures]
                + [Shape("circle", "limit", [path[end - 1]], dot) for path, (_, _, end) in futures if end <= len(path)]
            )
        return [*frames, []]

    def around_scene(self, physics: Physics, box: Box) -> list[list[Shape]]:
        scene, values, dot = self.task.scene, np.nan_to_num(self._values).astype(float), (box[3] - box[1]) / 150
        assert scene
        if scene.ghost:
            return self._ghosts(scene.ghost, values, physics, dot)
        assert scene.ahead
        share = np.broadcast_to(np.divide(self.steps, self.steps[-1]), values.shape[:-1])
        return self._lines(np.stack(scene.ahead(values, share, physics), axis=-1).clip(-99, 99).round(3), dot)

    def _ghosts(self, ghost: Callable[..., Any], values: Array, physics: Physics, dot: float) -> list[list[Shape]]:
        """Each future's last pose, with a dot at its tip if that is a predicted ending."""
        lengths = np.array([[length for _, _, length in styles] for styles in self._styles])
        last = np.take_along_axis(values, np.minimum(lengths, len(self.steps))[..., None, None] - 1, axis=2)[:, :, 0]
        poses = np.transpose(ghost(last, physics), (2, 3, 0, 1)).clip(-99, 99).round(3).tolist()
        frames = []
        for lines, styles in zip(poses, self._styles, strict=True):
            futures = list(zip(lines, styles, strict=True))[::-1]
            frames.append(
                [Shape("line", part, pose, score) for pose, (part, score, _) in futures]
                + [Shape("circle", "limit", pose[-1:], dot) for pose, (_, _, end) in futures if end <= len(self.steps)]
            )
        return [*frames, []]

    def chart(self, index: int, status: Sequence[str]) -> Chart:
        variable, values = self.task.variables[index], np.nan_to_num(self._values[..., index])
        if variable.circular:  # a line should not jump where the angle wraps
            values = np.unwrap(values, axis=-1)
        low, high = self._span(index, values)
        ends = [number(end * variable.shown, 2) for end in (low, high)]
        x = np.broadcast_to(np.divide(self.steps, self.steps[-1]) * WIDTH, values.shape)
        y = ((values - low) / (high - low)).clip(0, 1) * HEIGHT
        backdrop = [
            line("ground", (0, HEIGHT), (0, 0), (WIDTH, 0)),
            label((WIDTH / 2, -48), "steps ahead"),
            label((0, -48), "now"),
            label((WIDTH, -48), str(self.steps[-1])),
            label((WIDTH / 2, HEIGHT + 25), variable.title),
            *(label((-52, end * HEIGHT), ends[end]) for end in (0, 1)),
        ]
        if low < 0 < high:
            zero = -low / (high - low) * HEIGHT
            backdrop += [line("guide", (0, zero), (WIDTH, zero)), label((-52, zero), "0")]
        summary = f"{variable.title}, {ends[0]} to {ends[1]}, for {self.steps[-1]} steps"
        return Chart(BOX, backdrop, self._lines(np.stack([x, y], axis=-1).round().astype(int), 5), status, summary)

    def _span(self, index: int, values: Array) -> Range:
        variable = self.task.variables[index]
        if variable.circular:
            return -2.5 * math.pi, 2.5 * math.pi
        if math.isfinite(variable.high - variable.low):
            return variable.low, variable.high
        return extent([np.percentile(values, [1, 99])])
