"""Charts of a real episode against an imagined one, sharing the player's cursor."""

import math
from dataclasses import replace

import numpy as np

from core.analysis.pairing import Pair
from core.rl.rollout import Array, Episodes
from core.tasks.task import Task, Variable
from visualizer.views.plot import Mark, Plot, Range, Series, extent
from visualizer.views.theme import Role


def trace(task: Task, episodes: Episodes, index: int, name: str, mark: Mark, role: Role) -> Series:
    """One variable along every episode in a batch. A line breaks where an angle wraps."""
    variable, values = task.variables[index], task.read(episodes.states)[..., index].T
    reached = np.arange(values.shape[1]) <= episodes.lengths[:, None]
    steps, values = np.nonzero(reached)[1], values[reached]
    breaks = (steps == 0) | (variable.circular & (np.abs(np.diff(values, prepend=0)) > math.pi))
    return Series(name, mark, role, steps, values * variable.shown, line=np.cumsum(breaks))


def sane_range(variable: Variable, trusted: Array, doubtful: Array) -> Range:
    """All of `trusted`, and as much of `doubtful` as is plausible: a runaway must not flatten the rest."""
    low, high = extent([trusted], margin=2)
    if math.isfinite(variable.high):
        low, high = variable.low * variable.shown, variable.high * variable.shown
    return extent([trusted, np.clip(doubtful, low, high)])


def _others(pair: Pair) -> str:
    return "other draws" if pair.sampled else "models"


def _along(pair: Pair, name: str, title: str, y_title: str, series: list[Series], y_range: Range | None = None) -> Plot:
    return Plot(title, "step", y_title, series, (0, pair.steps), y_range, cursor="step", name=name)


def variable_plot(pair: Pair, index: int) -> Plot:
    variable = pair.task.variables[index]
    real = trace(pair.task, pair.real, index, "real", "line", "real")
    imagined = trace(pair.task, pair.imagined, index, "imagined", "dashed", "imagined")
    y_range = sane_range(variable, np.asarray(real.y), np.asarray(imagined.y))
    series = [real, imagined]
    if pair.members:
        low, high = (np.asarray(imagined.y) + pair.member_range[..., index] * variable.shown).clip(*y_range)
        series.insert(0, Series(_others(pair), "band", "imagined", imagined.x, low, upper=high))
    return _along(pair, "variable", variable.name.capitalize(), variable.unit_in_words, series, y_range)


def error_plot(pair: Pair, index: int) -> Plot:
    variable = pair.task.variables[index]
    errors = np.abs(pair.errors[:, index]) * variable.shown
    plausible = 2 * np.ptp(variable_plot(pair, index).ranges[1])
    elsewhere = f" in {pair.task.variables[pair.parting[1]].name}" if pair.parting and pair.parting[1] != index else ""
    series = [
        Series("error", "line", "danger", np.arange(len(errors)), errors, legend=False),
        Series(f"they diverge{elsewhere}", "vertical", "neutral", [pair.parts_at] if pair.parts_at else []),
    ]
    top = float(np.fmin(np.nanmax(errors), plausible)) * 1.06
    plot = _along(pair, "error", f"Error in {variable.name}", variable.unit_in_words, series, (0, top or 1))
    return replace(plot, meaning="How far the model's guess is from the truth")


def terminal_plot(pair: Pair) -> Plot:
    end, steps = [pair.real_ends_at] if pair.real_ends_at else [], np.arange(pair.imagined.steps) + 1
    series = [
        Series("predicted", "dashed", "imagined", steps, pair.imagined.terminal[:, 0], legend=False),
        Series(f"real {pair.endings[0]}", "vertical", "real", end),
        Series("real", "points", "real", end, np.ones(len(end)), legend=False),
    ]
    if pair.members:
        risks = pair.members.terminal
        series.insert(0, Series(_others(pair), "band", "imagined", steps, risks.min(axis=1), upper=risks.max(axis=1)))
    plot = _along(pair, "terminal", "Terminal probability", "probability", series, (-0.04, 1.06))
    plot.ranges = ((0, pair.steps * 1.02), plot.ranges[1])  # room to see a mark on the last step
    plot.meaning = f"The model's risk of a {pair.task.ending} at each step"
    return plot


def reward_plots(pair: Pair) -> list[Plot]:
    """Nothing where the reward is constant, an ending's own reward aside."""
    if len(set(pair.real.rewards[:-1, 0].tolist())) < 2:
        return []
    series = [
        Series("real", "line", "real", np.arange(pair.real.steps) + 1, pair.real.rewards[:, 0]),
        Series("predicted", "dashed", "imagined", np.arange(pair.imagined.steps) + 1, pair.imagined.rewards[:, 0]),
    ]
    return [_along(pair, "reward", "Reward", "reward", series)]
