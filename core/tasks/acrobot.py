"""Acrobot: swing a two-link chain above a line, with a motor at the elbow only."""

import math
from collections.abc import Sequence

import numpy as np

from ..rl.rollout import Array
from .shapes import Physics, Scene, Shape, circle, label, line, rod, torque_arrow, turned
from .task import DEGREES, Constant, Task, Variable


def draw(state: Sequence[float], action: int | None, _: Physics) -> list[Shape]:
    shoulder = state[0] + math.pi  # angle 0 hangs straight down
    elbow = turned((0, 0), shoulder, (0, 1))[0]
    return [
        rod((0, 0), shoulder, 1, 0.2),
        rod(elbow, shoulder + state[1], 1, 0.2),
        circle("body", (0, 0), 0.1),
        circle("body", elbow, 0.1),
        *torque_arrow(elbow, 0 if action is None else action - 1),
    ]


def ahead(values: Array, _share: Array, _: Physics) -> tuple[Array, Array]:
    """The path of the chain's tip."""
    upper, lower = values[..., 0], values[..., 0] + values[..., 1]
    return np.sin(upper) + np.sin(lower), -np.cos(upper) - np.cos(lower)


ACROBOT = Task(
    name="acrobot",
    gym_id="Acrobot-v1",
    variables=(
        Variable("shoulder angle", "°", -math.pi, math.pi, math.radians(15), DEGREES, circular=True),
        Variable("elbow angle", "°", -math.pi, math.pi, math.radians(15), DEGREES, circular=True),
        Variable("shoulder velocity", "°/s", -4 * math.pi, 4 * math.pi, shown=DEGREES),
        Variable("elbow velocity", "°/s", -9 * math.pi, 9 * math.pi, shown=DEGREES),
    ),
    actions=("torque -1", "no torque", "torque +1"),
    goal="A motor at the middle joint must swing the tip above the line.",
    time_limit=500,
    solve_return=-100,
    solve_window=10,
    scene=Scene(
        view=lambda _: (-2.2, -2.2, 2.2, 2.2),
        backdrop=lambda _: [line("limit", (-2.2, 1), (2.2, 1)), label((1.8, 1.25), "goal")],
        draw=draw,
        ahead=ahead,
        futures_note="Each line is a future path of the tip.",
    ),
    ending="goal",
    steps_per_second=15,
    step_budget=1600,
    constants={
        "LINK_MASS_1": Constant(1.0, 0.1, 10, "the upper link's mass (kg)"),
        "LINK_MASS_2": Constant(1.0, 0.1, 10, "the lower link's mass (kg)"),
    },
)
