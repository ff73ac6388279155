"""MountainCar: rock an underpowered car out of a valley."""

import math
from collections.abc import Sequence

from .shapes import Physics, Scene, Shape, arrow, circle, label, line, polygon, turned
from .task import NONLINEAR, Constant, Task, Variable

GOAL = 0.5


def height(x: float) -> float:
    return 0.45 * math.sin(3 * x) + 0.55


def backdrop(_: Physics) -> list[Shape]:
    hill = [(x / 100, height(x / 100)) for x in range(-120, 61, 3)]
    top = height(GOAL) + 0.15
    return [line("ground", *hill), line("limit", (GOAL, height(GOAL)), (GOAL, top)), label((GOAL, top + 0.05), "goal")]


def draw(state: Sequence[float], action: int | None, _: Physics) -> list[Shape]:
    x = state[0]
    base, tilt = (x, height(x) + 0.03), math.cos(3 * x)
    shapes = [polygon("limb", *turned(base, tilt, (-0.06, 0), (-0.06, 0.06), (0.06, 0.06), (0.06, 0)))]
    shapes += [circle("body", wheel, 0.024) for wheel in turned(base, tilt, (-0.03, 0), (0.03, 0))]
    if action is not None and action != 1:
        push = action - 1
        shapes += arrow(turned(base, tilt, (push * 0.08, 0.04), (push * 0.15, 0.04)), 0.045)
    return shapes


MOUNTAINCAR = Task(
    name="mountaincar",
    gym_id="MountainCar-v0",
    variables=(
        Variable("position", "m", -1.2, 0.6, tolerance=0.08),
        Variable("velocity", "cm/step", -0.07, 0.07, shown=100),
    ),
    actions=("drive left", "coast", "drive right"),
    time_limit=200,
    solve_return=-130,
    solve_window=10,
    scene=Scene(lambda _: (-1.3, 0.03, 0.7, 1.27), backdrop, draw),
    ending="goal",
    constants={
        "force": Constant(0.001, 0, 0.01, "the engine's push"),
        "gravity": Constant(0.0025, 0, 0.02, "the hill's pull"),
    },
    tuning={
        "fast": NONLINEAR
        | {
            "n": 6400,
            "horizon": 32,
            "discount": 0.99,
            "entropy": 0.03,
            "actor_rate": 1e-2,
            "fit_updates": 200,
            "explore_hold": 50,
            "max_episodes": 80,
        }
    },
)
