"""Taking the controls on Watch: the start state, forced actions, and borrowed truths."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from core.analysis.pairing import Pair
from core.arrays import Floats
from core.errors import InputError
from core.settings import OUTPUTS
from core.tasks.task import Task
from visualizer.controls import button, choice
from visualizer.place import Place
from visualizer.view import Action, Control
from visualizer.wording import amount


def start_of(task: Task, place: Place) -> Floats | None:
    if not place.start:
        return None
    values = np.array(place.start.split(","), dtype=float)
    if len(values) != len(task.variables):
        raise InputError(f"A start for {task.name} has {len(task.variables)} numbers, not {len(values)}.")
    return task.observe(values.clip(*np.array([(v.low, v.high) for v in task.variables]).T))


def start_text(values: Floats) -> str:
    return ",".join(f"{value:z.5f}" for value in values)


def forced_of(task: Task, place: Place) -> dict[int, int]:
    forced = {int(step): int(action) for step, action in (item.split(":") for item in place.forced.split(",") if item)}
    if forced and max(forced.values()) >= len(task.actions):
        raise InputError(f"{task.name} has no action {max(forced.values())}.")
    return forced


def _forcing(forced: Mapping[int, int], step: int) -> Action:
    return {"forced": ",".join(f"{at}:{action}" for at, action in sorted(forced.items())), "step": step}


def switch(task: Task, place: Place) -> Control:
    if task.set_state is None:
        hint = "This needs to set the true state, and the task does not say how."
        return button("drive", "Take the controls", {}, hint=hint, disabled=True)
    if place.drive:
        undo = {"drive": False, "start": "", "forced": "", "truth": "none"}
        return button("drive", "Take the controls", undo, "t", value=True)
    return Control("drive", "button", "Take the controls", lambda _, step: {"drive": True, "step": step}, ["t"])


def toolbars(pair: Pair, place: Place) -> list[list[Control]]:
    task, forced = pair.task, forced_of(pair.task, place)
    start, last = task.read(pair.real.states[0, 0]), pair.real.steps - 1

    def start_slider(index: int) -> Control:
        def act(value: Any, _: int) -> Action:
            return {"start": start_text(np.where(np.arange(len(start)) == index, float(value), start)), "step": 0}

        variable = task.variables[index]
        span = (variable.low, variable.high, (variable.high - variable.low) / 200)
        text, label = amount(variable, start[index]), f"Start {variable.name}"
        return Control(f"start{index}", "slider", label, act, value=float(start[index]), span=span, text=text)

    def push(action: int) -> Control:
        def act(_: Any, step: int) -> Action:
            now = min(step, last)
            return _forcing({at: taken for at, taken in forced.items() if at < now} | {now: action}, now + 1)

        ends = {0: ["a"], len(task.actions) - 1: ["d"]}.get(action, [])
        keys = [*ends, str(action + 1)] if action < 9 else ends
        hint = "Take this action in both worlds, and step on."
        return Control(f"action{action}", "button", task.actions[action].capitalize(), act, keys, hint)

    def flip(clicked: Any, step: int) -> Action:
        at = min(max(int(step if clicked is None else clicked), 0), last)
        return _forcing(forced | {at: (int(pair.real.actions[at, 0]) + 1) % len(task.actions)}, at)

    truths = {"none": "no swap"} | {output: f"true {output}" for output in OUTPUTS}
    return [
        [start_slider(index) for index in range(len(start))],
        [
            *(push(action) for action in range(len(task.actions))),
            Control("flip", "button", "Flip this action", flip, ["f"], "Or click any action on the timeline."),
            Control(
                "resume", "button", "Hand back to the agent", lambda _, step: {"step": step, "command": "play"}, ["h"]
            ),
            choice("truth", "Swap in the truth", place.truth, truths, "w", kind="menu"),
        ],
    ]


def timeline(pair: Pair, place: Place) -> list[tuple[float, bool]]:
    forced, top = forced_of(pair.task, place), max(len(pair.task.actions) - 1, 1)
    return [(action / top, step in forced) for step, action in enumerate(pair.real.actions[:, 0].tolist())]
