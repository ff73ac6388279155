"""What is on the screen, as plain data. The browser and the terminal both paint a `View`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from visualizer.glossary import terms_among
from visualizer.views.actions import Action
from visualizer.views.diagram import Diagram, Listing, Schedule
from visualizer.views.playback import Player
from visualizer.views.plot import Plot
from visualizer.views.theme import Role


class Option(NamedTuple):
    value: str
    label: str
    hint: str = ""
    group: str = ""  # the heading that it stands under
    picture: str = ""  # this and the next are for a card: a data address, and a line of small print
    note: str = ""


class Span(NamedTuple):
    text: str
    role: Role | None = None  # its colour


@dataclass
class Control:
    id: str
    kind: Literal["button", "tabs", "menu", "slider", "strip", "cards", "hidden"]
    label: str
    act: Callable[[Any, int], Action]  # (the chosen value, the player's step)
    # On tabs or a menu, a key chooses the next option. On a slider, the first key lowers it and the second raises it.
    keys: Sequence[str] = ()
    hint: str = ""
    value: str | float | bool | None = None  # a button with a true value is lit
    options: Sequence[Option] = ()
    span: tuple[float, float, float] = (0, 1, 1)  # a slider's low, high and step
    text: str = ""  # a slider's value in words
    disabled: bool = False
    weight: Literal["usual", "primary", "quiet", "chip", "spare"] = "usual"  # a spare one is not painted
    schedule: Schedule | None = None  # what a strip, which is a slider over real episodes, shows


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Meter(NamedTuple):
    label: str
    share: float
    text: str
    role: Role


class Poll(NamedTuple):
    question: str  # what its votes are filed under
    answers: Sequence[str]
    right: int


class Invitation(NamedTuple):
    """How students join, for the projector."""

    address: str
    picture: str  # its QR code, as a data address


@dataclass
class LessonText:
    """Its texts are Markdown, and so are the labels of the answers."""

    title: str
    question: str
    verdict: str = ""
    verdict_role: Role = "neutral"  # the colour of the bar beside it
    explanation: str = ""
    exercise: str = ""
    terms: Sequence[tuple[str, str]] = ()
    answers: Sequence[Control] = ()
    moves: Sequence[Control] = ()  # the lesson menu, back and next
    poll: Poll | None = None
    tally: str = ""  # how the class's vote stands
    votes: Sequence[Meter] = ()


@dataclass
class View:
    layout: Literal["watch", "train", "inspect", "compare", "grid", "evidence", "contents", "blank"]
    toolbars: Sequence[Sequence[Control]] = ()
    player: Player | None = None
    plots: Sequence[Plot] = ()
    table: Table | None = None
    meters: Sequence[Meter] = ()
    caption: Sequence[Span] = ()  # what the picture is, for a newcomer
    sentence: str = ""
    caveats: Sequence[str] = ()  # what must be known to read the numbers rightly; exports carry them too
    diagram: Diagram | None = None
    code: Sequence[Listing] = ()
    later_code: tuple[int, Sequence[Listing]] | None = None  # it replaces `code` from that step of the player on
    curve: Plot | None = None  # return by real episode, on Train
    counts: Sequence[tuple[str, str]] = ()
    outcomes: Sequence[tuple[str, str]] = ()  # of the run, and of any that it was forked from
    notes: Sequence[str] = ()  # formulas and misreadings, shown on request
    facts: Mapping[str, str] = field(default_factory=dict)  # this view's numbers by name, for lessons
    data: Callable[[], Sequence[Sequence[Any]]] | None = None  # a header and rows, for CSV
    before: Callable[[], View] | None = None  # the same situation, stopped before its outcome, for lessons
    whole: Callable[[], View] | None = None  # if this is only the beginning, and more is on its way: all of it
    lesson: LessonText | None = None
    menu: Sequence[Control] = ()  # pages, runs and files
    badge: str = ""  # a warning that belongs to the run
    parts: str = ""  # which of the run's parts are a learner's own
    status: str = ""  # what is happening in the background
    message: str = ""  # what went wrong, or was ignored
    notice: str = ""  # what went right
    invitation: Invitation | None = None
    news: Mapping[str, str] = field(default_factory=dict)  # the screen should ask again when the server's differs
    leading: bool = False  # others follow this screen, so it should report its pauses
    refresh: float = 0  # seconds until the screen should ask again
    advance: str = ""  # autoplay: the control to press once this has been seen

    def finished(self) -> View:
        return self.whole() if self.whole else self

    @property
    def all_plots(self) -> list[Plot]:
        return [*self.plots, self.curve] if self.curve else list(self.plots)

    @property
    def terms(self) -> dict[str, str]:
        """The glossary's entries for the terms on this screen."""
        texts = [self.sentence, *self.caveats, *self.notes, *(span.text for span in self.caption)]
        texts += [f"{plot.title} {plot.meaning}" for plot in self.all_plots]
        texts += [*(self.player.sentences[:2] if self.player else ()), *(self.table.header if self.table else ())]
        texts += self.diagram.titles.values() if self.diagram else ()
        return terms_among([*texts, *(control.label for row in self.toolbars for control in row)])

    @property
    def controls(self) -> dict[str, Control]:
        lesson = [self.lesson.moves, self.lesson.answers] if self.lesson else []
        return {control.id: control for row in (self.menu, *lesson, *self.toolbars) for control in row}
