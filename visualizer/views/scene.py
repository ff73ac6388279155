"""Episodes as frames of shapes, ready for any painter."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from core.analysis.pairing import ends_at, meaningful
from core.rl.rollout import Array, Episodes
from core.tasks import sendable
from core.tasks.faults import their_code
from core.tasks.shapes import Box, Physics, Shape
from core.tasks.task import Task
from visualizer.views.controls import axes as usual_axes
from visualizer.views.paths import BOX, Paths
from visualizer.views.playback import Images, Panel, Player, Track, picture_player
from visualizer.views.theme import Role
from visualizer.views.wording import action_words, percent

OUT_OF_RANGE = "its numbers have blown up"
OFF_SCREEN = "has left the scene"


def player(
    task: Task,
    changes: Physics,
    identity: str,
    worlds: Mapping[Role, Episodes],
    panels: Sequence[Panel],
    axes: tuple[int, int] | None = None,
    members: Episodes | None = None,
    unfinished: bool = False,
    **details: Any,
) -> Player:
    """`axes` are the two variables to draw paths over, if the task has no scene. `members` are drawn as ghosts."""
    steps = max(episode.steps for episode in worlds.values())
    first, *others = (episode.states[:, 0] for episode in worlds.values())
    low, high = first.min(axis=0), first.max(axis=0)  # a runaway must not shrink the first world's path to a dot
    framed = np.vstack([first, *(other.clip(2 * low - high, 2 * high - low) for other in others)])
    picture = Picture(task, changes, framed, axes, steps)
    tracks = {
        role: picture.track(e.states[:, 0], e.actions[:, 0].tolist(), closing(task, e, role, steps, unfinished))
        for role, e in worlds.items()
    }
    if members:
        ghosts = [picture.outlines(states) for states in members.states.swapaxes(0, 1)]
        tracks["imagined"].futures = [
            [shape for ghost in frame for shape in ghost] for frame in zip(*ghosts, strict=True)
        ]
    return Player(identity, steps, task.steps_per_second, picture.box, picture.backdrop, tracks, panels, **details)


def shot(task: Task, physics: Physics, seed: int, actions: Any, end: Array) -> Callable[[], str] | None:
    """For a task with no scene, whose environment may have pictures of its own."""

    def described() -> str:
        script = {"actions": np.asarray(actions).tolist(), "end": end.tolist()}
        return json.dumps({"task": sendable(task), "physics": physics, "seed": seed, **script})

    return described if task.gym_id and not task.scene else None


def still(task: Task, changes: Physics, states: Array, status: str) -> Player:
    """The last of these states."""
    picture = Picture(task, changes, states)
    track = picture.track(states[-1:], [], status)
    return Player("", 0, task.steps_per_second, picture.box, picture.backdrop, {"real": track}, [real_panel()])


def poses(task: Task, changes: Physics, title: str, real: Array, imagined: Array, captions: Sequence[str]) -> Player:
    """One real state, with each of the imagined ones over it in turn."""
    picture = Picture(task, changes, np.vstack([real, imagined]))
    worlds: dict[Role, Array] = {"real": real, "imagined": imagined}
    tracks = {role: picture.track(states, [None] * (len(states) - 1), "") for role, states in worlds.items()}
    solids = ([shape for shape in frame if shape.part in ("body", "limb")] for frame in tracks["imagined"].frames)
    tracks["imagined"].frames = list(solids)  # the real one's guides serve both
    panel = Panel(title, "imagined", [("real", False), ("imagined", False)])
    return Player(title, len(imagined) - 1, 3, picture.box, picture.backdrop, tracks, [panel], captions=captions)


def first_frame(whole: Player) -> Player:
    """Stopped at its start, with nothing of what follows."""
    if whole.has_grids:
        grids = [replace(p, grid=replace(p.grid, changes=(), marks=p.grid.marks[:1])) for p in whole.panels if p.grid]
        return picture_player("", 0, 1, grids)
    if whole.has_images:
        real = whole.panels[0]
        assert real.images
        return picture_player("", 0, 1, [replace(real, images=Images(real.images.frames.first(), [""]))])
    tracks = {
        role: Track(t.frames[:1], t.status[:1], t.close_ups[:1], t.futures[:1]) for role, t in whole.tracks.items()
    }
    panels = [replace(p, gauge=(), chart=p.chart and replace(p.chart, frames=p.chart.frames[:1])) for p in whole.panels]
    return Player("", 0, whole.steps_per_second, whole.box, whole.backdrop, tracks, panels)


def closing(task: Task, episode: Episodes, role: Role, longest: int, unfinished: bool = False) -> str:
    if step := ends_at(episode):
        return f"{'' if role == 'real' else 'predicted '}{task.ending_at(episode.states[-1, 0])} at step {step}"
    if episode.steps == task.time_limit:
        return "time limit"
    if unfinished:
        return "planning…"
    return "no more steps" if episode.steps == longest else f"stopped at step {episode.steps}"


class Picture:
    """The task's own scene, or else paths in a frame that fits `states`."""

    def __init__(
        self, task: Task, changes: Physics, states: Array, axes: tuple[int, int] | None = None, steps: int = 1
    ) -> None:
        self._task, self._physics = task, task.physics(changes)
        if task.scene:
            with their_code("The task's scene failed"):
                self.box, self.backdrop = task.scene.view(self._physics), task.scene.backdrop(self._physics)
        else:
            self._paths = Paths.around(task, axes or usual_axes(task, None, None), states, steps)
            self.box, self.backdrop = BOX, self._paths.backdrop()

    def track(self, states: Array, actions: Sequence[Any], last_words: str) -> Track:
        finite = meaningful(states).tolist()
        frames, close_ups = self._frames(states, actions)
        words = [*("" if action is None else action_words(self._task, action) for action in actions), last_words]
        status = [
            OUT_OF_RANGE if not is_finite else said if visible(shapes, self.box) else OFF_SCREEN
            for shapes, said, is_finite in zip(frames, words, finite, strict=True)
        ]
        return Track(frames, status, close_ups)

    def outlines(self, states: Array) -> list[list[Shape]]:
        """Only the limbs, as faint lines."""
        return [
            [
                Shape("line", "future", [*points, points[0]] if kind == "polygon" else points, radius=1)
                for kind, part, points, *_ in frame
                if part == "limb" and kind != "circle"
            ]
            for frame in self._frames(states, [None] * (len(states) - 1))[0]
        ]

    def _frames(self, states: Array, actions: Sequence[Any]) -> tuple[list[list[Shape]], list[Box]]:
        """Each state's shapes, and its close-up if the scene has them."""
        scene, physics, frames, close_ups = self._task.scene, self._physics, [], []
        if not scene:
            return self._paths.frames(states), []
        steps = zip(self._task.read(states).tolist(), [*actions, None], meaningful(states).tolist(), strict=True)
        with their_code("The task's scene failed"):
            for values, action, is_finite in steps:
                frames.append([rounded(shape) for shape in scene.draw(values, action, physics)] if is_finite else [])
                if scene.close_up:
                    left, bottom, right, top = scene.close_up(values, physics) if is_finite else self.box
                    close_ups.append((round(left, 3), round(bottom, 3), round(right, 3), round(top, 3)))
        return frames, close_ups


def visible(shapes: Sequence[Shape], box: Box) -> bool:
    left, bottom, right, top = box
    solid = (point for shape in shapes if shape.part in ("body", "limb") for point in shape.points)
    return any(left <= x <= right and bottom <= y <= top for x, y in solid)


def rounded(shape: Shape) -> Shape:
    kind, part, points, radius, text, _ = shape
    return Shape(kind, part, [(round(x * 1000) / 1000, round(y * 1000) / 1000) for x, y in points], radius, text)


def real_panel(title: str = "Real") -> Panel:
    return Panel(title, "real", [("real", False)])


def imagined_panel(imagined: Episodes, title: str = "Imagined", ghost: bool = True) -> Panel:
    layers: list[tuple[Role, bool]] = [("real", True)] if ghost else []
    gauge = [(0.0, "–"), *((round(risk, 4), percent(risk)) for risk in imagined.terminal[:, 0].tolist())]
    return Panel(title, "imagined", [*layers, ("imagined", False)], gauge, "terminal probability")
