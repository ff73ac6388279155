"""From the teacher's place to a slide, and from a slide to a student's place."""

from pathlib import Path
from typing import TypeVar

from core.run import Run
from visualizer import bundled
from visualizer.classroom.classroom import Slide
from visualizer.classroom.seat import Seat
from visualizer.pages.lessons.files import lesson_files
from visualizer.pages.lessons.page import poll_of
from visualizer.pages.lessons.runs import supplied
from visualizer.state.links import shows_a_run, typed_comparison
from visualizer.store.visitor import Visitor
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
    if place.page == "lessons" and place.answer is not None:  # judged by one's own vote
        poll = poll_of(lesson_files(lessons), place.lesson)
        vote = poll and seat.own_vote(poll)
        place = place.changed({"answer": -1 if vote is None else vote})
    return place
