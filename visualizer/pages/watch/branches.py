"""Watch, for MBPO: the short imagined rollouts that branch from a real episode."""

from dataclasses import replace

import numpy as np

from core.analysis.branches import EACH, branches
from core.analysis.checkpoint import Checkpoint
from core.analysis.pairing import real_episode, recorded_episode
from core.recipes import OFF_POLICY
from core.rl.rollout import Array, Episodes
from core.run import Run
from core.tasks.shapes import Part, Shape, label, line
from core.tasks.task import Task
from visualizer.pages.caveats import model_caveats, reality_caveats
from visualizer.pages.watch.driving import HANDS_OFF
from visualizer.views import controls, scene
from visualizer.views.actions import go
from visualizer.views.fan import BOX, HEIGHT, WIDTH
from visualizer.views.pair_plots import trace
from visualizer.views.place import Place
from visualizer.views.playback import Chart, Panel
from visualizer.views.plot import Plot, Series, extent
from visualizer.views.view import Control, View
from visualizer.views.wording import amount, counted, number

LENGTHS = (1, 2, 4, 8, 16, 32, 64)
BEHIND, MOST_POINTS = 16, 9  # real steps that stay in the picture, and points along a branch
NOTES = (
    "MBPO imagines short rollouts, and starts each from a real state. So the model's errors have no time to compound.",
    "The policy chooses a rollout's actions afresh, and a random model of the ensemble predicts each step. "
    "A branch leaves the real episode mostly because its actions differ, and that is what makes it useful.",
    "For the chart of errors, the model is given the real episode's own actions, so any gap is the model's mistake.",
)


def can_branch(run: Run, moment: int) -> bool:
    return run.spec.recipe in OFF_POLICY and run.stage_at(moment).settings.n > 0


def switch(on: bool) -> Control:
    hint = "See the short rollouts that the agent learns from."
    return controls.button("branches", "Branches", go(branches=not on, **HANDS_OFF), "b", hint=hint, value=on)


def _chart(task: Task, real: Episodes, rollouts: Episodes, index: int, horizon: int) -> Chart:
    """It moves along with the episode. Each past state keeps one branch, and the present one has them all."""
    variable = task.variables[index]
    path, imagined = task.read(real.states[:, 0])[:, index], np.nan_to_num(task.read(rollouts.states)[..., index].T)
    if variable.circular:  # a line should not jump where the angle wraps
        path, imagined = np.unwrap(path), np.unwrap(imagined)
        imagined += path[:-1].repeat(EACH)[:, None] - imagined[:, :1]
    lengths, span = rollouts.lengths.tolist(), BEHIND + max(horizon, 4)
    along = {n: np.unique(np.linspace(0, n, MOST_POINTS).round().astype(int)) for n in set(lengths)}

    def frame(now: int) -> list[Shape]:
        first = max(now - BEHIND, 0)
        low, high = extent([path[max(now - 3 * BEHIND, 0) : now + 2 * BEHIND]], margin=0.35)

        def points(steps: Array, values: Array) -> list[tuple[float, float]]:
            x, y = (steps - now + BEHIND) * WIDTH / span, ((values - low) / (high - low)).clip(0, 1) * HEIGHT
            return list(zip(x.astype(int).tolist(), y.astype(int).tolist(), strict=True))

        def branch(row: int, part: Part) -> Shape:
            steps = along[lengths[row]]
            return Shape("line", part, points(row // EACH + steps, imagined[row, steps]), 1)

        shapes = [branch(step * EACH, "future") for step in range(first, now)]
        shapes += [branch(now * EACH + number, "elite") for number in range(EACH * (now < real.steps))]
        travelled = points(np.arange(first, now + 1), path[first : now + 1])
        ends = [label((-52, at * HEIGHT), number(end * variable.shown, 2)) for at, end in enumerate((low, high))]
        return [*shapes, line("limb", *travelled, travelled[-1]), Shape("circle", "body", travelled[-1:], 9), *ends]

    backdrop = [
        line("ground", (0, HEIGHT), (0, 0), (WIDTH, 0)),
        label((BEHIND * WIDTH / span, -48), "now"),
        label((0, -48), f"−{BEHIND}"),
        label((WIDTH, -48), f"+{span - BEHIND}"),
        label((WIDTH / 2, HEIGHT + 25), variable.title),
    ]
    summary = f"{variable.title}, from {BEHIND} steps ago"
    return Chart(BOX, backdrop, list(map(frame, range(real.steps + 1))), [""], summary)


def branching(run: Run, moment: int, place: Place) -> View:
    task, checkpoint, stage = run.task, Checkpoint.at(run, moment), run.stage_at(moment)
    horizon, index = (
        place.lookahead or stage.settings.horizon or LENGTHS[-1],
        controls.variable_index(task, place.variable),
    )
    if task.gym_id:
        real, caveats = real_episode(checkpoint, place.seed), reality_caveats(checkpoint.reality, recorded=False)
    else:
        act = recorded_episode(run, moment, back=place.seed)
        real, caveats = act.real, [f"{task.caveat}, so this is recorded episode {act.episode}."]
    found, variable = branches(checkpoint, real, horizon, place.seed), task.variables[index]
    errors, steps = found.errors[:, index], np.arange(len(found.errors)) + 1
    facts = {"variable": variable.name, "horizon": str(horizon), "setup": f"branches of {counted(horizon, 'step')}"}
    facts |= {"first_error": amount(variable, errors[0]), "last_error": amount(variable, errors[-1])}
    sentence = f"From each real state, the model imagines {counted(horizon, 'step')}. "
    sentence += f"Its typical error in {variable.name} is {facts['first_error']} after one step"
    sentence += f", and {facts['last_error']} after {len(errors)}." if len(errors) > 1 else "."

    chart, key = _chart(task, real, found.rollouts, index, horizon), "Blue is real. Orange is imagined."
    panels = [scene.real_panel(), Panel("Branches", "real", [("real", False)], chart=chart, note=key)]
    identity, worlds = repr((place.run, moment, place.seed)), (real.actions[:, 0], real.states[-1, 0])
    player = scene.player(
        task, stage.physics, identity, {"real": real}, panels, sentences=[sentence] * (real.steps + 1)
    )
    player.shot = scene.shot(task, stage.physics, place.seed, *worlds)
    growth = [
        Series("error", mark, "danger", steps, errors * variable.shown, legend=False) for mark in ("line", "points")
    ]
    whole = [replace(trace(task, real, index, "real", "line", "real"), legend=False)]
    lengths = {length: counted(length, "step") for length in sorted({*LENGTHS, horizon})}
    toolbar = [
        switch(True),
        controls.episode_slider(run, moment),
        controls.another_start(place.seed),
        controls.choice("lookahead", "Rollout length", horizon, lengths, "h", kind="menu"),
        controls.variable_menu(task, index),
    ]
    units, y_range = variable.unit_in_words, extent([errors * variable.shown, [0]])
    return View(
        "watch",
        toolbars=[toolbar],
        player=player,
        plots=[
            Plot(variable.name.capitalize(), "step", units, whole, cursor="step", name="variable"),
            Plot(
                "Median error along a branch",
                "steps imagined",
                units,
                growth,
                (0, horizon + 0.5),
                y_range,
                name="error",
            ),
        ],
        caveats=[*model_caveats(run, moment), *caveats],
        notes=NOTES,
        facts=facts,
    )
