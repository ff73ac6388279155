"""Something that plays, step by step: the frames of one or two worlds, and all that follows the step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from core.tasks.shapes import Box, Shape
from visualizer.views.plot import Plot
from visualizer.views.theme import Role

Item = TypeVar("Item")


@dataclass
class Track:
    """One world's episode. Index 0 is the start; a track holds its last frame once it is over."""

    frames: Sequence[Sequence[Shape]]
    status: Sequence[str]  # the action about to be taken, or why there is nothing more to see
    close_ups: Sequence[Box]  # the part of the scene to follow; empty if the whole will do
    futures: Sequence[Sequence[Shape]] = ()  # for each frame, lines to draw behind it


@dataclass
class Chart:
    """A picture of a panel's own, in place of the scene."""

    box: Box
    backdrop: Sequence[Shape]
    frames: Sequence[Sequence[Shape]]
    status: Sequence[str]
    summary: str  # its axes in words, for a painter that leaves labels out


@dataclass
class Panel:
    title: str
    role: Role
    layers: Sequence[tuple[Role, bool]]  # (track, as a ghost), back to front
    gauge: Sequence[tuple[float, str]] = ()  # the terminal probability of the step that led to each frame
    gauge_label: str = ""
    chart: Chart | None = None
    note: str = ""  # how to read the picture, where there is no gauge
    followed: Role = field(init=False)  # the track that a close-up follows

    def __post_init__(self) -> None:
        self.followed = next(role for role, ghost in self.layers if not ghost)


@dataclass
class Film:
    """The environment's own pictures of the real episode: one every `stride` steps, and the last."""

    frames: Sequence[str]  # JPEG, in base64
    stride: int

    def at(self, step: int, last_step: int) -> str:
        return self.frames[-1 if step >= last_step else step // self.stride]


@dataclass
class Player:
    identity: str  # changes when the episode does
    steps: int
    steps_per_second: float
    box: Box | None  # None where no episode is playing
    backdrop: Sequence[Shape]
    tracks: Mapping[Role, Track]
    panels: Sequence[Panel]
    marks: Sequence[tuple[int, str, Role]] = ()
    parts_at: int | None = None
    sentences: Sequence[str] = ()  # one for each step
    header: Sequence[str] = ()
    numbers: Sequence[Sequence[Sequence[str]]] = ()  # a table's rows for each step
    timeline: Sequence[tuple[float, bool]] = ()  # each step's action, from 0 to 1, and whether it was forced
    timeline_label: str = ""
    captions: Sequence[str] = ()  # what each step is, where it is not a step of an episode
    plots: Sequence[Plot] = ()  # the view's first plot, as it stands at each step
    shot: Callable[[], str] | None = None  # how to play the real episode again, for a film of it
    film: Film | None = None  # shown in any panel that has only the real world


def now(items: Sequence[Item], step: int) -> Item:
    """A track that has ended stays at its last item."""
    return items[min(step, len(items) - 1)]
