"""What using a control does."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any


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


@dataclass(frozen=True)
class Action:
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the `Place`
    command: Command | None = None
    dialog: Dialog | None = None
    jump: bool = False  # Back should undo it, as it does a change of page


def go(**changes: Any) -> Action:
    return Action(changes)


def jump(**changes: Any) -> Action:
    return Action(changes, jump=True)
