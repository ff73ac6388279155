"""Watch: the real frame, the decoded dream, and their difference."""

from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from core.analysis.pairing import recorded_episode
from core.analysis.pixels.dreams import Dream, Dreamer
from core.rl.rollout import Array
from core.run import Run
from visualizer.pages.caveats import model_caveats
from visualizer.pages.pixels import panels
from visualizer.pages.pixels.sliders import chosen_latents, latent_sliders
from visualizer.pages.watch import driving, planner_controls
from visualizer.pages.watch.page import can_end, marks_of
from visualizer.views import controls, narration, pair_plots
from visualizer.views.place import Place
from visualizer.views.playback import picture_player
from visualizer.views.plot import Plot, Series
from visualizer.views.steps import step_rows
from visualizer.views.view import View

NOTES = (
    "The encoder squeezes each frame into a few latent numbers. The world model predicts those, and never a pixel.",
    "The decoder turns the predicted numbers back into a frame. That is the dream, and it is only for us to look at.",
    "The difference is blue where the real frame is brighter, and orange where the dream is.",
    "Each latent number has a spread of 1. We say that the two worlds diverge once one is wrong by more than 0.5.",
    "An unstable system magnifies any error. Even the true physics diverges if its start is changed very slightly.",
    "Terminal probability is the risk that one step ends the episode. It is not the model's confidence.",
)
GIVEN = {
    0: "The dream starts from the latent numbers that you chose.",
    1: "The dream starts from this frame.",
    2: "The model is shown two real frames, so that it knows the speed, and then it dreams.",
}


def start_of(run: Run, place: Place) -> Array | None:
    """Inspect's sliders set it too, so it counts only while Watch's own are in sight."""
    return chosen_latents(run, place) if place.drive else None


def dream_of(run: Run, moment: int, place: Place) -> tuple[Dream, list[str]]:
    """The episodes that a place means, and their caveats."""
    dreamer, caveats = Dreamer.at(run, moment), model_caveats(run, moment)
    if not run.task.gym_id:
        episode = recorded_episode(run, moment, back=place.seed).episode
        caveats.append(f"{run.task.caveat}, so this is recorded episode {episode}.")
    forced = driving.forced_of(run.task, place) if run.task.gym_id else {}
    return dreamer.dream(place.mode, place.seed, forced, start_of(run, place)), caveats


def sentences(dream: Dream, index: int) -> list[str]:
    said, opening = narration.sentences(dream.pair, index), f"{narration.outlook(dream.pair)} {GIVEN[dream.given]}"
    return [opening.strip() if step < max(dream.given, 1) else words for step, words in enumerate(said)]


def error_plot(total: Any, blur: Any, steps: int) -> Plot:
    along = np.arange(len(total))
    series = [Series("dream", "line", "danger", along, total), Series("decoder alone", "line", "neutral", along, blur)]
    top = 1.06 * float(np.max([total, blur])) or 1
    plot = Plot("Pixel error", "step", "brightness", series, (0, steps), (0, top), cursor="step", name="error")
    return replace(plot, meaning="The gap between them is the model's error")


def rows(dream: Dream) -> list[list[Any]]:
    columns = ["pixel_error", *dream.errors.tolist()], ["decoder_pixel_error", *dream.blur.tolist()]
    return [[*row, *errors] for row, *errors in zip_longest(step_rows(dream.pair), *columns)]


def watch(run: Run, moment: int, place: Place) -> View:
    if not (run.task.gym_id or run.acts):
        return View("blank", sentence="This run has no real episode yet.")
    dream, caveats = dream_of(run, moment, place)
    pair, task, ends = dream.pair, dream.pair.task, can_end(run, dream.pair)
    index = controls.variable_index(
        task, pair.parting[1] if pair.parting and place.variable is None else place.variable
    )
    imagined = panels.dream_panel(
        dream.imagined, pair.imagined, panels.status_of(task, pair.imagined, "imagined", pair.steps)
    )
    player = picture_player(
        repr((place.run, moment, place.mode, place.seed, place.start, place.forced)),
        pair.steps,
        task.steps_per_second,
        [
            panels.real_panel(dream.real, panels.status_of(task, pair.real, "real", pair.steps)),
            imagined if ends else replace(imagined, gauge=()),
            panels.difference_panel(dream.imagined, dream.real, dream.errors),
        ],
        marks=marks_of(pair),
        parts_at=pair.parts_at,
        sentences=sentences(dream, index),
        header=narration.HEADER,
        numbers=narration.numbers(pair),
    )
    toolbars = [
        [
            controls.choice("mode", "Mode", place.mode, list(narration.MODE_OPTIONS.values()), "m"),
            controls.episode_slider(run, moment),
            controls.another_start(place.seed),
            driving.switch(task, place),
            controls.variable_menu(task, index),
            *([] if task.action_bounds else [planner_controls.switch(False)]),
        ]
    ]
    if place.drive and task.gym_id:
        toolbars.append(
            [
                *driving.action_controls(pair, place),
                *latent_sliders(pair.imagined.states[0, 0], "Start the dream at latent", step=0),
            ]
        )
        player.timeline, player.timeline_label = driving.timeline(pair, place), driving.timeline_label(task)
    done, start = run.tallies[moment], start_of(run, place)
    setup = driving.Setup(start, driving.forced_of(task, place), frozenset(), [])
    return View(
        "watch",
        toolbars=toolbars,
        player=player,
        plots=[
            pair_plots.variable_plot(pair, index),
            error_plot(dream.errors, dream.blur, pair.steps),
            *([pair_plots.terminal_plot(pair)] if ends else pair_plots.reward_plots(pair)),
        ],
        caveats=caveats,
        notes=NOTES,
        data=lambda: rows(dream),
        facts={
            "episode": str(done.real_episodes),
            "real_steps": f"{done.real_steps:,}",
            "imagined_steps": f"{done.imagined_steps:,}",
            "first_steps": str(run.lengths[0]) if run.acts else "",
            "steps": str(pair.real.steps),
            "dream_steps": str(pair.imagined.steps),
            "setup": " · ".join([place.mode.replace("-", " "), *setup.words(place)]),
        },
    )
