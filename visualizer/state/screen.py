"""A session as a view: its page, with the menu, labels and progress around it."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from core.errors import InputError
from core.recording.status import Status
from visualizer.pages.compare.class_chart import class_chart
from visualizer.pages.compare.page import compare
from visualizer.pages.lessons.files import lesson_files
from visualizer.pages.lessons.page import lesson_view
from visualizer.pages.lessons.runs import supplied
from visualizer.pages.run_pages import RUN_PAGES, train
from visualizer.pages.shared_views import shared
from visualizer.state.links import typed_comparison
from visualizer.state.menu import comparison_menu, menu
from visualizer.store.runs import LOOK_AGAIN
from visualizer.views.actions import Action, Command
from visualizer.views.controls import button
from visualizer.views.place import OWN_COMPARISON, Place
from visualizer.views.view import View
from visualizer.views.wording import parts_label, truth_label
from visualizer.workers.pool import Job

if TYPE_CHECKING:
    from visualizer.state.session import Session


def view_of(session: "Session", whole: bool) -> View:
    place, run, store = session.place, session.run, session.visitor.store
    job = store.job(place.run)
    if place.page == "compare":
        job = comparison.job if (comparison := session.comparison) else None
    # A class that looks at one picture shares it whole, where each would otherwise ask for every instalment.
    page = partial(_page, session, whole=whole or place.following or bool(session.seat and place.page == "lessons"))
    view = lesson_view(lesson_files(session.lessons), place, page) if place.page == "lessons" else page(place)
    on_a_run = place.page in RUN_PAGES
    trouble = run.ending if on_a_run and run.status in (Status.FAILED, Status.DIVERGED) else ""
    elsewhere = on_a_run and not job and store.trains_elsewhere(place.run)
    # Watch and Inspect do not change as a run grows, and asking again would recompute them for nothing.
    live = job and (place.page in ("train", "compare") or place.moment is None or place.moment >= session.moment)
    view = replace(
        view,
        menu=menu(place, store, session.lessons),
        badge=truth_label(run.spec.truths) if on_a_run else "",
        parts=parts_label(run.spec) if on_a_run else "",
        status=_status(session, job) if job and live else "Training in another window" if elsewhere else "",
        notice=session.notice,
        message=session.message or view.message or trouble,
        refresh=view.refresh or (LOOK_AGAIN if elsewhere else _refresh(session, job if live else None)),
    )
    if seat := session.seat:
        view = seat.added_to(view, place, session.news)
    return view


def _page(session: "Session", place: Place, whole: bool) -> View:
    def make() -> View:
        return _made(session, place).finished() if whole else _made(session, place)

    run, classroom = session.run, session.room.classroom
    if place.page == "compare" and place.group != "yours":
        posts = classroom and place.group == "class" and (classroom, tuple(classroom.chart.posts))
        return shared((posts, place.group, place.cost, place.board), make)
    alone = session.autoplay or session.visitor.store.job(place.run) or not (place.following or supplied(place.run))
    if place.page == "compare" or alone:
        return make()
    picture = place.model_dump(exclude={"following", "join", "lesson", "answer", *OWN_COMPARISON})
    return shared((run, len(run.phases), run.status, *picture.values()), make)


def _made(session: "Session", place: Place) -> View:
    if place.page == "compare" and place.group == "class" and session.room.classroom:
        return class_chart(session.posts, place)
    if place.page == "compare":
        comparison, shelf = session.comparison, session.visitor.shelf
        view = compare(session.results, place, session.room.limits.classroom, bool(comparison and comparison.job))
        if not comparison:
            return view
        typed = typed_comparison(session.with_a_comparison(place))
        theirs = ("stop", "finish") if typed not in shelf.kept else ()  # only lent
        toolbar = [control for control in view.toolbars[0] if control.id not in theirs]
        return replace(view, toolbars=[toolbar, comparison_menu(typed, shelf.kept)])
    run, moment, training = session.run, session.moment, bool(session.visitor.store.job(place.run))
    if moment < 0:
        stop, finish = (
            button("stop", "Stop", Action(command=Command.STOP), "x"),
            button("finish", "Train", Action(command=Command.RESUME)),
        )
        return View(
            "blank",
            [[stop if training else finish]],
            sentence="Waiting for the first phase…" if training else run.ending,
        )
    try:
        if place.page == "train":
            return train(run, moment, place, training, session.autoplay)
        return RUN_PAGES[place.page](run, moment, place)
    except InputError as error:
        return View("blank", sentence=str(error))


def _refresh(session: "Session", job: Job | None) -> float:
    """Seconds until there may be something new to show; 0 for never."""
    if job is None:
        origin = session.place.page == "train" and session.visitor.store.job(session.place.run.rpartition(",after=")[0])
        return 1 if origin else 0
    if session.moment < 1 and job.state == "training":
        return 0.1
    return 1 if session.room.limits.classroom else 0.5


def _status(session: "Session", job: Job) -> str:
    position = session.room.pool.place_in_queue(job)
    waiting = f"Number {position} in the queue" if position else ""
    if session.place.page == "compare" and session.comparison:
        return f"{session.comparison.finished} of {len(session.comparison.results)} runs done. {waiting}".strip()
    return waiting or f"Training: real episode {len(job.run.acts)}"
