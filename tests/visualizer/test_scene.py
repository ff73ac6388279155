"""Our drawing, held against Gymnasium's own."""

import gymnasium
import numpy as np
import pygame
import pytest

from core.tasks import TASKS
from visualizer.export.gif import paint_shapes
from visualizer.terminal.braille import REAL, STRETCH, dots
from visualizer.views import scene

# The part of the world that Gymnasium's picture shows, and the colours of its moving parts.
GYMNASIUM = {
    "cartpole": ((-2.4, -0.8, 2.4, 2.4), [(202, 152, 101), (129, 132, 203), (0, 0, 0)]),
    "pendulum": ((-2.2, -2.2, 2.2, 2.2), [(204, 77, 77), (0, 0, 0)]),
    "acrobot": ((-2.2, -2.2, 2.2, 2.2), [(0, 204, 204), (204, 204, 0)]),
    "mountaincar": ((-1.2, 0, 0.6, 1.2), [(0, 0, 0), (128, 128, 128)]),
}


def thick(mask):
    """Without hairlines, such as the track."""
    return mask & np.roll(mask, 2, 0) & np.roll(mask, -2, 0) & np.roll(mask, 2, 1) & np.roll(mask, -2, 1)


@pytest.mark.parametrize(
    ("name", "state", "physics"),
    [
        ("cartpole", [1.0, 0, 0.2, 0], {}),
        ("cartpole", [-1.5, 0, -0.15, 0], {"length": 0.9}),
        ("pendulum", [0.8, 0], {}),
        ("pendulum", [-2.5, 0], {}),
        ("acrobot", [0.7, 1.1, 0, 0], {}),
        ("acrobot", [-2.0, 0.6, 0, 0], {}),
        ("mountaincar", [-0.9, 0], {}),
        ("mountaincar", [0.1, 0], {}),
    ],
)
def test_the_scene_covers_the_pixels_that_gymnasium_does(monkeypatch, name, state, physics):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    task, (box, colours) = TASKS[name], GYMNASIUM[name]
    env = gymnasium.make(task.gym_id, render_mode="rgb_array").unwrapped
    env.reset(seed=0)
    vars(env).update(physics, state=np.array(state))
    picture = env.render()
    theirs = thick(np.any([(picture == colour).all(axis=2) for colour in colours], axis=0))

    surface = pygame.Surface(picture.shape[1::-1])
    shapes = [shape for shape in task.scene.draw(state, None, task.physics(physics)) if shape.part in ("body", "limb")]
    paint_shapes(surface, shapes, box, "#ffffff")
    ours = thick(pygame.surfarray.array3d(surface).any(axis=2).T)
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.8


def test_a_state_off_screen_or_not_finite_is_labelled():
    task = TASKS["cartpole"]
    states = np.array([[[0, 0, 0, 0]], [[50, 0, 0, 0]], [[np.nan, 0, np.inf, 0]]])
    track = scene.Picture(task, {}, states[:, 0]).track(states[:, 0], [1, 1], "over")
    assert track.status == ["push right", scene.OFF_SCREEN, scene.OUT_OF_RANGE]
    assert track.frames[2] == []


def test_one_degree_of_lean_shows_in_a_small_terminal():
    task, physics = TASKS["cartpole"], TASKS["cartpole"].physics({})

    def tip(degrees):
        state = [0, 0, np.radians(degrees), 0]
        inks = dots(
            [(task.scene.draw(state, None, physics), REAL)], task.scene.close_up(state, physics), 38, 32, STRETCH
        )
        return np.nonzero(inks[5:9] == REAL)[1].mean()

    assert (np.diff([tip(degrees) for degrees in range(-12, 13)]) > 0).all()
