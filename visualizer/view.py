"""What is on the screen, as plain data. The browser and the terminal both paint a `View`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from core.tasks.shapes import Box, Shape
from visualizer.plot import Plot
from visualizer.theme import Role

# What using a control does: changes to the `Place`, and perhaps a "command" for the session.
Action = Mapping[str, Any]


class Option(NamedTuple):
    value: str
    label: str
    hint: str = ""


@dataclass
class Control:
    id: str
    kind: Literal["button", "tabs", "menu", "slider", "hidden"]
    label: str
    act: Callable[[Any, int], Action]  # (the chosen value, the player's step)
    keys: Sequence[str] = ()  # tabs or a menu: the next option, or with pageup the one before; a slider: down, up
    hint: str = ""
    value: str | float | bool | None = None  # a button with a true value is lit
    options: Sequence[Option] = ()
    span: tuple[float, float, float] = (0, 1, 1)  # a slider's low, high and step
    text: str = ""  # a slider's value in words
    disabled: bool = False


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Meter(NamedTuple):
    label: str
    share: float
    text: str
    role: Role


@dataclass
class Track:
    """One world's episode. Index 0 is the start; a track holds its last frame once it is over."""

    frames: Sequence[Sequence[Shape]]
    status: Sequence[str]  # the action about to be taken, or why there is nothing more to see
    close_ups: Sequence[Box]  # empty if the whole view will do on a coarse screen


@dataclass
class Panel:
    title: str
    role: Role
    layers: Sequence[tuple[Role, bool]]  # (track, as a ghost), back to front
    gauge: Sequence[float] = ()  # the terminal probability of the step that led to each frame
    gauge_label: str = ""


@dataclass
class Player:
    identity: str  # changes when the episode does
    steps: int
    steps_per_second: float
    box: Box | None  # None for a task without a picture
    backdrop: Sequence[Shape]
    tracks: Mapping[Role, Track]
    panels: Sequence[Panel]
    marks: Sequence[tuple[int, str, Role]] = ()
    parts_at: int | None = None
    sentences: Sequence[str] = ()  # one for each step
    header: Sequence[str] = ()
    numbers: Sequence[Sequence[Sequence[str]]] = ()  # a table's rows for each step
    timeline: Sequence[tuple[float, bool]] = ()  # each step's action, from 0 to 1, and whether it was forced


@dataclass
class Diagram:
    """The loop, with names from `visualizer.diagram`."""

    title: str
    busy: Sequence[str]  # boxes in use
    learning: Sequence[str]  # networks that change
    flows: Sequence[str]  # arrows that carry data
    meters: Sequence[Meter]


@dataclass
class LessonText:
    """All but the title are Markdown."""

    title: str
    question: str
    verdict: str = ""
    explanation: str = ""
    exercise: str = ""
    terms: Sequence[tuple[str, str]] = ()
    controls: Sequence[Control] = ()  # the answers, then previous and next


@dataclass
class View:
    layout: Literal["watch", "train", "inspect", "compare", "blank"]
    toolbars: Sequence[Sequence[Control]] = ()
    player: Player | None = None
    plots: Sequence[Plot] = ()
    table: Table | None = None
    meters: Sequence[Meter] = ()
    sentence: str = ""
    click_hint: str = ""  # for screens whose charts can be clicked
    diagram: Diagram | None = None
    curve: Plot | None = None  # return by real episode, on Train
    counts: Sequence[tuple[str, str]] = ()
    notes: Sequence[str] = ()  # formulas and misreadings, shown on request
    facts: Mapping[str, str] = field(default_factory=dict)  # this view's numbers by name, for lessons
    data: Callable[[], Sequence[Sequence[Any]]] | None = None  # a header and rows, for CSV
    lesson: LessonText | None = None
    menu: Sequence[Control] = ()  # pages, runs and files
    badge: str = ""  # a warning that belongs to the run
    status: str = ""  # what is happening in the background
    message: str = ""  # what went wrong, or was ignored
    refresh: float = 0  # seconds until the screen should ask again
    advance: str = ""  # autoplay: the control to press once this has been seen

    @property
    def controls(self) -> dict[str, Control]:
        rows = [self.menu, *self.toolbars, self.lesson.controls if self.lesson else ()]
        return {control.id: control for row in rows for control in row}
