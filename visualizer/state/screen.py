"""What one screen shows: a place's page, with the menu, labels and progress around it. Nothing here moves it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from core.errors import InputError
from core.experiments.results import Result
from core.recording.status import Status
from core.run import Run
from visualizer.classroom.seat import Seat
from visualizer.pages.compare.class_chart import class_chart, on_board
from visualizer.pages.compare.page import bundled_group, compare
from visualizer.pages.lessons.files import lesson_files
from visualizer.pages.lessons.page import lesson_view
from visualizer.pages.lessons.runs import supplied
from visualizer.pages.run_pages import RUN_PAGES, train
from visualizer.pages.shared_views import shared
from visualizer.state.menu import comparison_menu, menu
from visualizer.state.room import Room
from visualizer.store.archive import LOOK_AGAIN
from visualizer.store.entry import comparison_fields, comparison_key
from visualizer.store.store import Visitor
from visualizer.views.actions import Action, Command
from visualizer.views.controls import button
from visualizer.views.place import OWN_COMPARISON, Place, first_screen
from visualizer.views.view import View
from visualizer.views.wording import parts_label, truth_label
from visualizer.workers.comparison import Comparison
from visualizer.workers.pool import Job


class Screen:
    run: Run  # the one that `place` names

    def __init__(self, room: Room, visitor: Visitor, lessons: Path | None) -> None:
        self.room, self.visitor, self.lessons = room, visitor, lessons
        self.place, self.autoplay = first_screen(), False
        self.message = self.notice = ""
        self.news: Mapping[str, str] = room.classroom.news.copy() if room.classroom else {}

    @property
    def seat(self) -> Seat | None:
        return Seat(self.room.classroom, self.visitor) if self.room.classroom else None

    @property
    def moment(self) -> int:
        """-1 while a new run has no phase yet."""
        last = len(self.run.phases) - 1
        return last if self.place.moment is None else min(self.place.moment, last)

    def with_a_comparison(self, place: Place) -> Place:
        """Yours opens on the latest."""
        unchosen = (place.page, place.group, place.methods) == ("compare", "yours", "")
        kept = self.visitor.store.listed("comparison") if unchosen else {}
        return place.changed(comparison_fields(next(reversed(kept)))) if kept else place

    @property
    def key(self) -> str:
        """The store's key for what this page shows. It is empty for bundled comparisons and the class chart."""
        if self.place.page != "compare":
            return self.place.run
        return comparison_key(self.with_a_comparison(self.place)) if self.place.group == "yours" else ""

    @property
    def comparison(self) -> Comparison | None:
        return self.visitor.store.comparison(self.key) if self.place.page == "compare" else None

    @property
    def results(self) -> list[Result]:
        if self.place.group == "yours":
            return comparison.results.copy() if (comparison := self.comparison) else []
        return on_board(self.posts, self.place) if self.place.group == "class" else bundled_group(self.place.group)

    @property
    def posts(self) -> list[Result]:
        return list(self.room.classroom.chart.posts.values()) if self.room.classroom else []

    def view(self, whole: bool = False) -> View:
        """With `whole` it waits for any instalments."""
        place, run, store, key = self.place, self.run, self.visitor.store, self.key
        job = comparison.job if (comparison := self.comparison) else store.job(key)
        # A class that looks at one picture shares it whole, where each would otherwise ask for every instalment.
        page = partial(self._page, whole=whole or place.following or bool(self.seat and place.page == "lessons"))
        view = lesson_view(lesson_files(self.lessons), place, page) if place.page == "lessons" else page(place)
        on_a_run = place.page in RUN_PAGES
        trouble = run.ending if on_a_run and run.status in (Status.FAILED, Status.DIVERGED) else ""
        elsewhere = store.trains_elsewhere(key)
        # Watch and Inspect do not change as a run grows, and asking again would recompute them for nothing.
        live = job and (place.page in ("train", "compare") or place.moment is None or place.moment >= self.moment)
        view = replace(
            view,
            menu=menu(place, run, store, self.lessons, simple=bool(view.caption)),
            badge=truth_label(run.spec.truths) if on_a_run else "",
            parts=parts_label(run.spec) if on_a_run else "",
            status=self._status(job) if job and live else "Training in another window" if elsewhere else "",
            notice=self.notice,
            message=self.message or view.message or store.warning(key) or trouble,
            refresh=view.refresh or (LOOK_AGAIN if elsewhere else self._refresh(job if live else None)),
        )
        return seat.added_to(view, place, self.news) if (seat := self.seat) else view

    def _page(self, place: Place, whole: bool) -> View:
        def make() -> View:
            view = self._compare(place) if place.page == "compare" else self._run_page(place)
            return view.finished() if whole else view

        run, classroom = self.run, self.room.classroom
        if place.page == "compare" and place.group != "yours":
            posts = classroom and place.group == "class" and (classroom, tuple(classroom.chart.posts))
            return shared((posts, place.group, place.cost, place.window, place.present, place.board), make)
        alone = self.autoplay or self.visitor.store.job(place.run) or not (place.following or supplied(place.run))
        if place.page == "compare" or alone:
            return make()
        picture = place.model_dump(exclude={"following", "join", "lesson", "answer", *OWN_COMPARISON})
        return shared((run, len(run.phases), run.status, *picture.values()), make)

    def _compare(self, place: Place) -> View:
        if place.group == "class" and self.room.classroom:
            return class_chart(self.posts, place)
        comparison = self.comparison
        view = compare(self.results, place, self.room.limits.classroom, bool(comparison and comparison.job))
        if not comparison:
            return view
        own = comparison_menu(self.key, self.visitor.store)  # one that is only lent cannot be stopped or trained
        return replace(view, toolbars=[[c for c in view.toolbars[0] if own or c.id not in ("stop", "finish")], own])

    def _run_page(self, place: Place) -> View:
        run, moment, training = self.run, self.moment, bool(self.visitor.store.job(place.run))
        if moment < 0 and training:
            stop = button("stop", "Stop", Action(command=Command.STOP), "x")
            return View("blank", [[stop]], sentence="Training is about to start…")
        if moment < 0:
            return View("blank", [[button("finish", "Train", Action(command=Command.RESUME))]], sentence=run.ending)
        try:
            if place.page == "train":
                return train(run, moment, place, training, self.autoplay)
            return RUN_PAGES[place.page](run, moment, place)
        except InputError as error:
            return View("blank", sentence=str(error))

    def _refresh(self, job: Job | None) -> float:
        """Seconds until there may be something new to show; 0 for never."""
        if job is None:  # a fork's chart also shows its parent, which may be training
            entry = self.visitor.store.archive.entries.get(self.place.run)
            return 1 if self.place.page == "train" and entry and self.visitor.store.job(entry.parent) else 0
        if self.moment < max(self.place.moment or 0, 1) and job.state == "training":
            return 0.1
        return 1 if self.room.limits.classroom else 0.5

    def _status(self, job: Job) -> str:
        position = self.room.pool.place_in_queue(job)
        waiting = f"Number {position} in the training queue" if position else ""
        if comparison := self.comparison:
            return f"{comparison.finished} of {len(comparison.results)} runs done. {waiting}".strip()
        most = job.run.spec.stages[-1].settings.max_steps
        steps = f", step {job.run.tally.real_steps:,} of at most {most:,}" if most else ""
        return waiting or f"Training: real episode {len(job.run.acts)}{steps}"
