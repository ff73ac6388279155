"""Episodes as frames of shapes, ready for any painter."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from core.analysis.pairing import ends_at, meaningful
from core.rl.rollout import Episodes, Floats
from core.tasks.faults import their_code
from core.tasks.shapes import Box, Physics, Shape
from core.tasks.task import Task
from visualizer.views.playback import Panel, Player, Track
from visualizer.views.theme import Role
from visualizer.views.wording import percent

OUT_OF_RANGE = "its numbers are no longer finite"
OFF_SCREEN = "has left the scene"


def player(
    task: Task,
    changes: Physics,
    identity: str,
    worlds: Mapping[Role, Episodes],
    panels: Sequence[Panel],
    **details: Any,
) -> Player:
    steps = max(episode.steps for episode in worlds.values())
    tracks = {
        role: track(task, changes, e.states[:, 0], e.actions[:, 0].tolist(), closing(task, e, role == "real", steps))
        for role, e in worlds.items()
    }
    return _player(task, changes, identity, steps, tracks, panels, **details)


def still(task: Task, changes: Physics, state: Floats, status: str) -> Player:
    return _player(task, changes, "", 0, {"real": track(task, changes, state[None], [], status)}, [real_panel()])


def _player(
    task: Task,
    changes: Physics,
    identity: str,
    steps: int,
    tracks: Mapping[Role, Track],
    panels: Sequence[Panel],
    **details: Any,
) -> Player:
    physics, scene = task.physics(changes), task.scene
    with their_code("The task's scene failed"):
        box, backdrop = (scene.view(physics), scene.backdrop(physics)) if scene else (None, [])
    return Player(identity, steps, task.steps_per_second, box, backdrop, tracks, panels, **details)


def first_frame(whole: Player) -> Player:
    """Stopped at its start, with nothing of what follows."""
    tracks = {role: Track(t.frames[:1], t.status[:1], t.close_ups[:1]) for role, t in whole.tracks.items()}
    panels = [replace(panel, gauge=()) for panel in whole.panels]
    return Player("", 0, whole.steps_per_second, whole.box, whole.backdrop, tracks, panels)


def closing(task: Task, episode: Episodes, real: bool, longest: int) -> str:
    if step := ends_at(episode):
        return f"{task.ending if real else 'predicted ' + task.ending} at step {step}"
    if episode.steps == task.time_limit:
        return "time limit"
    return "no more steps" if episode.steps == longest else f"stopped at step {episode.steps}"


def track(task: Task, changes: Physics, states: Floats, actions: Sequence[int], last_words: str) -> Track:
    physics, scene, frames, status, close_ups = task.physics(changes), task.scene, [], [], []
    steps = zip(task.read(states).tolist(), [*actions, None], meaningful(states).tolist(), strict=True)
    with their_code("The task's scene failed"):
        for values, action, finite in steps:
            shapes = scene.draw(values, action, physics) if scene and finite else []
            if not finite:
                status.append(OUT_OF_RANGE)
            elif scene and not visible(shapes, scene.view(physics)):
                status.append(OFF_SCREEN)
            else:
                status.append(last_words if action is None else task.actions[action])
            frames.append([rounded(shape) for shape in shapes])
            if scene and scene.close_up:
                left, bottom, right, top = scene.close_up(values, physics) if finite else scene.view(physics)
                close_ups.append((round(left, 3), round(bottom, 3), round(right, 3), round(top, 3)))
    return Track(frames, status, close_ups)


def visible(shapes: Sequence[Shape], box: Box) -> bool:
    left, bottom, right, top = box
    solid = (point for shape in shapes if shape.part in ("body", "limb") for point in shape.points)
    return any(left <= x <= right and bottom <= y <= top for x, y in solid)


def rounded(shape: Shape) -> Shape:
    kind, part, points, radius, text = shape
    return Shape(kind, part, [(round(x * 1000) / 1000, round(y * 1000) / 1000) for x, y in points], radius, text)


def real_panel(title: str = "Real") -> Panel:
    return Panel(title, "real", [("real", False)])


def imagined_panel(imagined: Episodes, title: str = "Imagined", ghost: bool = True) -> Panel:
    layers: list[tuple[Role, bool]] = [("real", True)] if ghost else []
    gauge = [(0.0, "–"), *((round(risk, 4), percent(risk)) for risk in imagined.terminal[:, 0].tolist())]
    return Panel(title, "imagined", [*layers, ("imagined", False)], gauge, "terminal probability")
