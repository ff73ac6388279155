"""Taking the controls on Watch: the start state, forced actions, and borrowed truths."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from core.analysis.pairing import Forced, Pair
from core.analysis.reality import Reality
from core.analysis.trust_map import DIGITS
from core.errors import InputError
from core.rl.rollout import Array
from core.settings import OUTPUTS
from core.tasks.shapes import Taken
from core.tasks.task import Task
from visualizer.views.actions import Action, Command, go
from visualizer.views.controls import button, choice
from visualizer.views.place import MAX_FORCED, Place
from visualizer.views.view import Control
from visualizer.views.wording import action_amount, action_words, amount, counted, truth_label

HANDS_OFF = {"start": "", "forced": "", "push": "", "truth": "none"}


class Setup(NamedTuple):
    """What the learner has changed about an episode, as far as the environment allows."""

    start: Array | None
    forced: Forced
    truths: frozenset[str]
    caveats: list[str]  # about anything that had to be left out

    @staticmethod
    def of(reality: Reality, place: Place) -> Setup:
        task, truths = reality.task, frozenset({place.truth} - {"none"})
        forced = forced_of(task, place) if task.gym_id else {}
        if not reality.obstacle:
            return Setup(start_of(task, place), forced, truths, [])
        asked = {
            "the chosen start": place.start,
            "the forced actions": place.forced and not forced,
            "the true output": truths,
        }
        left_out = " and ".join(what for what, wanted in asked.items() if wanted)
        caveats = [f"This leaves out {left_out}, because {reality.obstacle}."] if left_out else []
        return Setup(None, forced, frozenset(), caveats)

    @property
    def changed(self) -> bool:
        return self.start is not None or bool(self.forced or self.truths)

    def words(self, place: Place) -> list[str]:
        """For an export's caption."""
        start = f"start {place.seed}" if self.start is None else f"start {place.start}, seed {place.seed}"
        forced = f"forced actions (step:action) {place.forced.replace(',', ' ')}" if self.forced else ""
        return list(filter(None, [start, forced, truth_label(self.truths)]))


def start_of(task: Task, place: Place) -> Array | None:
    if not place.start:
        return None
    values = np.array(place.start.split(","), dtype=float)
    if len(values) != len(task.variables):
        raise InputError(f"A start for {task.name} has {len(task.variables)} numbers, not {len(values)}.")
    return task.observe(values.clip(*np.array([(v.low, v.high) for v in task.variables]).T))


def start_text(values: Array) -> str:
    return ",".join(f"{value:z.{DIGITS}g}".replace("+", "") for value in values)


def _action(task: Task, numbers: Sequence[str]) -> Taken:
    if not task.action_bounds:
        if len(numbers) > 1 or not numbers[0].isdecimal() or int(numbers[0]) >= len(task.actions):
            raise InputError(f"{task.name} has no action {':'.join(numbers[:3])}.")
        return int(numbers[0])
    if len(numbers) != len(task.actions):
        raise InputError(f"An action of {task.name} has {counted(len(task.actions), 'number')}, not {len(numbers)}.")
    return [min(max(float(text), low), high) for text, (low, high) in zip(numbers, task.action_bounds, strict=True)]


def forced_of(task: Task, place: Place) -> dict[int, Any]:
    items = (item.split(":") for item in place.forced.split(",") if item)
    return {int(step): _action(task, numbers) for step, *numbers in items}


def push_of(task: Task, place: Place) -> Any:
    """The continuous action that the sliders hold."""
    return (
        _action(task, place.push.split(","))
        if place.push
        else [(low + high) / 2 for low, high in task.action_bounds or []]
    )


def _forcing(forced: Forced, step: int, command: Command | None = None) -> Action:
    text = ",".join(f"{at}:{start_text(np.ravel(action)).replace(',', ':')}" for at, action in sorted(forced.items()))
    if len(text) > MAX_FORCED:
        raise InputError("A link cannot hold any more of your actions. Step back, or hand back to the agent.")
    return Action({"forced": text, "step": step}, command)


def switch(task: Task, place: Place) -> Control:
    if task.gym_id is None:
        return button("drive", "Take the controls", go(), hint=f"{task.caveat}.", disabled=True)
    if place.drive:
        return button("drive", "Take the controls", go(drive=False, **HANDS_OFF), "t", value=True)
    return Control("drive", "button", "Take the controls", lambda _, step: go(drive=True, step=step), ["t"])


def toolbars(pair: Pair, place: Place, reality: Reality) -> list[list[Control]]:
    task, controls = pair.task, action_controls(pair, place)
    start = task.read(pair.real.states[0, 0])
    sliders, buttons = ([control for control in controls if control.kind == kind] for kind in ("slider", "button"))
    if reality.obstacle:
        return [sliders, buttons]

    def start_slider(index: int) -> Control:
        def act(value: Any, _: int) -> Action:
            return go(start=start_text(np.where(np.arange(len(start)) == index, float(value), start)), step=0)

        variable = task.variables[index]
        span = (variable.low, variable.high, (variable.high - variable.low) / 200)
        text, label = amount(variable, start[index]), f"Start {variable.name}"
        return Control(f"start{index}", "slider", label, act, value=float(start[index]), span=span, text=text)

    truths = {"none": "nothing"} | {output: f"the true {output}" for output in OUTPUTS}
    starts = [start_slider(index) for index, v in enumerate(task.variables) if np.isfinite(v.high - v.low)]
    return [
        [*starts, *sliders],
        [*buttons, choice("truth", "Use from the real physics", place.truth, truths, "w", kind="menu")],
    ]


def action_controls(pair: Pair, place: Place) -> list[Control]:
    task, forced = pair.task, forced_of(pair.task, place)

    def before(step: int) -> dict[int, Any]:
        """From a step that was rewound to, later pushes are forgotten."""
        return {at: action for at, action in forced.items() if at < step}

    def playable(step: int) -> int:
        if pair.unfinished and step >= pair.real.steps:
            raise InputError("The planner has not reached that step yet. Try again in a moment.")
        if not 0 <= step < pair.steps:  # an imagined episode can be driven after the real one has ended
            raise InputError(f"The episode is over at step {pair.steps}. Step back to drive again.")
        return step

    def push(name: str, label: str, action: Any, *keys: str) -> Control:
        def act(_: Any, step: int) -> Action:
            return _forcing(before(step) | {playable(step): action}, step + 1)

        return Control(name, "button", label, act, keys, "Take this action in both worlds, and move on one step.")

    def numbered(action: int) -> Control:
        ends = {0: ["a"], len(task.actions) - 1: ["d"]}.get(action, [])
        digit = [str(action + 1)] if action < 9 else []
        return push(f"action{action}", task.actions[action].capitalize(), action, *ends, *digit)

    def flip(clicked: Any, step: int) -> Action:
        at = playable(int(step if clicked is None else clicked))
        taken = _actions(pair)[at]
        other = (
            np.sum(task.action_bounds, axis=1) - taken if task.action_bounds else (int(taken) + 1) % len(task.actions)
        )
        return _forcing(forced | {at: other}, at)

    def hand_back(_: Any, step: int) -> Action:
        return _forcing(before(step), step, Command.PLAY)

    if task.action_bounds:
        low, high = np.transpose(task.action_bounds)
        sliders = _push_sliders(task, place)
        pushes = [
            push("lowest", "Lowest", low, "a"),
            push("push", f"Take {action_words(task, push_of(task, place))}", push_of(task, place), "1"),
            push("highest", "Highest", high, "d"),
        ]
    else:
        sliders, pushes = [], [numbered(action) for action in range(len(task.actions))]
    return [
        *sliders,
        *pushes,
        Control("flip", "button", "Flip this action", flip, ["f"], "Or click any action on the timeline."),
        Control("resume", "button", "Hand back to the agent", hand_back, ["h"]),
    ]


def _actions(pair: Pair) -> Array:
    """The real episode's, and then those of an imagined one that outlasts it."""
    later = pair.imagined.actions[pair.steps if pair.unfinished else pair.real.steps :]
    return np.concatenate([pair.real.actions, later])[:, 0]


def _push_sliders(task: Task, place: Place) -> list[Control]:
    held = push_of(task, place)

    def slider(index: int, low: float, high: float) -> Control:
        def act(value: Any, step: int) -> Action:
            return go(push=start_text(np.where(np.arange(len(held)) == index, float(value), held)), step=step)

        label, text = task.actions[index].capitalize(), action_amount(task, index, held[index])
        span = (low, high, (high - low) / 40)
        return Control(f"push{index}", "slider", label, act, value=held[index], span=span, text=text)

    return [slider(index, *bounds) for index, bounds in enumerate(task.action_bounds or [])]


def timeline(pair: Pair, place: Place) -> list[tuple[float, bool]]:
    task, taken = pair.task, _actions(pair)
    if task.action_bounds:
        levels = (task.action_space.encode(taken)[:, 0] + 1) / 2
    else:
        levels = taken / max(len(task.actions) - 1, 1)
    forced = forced_of(task, place)
    return [(round(level, 3), step in forced) for step, level in enumerate(levels.tolist())]


def timeline_label(task: Task) -> str:
    names = task.actions
    scale = f"The height is “{names[0]}”" if task.action_bounds else f"“{names[-1]}” is high and “{names[0]}” is low"
    return f"These are the actions. {scale}. Yours are red. Click one to flip it."
