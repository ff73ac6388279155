"""Something that plays, step by step: the frames of one or two worlds, and all that follows the step."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from core.tasks.shapes import Box, Shape
from visualizer.views.frames import Frames
from visualizer.views.grid import Grid
from visualizer.views.plot import Plot
from visualizer.views.theme import Role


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
    click: str = ""  # the control that a click's (x, y) goes to


@dataclass
class Images:
    frames: Frames
    status: Sequence[str]


@dataclass
class Panel:
    title: str
    role: Role
    layers: Sequence[tuple[Role, bool]]  # (track, as a ghost), back to front
    gauge: Sequence[tuple[float, str]] = ()  # the terminal probability of the step that led to each frame
    gauge_label: str = ""
    chart: Chart | None = None
    note: str = ""  # how to read the picture, where there is no gauge
    grid: Grid | None = None  # like a chart, it takes the place of the scene
    images: Images | None = None  # and so do these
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
    sentences: Sequence[str] = ()  # one for each step, or one for all
    header: Sequence[str] = ()
    numbers: Sequence[Sequence[Sequence[str]]] = ()  # a table's rows for each step
    titles: Sequence[str] = ()  # for each step, what that table is about
    details: Sequence[Sequence[str]] = ()  # for each step, lines to put under that table
    loops: bool = True  # whether it starts again after its end
    timeline: Sequence[tuple[float, bool]] = ()  # each step's action, from 0 to 1, and whether it was forced
    timeline_label: str = ""
    captions: Sequence[str] = ()  # what each step is, where it is not a step of an episode
    plots: Sequence[Plot] = ()  # the view's first plot, as it stands at each step
    shot: Callable[[], str] | None = None  # how to play the real episode again, for a film of it
    film: Film | None = None  # shown in any panel that has only the real world

    @property
    def has_grids(self) -> bool:
        return any(panel.grid for panel in self.panels)

    @property
    def has_images(self) -> bool:
        return any(panel.images for panel in self.panels)


def picture_player(identity: str, steps: int, rate: float, panels: Sequence[Panel], **details: Any) -> Player:
    """For grids or images, which hold their own frames and so need no tracks."""
    return Player(identity, steps, rate, (0, 0, 1, 1), (), {}, panels, **details)


def offering(player: Player, controls: Container[str]) -> Player:
    """An export or the site lacks some controls. Its pictures must not ask for clicks that would do nothing."""

    def offered(panel: Panel) -> Panel:
        if panel.chart and panel.chart.click not in controls:
            return replace(panel, chart=replace(panel.chart, click=""))
        if not panel.grid or panel.grid.click in controls:
            return panel
        return replace(panel, grid=replace(panel.grid, click=""), note="" if panel.grid.drags else panel.note)

    details = [
        [line for line in lines if "select" in controls or not line.startswith("Click")] for lines in player.details
    ]
    return replace(player, panels=list(map(offered, player.panels)), details=details)


def now[Item](items: Sequence[Item], step: int) -> Item:
    """A track that has ended stays at its last item."""
    return items[min(step, len(items) - 1)]
