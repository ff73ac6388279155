"""The charts and the sentence for a fit of the world model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from core.algorithms.recorded import model_at
from core.analysis.surprise import one_step_errors
from core.parts.loading import NotLoadedError
from core.recording.phases import RecordedPhase
from core.rl.rollout import Array, Episodes, rollout
from core.run import Run
from core.worlds import Endless, replaying
from visualizer.pages.train.diagram import example_of, fit_stages
from visualizer.views import scene
from visualizer.views.pair_plots import sane_range, trace
from visualizer.views.playback import Player
from visualizer.views.plot import Plot, Series, extent
from visualizer.views.theme import Role
from visualizer.views.view import Meter, Table, View
from visualizer.views.wording import action_words, amount, counted, number, percent

LOSS_POINTS, PATH_STEPS = 300, 20
LOSSES: dict[str, Role] = {"state": "imagined", "reward": "olive", "terminal": "danger"}


def averaged(losses: Array, points: int) -> tuple[Array, Array]:
    """At most `points` stretches of updates: where each ends, and the mean of each column along it."""
    edges = np.unique(np.linspace(0, len(losses), points + 1).astype(int))
    return edges[1:], np.add.reduceat(losses, edges[:-1], dtype=float) / np.diff(edges)[:, None]


def loss_plot(run: Run, moment: int) -> Plot:
    """Every model update so far, averaged into at most `LOSS_POINTS` points."""
    losses = np.concatenate([phase.losses for at, phase in run.moments("fit").items() if at <= moment])
    ends, means = averaged(losses, LOSS_POINTS)
    series = [
        Series(name, "line", role, ends, column) for (name, role), column in zip(LOSSES.items(), means.T, strict=True)
    ]
    return Plot("Losses", "model update", "loss", series, log_y=bool(means.min() >= 0), name="losses")


def imagined_paths(run: Run, moment: int) -> dict[int, Episodes]:
    """By updates done: the model's version of the start of the latest real episode."""
    real = run.acts[run.phases[moment].episode - 1].real
    start, steps = real.states[0], min(real.steps, PATH_STEPS)
    models = {done: Endless(model_at(run, *stage)) for done, stage in fit_stages(run, moment).items()}
    return {done: rollout(model, replaying(real.actions), start, steps) for done, model in models.items()}


def path_plots(run: Run, moment: int, imagined: dict[int, Episodes]) -> list[Plot]:
    """The start of the latest real episode, and the model's version of it at each recorded stage of the fit."""
    task, whole = run.task, run.acts[run.phases[moment].episode - 1].real
    variable, steps = task.variables[task.featured], min(whole.steps, PATH_STEPS)
    real = trace(task, whole, task.featured, "real", "line", "real").until(steps)
    paths = [
        trace(task, episode, task.featured, f"imagined after {counted(done, 'update')}", "dashed", "imagined")
        for done, episode in imagined.items()
    ]
    low, high = extent([real.y], margin=0.7)  # close enough to see the last stages, however wild the first
    y_range = sane_range(variable, np.asarray(real.y), np.concatenate([path.y for path in paths]).clip(low, high))

    def at(index: int) -> Plot:
        earlier = [replace(path, mark="faint", legend=False) for path in paths]
        # Every stage has the same layers, so the browser can keep one chart.
        earlier = [path if i < index else replace(path, x=(), y=(), line=()) for i, path in enumerate(earlier[:-1])]
        title = variable.name.capitalize()
        return Plot(
            title, "step", variable.unit_in_words, [*earlier, real, paths[index]], (0, steps), y_range, name="path"
        )

    return [at(index) for index in range(len(paths))]


def loss_note(run: Run, moment: int) -> str:
    settings = run.stage_at(moment).settings
    if "model_loss" in run.spec.parts:
        return "They are the three numbers that your model_loss returned."
    first = "The first is a Gaussian's negative log-likelihood, shifted to be positive. The second is a squared error"
    note = first if settings.gaussian else "The first two are squared errors"
    note += f", linear beyond {settings.robust_beyond:g}" if settings.robust_beyond else ""
    note += ", and the third is cross-entropy. "
    if settings.target == "state":
        return f"{note}The state loss is measured on the next state itself, in its own units."
    plain = not (settings.robust_beyond or settings.gaussian)
    yardstick = ", so a state loss of 1 is no better than guessing the mean" if plain else ""
    return f"{note}The change of state is standardised{yardstick}."


def fit(run: Run, moment: int, phase: RecordedPhase, latest_episode: Callable[[], Player]) -> View:
    task, settings, seen = run.task, run.stage_at(moment).settings, run.transitions_at(moment)
    try:
        models = model_at(run, moment - 1), model_at(run, moment)
    except NotLoadedError as missing:
        return View(
            "train",
            plots=[loss_plot(run, moment)],
            sentence=f"The model had {counted(len(phase.losses), 'update')} on batches from the replay buffer.",
            caveats=[f"Its predictions are not shown. {missing}"],
        )
    one = example_of(phase, seen)
    guesses = [model.step(one.states, one.actions) for model in models]
    states = task.read(np.concatenate([one.states, *(guess.next_states for guess in guesses), one.next_states]))
    rows = [[v.title, *(number(value * v.shown, 4) for value in states[:, i])] for i, v in enumerate(task.variables)]
    rows.append(["reward", "", *(number(guess.rewards[0]) for guess in guesses), number(one.rewards[0])])
    rows.append(["terminal", "", *(percent(guess.terminal[0]) for guess in guesses), percent(one.terminal[0])])

    recent, variable = seen.rows(slice(-2000, None)), task.variables[task.featured]
    before, after = (amount(variable, one_step_errors(task, m, recent)[:, task.featured].mean()) for m in models)
    ends, total, size, updates = int(seen.terminal.sum()), len(seen.terminal), settings.batch_size, len(phase.losses)
    imagined = imagined_paths(run, moment)
    paths, captions = path_plots(run, moment, imagined), [f"update {done} of {updates}" for done in imagined]
    player = Player(f"fit {moment}", len(paths) - 1, 3, None, [], {}, [], captions=captions)
    if task.scene:
        last = np.array([episode.states[-1, 0] for episode in imagined.values()])
        steps, physics = imagined[0].steps, run.stage_at(moment).physics
        real, title = run.acts[phase.episode - 1].real.states[steps], f"Imagined over real, after {steps} steps"
        player = replace(scene.poses(task, physics, title, real, last, captions), identity=player.identity)
    return View(
        "train",
        player=replace(player, plots=paths),
        table=Table([f"input: {action_words(task, one.actions[0])}", "state", "before", "after", "truth"], rows),
        meters=[
            Meter("Terminals in the buffer", ends / total, f"{ends:,} of {total:,}", "danger"),
            Meter("Terminals in a batch", phase.batch_terminals / size, f"{phase.batch_terminals} of {size}", "danger"),
        ],
        plots=[paths[-1], loss_plot(run, moment)],
        sentence=(
            f"The world model had {counted(updates, 'update')} on batches from the replay buffer. "
            f"Its one-step error in {variable.name} went from {before} to {after}."
        ),
        notes=[
            "loss = state + reward + terminal. On the last batch: " + " + ".join(map(number, phase.losses[-1])) + ".",
            loss_note(run, moment),
            "The error quoted is the mean over the latest 2,000 remembered transitions.",
            "The imagined path runs open loop on the first actions of the latest real episode.",
        ],
        facts={
            "variable": variable.name,
            "transitions": f"{total:,}",
            "updates": f"{updates:,}",
            "error_before": before,
            "error_after": after,
        },
        before=lambda: View("evidence", player=latest_episode(), plots=paths[:1]),
    )
