"""Inspect's map of the model and the agent over two state variables."""

from dataclasses import replace

import numpy as np

from core.analysis.checkpoint import Checkpoint
from core.analysis.surprise import one_step_errors
from core.analysis.trust_map import MOST_STEPS, Grid
from core.errors import InputError
from core.rl.buffer import Transitions
from core.rl.rollout import ENDS_ABOVE, Array
from core.run import Run
from core.tasks.truth import refusal
from visualizer.pages.caveats import model_caveats, reality_caveats
from visualizer.pages.inspect.maps import Map, brightness_range, remembered_states
from visualizer.views.controls import axes, axis_menus, choice
from visualizer.views.place import Layer, Place
from visualizer.views.plot import Series, extent
from visualizer.views.view import View
from visualizer.views.wording import amount, counted, number, percent

LAYERS: dict[Layer, str] = {
    "error": "One-step error",
    "parting": "Steps until they diverge",
    "terminal": "Terminal region",
    "policy": "Policy",
    "value": "Value",
}
TRUE_STEPS: dict[Layer, int] = {"error": 1, "parting": 8, "terminal": 1, "policy": 0, "value": 0}


def boundary(flags: Array) -> np.ndarray:
    """The cells of a square grid that are set and touch one that is not."""
    square = flags.reshape(int(len(flags) ** 0.5), -1) > 0
    padded = np.pad(square, 1, mode="edge")
    inside = padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    return np.asarray((square & ~inside).ravel())


def visited_map(checkpoint: Checkpoint, across: int, up: int) -> View:
    """For a task whose state cannot be set: the error wherever real episodes happen to go."""
    task, seen = checkpoint.task, Transitions.of(checkpoint.whole_episodes())
    errors, variable = one_step_errors(task, checkpoint.model, seen)[:, up], task.variables[up]
    cells = Map.around(task, (across, up), seen.states)
    means = cells.means(seen.states, errors * variable.shown)
    title, scale = f"One-step error in {variable.title}, where episodes went", brightness_range(means)
    return View(
        "inspect",
        plots=[cells.plot(title, "one-step error", means, cell_range=scale, log_cells=True, name="map")],
        sentence=(
            f"Over {counted(len(errors), 'real step')} that the model was not trained on, the median error is "
            f"{amount(variable, float(np.median(errors)))}. No step began in a blank cell."
        ),
        notes=["A cell is the mean over the steps that began in it, whatever their other variables were."],
    )


def trust_map(run: Run, moment: int, place: Place) -> View:
    task, checkpoint = run.task, Checkpoint.at(run, moment)
    if len(task.variables) < 2:
        raise InputError("A map needs two state variables.")
    across, up = axes(task, place.across, place.up)
    second = task.variables[up]
    controls = [choice("layer", "Show", place.layer, LAYERS, "l"), *axis_menus(task, across, up)]
    cause, ranged = checkpoint.reality.obstacle, task.has_ranges
    if (cause or not ranged) and place.layer == "error":
        caveats = model_caveats(run, moment) + reality_caveats(checkpoint.reality)
        return replace(visited_map(checkpoint, across, up), toolbars=[[], controls], caveats=caveats)
    if not ranged or (cause and TRUE_STEPS[place.layer]):
        reason = refusal(cause) if ranged else "This needs each variable's range, which a Task gives."
        return View("blank", toolbars=[[], controls], sentence=f"{reason} You can still see the one-step error.")
    grid = Grid.over(checkpoint, across, up, TRUE_STEPS[place.layer], place.seed)
    cells, remembered = Map.over(grid, (across, up)), remembered_states(run, moment)
    edge, facts = np.zeros(len(grid.starts), bool), {}

    if place.layer == "error":
        errors = grid.one_step_error(up)
        values, near = errors * second.shown, cells.totals(remembered) > 0
        title, cell_range = f"One-step error in {second.title}", brightness_range(values)
        sentence = f"The median error is {amount(second, float(np.median(errors)))}."
        if near.any() and not near.all():
            inside, outside = float(np.median(errors[near])), float(np.median(errors[~near]))
            near_error, far_error = amount(second, inside), amount(second, outside)
            facts = {"variable": second.name, "near_error": near_error, "far_error": far_error}
            facts |= {"factor": number(outside / max(inside, 1e-12), 2), "visited": percent(float(near.mean()))}
            sentence = f"The median error is {near_error} where the replay buffer has data, and {far_error} elsewhere."
    elif place.layer == "parting":
        values, cell_range = grid.steps_until_parting(), (1, MOST_STEPS)
        title = f"Steps until the two worlds diverge, up to {MOST_STEPS}"
        share = percent(float(np.mean(values < MOST_STEPS)))
        sentence = (
            f"From {share} of starts they diverge before step {MOST_STEPS}. In blank cells, an episode ends first."
        )
    elif place.layer == "terminal":
        values, ends = (step.terminal for step in grid.first_step()[1:])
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
        title, who = (
            ("The chosen sequence's score", "planner") if checkpoint.planner else ("The critic's value", "critic")
        )
        cell_range = extent([values], margin=0)
        sentence = f"The {who} expects returns from {number(cell_range[0])} to {number(cell_range[1])} across this map."

    buffer, of_errors = cells.specks(remembered), place.layer == "error"
    over = [buffer, Series("true boundary", "crosses", "danger", *(column[edge] for column in cells.centres))]
    plot = cells.plot(
        title, LAYERS[place.layer].lower(), values, over, cell_range=cell_range, log_cells=of_errors, name="map"
    )
    data_only = replace(plot.showing([replace(buffer, role="real")]), title="Where the agent has been")
    return View(
        "inspect",
        toolbars=[[], [*controls, *cells.launcher(moment, up if of_errors else None)]],
        plots=[plot],
        sentence=sentence,
        caveats=model_caveats(run, moment) if TRUE_STEPS[place.layer] else [],
        notes=[
            "The other variables are zero. Both worlds take the actions that they would on Watch, from the same seed.",
            "The dots are states from the replay buffer, whatever their other variables were.",
        ],
        facts=facts,
        before=lambda: View("evidence", plots=[data_only]),
    )
