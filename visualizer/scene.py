"""Episodes as frames of shapes, ready for any painter."""

from collections.abc import Mapping, Sequence
from typing import Any

from core.episode import Episodes
from core.tasks.shapes import Box, Physics, Shape
from core.tasks.task import Task
from core.world_model import meaningful
from visualizer.theme import Role
from visualizer.view import Panel, Player, Track

OUT_OF_RANGE = "its numbers are no longer finite"
OFF_SCREEN = "has left the screen"


def player(
    task: Task,
    changes: Physics,
    identity: str,
    worlds: Mapping[Role, Episodes],
    panels: Sequence[Panel],
    **details: Any,
) -> Player:
    physics, scene = task.physics(changes), task.scene
    steps = max(episode.steps for episode in worlds.values())
    return Player(
        identity=identity,
        steps=steps,
        steps_per_second=task.steps_per_second,
        box=scene.view(physics) if scene else None,
        backdrop=scene.backdrop(physics) if scene else [],
        tracks={role: track(task, physics, episode, role == "real", steps) for role, episode in worlds.items()},
        panels=panels,
        **details,
    )


def track(task: Task, physics: Physics, episode: Episodes, real: bool, longest: int) -> Track:
    states, scene = episode.states[:, 0], task.scene
    actions: list[int | None] = [*episode.actions[:, 0].tolist(), None]
    finite = meaningful(states).tolist()
    if episode.terminal[-1, 0] > 0.5:
        closing = f"{task.ending if real else 'predicted ' + task.ending} at step {episode.steps}"
    elif episode.steps == task.time_limit:
        closing = "time limit"
    else:
        closing = "no more steps" if episode.steps == longest else f"stopped at step {episode.steps}"

    frames, status, close_ups = [], [], []
    for values, action, is_finite in zip(task.read(states).tolist(), actions, finite, strict=True):
        shapes = scene.draw(values, action, physics) if scene and is_finite else []
        if not is_finite:
            status.append(OUT_OF_RANGE)
        elif scene and not visible(shapes, scene.view(physics)):
            status.append(OFF_SCREEN)
        else:
            status.append(closing if action is None else task.actions[action])
        frames.append([rounded(shape) for shape in shapes])
        if scene and scene.close_up:
            close_ups.append(scene.close_up(values, physics) if is_finite else scene.view(physics))
    return Track(frames, status, close_ups)


def visible(shapes: Sequence[Shape], box: Box) -> bool:
    left, bottom, right, top = box
    solid = (point for shape in shapes if shape.part in ("body", "limb") for point in shape.points)
    return any(left <= x <= right and bottom <= y <= top for x, y in solid)


def rounded(shape: Shape) -> Shape:
    kind, part, points, radius, text = shape
    return Shape(kind, part, [(round(x * 1000) / 1000, round(y * 1000) / 1000) for x, y in points], radius, text)


def real_panel() -> Panel:
    return Panel("Real", "real", [("real", False)])


def imagined_panel(imagined: Episodes, title: str = "Imagined", ghost: bool = True) -> Panel:
    layers: list[tuple[Role, bool]] = [("real", True)] if ghost else []
    gauge = [0.0, *imagined.terminal[:, 0].tolist()]
    return Panel(title, "imagined", [*layers, ("imagined", False)], gauge, "terminal probability")
