"""From the teacher's place to a slide, and from a slide to a student's place."""

from pathlib import Path

from core.run import Run
from visualizer import bundled
from visualizer.jobs.classroom import Slide
from visualizer.jobs.comparison import Comparison
from visualizer.jobs.visitor import Visitor
from visualizer.pages.lesson import poll_of
from visualizer.pages.lesson_files import lesson_files
from visualizer.pages.lesson_runs import supplied
from visualizer.state.links import shows_a_run, typed_comparison
from visualizer.state.seat import Seat
from visualizer.views.place import RUN_DEFAULTS, Place


def slide_of(place: Place, playing: bool, run: Run, comparison: Comparison | None) -> Slide:
    own = run if shows_a_run(place) and not supplied(place.run) else None
    comparison = comparison if place.page == "compare" else None
    return Slide(place, playing, own, comparison, (own and len(own.phases), comparison and comparison.finished))


def may_have_grown(slide: Slide | None, place: Place) -> bool:
    """Whether a teacher's tab that only asked for progress should show its slide again."""
    return bool(slide and (slide.run or slide.comparison) and slide.place.changed({"step": place.step}) == place)


def place_of(slide: Slide, seat: Seat, visitor: Visitor, lessons: Path | None) -> Place:
    """The teacher's own run or comparison is lent, and not trained again."""
    place = slide.place.changed({"present": False, "following": True})
    visitor.store.lent = {place.run: slide.run} if slide.run else {}
    visitor.shelf.lent = {typed_comparison(place): slide.comparison} if slide.comparison else {}
    if not (slide.run or supplied(place.run)):
        place = place.changed(RUN_DEFAULTS | {"run": bundled.OPENING})
    if place.page == "lessons" and place.answer is not None:  # judged by one's own vote
        poll = poll_of(lesson_files(lessons), place.lesson)
        vote = poll and seat.own_vote(poll)
        place = place.changed({"answer": -1 if vote is None else vote})
    return place
