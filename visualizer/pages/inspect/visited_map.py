"""The trust map for a task whose state cannot be set: error wherever real episodes happen to go."""

import numpy as np

from core.analysis.checkpoint import Checkpoint
from core.analysis.surprise import one_step_errors
from core.rl.buffer import Transitions
from core.rl.rollout import Floats
from visualizer.views.plot import Plot, Range, Series, extent
from visualizer.views.view import View
from visualizer.views.wording import amount, counted

CELLS = 24


def brightness_range(errors: Floats) -> tuple[float, float]:
    """For a log scale. A few near-perfect cells must not use up the dark end."""
    high = float(np.nanmax(errors)) or 1
    return min(max(float(np.nanpercentile(errors, 10)), high / 1000), high / 2), high


def cell_means(x: Floats, y: Floats, values: Floats) -> tuple[list[Floats], list[Range], Floats]:
    """A grid over these points: its cells' x and y, its two ranges, and each cell's mean, or not a number."""
    ranges = [extent([x]), extent([y])]
    counts, totals = (np.histogram2d(y, x, CELLS, ranges[::-1], weights=w)[0].ravel() for w in (None, values))
    centres = np.meshgrid(*(np.linspace(*span, 2 * CELLS + 1)[1::2] for span in ranges))
    return (
        [axis.ravel() for axis in centres],
        ranges,
        np.divide(totals, counts, out=np.full(len(counts), np.nan), where=counts > 0),
    )


def visited_map(checkpoint: Checkpoint, across: int, up: int) -> View:
    task = checkpoint.task
    first, second = task.variables[across], task.variables[up]
    seen = Transitions.of(checkpoint.whole_episodes())
    errors, states = one_step_errors(task, checkpoint.model, seen)[:, up], task.read(seen.states).astype(float)

    x, y = states[:, across] * first.shown, states[:, up] * second.shown
    centres, (x_range, y_range), means = cell_means(x, y, errors * second.shown)
    cells = Series("one-step error", "cells", "neutral", *centres, values=means, legend=False)
    title, scale = f"One-step error in {second.title}, where episodes went", brightness_range(means)
    return View(
        "inspect",
        plots=[
            Plot(
                title,
                first.title,
                second.title,
                [cells],
                x_range,
                y_range,
                cell_range=scale,
                log_cells=True,
                name="map",
            )
        ],
        sentence=(
            f"Over {counted(len(errors), 'real step')} that the model was not trained on, the median error is "
            f"{amount(second, float(np.median(errors)))}. Blank: no step began there."
        ),
        notes=["A cell is the mean over the steps that began in it, whatever their other variables were."],
    )
