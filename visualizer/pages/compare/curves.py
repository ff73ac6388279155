"""Compare's learning curves."""

from collections.abc import Sequence

import numpy as np

from core.experiments.methods import Method
from core.experiments.results import Cost, band, quantiles
from visualizer.pages.compare.colours import colours_of
from visualizer.views.controls import choice
from visualizer.views.plot import Plot, Series
from visualizer.views.table import COSTS
from visualizer.views.view import Control

WINDOWS = (1, 3, 5, 10, 20, 50, 100)
MOST_BANDS = 5  # more would hide each other


def light_window(methods: Sequence[Method]) -> int:
    """About a fifteenth of the shortest method's episodes, so that a quick rise still looks quick."""
    lengths = [np.median([len(result.returns) for result in method.played]) for method in methods if method.played]
    return max(window for window in WINDOWS[:4] if window <= max(min(lengths, default=0) / 15, 1))


def window_menu(window: int) -> Control:
    options = {each: f"{each} episodes" if each > 1 else "none" for each in sorted({*WINDOWS, window})}
    return choice("window", "Smoothing", window, options, "w", kind="menu")


def learning_curves(methods: Sequence[Method], cost: Cost, window: int) -> Plot:
    line, _ = methods[0].runs[0].rule
    series = [Series("reward threshold", "horizontal", "neutral", y=[] if line is None else [line])]
    right, banded = 0.0, len(methods) <= MOST_BANDS
    for method, role in zip(methods, colours_of(methods), strict=True):
        if results := method.played:
            x, (low, median, high) = band(results, cost, window)
            spread = Series(f"{method.title}, interquartile range", "band", role, x, low, upper=high, legend=False)
            series += [spread] * banded
            series.append(Series(method.title, "line", role, x, median))
            # The curves are flat beyond this point, and the other chart shows the slowest seeds.
            right = max(right, min(1.15 * quantiles([result.cost(cost)[-1] for result in results])[2], 1.03 * x[-1]))
    tasks = {method.runs[0].task.rpartition(":")[2] for method in methods}
    title = "Median" + " and interquartile range" * banded + (f" on {tasks.pop()}" if len(tasks) == 1 else "")
    y_title = f"mean return of the last {window}" if window > 1 else "return"
    return Plot(title, COSTS[cost], y_title, [*series[1:], series[0]], (0, right or 1), name="curves")
