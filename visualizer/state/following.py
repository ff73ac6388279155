"""From the teacher's place to a slide, and from a slide to a student's place."""

from pathlib import Path
from typing import TypeVar

from core.run import Run
from visualizer import bundled
from visualizer.classroom.classroom import Slide
from visualizer.classroom.seat import Seat
from visualizer.pages.lessons.files import lesson_files
from visualizer.pages.lessons.page import poll_of, revealing
from visualizer.pages.lessons.runs import supplied
from visualizer.state.links import shows_a_run, typed_comparison
from visualizer.store.visitor import Visitor
from visualizer.views.actions import Action, go
from visualizer.views.place import RUN_DEFAULTS, Place
from visualizer.workers.comparison import Comparison

MOST_LENT = 4  # the student's other tabs may still be looking at the earlier ones
Key = TypeVar("Key")
Lent = TypeVar("Lent")


def _with_latest(lent: dict[Key, Lent], key: Key, latest: Lent) -> dict[Key, Lent]:
    return dict([*(pair for pair in lent.items() if pair[0] != key), (key, latest)][-MOST_LENT:])


def slide_of(place: Place, playing: bool, run: Run, comparison: Comparison | None) -> Slide:
    own = run if shows_a_run(place) and not supplied(place.run) else None
    comparison = comparison if place.page == "compare" else None
    return Slide(place, playing, own, comparison, (own and len(own.phases), comparison and comparison.finished))


def place_of(slide: Slide, seat: Seat, visitor: Visitor, lessons: Path | None) -> Place:
    """The teacher's own run or comparison is lent, and not trained again."""
    place = slide.place.changed({"present": False, "following": True})
    if slide.run:
        visitor.store.lent = _with_latest(visitor.store.lent, place.run, slide.run)
    if slide.comparison:
        visitor.shelf.lent = _with_latest(visitor.shelf.lent, typed_comparison(place), slide.comparison)
    if not (slide.run or supplied(place.run)):
        place = place.changed(RUN_DEFAULTS | {"run": bundled.OPENING})
    revealed = place.page == "lessons" and place.answer is not None
    return place.changed({"answer": _own_answer(place, seat, lessons)}) if revealed else place


def lesson_move(place: Place, waiting: bool, seat: Seat, lessons: Path | None) -> Action | None:
    """A student who is not following still gets the teacher's reveal, and returns to a question that is asked again."""
    revealed = seat.teachers_answer(place.lesson)
    if revealed is None or seat.teaching or place.following or place.page != "lessons":
        return None
    if revealed:
        return revealing(lesson_files(lessons), place.lesson, _own_answer(place, seat, lessons)) if waiting else None
    return go(answer=None) if place.answer is not None and _own_answer(place, seat, lessons) < 0 else None


def _own_answer(place: Place, seat: Seat, lessons: Path | None) -> int:
    """The student's vote as it stands now, or -1 for none."""
    vote = (poll := poll_of(lesson_files(lessons), place.lesson)) and seat.own_vote(poll)
    return -1 if vote is None else vote
