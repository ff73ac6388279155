"""What Inspect's maps over two state variables have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.analysis.trust_map import Grid
from core.rl.rollout import Array
from core.run import Run
from core.tasks.task import Task
from visualizer.pages.watch.driving import HANDS_OFF, start_text
from visualizer.views.actions import Action, jump
from visualizer.views.plot import Plot, Range, Series, extent
from visualizer.views.view import Control

VISITED_CELLS, MOST_SPECKS = 24, 1200


def brightness_range(errors: Array) -> Range:
    """For a log scale. A few near-perfect cells must not use up the dark end."""
    high = float(np.nanmax(errors)) or 1
    return min(max(float(np.nanpercentile(errors, 10)), high / 1000), high / 2), high


@dataclass(frozen=True)
class Map:
    """A square of cells, row by row from the bottom, in the units that the screen shows."""

    task: Task
    axes: tuple[int, int]  # the variables across and up
    size: int
    ranges: Sequence[Range]
    grid: Grid | None = None  # the state at each cell, if the true physics can be put in it

    @staticmethod
    def over(grid: Grid, axes: tuple[int, int]) -> Map:
        task = grid.checkpoint.task
        ranges = [(v.low * v.shown, v.high * v.shown) for v in (task.variables[index] for index in axes)]
        return Map(task, axes, grid.size, ranges, None if grid.checkpoint.reality.obstacle else grid)

    @staticmethod
    def around(task: Task, axes: tuple[int, int], states: Array) -> Map:
        return Map(task, axes, VISITED_CELLS, [extent([column]) for column in _points(task, axes, states)])

    @property
    def centres(self) -> list[Array]:
        """Each cell's x, and each cell's y."""
        return [a.ravel() for a in np.meshgrid(*(np.linspace(*span, 2 * self.size + 1)[1::2] for span in self.ranges))]

    def totals(self, states: Array, values: Array | None = None) -> Array:
        """For each cell, the number of these states in it, or the sum of their values."""
        x, y = _points(self.task, self.axes, states)
        return np.histogram2d(y, x, self.size, self.ranges[::-1], weights=values)[0].ravel()

    def means(self, states: Array, values: Array) -> Array:
        """Not a number where a cell has none of these states."""
        counts = self.totals(states)
        means: Array = np.where(counts > 0, self.totals(states, values) / np.maximum(counts, 1), np.nan)
        return means

    def specks(self, remembered: Array) -> Series:
        stride = -(-len(remembered) // MOST_SPECKS) or 1
        name = f"replay buffer (1 in {stride})" if stride > 1 else "replay buffer"
        return Series(name, "specks", "sky", *_points(self.task, self.axes, remembered[::stride]))

    def plot(self, title: str, measure: str, values: Array, over: Sequence[Series] = (), **details: Any) -> Plot:
        (x, y), (x_range, y_range) = self.centres, self.ranges
        first, second = (self.task.variables[index] for index in self.axes)
        series = [Series(measure, "cells", "neutral", x, y, values=values, legend=False), *over]
        click = "launch" if self.grid else ""
        return Plot(title, first.title, second.title, series, x_range, y_range, click=click, **details)

    def launcher(self, moment: int, variable: int | None) -> list[Control]:
        """A click opens Watch, set up as the map was computed, so that it shows what the cell does."""
        if not (grid := self.grid):
            return []

        def launch(point: Any, _: int) -> Action:
            x, y = (np.abs(centres - at) / np.ptp(centres) for centres, at in zip(self.centres, point, strict=False))
            cell = (x + y).argmin()
            changes = HANDS_OFF | {"start": start_text(grid.starts[cell]), "page": "watch", "mode": "same-actions"}
            noise = not getattr(grid.checkpoint.model, "gaussian", False)  # A map is of the mean.
            planner = False if grid.checkpoint.planner else None
            return jump(**changes, noise=noise, planner=planner, moment=moment, variable=variable)

        return [Control("launch", "hidden", "Launch both worlds from a cell", launch)]


def remembered_states(run: Run, moment: int) -> Array:
    return run.transitions_at(moment).states if moment else np.empty((0, run.task.state_size))


def _points(task: Task, axes: tuple[int, int], states: Array) -> list[Array]:
    values = task.read(states).astype(float)
    return [values[:, index] * task.variables[index].shown for index in axes]
