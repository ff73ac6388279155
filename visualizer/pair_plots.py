"""Charts of a real episode against an imagined one, sharing the player's cursor."""

import math

import numpy as np

from core.analysis.pairing import Pair
from core.arrays import Floats
from core.episode import Episodes
from core.tasks.task import Task, Variable
from visualizer.plot import Mark, Plot, Range, Series, extent
from visualizer.theme import Role


def trace(task: Task, episodes: Episodes, index: int, name: str, mark: Mark, role: Role) -> Series:
    """One variable along every episode in a batch. A line breaks where an angle wraps."""
    variable, values = task.variables[index], task.read(episodes.states)[..., index].T
    reached = np.arange(values.shape[1]) <= episodes.lengths[:, None]
    steps, values = np.nonzero(reached)[1], values[reached]
    breaks = (steps == 0) | (variable.circular & (np.abs(np.diff(values, prepend=0)) > math.pi))
    return Series(name, mark, role, steps, values * variable.shown, np.cumsum(breaks))


def sane_range(variable: Variable, trusted: Floats, doubtful: Floats) -> Range:
    """All of `trusted`, and as much of `doubtful` as is plausible: a runaway must not flatten the rest."""
    low, high = extent([trusted], margin=2)
    if math.isfinite(variable.high):
        low, high = variable.low * variable.shown, variable.high * variable.shown
    return extent([trusted, np.clip(doubtful, low, high)])


def _along(pair: Pair, title: str, y_title: str, series: list[Series], y_range: Range | None = None) -> Plot:
    return Plot(title, "step", y_title, series, (0, pair.steps), y_range, cursor="step")


def variable_plot(pair: Pair, index: int) -> Plot:
    variable = pair.task.variables[index]
    real = trace(pair.task, pair.real, index, "real", "line", "real")
    imagined = trace(pair.task, pair.imagined, index, "imagined", "dashed", "imagined")
    y_range = sane_range(variable, np.asarray(real.y), np.asarray(imagined.y))
    return _along(pair, variable.name.capitalize(), variable.unit_in_words, [real, imagined], y_range)


def error_plot(pair: Pair, index: int) -> Plot:
    variable = pair.task.variables[index]
    errors = np.abs(pair.errors[:, index]) * variable.shown
    plausible = 2 * np.ptp(variable_plot(pair, index).ranges[1])
    series = [
        Series("", "line", "danger", np.arange(len(errors)), errors),
        Series("they part" if pair.parts_at else "", "vertical", "neutral", [pair.parts_at] if pair.parts_at else []),
    ]
    top = float(np.fmin(np.nanmax(errors), plausible)) * 1.06
    return _along(pair, f"Error in {variable.name}", variable.unit_in_words, series, (0, top or 1))


def terminal_plot(pair: Pair) -> Plot:
    end = pair.real_ends_at
    series = [
        Series("", "dashed", "imagined", np.arange(pair.imagined.steps) + 1, pair.imagined.terminal[:, 0]),
        Series(f"true {pair.task.ending}" if end else "", "vertical", "real", [end] if end else []),
        Series("", "points", "real", [end] if end else [], [1] if end else []),
    ]
    plot = _along(pair, "Terminal probability", "risk per step", series, (-0.04, 1.06))
    plot.ranges = ((0, pair.steps * 1.02), plot.ranges[1])  # room to see a mark on the last step
    return plot


def reward_plots(pair: Pair) -> list[Plot]:
    """Nothing where the reward is constant, an ending's own reward aside."""
    if len(np.unique(pair.real.rewards[:-1])) < 2:
        return []
    series = [
        Series("real", "line", "real", np.arange(pair.real.steps) + 1, pair.real.rewards[:, 0]),
        Series("predicted", "dashed", "imagined", np.arange(pair.imagined.steps) + 1, pair.imagined.rewards[:, 0]),
    ]
    return [_along(pair, "Reward", "reward", series)]
