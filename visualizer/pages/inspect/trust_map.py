"""Inspect's map of the model and the agent over two state variables."""

from dataclasses import replace
from typing import Any

import numpy as np

from core.analysis.checkpoint import Checkpoint
from core.analysis.trust_map import MOST_STEPS, Grid
from core.errors import InputError
from core.rl.rollout import ENDS_ABOVE, Floats
from core.run import Run
from core.tasks.truth import refusal
from visualizer.pages.caveats import model_caveats, reality_caveats
from visualizer.pages.inspect.visited_map import brightness_range, visited_map
from visualizer.pages.watch.driving import HANDS_OFF, start_text
from visualizer.views.actions import Action, jump
from visualizer.views.controls import axes, axis_menus, choice
from visualizer.views.place import Layer, Place
from visualizer.views.plot import Plot, Series, extent
from visualizer.views.view import Control, View
from visualizer.views.wording import amount, number, percent

LAYERS: dict[Layer, str] = {
    "error": "One-step error",
    "parting": "Steps until they part",
    "terminal": "Terminal region",
    "policy": "Policy",
    "value": "Value",
}
TRUE_STEPS: dict[Layer, int] = {"error": 1, "parting": 8, "terminal": 1, "policy": 0, "value": 0}
MOST_SPECKS = 1200


def near_memory(grid: Grid, remembered: Floats) -> np.ndarray:
    """Which cells hold a remembered state, given as (transitions, 2)."""
    edges = [np.append(axis, 2 * axis[-1] - axis[-2]) - (axis[1] - axis[0]) / 2 for axis in (grid.y, grid.x)]
    return np.asarray(np.histogram2d(remembered[:, 1], remembered[:, 0], edges)[0].ravel() > 0)


def boundary(flags: Floats) -> np.ndarray:
    """The cells of a square grid that are set and touch one that is not."""
    square = flags.reshape(int(len(flags) ** 0.5), -1) > 0
    padded = np.pad(square, 1, mode="edge")
    inside = padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    return np.asarray((square & ~inside).ravel())


def trust_map(run: Run, moment: int, place: Place) -> View:
    task, checkpoint = run.task, Checkpoint.at(run, moment)
    if len(task.variables) < 2:
        raise InputError("A map needs two state variables.")
    across, up = axes(task, place.across, place.up)
    first, second = task.variables[across], task.variables[up]
    controls = [choice("layer", "Show", place.layer, LAYERS, "l"), *axis_menus(task, across, up)]
    cause, ranged = checkpoint.reality.obstacle, all(np.isfinite(v.high - v.low) for v in task.variables)
    if (cause or not ranged) and place.layer == "error":
        caveats = model_caveats(run, moment) + reality_caveats(checkpoint.reality)
        return replace(visited_map(checkpoint, across, up), toolbars=[[], controls], caveats=caveats)
    if not ranged or (cause and TRUE_STEPS[place.layer]):
        reason = refusal(cause) if ranged else "This needs each variable's range, which a Task gives."
        return View("blank", toolbars=[[], controls], sentence=f"{reason} One-step error does not.")
    grid = Grid.over(checkpoint, across, up, TRUE_STEPS[place.layer], place.seed)
    x, y = (axis.ravel() for axis in np.meshgrid(grid.x * first.shown, grid.y * second.shown))
    remembered = task.read(run.buffer_at(moment).transitions.states)[:, [across, up]] if moment else np.empty((0, 2))
    edge, facts = np.zeros(len(x), bool), {}

    if place.layer == "error":
        errors = grid.one_step_error(up)
        values, near = errors * second.shown, near_memory(grid, remembered)
        title, cell_range = f"One-step error in {second.title}", brightness_range(values)
        sentence = f"The median error is {amount(second, float(np.median(errors)))}."
        if near.any() and not near.all():
            inside, outside = float(np.median(errors[near])), float(np.median(errors[~near]))
            facts = {
                "variable": second.name,
                "near_error": amount(second, inside),
                "far_error": amount(second, outside),
            }
            facts |= {"factor": number(outside / max(inside, 1e-12), 2), "visited": percent(float(near.mean()))}
            sentence = "The median error is {near_error} where the buffer has data, and {far_error} elsewhere.".format(
                **facts
            )
    elif place.layer == "parting":
        values, cell_range = grid.steps_until_parting(), (1, MOST_STEPS)
        title = f"Steps until the worlds part, up to {MOST_STEPS}"
        share = percent(float(np.mean(values < MOST_STEPS)))
        sentence = f"From {share} of starts the worlds part before step {MOST_STEPS}. Blank: an episode ends first."
    elif place.layer == "terminal":
        values, ends = grid.terminal()
        title, cell_range, edge = "Predicted terminal probability", (0, 1), boundary(ends)
        share = percent(float(np.mean((values > ENDS_ABOVE) == ends)))
        sentence = f"In {share} of cells the model is right about whether the next step ends the episode."
    elif place.layer == "policy":
        values, cell_range = grid.policy(), task.action_bounds[0] if task.action_bounds else (0, 1)
        names = task.actions
        title = f"Policy: mean “{names[0]}”" if task.action_bounds else f"Policy: 0 is “{names[0]}”, 1 is “{names[-1]}”"
        taker = "planner chooses" if checkpoint.planner else "actor takes on average"
        sentence = f"The colour is the action that the {taker}."
    else:
        values = grid.value()
        title, who = ("The best plan's score", "planner") if checkpoint.planner else ("The critic's value", "critic")
        cell_range = extent([values], margin=0)
        sentence = f"The {who} expects from {number(cell_range[0])} to {number(cell_range[1])} across this map."

    def launch(point: Any, _: int) -> Action:
        """Watch, set up as the map was computed, so that it shows what the cell does."""
        start = start_text(grid.starts[grid.nearest(point[0] / first.shown, point[1] / second.shown)])
        variable = up if place.layer == "error" else None
        return jump(
            **HANDS_OFF | {"start": start},
            page="watch",
            mode="same-actions",
            planner=False if checkpoint.planner else None,
            moment=moment,
            variable=variable,
        )

    stride = -(-len(remembered) // MOST_SPECKS) or 1
    specks = remembered[::stride] * [first.shown, second.shown]
    buffer = Series(
        f"replay buffer (1 in {stride})" if stride > 1 else "replay buffer", "specks", "sky", specks[:, 0], specks[:, 1]
    )
    series = [
        Series(LAYERS[place.layer].lower(), "cells", "neutral", x, y, values=values, legend=False),
        buffer,
        Series("true boundary", "crosses", "danger", x[edge], y[edge]),
    ]
    x_range, y_range = ((v.low * v.shown, v.high * v.shown) for v in (first, second))
    plot = Plot(
        title, first.title, second.title, series, x_range, y_range,
        cell_range=cell_range, log_cells=place.layer == "error", click="" if cause else "launch", name="map",
    )  # fmt: skip
    data_only = replace(plot.showing([replace(buffer, role="real")]), title="Where the agent has been")
    return View(
        "inspect",
        toolbars=[[], [*controls, Control("launch", "hidden", "Launch both worlds from a cell", launch)]],
        plots=[plot],
        sentence=sentence,
        caveats=model_caveats(run, moment) if TRUE_STEPS[place.layer] else [],
        notes=[
            "The other variables are zero. Both worlds take the actions that they would on Watch, with its luck.",
            "The replay buffer is projected onto the map, whatever its other variables were.",
        ],
        facts=facts,
        before=lambda: View("evidence", plots=[data_only]),
    )
