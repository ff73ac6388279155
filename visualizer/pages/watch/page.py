"""Watch: how does the imagined episode differ from the real one?"""

import math
from dataclasses import replace

from core.analysis.checkpoint import Checkpoint
from core.analysis.pairing import Pair, beside, pair, recorded_episode
from core.analysis.reality import Reality
from core.run import Run
from visualizer.pages.caveats import model_caveats, model_is_untrained, reality_caveats
from visualizer.pages.watch import branches, driving, planner, planner_controls
from visualizer.pages.watch.simple import simplified
from visualizer.views import controls, narration, pair_plots, scene
from visualizer.views.actions import go
from visualizer.views.place import Place
from visualizer.views.playback import Player
from visualizer.views.plot import Plot
from visualizer.views.steps import step_rows
from visualizer.views.theme import Role
from visualizer.views.view import View
from visualizer.views.wording import amount, truth_label

MOST_VARIABLES_AT_ONCE = 8

NOTES = (
    "The world model takes a state and an action. It predicts the next state, the reward, and the chance of ending.",
    "We say that the two worlds diverge once they differ by more than {tolerances}.",
    "An unstable system magnifies any error. Even the true physics diverges if its start is changed very slightly.",
    "Terminal probability is the risk that one step ends the episode. It is not the model's confidence.",
    "Where the reward is always the same, as in CartPole, it is very easy to predict.",
)
ENSEMBLE_NOTE = (
    "The thin outlines and the bands show the ensemble's models, each running open loop. The imagined world follows "
    "their mean. Models that agree can still be wrong, because they all learn from the same data."
)
SAMPLES_NOTE = (
    "This model also predicts how much chance there is in each step, and draws random noise of that size. The thin "
    "outlines and the bands are other draws. If the model is right, the real episode looks like one more of them."
)


def pair_of(run: Run, moment: int, place: Place, patience: float = math.inf) -> tuple[Pair, list[str]]:
    """The episodes that a place means, and their caveats."""
    checkpoint = Checkpoint.at(run, moment, patience)
    checkpoint = checkpoint.sampling(place.seed) if place.noise else checkpoint
    start, forced, truths, left_out = driving.Setup.of(checkpoint.reality, place)
    if run.task.gym_id is None:
        act = recorded_episode(run, moment, back=place.seed)
        found = beside(checkpoint, place.mode, act.real, place.seed)
        caveats = [f"{run.task.caveat}, so this is recorded episode {act.episode}."]
    else:
        found = pair(checkpoint.with_truths(truths), place.mode, place.seed, start, forced)
        caveats = reality_caveats(checkpoint.reality, recorded=False)
    return found, [*model_caveats(run, moment), *caveats, *left_out]


def pair_player(run: Run, moment: int, pair: Pair, identity: str, index: int, place: Place) -> Player:
    real = "Real (one sample)" if Reality.at(run, moment).random else "Real"
    panels = [scene.real_panel(real), scene.imagined_panel(pair.imagined)]
    if place.overlay:
        both = scene.imagined_panel(pair.imagined, f"Imagined over {real.lower()}")
        panels = [replace(both, layers=[("real", False), ("imagined", False)])]
    panels[-1].gauge = panels[-1].gauge if can_end(run, pair) else ()
    return scene.player(
        run.task,
        run.stage_at(moment).physics,
        identity,
        {"real": pair.real, "imagined": pair.imagined},
        panels,
        controls.axes(run.task, place.across, place.up),
        pair.members,
        pair.unfinished,
        marks=marks_of(pair),
        parts_at=pair.parts_at,
        sentences=narration.sentences(pair, index),
        header=narration.HEADER,
        numbers=narration.numbers(pair),
    )


def marks_of(pair: Pair) -> list[tuple[int, str, Role]]:
    events: list[tuple[int | None, str, Role]] = [
        (pair.parts_at, "they diverge", "danger"),
        (pair.disagrees_at, "models disagree", "pink"),
        (pair.real_ends_at, f"real {pair.endings[0]}", "real"),
        (pair.imagined_ends_at, f"predicted {pair.endings[1]}", "imagined"),
    ]
    return [(step, text, role) for step, text, role in events if step]


def can_end(run: Run, pair: Pair) -> bool:
    """If no episode ever has a terminal, the terminal probability says nothing."""
    return bool(pair.real_ends_at or pair.imagined_ends_at) or run.has_terminals


def plots(pair: Pair, index: int, with_terminal: bool) -> list[Plot]:
    every = range(min(len(pair.task.variables), MOST_VARIABLES_AT_ONCE))
    indices = every if index == controls.ALL_VARIABLES else [index]
    return [
        *(pair_plots.variable_plot(pair, i) for i in indices),
        *(pair_plots.error_plot(pair, i) for i in indices),
        *pair_plots.reward_plots(pair),
        *([pair_plots.terminal_plot(pair)] if with_terminal else []),
    ]


def wants_branches(place: Place) -> bool:
    """Unless the place asks for something that only the two whole episodes have."""
    plain = place.mode == Place().mode and not (place.drive or place.overlay or place.start or place.forced)
    return plain if place.branches is None else place.branches


def watch(run: Run, moment: int, place: Place, whole: bool = False) -> View:
    """A planner is slow, so unless `whole` is asked for, its episode comes in instalments after the place's step."""
    patience = math.inf if whole else place.step or 0
    if planner_controls.chosen_planner(run, moment, place):
        view = planner.planning(run, moment, place, patience)
    elif branches.can_branch(run, moment) and wants_branches(place):
        view = branches.branching(run, moment, place)
    else:
        view = _both_worlds(run, moment, place, patience)
        view = simplified(view, run.task) if place.simple else view
    return replace(view, whole=lambda: watch(run, moment, place, whole=True)) if view.refresh else view


def _both_worlds(run: Run, moment: int, place: Place, patience: float) -> View:
    task, reality, (pair, caveats) = run.task, Reality.at(run, moment), pair_of(run, moment, place, patience)
    setup = driving.Setup.of(reality, place)
    chosen = pair.parting[1] if pair.parting and place.variable is None else place.variable
    index = controls.variable_index(task, chosen)
    charted = controls.ALL_VARIABLES if place.variable == controls.ALL_VARIABLES else index
    identity = repr((place.run, moment, place.mode, place.seed, place.start, place.forced, place.truth, place.noise))
    player = pair_player(run, moment, pair, identity, index, place)

    toolbar = [
        controls.choice("mode", "Mode", place.mode, list(narration.MODE_OPTIONS.values()), "m"),
        controls.episode_slider(run, moment),
        controls.another_start(place.seed),
        controls.button("overlay", "Overlay", go(overlay=not place.overlay), "o", value=place.overlay),
        driving.switch(task, place),
        controls.variable_menu(task, charted, offer_all=True),
    ]
    if run.spec.stages[0].settings.gaussian:
        hint = "Add the random noise that the model predicts. Without it, imagination follows the mean."
        toolbar += [controls.button("noise", "Sample", go(noise=not place.noise), "g", value=place.noise, hint=hint)]
    if branches.can_branch(run, moment):
        toolbar.insert(0, branches.switch(False))
    if not task.scene and len(task.variables) > 1:
        toolbar += controls.axis_menus(task, *controls.axes(task, place.across, place.up))
    has_planner = (settings := run.stage_at(moment).settings).planner or settings.simulations
    toolbars = [[planner_controls.switch(False), *toolbar] if has_planner else toolbar]
    if place.drive and task.gym_id:
        toolbars += driving.toolbars(pair, place, reality)
        toolbars[-1] += [] if has_planner else [planner_controls.switch(False)]
        player.timeline, player.timeline_label = driving.timeline(pair, place), driving.timeline_label(task)
    elif not (place.overlay or pair.unfinished):
        player.shot = scene.shot(task, reality.physics, place.seed, pair.real.actions[:, 0], pair.real.states[-1, 0])

    labels = [truth_label(setup.truths), "untrained model" if model_is_untrained(run, moment) else ""]
    labels += ["one sample"] * pair.sampled
    if any(labels):
        player.panels[-1].title += f" ({', '.join(label.lower() for label in labels if label)})"

    judged = [f"{amount(v, v.tolerance)} in {v.name}" for v in task.variables if v.tolerance < float("inf")]
    errors, variable = abs(pair.errors[:, index]), task.variables[index]
    return View(
        "watch",
        toolbars=toolbars,
        player=player,
        plots=plots(pair, charted, can_end(run, pair)),
        caveats=caveats,
        notes=[note.format(tolerances=" or ".join(judged)) for note in NOTES if judged or "{" not in note]
        + ([SAMPLES_NOTE if pair.sampled else ENSEMBLE_NOTE] if pair.members else []),
        data=lambda: step_rows(pair),
        facts={
            "variable": variable.name,
            "first_error": amount(variable, errors[1]),
            "last_error": amount(variable, errors[-1]),
            "last_step": str(len(errors) - 1),
            "outlook": narration.outlook(pair),
            "setup": " · ".join([place.mode.replace("-", " "), *["sampled"] * pair.sampled, *setup.words(place)]),
        },
        refresh=planner.NEXT_INSTALMENT if pair.unfinished else 0,
    )
