"""Compare's curves for a maze, where every return is 1 and so says nothing. They are means, as in the book."""

from collections.abc import Sequence

import numpy as np

from core.experiments.methods import Method
from core.experiments.results import Cost
from core.experiments.sweep import values_of
from visualizer.pages.compare.colours import colours_of
from visualizer.views.plot import Plot, Series
from visualizer.views.table import COSTS

POINTS = 240
NOTES = (
    "A maze is solved by the first episode that takes at most one and a half times the shortest path. "
    "If its walls change, only the episodes after that count.",
    "The curves are means over the seeds, as in Sutton and Barto's figures.",
)


def maze_curves(methods: Sequence[Method], cost: Cost) -> Plot:
    """Steps per episode; or, if the walls change, the reward collected by each real step."""
    played = [(m.title, role, m.played) for m, role in zip(methods, colours_of(methods), strict=True) if m.played]
    if changes := sorted({float(values_of(m.runs[0])["change_after"]) for m in methods if m.walls_change}):
        series = [Series("the walls change", "vertical", "danger", changes if cost == "steps" else [])]
        for title, role, results in played:
            x = np.linspace(0, min(result.cost(cost)[-1] for result in results), POINTS)
            totals = [np.cumsum([0, *r.returns])[r.cost(cost).searchsorted(x, "right")] for r in results]
            series.append(Series(title, "line", role, x, np.mean(totals, axis=0)))
        return Plot("Times that the goal has been reached", COSTS[cost], "total reward", series, name="curves")
    series = []
    for title, role, results in played:
        x = np.arange(np.median([len(result.returns) for result in results])) + 1
        lengths = [np.interp(x, result.cost("episodes"), result.lengths) for result in results]
        series.append(Series(title, "line", role, x, np.mean(lengths, axis=0)))
    return Plot("Steps per episode", COSTS["episodes"], "real steps", series, log_y=True, name="curves")
