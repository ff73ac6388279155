"""Taking the controls on Watch: the start state, forced actions, and borrowed truths."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from core.analysis.pairing import Pair
from core.analysis.reality import Reality
from core.analysis.trust_map import DIGITS
from core.errors import InputError
from core.rl.rollout import Floats
from core.settings import OUTPUTS
from core.tasks.task import Task
from visualizer.views.actions import Action, Command, go
from visualizer.views.controls import button, choice
from visualizer.views.place import Place
from visualizer.views.view import Control
from visualizer.views.wording import amount

HANDS_OFF = {"start": "", "forced": "", "truth": "none"}


def start_of(task: Task, place: Place) -> Floats | None:
    if not place.start:
        return None
    values = np.array(place.start.split(","), dtype=float)
    if len(values) != len(task.variables):
        raise InputError(f"A start for {task.name} has {len(task.variables)} numbers, not {len(values)}.")
    return task.observe(values.clip(*np.array([(v.low, v.high) for v in task.variables]).T))


def start_text(values: Floats) -> str:
    return ",".join(f"{value:z.{DIGITS}g}".replace("+", "") for value in values)


def forced_of(task: Task, place: Place) -> dict[int, int]:
    forced = {int(step): int(action) for step, action in (item.split(":") for item in place.forced.split(",") if item)}
    if forced and max(forced.values()) >= len(task.actions):
        raise InputError(f"{task.name} has no action {max(forced.values())}.")
    return forced


def _forcing(forced: Mapping[int, int], step: int, command: Command | None = None) -> Action:
    return Action(
        {"forced": ",".join(f"{at}:{action}" for at, action in sorted(forced.items())), "step": step}, command
    )


def switch(task: Task, place: Place) -> Control:
    if task.gym_id is None:
        return button("drive", "Take the controls", go(), hint="This needs the environment: see --task.", disabled=True)
    if place.drive:
        return button("drive", "Take the controls", go(drive=False, **HANDS_OFF), "t", value=True)
    return Control("drive", "button", "Take the controls", lambda _, step: go(drive=True, step=step), ["t"])


def toolbars(pair: Pair, place: Place, reality: Reality) -> list[list[Control]]:
    task, forced = pair.task, forced_of(pair.task, place)
    start = task.read(pair.real.states[0, 0])

    def start_slider(index: int) -> Control:
        def act(value: Any, _: int) -> Action:
            return go(start=start_text(np.where(np.arange(len(start)) == index, float(value), start)), step=0)

        variable = task.variables[index]
        span = (variable.low, variable.high, (variable.high - variable.low) / 200)
        text, label = amount(variable, start[index]), f"Start {variable.name}"
        return Control(f"start{index}", "slider", label, act, value=float(start[index]), span=span, text=text)

    def before(step: int) -> dict[int, int]:
        """From a step that was rewound to, later pushes are forgotten."""
        return {at: action for at, action in forced.items() if at < step}

    def playable(step: int) -> int:
        if not 0 <= step < pair.real.steps:
            raise InputError(f"The real episode is over at step {pair.real.steps}. Step back to drive again.")
        return step

    def push(action: int) -> Control:
        def act(_: Any, step: int) -> Action:
            return _forcing(before(step) | {playable(step): action}, step + 1)

        ends = {0: ["a"], len(task.actions) - 1: ["d"]}.get(action, [])
        keys = [*ends, str(action + 1)] if action < 9 else ends
        hint = "Take this action in both worlds, and step on."
        return Control(f"action{action}", "button", task.actions[action].capitalize(), act, keys, hint)

    def flip(clicked: Any, step: int) -> Action:
        at = playable(int(step if clicked is None else clicked))
        return _forcing(forced | {at: (int(pair.real.actions[at, 0]) + 1) % len(task.actions)}, at)

    def hand_back(_: Any, step: int) -> Action:
        return _forcing(before(step), step, Command.PLAY)

    driving = [
        *(push(action) for action in range(len(task.actions))),
        Control("flip", "button", "Flip this action", flip, ["f"], "Or click any action on the timeline."),
        Control("resume", "button", "Hand back to the agent", hand_back, ["h"]),
    ]
    if reality.obstacle:
        return [driving]
    truths = {"none": "no swap"} | {output: f"true {output}" for output in OUTPUTS}
    sliders = [
        start_slider(index)
        for index, variable in enumerate(task.variables)
        if np.isfinite(variable.high - variable.low)
    ]
    return [sliders, [*driving, choice("truth", "Swap in the truth", place.truth, truths, "w", kind="menu")]]


def timeline(pair: Pair, place: Place) -> list[tuple[float, bool]]:
    forced, top = forced_of(pair.task, place), max(len(pair.task.actions) - 1, 1)
    return [(action / top, step in forced) for step, action in enumerate(pair.real.actions[:, 0].tolist())]


def timeline_label(task: Task) -> str:
    return f"Actions: “{task.actions[-1]}” is high, “{task.actions[0]}” low, and yours are red. Click one to flip it."
