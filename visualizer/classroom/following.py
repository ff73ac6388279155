"""From the teacher's place to a slide, and from a slide to a student's place."""

from pathlib import Path

from core.run import Run
from visualizer import bundled
from visualizer.classroom.classroom import Slide
from visualizer.classroom.seat import Seat
from visualizer.pages.lessons.files import lesson_files
from visualizer.pages.lessons.page import poll_of, revealing
from visualizer.pages.lessons.runs import supplied
from visualizer.store.entry import comparison_key
from visualizer.store.store import Store
from visualizer.views.actions import Action, go
from visualizer.views.place import RUN_DEFAULTS, Place
from visualizer.workers.comparison import Comparison

MOST_LENT = 4  # the student's other tabs may still be looking at the earlier ones


def slide_of(place: Place, playing: bool, run: Run, comparison: Comparison | None) -> Slide:
    own = run if place.shows_a_run and not supplied(place.run) else None
    comparison = comparison if place.page == "compare" else None
    return Slide(place, playing, own, comparison, (own and len(own.phases), comparison and comparison.finished))


def place_of(slide: Slide, seat: Seat, store: Store, lessons: Path | None) -> Place:
    """The teacher's own run or comparison is lent, and not trained again."""
    place = slide.place.changed({"present": False, "following": True})
    for key, item in ((place.run, slide.run), (comparison_key(place), slide.comparison)):
        if item:
            store.lent = dict([*(pair for pair in store.lent.items() if pair[0] != key), (key, item)][-MOST_LENT:])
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
