"""Pendulum: swing a weak motor's arm upright. Its torque is cut into five levels, or left continuous."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..rl.rollout import Array
from .shapes import Physics, Scene, Shape, Taken, circle, label, line, rod, torque_arrow
from .task import DEGREES, Constant, Task, Variable

TORQUES = (-2, -1, 0, 1, 2)


def draw(state: Sequence[float], action: Taken, _: Physics) -> list[Shape]:
    shapes = [rod((0, 0), state[0], 1, 0.2), circle("body", (0, 0), 0.1)]
    torque = 0 if action is None else TORQUES[action] if isinstance(action, int) else action[0]
    return shapes + torque_arrow((0, 0), torque / 2)


def ahead(values: Array, share: Array, _: Physics) -> tuple[Array, Array]:
    """The arm's angle, with time running outwards."""
    return -(1 + share) * np.sin(values[..., 0]), (1 + share) * np.cos(values[..., 0])


PENDULUM = Task(
    name="pendulum",
    gym_id="Pendulum-v1",
    variables=(
        Variable("angle", "°", -math.pi, math.pi, math.radians(10), DEGREES, circular=True),
        Variable("angular velocity", "°/s", -8, 8, shown=DEGREES),
    ),
    actions=tuple(f"torque {torque:+d} (5 levels)" for torque in TORQUES),
    commands=tuple(np.array([torque], dtype=np.float32) for torque in TORQUES),
    time_limit=200,
    solve_return=-200,
    solve_window=10,
    scene=Scene(
        view=lambda _: (-1.3, -1.15, 1.3, 1.35),
        backdrop=lambda _: [line("guide", (0, 0), (0, 1.1)), label((0, 1.22), "upright")],
        draw=draw,
        ahead=ahead,
        room=(0.75, 0.9, 0.75, 0.7),
        futures_note="Each line is a future angle. Further out means later.",
    ),
    goal="A weak motor must swing the arm up, and hold it upright.",
    steps_per_second=20,
    constants={
        "g": Constant(10.0, 0, 100, "gravity (m/s²)"),
        "m": Constant(1.0, 0.05, 20, "the arm's mass (kg)"),
    },
)

# Gymnasium registers no solve line for it, so it keeps ours.
PENDULUM_CONTINUOUS = replace(PENDULUM, name="Pendulum-v1", actions=("torque",), action_bounds=[(-2, 2)], commands=None)
