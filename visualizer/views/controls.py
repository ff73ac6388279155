"""The usual kinds of control, and the ones that several pages share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from core.run import Run
from core.settings import MAX_SEED
from core.tasks.task import Task
from visualizer.views.actions import Action, go
from visualizer.views.view import Control, Option

ALL_VARIABLES = -1
# What a presenter's clicker may send.
FORWARD, BACKWARD = ("pagedown", "right", "down"), ("pageup", "left", "up")


def button(name: str, label: str, action: Action, *keys: str, **details: Any) -> Control:
    return Control(name, "button", label, lambda _value, _step: action, keys, **details)


def choice(
    name: str,
    label: str,
    value: object,
    options: Mapping[Any, str] | Sequence[Option],
    *keys: str,
    kind: Literal["tabs", "menu"] = "tabs",
    also: Mapping[str, Any] | None = None,
) -> Control:
    """A control that sets the field `name` of the place."""
    listed = [Option(str(key), text) for key, text in options.items()] if isinstance(options, Mapping) else options

    def act(chosen: Any, _step: int) -> Action:
        return Action({name: chosen, **(also or {})})

    return Control(name, kind, label, act, keys, value=str(value), options=listed)


def folded(controls: Iterable[Control], shown: Sequence[str]) -> list[Control]:
    """The others are out of sight, and their keys still work."""
    return [control if control.id in shown else replace(control, weight="spare") for control in controls]


def nearest_episode(run: Run, position: float) -> int:
    return min(max(round(position), 0), len(run.acts))


def episode_slider(run: Run, moment: int) -> Control:
    episode, last = run.phases[moment].episode, len(run.acts)
    return Control(
        "moment",
        "slider",
        "Checkpoint",
        lambda chosen, _: go(moment=run.moment_after(nearest_episode(run, chosen)), dream=None),
        ("[", "]"),
        value=episode,
        span=(0, last, 1),
        text=f"after training episode {episode} of {last}" if episode else "before any training",
    )


def another_start(seed: int) -> Control:
    return button("seed", "Another start", go(seed=(seed + 1) % MAX_SEED, start="", forced=""), "s")


def variable_names(task: Task) -> dict[int, str]:
    return {index: variable.name for index, variable in enumerate(task.variables)}


def variable_index(task: Task, chosen: int | None) -> int:
    """The variable that a place names, or else the task's featured one."""
    return chosen if chosen is not None and 0 <= chosen < len(task.variables) else task.featured


def variable_menu(task: Task, index: int, offer_all: bool = False) -> Control:
    options = variable_names(task) | ({ALL_VARIABLES: "all variables"} if offer_all else {})
    return choice("variable", "Chart", index, options, "v", kind="menu")


def axes(task: Task, across: int | None, up: int | None) -> tuple[int, int]:
    """The two variables that a place names, or else the featured one and the next."""
    first = variable_index(task, across)
    named = up is not None and up != first and up < len(task.variables)
    return first, variable_index(task, up) if named else (first + 1) % len(task.variables)


def axis_menus(task: Task, across: int, up: int) -> list[Control]:
    names = variable_names(task)
    others = {index: name for index, name in names.items() if index != across} or names
    return [choice("across", "Across", across, names, kind="menu"), choice("up", "Up", up, others, kind="menu")]
