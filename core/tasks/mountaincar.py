"""MountainCar: rock an underpowered car out of a valley."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..rl.rollout import Array
from .shapes import Physics, Scene, Shape, Taken, arrow, circle, label, line, polygon, turned
from .task import Constant, Task, Variable

GOAL, VIEW = 0.5, (-1.3, 0.03, 0.7, 1.27)


def height(x: Any) -> Any:
    return 0.45 * np.sin(3 * x) + 0.55


def backdrop(_: Physics, goal: float = GOAL) -> list[Shape]:
    hill = [(x / 100, height(x / 100)) for x in range(-120, 61, 3)]
    top = height(goal) + 0.15
    return [line("ground", *hill), line("limit", (goal, height(goal)), (goal, top)), label((goal, top + 0.05), "goal")]


def draw(state: Sequence[float], action: Taken, _: Physics) -> list[Shape]:
    x = state[0]
    base, tilt = (x, height(x) + 0.03), math.cos(3 * x)
    shapes = [polygon("limb", *turned(base, tilt, (-0.06, 0), (-0.06, 0.06), (0.06, 0.06), (0.06, 0)))]
    shapes += [circle("body", wheel, 0.024) for wheel in turned(base, tilt, (-0.03, 0), (0.03, 0))]
    if push := 0 if action is None else action - 1 if isinstance(action, int) else action[0]:
        tail = math.copysign(0.08, push)
        shapes += arrow(turned(base, tilt, (tail, 0.04), (tail + push * 0.07, 0.04)), 0.045)
    return shapes


def ahead(values: Array, share: Array, _: Physics) -> tuple[Array, Array]:
    """The car's position, with time running up from the road."""
    return values[..., 0], height(values[..., 0]) + 0.1 + 0.5 * share


FUTURES_NOTE = "Each line is a future position. Higher above the road means later."
SCENE = Scene(lambda _: VIEW, backdrop, draw, ahead=ahead, room=(0, 0, 0, 0.3), futures_note=FUTURES_NOTE)

MOUNTAINCAR = Task(
    name="mountaincar",
    gym_id="MountainCar-v0",
    variables=(
        Variable("position", "m", -1.2, 0.6, tolerance=0.08),
        Variable("velocity", "cm/step", -0.07, 0.07, shown=100),
    ),
    actions=("drive left", "coast", "drive right"),
    goal="The car is too weak to climb the hill, so it must rock back and forth to reach the flag.",
    time_limit=200,
    solve_return=-130,
    solve_window=10,
    scene=SCENE,
    ending="goal",
    constants={
        "force": Constant(0.001, 0, 0.01, "the engine's push"),
        "gravity": Constant(0.0025, 0, 0.02, "the hill's pull"),
    },
)

MOUNTAINCAR_CONTINUOUS = replace(
    MOUNTAINCAR,
    name="MountainCarContinuous-v0",
    gym_id="MountainCarContinuous-v0",
    actions=("drive",),
    action_bounds=[(-1, 1)],
    time_limit=999,
    solve_return=90,
    solve_window=50,
    scene=replace(SCENE, backdrop=lambda physics: backdrop(physics, goal=0.45)),
    constants={"power": Constant(0.0015, 0, 0.01, "the engine's push")},
)
