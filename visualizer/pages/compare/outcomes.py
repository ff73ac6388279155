"""Compare's second chart, with a row for each method and a dot for each seed."""

from collections.abc import Iterator, Sequence

import numpy as np

from core.experiments.methods import Method
from core.experiments.results import Cost, Result
from core.recording.status import Status
from core.rl.rollout import Array
from visualizer.pages.compare.colours import colours_of
from visualizer.views.plot import Mark, Plot, Series, extent
from visualizer.views.table import COSTS
from visualizer.views.theme import Role

OUTCOMES: dict[Status, tuple[Mark, str]] = {
    Status.SOLVED: ("points", ""),
    Status.GAVE_UP: ("crosses", "gave up"),
    Status.DIVERGED: ("triangles", "blew up"),
}


def _rows(methods: Sequence[Method]) -> Iterator[tuple[Method, Role, list[Result], Array]]:
    """Each with the heights of its seeds."""
    for row, (method, role) in enumerate(zip(methods, colours_of(methods), strict=True)):
        if results := method.played:
            yield method, role, results, np.linspace(-0.28, 0.28, len(results) + 2)[1:-1] - row


def when_solved(methods: Sequence[Method], cost: Cost) -> Plot:
    series, most = [], 0.0
    for method, role, results, heights in _rows(methods):
        costs = np.array([result.cost(cost)[(result.solved_at or 0) - 1] for result in results])
        for status, (mark, word) in OUTCOMES.items():
            seeds = np.array([(Status.SOLVED if result.solved else result.status) is status for result in results])
            name = f"{method.title}, {word}" if word else method.title
            series.append(Series(name, mark, role, costs[seeds], heights[seeds], legend=len(methods) <= 3 and not word))
        most = max(most, *(result.cost(cost)[-1] for result in results))
    signs = {"×: gave up": "crosses", "▲: blew up": "triangles"}
    key = ", ".join(sign for sign, mark in signs.items() if any(s.mark == mark and np.size(s.x) for s in series))
    title = f"When each seed solved the task ({key})" if key else "When each seed solved the task"
    return Plot(title, COSTS[cost], "", series, (0, 1.03 * most or 1), (0.5 - len(methods), 0.5), name="seeds")


def final_returns(methods: Sequence[Method]) -> Plot:
    series = []
    for method, role, results, heights in _rows(methods):
        (mean, *ends), middle = method.final_return, heights.mean()
        series += [
            Series(f"{method.title}, 95% interval", "halo", role, ends, [middle] * 2, legend=False),
            Series(f"{method.title}, mean", "line", role, [mean] * 2, [middle - 0.3, middle + 0.3], legend=False),
            Series(method.title, "points", role, [r.final_return for r in results], heights, legend=len(methods) <= 3),
        ]
    title, x_title = "Final return: seeds, mean and 95% interval", "final return"
    return Plot(title, x_title, "", series, extent([s.x for s in series]), (0.5 - len(methods), 0.5), name="seeds")
