"""CartPole and Pendulum as small grey frames. The learner never gets the state that a frame was drawn from."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..rl.extensions.encoder import SIDE
from ..rl.rollout import Array, RealWorld, Step
from .cartpole import CARTPOLE, TRACK_END, pole_length
from .derived import UNSETTABLE
from .pendulum import PENDULUM
from .shapes import Physics
from .task import Task

Camera = Callable[[Array, Physics], Array]  # an observation, as brightnesses (SIDE, SIDE) from 0 to 1
MIDDLE = SIDE / 2
Y, X = np.mgrid[:SIDE, :SIDE].astype(np.float32) + 0.5  # the centre of each pixel, with y downwards
MARKER_WIDTH = 8


def _covered(distance: Array) -> Array:
    """The share of a pixel inside an edge that far away. So a move of less than a pixel still shows."""
    return np.asarray((0.5 - distance).clip(0, 1))


def _box(x: float, y: float, width: float, height: float) -> Array:
    return np.asarray(_covered(np.abs(X[:1] - x) - width / 2) * _covered(np.abs(Y[:, :1] - y) - height / 2))


def _rod(x: float, y: float, clockwise: float, length: float, width: float) -> Array:
    right, down = math.sin(clockwise), -math.cos(clockwise)
    along = ((X - x) * right + (Y - y) * down).clip(0, length)
    return _covered(np.hypot(X - x - along * right, Y - y - along * down) - width / 2)


CART_AND_TRACK = np.maximum(0.55 * _box(MIDDLE, 24, 12, 4), 0.25 * _box(MIDDLE, 30, SIDE, 2))


def cartpole_camera(observation: Array, physics: Physics) -> Array:
    """It follows the cart. A marker along the bottom shows where on the track that is."""
    x, _, angle, _ = observation.tolist()
    marker = _box(MIDDLE + x / TRACK_END * (SIDE - MARKER_WIDTH) / 2, 30, MARKER_WIDTH, 4)
    picture: Array = np.maximum(CART_AND_TRACK, marker)
    return picture.clip(_rod(MIDDLE, 23, angle, 20 * pole_length(physics), 3))


def pendulum_camera(observation: Array, _: Physics) -> Array:
    return _rod(MIDDLE, MIDDLE, -math.atan2(observation[1], observation[0]), 12, 6)


class Filmed(RealWorld):
    def __init__(self, camera: Camera, world: RealWorld, physics: Physics) -> None:
        super().__init__(world.env, world.time_limit)
        self._camera, self._world, self._physics = camera, world, physics

    def reset(self, seed: int) -> Array:
        return self.frame(self._world.reset(seed))

    def step(self, states: Array, actions: Array, /) -> Step:
        step = self._world.step(states, actions)
        return step._replace(next_states=self.frame(step.next_states))

    def frame(self, observations: Array) -> Array:
        return np.asarray(np.rint(255 * self._camera(observations[0], self._physics)).reshape(1, -1))


def _in_pixels(task: Task, camera: Camera) -> Task:
    return replace(
        task,
        name=f"{task.name}-pixels",
        variables=(),
        channels=1,
        scene=None,
        name_ending=None,
        step_budget=2000,
        source=task,
        perceive=partial(Filmed, camera),
        **UNSETTABLE,
    )


CARTPOLE_PIXELS = _in_pixels(CARTPOLE, cartpole_camera)
PENDULUM_PIXELS = replace(_in_pixels(PENDULUM, pendulum_camera), solve_return=-300)
