"""What stands beside a lesson's text: the situation that it asks about, and then the evidence for its answer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from core.errors import InputError, pick
from visualizer.pages.compare.page import bundled_group, compare
from visualizer.pages.lessons.files import Lesson, filled
from visualizer.pages.lessons.runs import supplied
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.views import scene
from visualizer.views.place import Place
from visualizer.views.view import View


def bundled_view(place: Place) -> View:
    if place.page == "compare":
        return compare(bundled_group(place.group), place)
    if not (run := supplied(place.run)):
        raise InputError("Its run file has gone.")
    moment = len(run.phases) - 1 if place.moment is None else place.moment
    if moment >= len(run.phases):
        raise InputError(f"The run {place.run} has no moment {moment}.")
    return RUN_PAGES[place.page](run, moment, place).finished()


def parts_of(view: View) -> list[str]:
    return ["player", "table", "meters", "sentence", *(plot.name for plot in view.all_plots)]


def evidence(view: View, show: Sequence[str]) -> View:
    """Only the named parts of a view. If the learner has moved to where they are not, all that fits."""
    if not (show and set(show) <= set(parts_of(view))):
        if not view.diagram and view.layout != "grid":
            return view
        show = parts_of(view)
    if view.layout == "blank":
        return view
    plots, player = [plot for plot in view.all_plots if plot.name in show], None
    if view.player and "player" in show:
        moving = view.player.plots if plots and plots[0] is view.plots[0] else ()  # they stand for its first plot
        sentences = view.player.sentences if "sentence" in show else ()
        details = view.player.details if "table" in show else ()
        player = replace(view.player, numbers=(), details=details, sentences=sentences, plots=moving)
    return View(
        "evidence",
        toolbars=view.toolbars,
        player=player,
        plots=plots,
        table=view.table if "table" in show else None,
        meters=view.meters if "meters" in show else (),
        sentence=view.sentence if "sentence" in show else "",
        caveats=view.caveats,
        notes=view.notes,
        refresh=view.refresh,
        whole=view.whole and (lambda: evidence(view.finished(), show)),
    )


def situation(lesson: Lesson, answer: View) -> View:
    if lesson.ask:
        asked = evidence(bundled_view(lesson.ask), lesson.show)
        return replace(asked, toolbars=(), plots=[replace(plot, click="") for plot in asked.plots], sentence="")
    if answer.before:
        return answer.before()
    if answer.player and answer.player.box:
        return View("evidence", player=scene.first_frame(answer.player))
    return View("blank")


@lru_cache(maxsize=64)
def prepared(lesson: Lesson) -> tuple[Mapping[str, str], View]:
    """Its numbers, which its text keeps however the learner then moves the controls, and its situation.

    A lesson that asks its view for something that it does not have is refused.
    """
    try:
        view = bundled_view(lesson.place)
        for control in lesson.controls:
            pick("control", control, view.controls)
        for part in lesson.show:
            pick("part to show", part, parts_of(view))
        filled("\n".join([lesson.question, *lesson.answers, lesson.explanation, lesson.exercise]), view.facts)
        return view.facts, situation(lesson, view)
    except InputError as error:
        raise InputError(f"{lesson.name}: {error}") from None
