"""CartPole: keep a pole upright by pushing its cart."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ..rl.rollout import Array
from .shapes import Box, Physics, Scene, Shape, arrow, circle, label, line, polygon, rod, turned
from .task import DEGREES, Constant, StepMany, Task, Variable

TRACK_END, HALF_LENGTH = 2.4, 0.5
ANGLE_LIMIT = math.radians(12)

# Gymnasium's proportions, in metres.
CART_HALF_WIDTH, CART_HALF_HEIGHT, POLE_WIDTH, AXLE_HEIGHT = 0.2, 0.12, 0.08, 0.06
FUTURES_NOTE = "Each thin pole is where one future ends. The boldest is chosen."


def pole_length(physics: Physics) -> float:
    return float(2 * physics.get("length", HALF_LENGTH))  # a task that borrows this scene may have no constants


def view(physics: Physics) -> Box:
    return (-2.7, -0.36, 2.7, max(1.0, pole_length(physics)) + 0.34)


def close_up(state: Sequence[float], physics: Physics) -> Box:
    height = pole_length(physics)
    size = max(height, 1)
    return (state[0] - 0.55 * size, -0.12 - 0.13 * size, state[0] + 0.55 * size, height + 0.17)


def backdrop(physics: Physics) -> list[Shape]:
    size = max(pole_length(physics), 1)  # a long pole is seen from further off, so its labels stand further apart
    shapes, apart = [line("ground", (-TRACK_END, 0), (TRACK_END, 0))], 0.5 if size < 1.3 else 1 if size < 2.6 else 2
    for x in np.arange(-2, 2.1, apart).tolist():
        shapes += [line("ground", (x, 0), (x, -0.04)), label((x, -0.12 - 0.07 * size), f"{x:g} m")]
    return shapes + [line("limit", (end, -0.14), (end, 0.3)) for end in (-TRACK_END, TRACK_END)]


def draw(state: Sequence[float], action: int | None, physics: Physics) -> list[Shape]:
    x, _, angle, _ = state
    axle, length = (x, AXLE_HEIGHT), pole_length(physics) - POLE_WIDTH / 2
    left, right = (turned(axle, side * ANGLE_LIMIT, (0, length + 0.1))[0] for side in (1, -1))
    corners = [(x + i * CART_HALF_WIDTH, j * CART_HALF_HEIGHT) for i, j in ((-1, -1), (-1, 1), (1, 1), (1, -1))]
    shapes = [
        line("limit", left, axle, right),
        label((right[0] + 0.1, right[1] - 0.05), "12°"),
        polygon("body", *corners),
        rod(axle, -angle, length, POLE_WIDTH),  # a positive angle leans right: clockwise
        circle("limb", axle, POLE_WIDTH / 2),
    ]
    if action is not None:
        push = 1 if action else -1
        shapes += arrow([(x + push * 0.24, AXLE_HEIGHT), (x + push * 0.42, AXLE_HEIGHT)], 0.1)
    return shapes


def ghost(values: Array, physics: Physics) -> list[tuple[Array, Array]]:
    """The pole, from its axle to its tip."""
    x, angle, length = values[..., 0], values[..., 2], pole_length(physics) - POLE_WIDTH / 2
    return [(x, np.full_like(x, AXLE_HEIGHT)), (x + length * np.sin(angle), AXLE_HEIGHT + length * np.cos(angle))]


def name_ending(state: Sequence[float]) -> str | None:
    """The nearer of the two limits. A model may predict an ending that is near neither."""
    along, over = abs(state[0]) / TRACK_END, abs(state[2]) / ANGLE_LIMIT
    if max(along, over) > 0.5:
        return "track exit" if along > over else "fall"
    return None


def derive(env: Any) -> None:
    env.total_mass = env.masspole + env.masscart
    env.polemass_length = env.masspole * env.length


def with_wind(env: Any, physics: Physics) -> Any:
    from .wind import Windy

    return Windy(env, physics["wind"]) if physics.get("wind") else env


def many_at_once(physics: Physics) -> StepMany:
    from gymnasium.envs.classic_control.cartpole import CartPoleVectorEnv

    @cache
    def sized(size: int) -> Any:
        env = CartPoleVectorEnv(size)
        vars(env).update(physics)
        derive(env)
        return env

    def step(states: Array, actions: Array) -> tuple[Array, Array, Array]:
        # Making an environment costs more than a step, so batches are padded to a few sizes.
        count = len(states)
        env = sized(1 << (count - 1).bit_length())
        rows = np.arange(env.num_envs) % count
        env.state = states[rows].T.astype(np.float64)
        env.prev_done[:] = False  # or it would reset the rows that ended last time
        _, rewards, terminated, _, _ = env.step(actions[rows])
        return env.state.T[:count], rewards[:count], terminated[:count]

    return step


CARTPOLE = Task(
    name="cartpole",
    gym_id="CartPole-v1",
    variables=(
        Variable("cart position", "m", -2.7, 2.7, tolerance=0.2),
        Variable("cart velocity", "m/s", -3, 3),
        Variable("pole angle", "°", -0.28, 0.28, tolerance=math.radians(2), shown=DEGREES),
        Variable("pole velocity", "°/s", -3.5, 3.5, shown=DEGREES),
    ),
    actions=("push left", "push right"),
    time_limit=200,
    solve_return=195,
    solve_window=50,
    scene=Scene(view, backdrop, draw, close_up, ghost=ghost, futures_note=FUTURES_NOTE),
    goal="The cart must move left and right to keep the pole from falling.",
    ending="failure",
    name_ending=name_ending,
    steps_per_second=50,
    featured=2,
    constants={
        "length": Constant(HALF_LENGTH, 0.05, 3, "half the pole's length (m)"),
        "masspole": Constant(0.1, 0.001, 10, "the pole's mass (kg)"),
        "masscart": Constant(1.0, 0.05, 100, "the cart's mass (kg)"),
        "gravity": Constant(9.8, 0, 100, "gravity (m/s²)"),
        "force_mag": Constant(10.0, 0, 200, "the force of a push (N)"),
        "wind": Constant(0.0, 0, 50, "the spread of random gusts on the cart (N)"),
    },
    derive=derive,
    wrap=with_wind,
    many_at_once=many_at_once,
    sound_anywhere=True,
)

CARTPOLE_500 = replace(CARTPOLE, name="cartpole-500", time_limit=500, solve_return=475)
