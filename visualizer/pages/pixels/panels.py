"""The panels of frames that the three pages share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.rl.rollout import Array, Episodes
from core.tasks.task import Task
from visualizer.views import scene
from visualizer.views.frames import Frames
from visualizer.views.playback import Images, Panel
from visualizer.views.theme import Role
from visualizer.views.wording import action_words, number


def status_of(task: Task, episode: Episodes, role: Role, longest: int) -> list[str]:
    actions = (action_words(task, action) for action in episode.actions[:, 0].tolist())
    return [*actions, scene.closing(task, episode, role, longest)]


def real_panel(frames: Array, status: Sequence[str] = ("",), title: str = "Real frame") -> Panel:
    return replace(scene.real_panel(title), images=Images(Frames(frames, "real"), status))


def decoded_panel(frames: Array, title: str, status: Sequence[str] = ("",), note: str = "") -> Panel:
    return Panel(title, "imagined", [("imagined", False)], note=note, images=Images(Frames(frames, "imagined"), status))


def dream_panel(frames: Array, imagined: Episodes, status: Sequence[str]) -> Panel:
    """With its terminal probability."""
    return replace(
        scene.imagined_panel(imagined, "Dream", ghost=False), images=Images(Frames(frames, "imagined"), status)
    )


def signed_panel(rows: Array, title: str, status: Sequence[str], note: str) -> Panel:
    return Panel(title, "neutral", [("neutral", False)], note=note, images=Images(Frames.signed(rows), status))


def error_status(errors: Array) -> list[str]:
    return [f"pixel error {number(error, 2)}" for error in errors.tolist()]


def difference_panel(imagined: Array, real: Array, errors: Array) -> Panel:
    """It is empty once only one of the two goes on."""
    gaps, status = imagined[: len(errors)].astype(np.int16) - real[: len(errors)], error_status(errors)
    if len(imagined) != len(real):
        gaps, status = np.concatenate([gaps, 0 * gaps[:1]]), [*status, "one has ended"]
    return signed_panel(gaps, "Difference", status, "Blue: brighter in reality.")
