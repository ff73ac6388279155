"""Watch: how does the imagined episode differ from the real one?"""

from core.analysis.pairing import Pair, pair_at
from core.run import Run
from core.spec import MAX_SEED
from visualizer import narration, pair_plots, scene
from visualizer.controls import ALL_VARIABLES, button, choice, episode_slider, variable_index, variable_menu
from visualizer.pages import driving
from visualizer.place import Place
from visualizer.plot import Plot
from visualizer.steps import step_rows
from visualizer.theme import Role
from visualizer.view import Player, View
from visualizer.wording import amount, truth_label

MOST_VARIABLES_AT_ONCE = 8

NOTES = (
    "The world model maps a state and an action to the next state, the reward, and the chance that the episode ends.",
    "The worlds have parted once they differ by more than {tolerances}.",
    "An unstable system magnifies any error: even true physics from a nudged start drifts away.",
    "Terminal probability is the risk that one step ends the episode. It is not the model's confidence.",
    "Where the reward is always the same, as in CartPole, predicting it is no feat.",
)


def pair_of(run: Run, moment: int, place: Place) -> Pair:
    truths = frozenset() if place.truth == "none" else frozenset([place.truth])
    start, forced = driving.start_of(run.task, place), driving.forced_of(run.task, place)
    return pair_at(run, moment, place.mode, place.seed, start, forced, truths)


def pair_player(run: Run, moment: int, pair: Pair, identity: str, index: int, overlay: bool = False) -> Player:
    panels = [scene.real_panel(), scene.imagined_panel(pair.imagined)]
    if overlay:
        panels = [scene.imagined_panel(pair.imagined, "Imagined over real")]
        panels[0].layers = [("real", False), ("imagined", False)]
    ending = run.task.ending
    events: list[tuple[int | None, str, Role]] = [
        (pair.parts_at, "they part", "danger"),
        (pair.real_ends_at, f"real {ending}", "real"),
        (pair.imagined_ends_at, f"predicted {ending}", "imagined"),
    ]
    return scene.player(
        run.task,
        run.stage_at(moment).physics,
        identity,
        {"real": pair.real, "imagined": pair.imagined},
        panels,
        marks=[(step, text, role) for step, text, role in events if step],
        parts_at=pair.parts_at,
        sentences=narration.sentences(pair, index),
        header=narration.HEADER,
        numbers=narration.numbers(pair),
    )


def plots(pair: Pair, index: int) -> list[Plot]:
    every = range(min(len(pair.task.variables), MOST_VARIABLES_AT_ONCE))
    indices = every if index == ALL_VARIABLES else [index]
    return [
        *(pair_plots.variable_plot(pair, i) for i in indices),
        *(pair_plots.error_plot(pair, i) for i in indices),
        *pair_plots.reward_plots(pair),
        pair_plots.terminal_plot(pair),
    ]


def watch(run: Run, moment: int, place: Place) -> View:
    task, pair = run.task, pair_of(run, moment, place)
    index = variable_index(task, place.variable)
    charted = ALL_VARIABLES if place.variable == ALL_VARIABLES else index
    identity = repr((place.run, moment, place.mode, place.seed, place.start, place.forced, place.truth))
    player = pair_player(run, moment, pair, identity, index, place.overlay)

    toolbar = [
        choice("mode", "Mode", place.mode, list(narration.MODE_OPTIONS.values()), "m"),
        episode_slider(run, moment),
        button("seed", "Another start", {"seed": (place.seed + 1) % MAX_SEED, "start": "", "forced": ""}, "s"),
        button("overlay", "Overlay", {"overlay": not place.overlay}, "o", value=place.overlay, disabled=not task.scene),
        driving.switch(task, place),
        variable_menu(task, charted, offer_all=True),
    ]
    toolbars = [toolbar]
    if place.drive and task.set_state:
        toolbars += driving.toolbars(pair, place)
        player.timeline = driving.timeline(pair, place)

    labels = [truth_label(frozenset([place.truth])) if place.truth != "none" else ""]
    labels += [] if run.tallies[moment].model_updates else ["untrained model"]
    if any(labels):
        player.panels[-1].title += f" ({', '.join(label.lower() for label in labels if label)})"

    judged = [f"{amount(v, v.tolerance)} in {v.name}" for v in task.variables if v.tolerance < float("inf")]
    errors, variable = abs(pair.errors[:, index]), task.variables[index]
    return View(
        "watch",
        toolbars=toolbars,
        player=player,
        plots=plots(pair, charted),
        notes=[note.format(tolerances=" or ".join(judged)) for note in NOTES if judged or "{" not in note],
        data=lambda: step_rows(pair),
        facts={
            "variable": variable.name,
            "first_error": amount(variable, errors[1]),
            "last_error": amount(variable, errors[-1]),
            "last_step": str(len(errors) - 1),
            "outlook": narration.outlook(pair),
        },
    )
