"""Marking a folder of answers. It runs them, so it is for code that you trust."""

import _thread
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Timer
from typing import Any, NamedTuple

from ..errors import InputError
from ..parts.loading import Part, defined_in
from ..parts.seeding import seeded
from ..parts.snapshot import read
from ..tasks.faults import where_in_their_code
from ..tasks.source import is_unwritten
from .exercises import EXERCISES

MOST_SECONDS, MOST_SECONDS_TO_LOAD = 5, 30


class Mark(NamedTuple):
    exercise: str
    passed: bool
    message: str


def marks(folder: Path) -> list[Mark]:
    snapshot = read(folder)
    try:
        with _time_limit(MOST_SECONDS_TO_LOAD):
            answers = defined_in(snapshot)
    except InputError as error:
        return [Mark(exercise, False, str(error)) for exercise in EXERCISES]
    # A folder that was handed out before the last exercise existed has no stub for it.
    asked = [exercise for exercise in EXERCISES if exercise in answers or exercise != "planning_update"]
    return [mark(exercise, answers.get(exercise)) for exercise in asked]


def mark(exercise: str, answer: Callable[..., Any] | None) -> Mark:
    if answer is None or is_unwritten(answer):
        return Mark(exercise, False, "Not written yet, so runs use Dreampole's stock part.")
    try:
        with _time_limit(MOST_SECONDS), seeded(0), warnings.catch_warnings(action="ignore"):
            EXERCISES[exercise](Part(exercise, answer))
    except InputError as error:
        return Mark(exercise, False, str(error))
    return Mark(exercise, True, "Right.")


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """It raises KeyboardInterrupt, which an endless loop's `except Exception` cannot swallow."""
    late = Event()

    def interrupt() -> None:
        late.set()
        _thread.interrupt_main()

    (timer := Timer(seconds, interrupt)).start()
    try:
        yield
    except KeyboardInterrupt as error:
        if not late.is_set():
            raise
        raise InputError(f"It was still running after {seconds} seconds.{where_in_their_code(error)}") from None
    finally:
        timer.cancel()
