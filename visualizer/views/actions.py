"""What using a control does."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple


class Command(Enum):
    PLAY = auto()  # from the place's step, instead of pausing there
    AUTOPLAY = auto()
    STOP = auto()
    RESUME = auto()
    POST = auto()
    VOTE = auto()
    ASK_AGAIN = auto()


class Dialog(StrEnum):
    """Each screen draws these in its own way."""

    NEW = auto()
    FORK = auto()
    COMPARISON = auto()
    FILES = auto()
    EXPORT = auto()
    RENAME = auto()
    DELETE = auto()
    CLASS = auto()


class Redrawn(NamedTuple):
    """A maze that has been drawn on."""

    after: int  # the last real episode in the old one
    changes: Mapping[str, bool | int | float | str]  # its physics, and the settings that give it time to learn


@dataclass(frozen=True)
class Action:
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the `Place`
    command: Command | None = None
    dialog: Dialog | None = None
    jump: bool = False  # Back should undo it, as it does a change of page
    redrawn: Redrawn | None = None


def go(**changes: Any) -> Action:
    return Action(changes)


def jump(**changes: Any) -> Action:
    return Action(changes, jump=True)
