"""Inspect's two views of prediction error: by steps ahead, and over training."""

from typing import Any

import numpy as np

from core.analysis import surprise as surprises
from core.analysis.horizon import NUDGE, error_by_horizon
from core.analysis.subject import Subject
from core.errors import InputError
from core.run import Run
from visualizer.controls import variable_index, variable_menu
from visualizer.pages.train import learning_curve
from visualizer.place import Place
from visualizer.plot import Mark, Plot, Series
from visualizer.remember import per_run, thinned
from visualizer.theme import Role
from visualizer.view import Action, Control, View
from visualizer.wording import amount, counted, number

STYLES: dict[str, tuple[Mark, Role]] = {
    "nothing changes": ("line", "neutral"),
    "nudged true physics": ("line", "real"),
    "one step ahead": ("line", "agent"),
    "free-running": ("dashed", "imagined"),
}
surprise_at = per_run(surprises.surprise)


def horizon(run: Run, moment: int, place: Place) -> View:
    index = variable_index(run.task, place.variable)
    variable = run.task.variables[index]
    errors = {name: table[..., index] for name, table in error_by_horizon(Subject.at(run, moment)).items()}
    steps = np.arange(errors["free-running"].shape[1]) + 1
    series = []
    for name, (mark, role) in STYLES.items():
        low, median, high = errors[name] * variable.shown
        series += [Series("", "band", role, steps, low, high), Series(name, mark, role, steps, median)]
    free, one, nudged = (errors[name][1] for name in ("free-running", "one step ahead", "nudged true physics"))
    facts = {
        "variable": variable.name,
        "steps": str(len(steps)),
        "first_error": amount(variable, free[0]),
        "free_error": amount(variable, free[-1]),
        "one_step_error": amount(variable, one[-1]),
        "nudged_error": amount(variable, nudged[-1]),
        "growth": number(free[-1] / max(free[0], 1e-12), 2),
    }
    title = f"Error in {variable.name}: median and middle half over fresh starts"
    return View(
        "inspect",
        toolbars=[[variable_menu(run.task, index)]],
        plots=[Plot(title, "steps ahead", f"error ({variable.unit_in_words})", series, log_y=True)],
        sentence=(
            "After {steps} steps the free-running model is {free_error} off, against {one_step_error} when corrected "
            "at each step. The true physics, started a hair away, is {nudged_error} off."
        ).format(**facts),
        notes=[
            "Every predictor is given the real episode's actions. An episode counts for as long as it really lasted.",
            f"The nudge is {NUDGE:.1%} of each variable's range. Its growth is the system's doing, not a model's.",
        ],
        facts=facts,
    )


def surprise(run: Run, moment: int, place: Place) -> View:
    index, now = variable_index(run.task, place.variable), run.phases[moment].episode
    variable, known = run.task.variables[index], surprises.episodes_with_a_model(run)
    if len(known) < 2:
        raise InputError("This needs two real episodes after a model fit, and the run has fewer.")
    nearest = min(known[1:], key=lambda episode: abs(episode - now))  # the first has none to be compared with
    earlier = [episode for episode in known if episode < nearest][-5:]
    episodes = sorted({*thinned(known, 160), nearest})
    errors = [surprise_at(run, episode)[index] * variable.shown for episode in episodes]
    changes = [run.spec.last_physics_change + 0.5] if run.spec.last_physics_change else []
    series = [
        Series("", "dashed", "imagined", episodes, errors),
        Series("", "specks", "imagined", episodes, errors),
        Series("physics changed" if changes else "", "vertical", "danger", changes),
    ]

    def to_click(point: Any, _: int) -> Action:
        return {"moment": run.moment_after(min(max(round(point[0]), 0), len(run.acts)))}

    error, usual = surprise_at(run, nearest)[index], float(np.median([surprise_at(run, e)[index] for e in earlier]))
    facts = {
        "variable": variable.name,
        "episode": str(nearest),
        "error": amount(variable, error),
        "usual_error": amount(variable, usual),
        "factor": number(error / max(usual, 1e-12), 2),
        "last_error": amount(variable, surprise_at(run, known[-1])[index]),
        "episodes_since": counted(known[-1] - nearest, "episode"),
    }
    curve = learning_curve(run, now, None)
    title = f"One-step error in {variable.name} on each new episode"
    return View(
        "inspect",
        toolbars=[[variable_menu(run.task, index), Control("curve", "hidden", "Go to an episode", to_click)]],
        plots=[
            Plot(
                title,
                "real episode",
                f"mean error ({variable.unit_in_words})",
                series,
                curve.ranges[0],
                log_y=True,
                cursor=now,
                click="curve",
            ),
            curve,
        ],
        sentence=(
            "Before it had trained on episode {episode}, the model was {error} off in {variable} at each step of it. "
            "Over the episodes just before, that was {usual_error}."
        ).format(**facts),
        notes=["This needs no true physics: each real episode is a test set until the model has been fitted to it."],
        facts=facts,
    )
