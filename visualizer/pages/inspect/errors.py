"""Inspect's two views of prediction error: by steps ahead, and over training."""

from dataclasses import replace
from typing import Any

import numpy as np

from core.analysis.checkpoint import Checkpoint
from core.analysis.horizon import NUDGE, error_by_horizon
from core.analysis.remember import thinned
from core.analysis.surprise import episodes_with_a_model
from core.analysis.surprise import surprise as surprise_at
from core.errors import InputError
from core.run import Run
from visualizer.pages.caveats import model_caveats, reality_caveats
from visualizer.pages.train.returns import learning_curve
from visualizer.views.actions import Action, jump
from visualizer.views.controls import nearest_episode, variable_index, variable_menu
from visualizer.views.place import Place
from visualizer.views.plot import Mark, Plot, Series
from visualizer.views.theme import Role
from visualizer.views.view import Control, View
from visualizer.views.wording import amount, counted, number

STYLES: dict[str, tuple[Mark, Role]] = {
    "nothing changes": ("line", "neutral"),
    "nudged true physics": ("line", "real"),
    "one step ahead": ("line", "agent"),
    "open loop": ("dashed", "imagined"),
}


def horizon(run: Run, moment: int, place: Place) -> View:
    index, checkpoint = variable_index(run.task, place.variable), Checkpoint.at(run, moment)
    variable = run.task.variables[index]
    errors = {name: table[..., index] for name, table in error_by_horizon(checkpoint).items()}
    steps = np.arange(errors["open loop"].shape[1]) + 1
    series = []
    for name, (mark, role) in STYLES.items():
        if name in errors:
            low, median, high = errors[name] * variable.shown
            band = Series(f"{name}, interquartile range", "band", role, steps, low, upper=high, legend=False)
            series += [band, Series(name, mark, role, steps, median)]
    free, one = errors["open loop"][1], errors["one step ahead"][1]
    facts = {
        "variable": variable.name,
        "steps": str(len(steps)),
        "first_error": amount(variable, free[0]),
        "free_error": amount(variable, free[-1]),
        "one_step_error": amount(variable, one[-1]),
        "growth": number(free[-1] / max(free[0], 1e-12), 2),
    }
    sentence = (
        "In open loop, the model's error grows to {free_error} after {steps} steps. "
        "If it is corrected at each step, its error is only {one_step_error}."
    )
    if "nudged true physics" in errors:
        facts["nudged_error"] = amount(variable, errors["nudged true physics"][1, -1])
        sentence += " Even the true physics is wrong by {nudged_error} if its start is changed slightly."
    source = "recorded episodes" if checkpoint.reality.unseen else "fresh starts"
    title, meaning = f"Error in {variable.name}", f"The median and the interquartile range over {source}"
    y_title, x_range = f"error ({variable.unit_in_words})", (0, len(steps) + 0.5)
    plot = Plot(title, "steps ahead", y_title, series, x_range, log_y=True, name="errors", meaning=meaning)
    first = free[0] * variable.shown
    first_step = [
        Series("the model's first step", "points", "imagined", [1], [first]),
        Series("if errors averaged out", "line", "neutral", steps, np.full(len(steps), first)),
        Series("if they added up", "line", "pink", steps, first * steps),
    ]
    return View(
        "inspect",
        toolbars=[[variable_menu(run.task, index)]],
        plots=[plot],
        sentence=sentence.format(**facts),
        caveats=model_caveats(run, moment) + reality_caveats(checkpoint.reality),
        notes=[
            "Every predictor is given the real episode's actions. An episode is used until its real end.",
            f"“Nudged true physics” starts {NUDGE:.1%} of each range away. It uses no model, and still diverges.",
        ],
        facts=facts,
        before=lambda: View("evidence", plots=[replace(plot.showing(first_step), meaning="")]),
    )


def surprise(run: Run, moment: int, place: Place) -> View:
    index, now = variable_index(run.task, place.variable), run.phases[moment].episode
    variable, known = run.task.variables[index], episodes_with_a_model(run)
    if not known:
        raise InputError("This needs a real episode after the world model's first fit, and the run has none.")

    def error_on(episode: int) -> float:
        return float(surprise_at(run, episode)[index])

    def to_click(point: Any, _: int) -> Action:
        return jump(moment=run.moment_after(nearest_episode(run, point[0])))

    facts = {"variable": variable.name, "episode": str(now), "last_error": amount(variable, error_on(known[-1]))}
    sentence = f"The world model was still untrained during episode {now}. Its first test is episode {known[0]}."
    if now in known:
        facts |= {"error": amount(variable, error_on(now)), "episodes_since": counted(known[-1] - now, "episode")}
        sentence = "On episode {episode}, which was new to it, the model's one-step error in {variable} was {error}."
    if earlier := [episode for episode in known if episode < now][-5:]:
        usual = float(np.median([error_on(episode) for episode in earlier]))
        facts |= {"usual_error": amount(variable, usual), "factor": number(error_on(now) / max(usual, 1e-12), 2)}
        sentence += " On the episodes just before, it was {usual_error}."

    episodes = sorted({*thinned(known, 160), *{now} & {*known}})
    errors = [error_on(episode) * variable.shown for episode in episodes]
    changes = [run.spec.last_physics_change + 0.5] if run.spec.last_physics_change else []
    series = [
        Series("error", "dashed", "imagined", episodes, errors, legend=False),
        Series("error", "specks", "imagined", episodes, errors, legend=False),
        Series("physics changed", "vertical", "danger", changes),
    ]
    curve = learning_curve(run, now)
    title, y_title = f"One-step error in {variable.name} on each new episode", f"mean error ({variable.unit_in_words})"
    plot = Plot(
        title, "real episode", y_title, series, curve.ranges[0], log_y=True, cursor=now, click="curve", name="errors"
    )
    return View(
        "inspect",
        toolbars=[[variable_menu(run.task, index), Control("curve", "hidden", "Go to an episode", to_click)]],
        plots=[plot, curve],
        sentence=sentence.format(**facts),
        notes=[
            "This needs no access to the true physics. Each real episode is a test set until the model trains on it."
        ],
        facts=facts,
        before=lambda: View("evidence", plots=[replace(plot.showing(s.until(now - 0.5) for s in series), cursor=None)]),
    )
