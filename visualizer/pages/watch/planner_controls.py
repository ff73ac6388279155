"""The controls of Watch's planner."""

from typing import Any

from core.algorithms.recorded_tables import has_tables
from core.analysis.deliberation import CachedPlanner
from core.run import Run
from visualizer.pages.watch.driving import HANDS_OFF
from visualizer.views.actions import Action, go
from visualizer.views.controls import another_start, button, choice, episode_slider, variable_menu
from visualizer.views.fan import Fan
from visualizer.views.place import Place
from visualizer.views.view import Control, Option
from visualizer.views.wording import counted

CHOICES = {
    "lookahead": ("Horizon", "h", (4, 8, 12, 20, 32, 48, 64)),
    "candidates": ("Candidates", "c", (8, 16, 32, 64, 128, 256)),
    "cem_rounds": ("Rounds", "", (1, 2, 3, 4, 6)),
}


def switch(on: bool) -> Control:
    hint = "Choose each action by imagining futures in this model."
    return button("planner", "Planner", go(planner=not on), "p", hint=hint, value=on)


def methods(run: Run, searching: bool) -> list[Control]:
    """CEM is drawn only for states that are numbers, and a tree needs discrete actions."""
    if run.task.action_bounds or not shows_cem(run):
        return []
    options = [
        Option("0", "CEM", "Imagine whole sequences of actions."),
        Option("1", "Tree search", "Grow a tree of imagined steps."),
    ]
    return [choice("search", "Planner's method", int(searching), options, "y", also=HANDS_OFF)]


def shows_cem(run: Run) -> bool:
    return not (has_tables(run) or run.task.channels)


def chosen_planner(run: Run, moment: int, place: Place) -> str:
    """It is "cem" or "search", or empty if the agent acts alone."""
    settings = run.stage_at(moment).settings
    if not (settings.planner or settings.simulations if place.planner is None else place.planner):
        return ""
    searches = settings.simulations if place.search is None else place.search
    return "search" if (searches or not shows_cem(run)) and not run.task.action_bounds else "cem" * shows_cem(run)


def toolbars(run: Run, moment: int, place: Place, planner: CachedPlanner, fan: Fan, index: int) -> list[list[Control]]:
    count = len(fan.decisions[0])

    def menu(name: str, label: str, key: str, usual: tuple[int, ...]) -> Control:
        value = getattr(planner, name.removeprefix("cem_"))
        options = {n: counted(n, "step") if name == "lookahead" else str(n) for n in sorted({*usual, value})}
        return choice(name, label, value, options, *key, kind="menu")

    def to_round(chosen: Any, step: int) -> Action:
        return go(round=chosen, step=step)

    rounds = [Option(str(n), f"Round {n}" if count < 5 else str(n)) for n in range(1, count + 1)]
    hint = "Pause, and see the action sequences of this round."
    controls = [
        Control("round", "tabs", "Round of CEM", to_round, ["g"], hint, value=str(fan.shown + 1), options=rounds),
        *(menu(name, *details) for name, details in CHOICES.items()),
    ]
    if run.stage_at(moment).settings.trains_agent:
        on, hint = bool(planner.value), "Add the critic's estimate of what would follow the end of each sequence."
        controls.append(button("critic", "Critic at the horizon", go(critic=not on), "k", hint=hint, value=on))
    return [
        [
            switch(True),
            *methods(run, False),
            episode_slider(run, moment),
            another_start(place.seed),
            variable_menu(run.task, index),
        ],
        controls,
    ]
