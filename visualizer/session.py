"""One screen's state: a place, moved by controls, and turned into a view. The browser and the terminal share it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from core.errors import InputError, quoted
from core.results import Result
from core.run import Run
from core.spec import Spec
from visualizer import bundled
from visualizer.background.desk import FILE_PREFIX, Desk
from visualizer.background.room import Room
from visualizer.background.workshop import DIED, Job
from visualizer.controls import button
from visualizer.export import Subject
from visualizer.lessons import lesson_files
from visualizer.menu import menu
from visualizer.pages.compare import bundled_group, compare
from visualizer.pages.lesson import lesson_view, opening
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.pages.train import train
from visualizer.place import RUN_DEFAULTS, Place
from visualizer.view import Action, Control, View
from visualizer.wording import truth_label

DIALOGS = ("new", "fork", "files", "export", "comparison")


class Session:
    def __init__(self, room: Room, desk: Desk, link: str = "", lessons: Path | None = None) -> None:
        self.room, self.desk, self._lessons = room, desk, lessons
        self.message = ""
        self.dialog = ""  # one of DIALOGS, which each screen draws in its own way
        self.autoplay = False
        self.resume_playing = False  # play on from `place.step`, instead of pausing there
        self._controls: Mapping[str, Control] | None = None
        self.place = Place()
        self.follow(link)

    def follow(self, link: str) -> None:
        place, ignored = Place().follow(link)
        if place.page == "lessons":
            files = lesson_files(self._lessons)
            if place.lesson and place.lesson not in files:
                ignored.append(f"lesson={quoted(place.lesson)} (no such lesson)")
            name = place.lesson if place.lesson in files else next(iter(files))
            place = opening(files, name).follow(link)[0].changed({"lesson": name})
        try:
            place = place.changed({"run": self._open_linked(place.run)})
        except InputError as error:
            ignored.append(f"the run ({str(error).rstrip('.')})")
            place = place.changed(RUN_DEFAULTS | {"run": Place().run})
        if place == Place():
            place = place.follow(bundled.index()[place.run]["opening"])[0]
        self.place, self._controls = place, None
        run = self.run
        if place.moment and place.moment >= len(run.phases) and not self.desk.job(place.run):
            ignored.append(f"moment={place.moment} (the run ends at {len(run.phases) - 1})")
            self.place = place.changed({"moment": None})
        self.message = f"Part of the link was ignored: {'; '.join(ignored[:6])}." if ignored else ""

    def _open_linked(self, name: str) -> str:
        for known in (name, name.lower()):
            if self.desk.find(known):
                return known
        if name.startswith(FILE_PREFIX):
            raise InputError("It came from a file, which has to be opened again.")
        return self.desk.start(Spec.parse(name), from_link=True)

    @property
    def link(self) -> str:
        place = self.place
        if place.page == "lessons" and place.answer is None:
            return Place(page="lessons", lesson=place.lesson, present=place.present).link()
        if place.page == "lessons":
            return place.link(opening(lesson_files(self._lessons), place.lesson).changed({"lesson": ""}))
        # With nothing else to say, the link would mean the opening picture.
        return place.link() if place != Place() else place.changed({"moment": self.moment}).link()

    @property
    def run(self) -> Run:
        run = self.desk.find(self.place.run)
        if run is None:  # closed in another tab, or released while this one was away
            self.follow(self.place.link())
            return self.run
        return run

    @property
    def moment(self) -> int:
        """-1 while a new run has no phase yet."""
        last = len(self.run.phases) - 1
        return last if self.place.moment is None else min(self.place.moment, last)

    @property
    def results(self) -> list[Result]:
        if self.place.group == "yours":
            return self.desk.results
        return self.room.posted if self.place.group == "class" else bundled_group(bundled.results(), self.place.group)

    def use(self, control_id: str, value: Any = None, step: int = 0) -> None:
        """What a person does: press, choose, slide or click."""
        control = (self._controls or self.view().controls).get(control_id)
        if control is None or control.disabled or (control.options and value not in [o.value for o in control.options]):
            return
        self.message = ""
        try:
            self.apply(control.act(value, step))
        except InputError as error:
            self.message = str(error)

    def apply(self, action: Action) -> None:
        changes = dict(action)
        command = changes.pop("command", "")
        self.place, self._controls = self.place.changed({"step": None} | changes), None
        self.resume_playing = command == "play"
        self.dialog = command if command in DIALOGS else ""
        self.autoplay = command != "stop" and self.autoplay != (command == "autoplay")
        if command == "stop" and self.place.page == "compare":
            self.desk.stop_comparison()
        elif command == "stop":
            self.desk.stop(self.place.run)
        elif command == "resume":
            self.desk.resume(self.place.run)
        elif command == "post":
            own = [name for name in self.desk.runs if not name.startswith(FILE_PREFIX)]
            if not own:
                raise InputError("Train a run of your own first: New run, with a seed of your own.")
            self.room.post(self.desk.runs[self.place.run if self.place.run in own else own[-1]])

    def start(self, spec: Spec) -> None:
        self.apply(RUN_DEFAULTS | {"run": self.desk.start(spec), "page": "train", "moment": 1})

    def fork(self, spec: Spec) -> None:
        run, after = self.run, spec.stages[-1].after
        if spec.is_over(run.returns[:after]):
            raise InputError(
                f"This fork would end at once, at episode {after}. Fork from an earlier episode, "
                "or change max_episodes or stop_when_solved."
            )
        self.apply({"run": self.desk.start(spec, run), "page": "train", "moment": run.moment_after(after)})

    def open(self, run: Run) -> None:
        self.apply(
            RUN_DEFAULTS | {"run": self.desk.add(run), "page": "train" if self.place.page == "train" else "watch"}
        )

    def compare(self, specs: list[Spec]) -> None:
        self.desk.compare(specs)
        self.apply({"page": "compare", "group": "yours"})

    def view(self) -> View:
        place = self.place
        job = self.desk.comparing if place.page == "compare" else self.desk.job(place.run)
        if place.page == "lessons":
            view = lesson_view(lesson_files(self._lessons), place, self._page)
        else:
            view = self._page(place)
        run, notice, self.desk.notice = self.run, self.desk.notice, ""
        self.message = self.message or notice
        on_a_run = place.page in RUN_PAGES
        trouble = run.ending if on_a_run and (run.ending == DIED or run.ending.startswith("Diverged")) else ""
        # Watch and Inspect do not change as a run grows, and asking again would recompute them for nothing.
        live = job and (place.page in ("train", "compare") or place.moment is None or place.moment >= self.moment)
        view = replace(
            view,
            menu=menu(place, self.desk.runs, self._lessons),
            badge=truth_label(run.spec.truths) if on_a_run else "",
            status=self._status(job) if job and live else "",
            message=self.message or view.message or trouble,
            refresh=self._refresh(job if live else None),
        )
        self._controls = view.controls
        return view

    def subject(self) -> Subject:
        """This view, for export."""
        if self.place.page == "compare":
            return Subject(self.view(), self.place, results=self.results)
        return Subject(self.view(), self.place, self.run)

    def _page(self, place: Place) -> View:
        if place.page == "compare":
            return compare(self.results, place, self.desk.limits.classroom, bool(self.desk.comparing))
        run, moment, training = self.run, self.moment, bool(self.desk.job(place.run))
        if moment < 0:
            toolbar = [
                button("stop", "Stop", {"command": "stop"}, "x")
                if training
                else button("finish", "Train", {"command": "resume"})
            ]
            return View(
                "blank", toolbars=[toolbar], sentence="Waiting for the first phase…" if training else run.ending
            )
        if place.page == "train":
            self.autoplay &= training or moment < len(run.phases) - 1
            return train(run, moment, place, self.desk.original_of(run.spec), training, self.autoplay)
        try:
            return RUN_PAGES[place.page](run, moment, place)
        except InputError as error:
            plain = place.changed({"start": "", "forced": "", "truth": "none"})
            if plain == place:
                return View("blank", sentence=str(error))
            self.place = plain.changed({"page": self.place.page})
            self.message = f"Part of the link was ignored: {error}"
            return self._page(plain)

    def _refresh(self, job: Job | None) -> float:
        """Seconds until there may be something new to show; 0 for never."""
        if job is None:
            return 2 if (self.place.page, self.place.group) == ("compare", "class") else 0
        if self.moment < 1 and job.state == "training":
            return 0.1
        return 1 if self.desk.limits.classroom else 0.5

    def _status(self, job: Job) -> str:
        position = self.desk.workshop.place_in_queue(job)
        waiting = f"Number {position} in the queue" if position else ""
        if self.place.page == "compare":
            return f"{len(self.desk.results)} of {self.desk.planned} runs done. {waiting}".strip()
        return waiting or f"Training: real episode {len(job.run.acts)}"
