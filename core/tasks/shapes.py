"""The plain shapes that a task's scene is made of. Coordinates are the task's own, y upward."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, bottom, right, top
Physics = Mapping[str, Any]  # numbers, but for a constructor's arguments, which may be words or switches
Taken = int | Sequence[float] | None  # the action about to be taken: discrete, continuous, or none at the end

# A painter colours `body` and `limb` by the world they are in; the rest look alike in both.
# The last three are lines, for imagined futures: any, one of the best, and the chosen one.
Part = Literal["body", "limb", "action", "ground", "guide", "limit", "future", "elite", "plan"]


class Shape(NamedTuple):
    kind: Literal["polygon", "line", "circle", "text"]
    part: Part
    points: Sequence[Point]
    radius: float = 0  # of a future, its score from 0 to 1
    text: str = ""
    width: float = 0  # of a future, in ems. With 0 it has the usual width of its part.


@dataclass(frozen=True)
class Scene:
    """How a task looks. `draw` is given the task's variables, in their order, and the action `Taken`."""

    view: Callable[[Physics], Box]
    backdrop: Callable[[Physics], list[Shape]]
    draw: Callable[[Sequence[float], Any, Physics], list[Shape]]
    close_up: Callable[[Sequence[float], Physics], Box] | None = None  # the part to follow
    # Where to draw a future: (variables (..., V), how far ahead from 0 to 1 (...), physics) -> (x, y)
    ahead: Callable[[Any, Any, Physics], tuple[Any, Any]] | None = None
    room: Box = (0, 0, 0, 0)  # how much further than the view that reaches on each side
    # Or else a line for the pose in which a future ends: (variables (..., V), physics) -> its points, each (x, y)
    ghost: Callable[[Any, Physics], Sequence[tuple[Any, Any]]] | None = None
    futures_note: str = ""  # how to read the futures


def polygon(part: Part, *points: Point) -> Shape:
    return Shape("polygon", part, points)


def line(part: Part, *points: Point) -> Shape:
    return Shape("line", part, points)


def circle(part: Part, centre: Point, radius: float) -> Shape:
    return Shape("circle", part, (centre,), radius)


def label(at: Point, text: str) -> Shape:
    return Shape("text", "guide", (at,), text=text)


def turned(origin: Point, angle: float, *points: Point) -> list[Point]:
    """Points given relative to `origin`, turned anticlockwise about it."""
    cos, sin = math.cos(angle), math.sin(angle)
    return [(origin[0] + x * cos - y * sin, origin[1] + x * sin + y * cos) for x, y in points]


def rod(origin: Point, angle: float, length: float, width: float) -> Shape:
    """A limb that stands upright at angle 0."""
    half = width / 2
    return polygon("limb", *turned(origin, angle, (-half, 0), (-half, length), (half, length), (half, 0)))


def arrow(path: Sequence[Point], head: float) -> list[Shape]:
    """The action, as a line along `path` with a head at its end."""
    (x0, y0), (x1, y1) = path[-2:]
    tip = turned((x1, y1), math.atan2(y1 - y0, x1 - x0), (head, 0), (0, head * 0.6), (0, -head * 0.6))
    return [line("action", *path), polygon("action", *tip)]


def torque_arrow(centre: Point, strength: float) -> list[Shape]:
    """An arc around a joint, anticlockwise for a positive `strength` of up to 1."""
    if strength == 0:
        return []
    return arrow([turned(centre, strength * step * 0.5, (0, -0.3))[0] for step in range(-3, 4)], 0.14)
