"""One screen's state: a place, moved by controls, and turned into a view. The browser and the terminal share it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from core.errors import InputError
from core.experiments.comparison import parse_methods
from core.experiments.results import Result
from core.parts.kinds import DIGEST, PREFIX, STOCK, part_items, split_parts
from core.recording.status import Status
from core.run import Run
from core.settings import Value
from core.spec import Spec
from visualizer import bundled
from visualizer.jobs.comparison import Comparison
from visualizer.jobs.pool import Job
from visualizer.jobs.room import Room
from visualizer.jobs.store import FILE_PREFIX, forked
from visualizer.jobs.visitor import Visitor
from visualizer.pages.compare import bundled_group, compare
from visualizer.pages.lesson import lesson_view
from visualizer.pages.lesson_files import lesson_files
from visualizer.pages.run_pages import RUN_PAGES, train
from visualizer.state.links import arrive, keeping_the_run, link_to, start_comparison, typed_comparison
from visualizer.state.menu import menu
from visualizer.views.actions import Action, Command, Dialog, go, jump
from visualizer.views.controls import button
from visualizer.views.place import OWN_COMPARISON, RUN_DEFAULTS, Place, opening_of
from visualizer.views.view import Control, View
from visualizer.views.wording import parts_label, truth_label

NAVIGATION = ("page", "run", "view", "group", "lesson", "answer")  # a change in any is one that Back undoes


class Session:
    def __init__(self, room: Room, visitor: Visitor, link: str = "", lessons: Path | None = None) -> None:
        self.room, self.visitor, self._lessons = room, visitor, lessons
        self.message = ""
        self.dialog: Dialog | None = None
        self.autoplay = False
        self.resume_playing = False  # play on from `place.step`, instead of pausing there
        self.jumps = 0  # how many moves there have been that Back should undo
        self._controls: Mapping[str, Control] | None = None
        self.place = opening_of(bundled.OPENING)
        self.follow(link)

    def follow(self, link: str) -> None:
        place, ignored = arrive(link, self.visitor, self._lessons)
        if not place.methods:
            place = place.changed(self.place.model_dump(include=set(OWN_COMPARISON)))
        self._move(keeping_the_run(place, self.place, link) if self.visitor.store.find(self.place.run) else place)
        self.dialog, self.autoplay, self.resume_playing = None, False, False
        self.message = f"Part of the link was ignored: {'; '.join(ignored[:6])}." if ignored else ""

    def catch_up(self) -> None:
        """Take in what has happened elsewhere. A screen calls this before it asks for a view."""
        store = self.visitor.store
        if store.find(self.place.run) is not self.run:  # closed in another tab, or released while this one was away
            self.follow(self.place.link())
        self.message, store.notice = self.message or store.notice, ""
        self.autoplay &= bool(store.job(self.place.run)) or self.moment < len(self.run.phases) - 1

    def _move(self, place: Place) -> None:
        run = self.visitor.store.find(place.run)
        if run is None:
            raise InputError("That run has been closed.")
        self.place, self.run, self._controls = place, run, None

    @property
    def link(self) -> str:
        return link_to(self.place, self.moment, self._lessons)

    @property
    def moment(self) -> int:
        """-1 while a new run has no phase yet."""
        last = len(self.run.phases) - 1
        return last if self.place.moment is None else min(self.place.moment, last)

    @property
    def comparison(self) -> Comparison | None:
        """The one that this place names, or else the visitor's latest."""
        comparisons = self.visitor.comparisons
        return (
            comparisons.get(typed_comparison(self.place))
            if self.place.methods
            else next(reversed(comparisons.values()), None)
        )

    @property
    def results(self) -> list[Result]:
        if self.place.group == "yours":
            return self.comparison.results.copy() if self.comparison else []
        return self.room.chart.results if self.place.group == "class" else bundled_group(self.place.group)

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
            self.place, self.resume_playing = self.place.changed({"step": None}), False

    def apply(self, action: Action) -> None:
        before, command = self.place, action.command
        self._move(before.changed({"step": None, **action.changes}))
        if self.place.group == "yours" and not self.place.methods and self.visitor.comparisons:
            latest = next(reversed(self.visitor.comparisons))
            self._move(self.place.changed(dict(zip(OWN_COMPARISON, latest, strict=True))))
        self.jumps += action.jump or any(getattr(before, name) != getattr(self.place, name) for name in NAVIGATION)
        self.resume_playing, self.dialog = command is Command.PLAY, action.dialog
        self.autoplay = command is not Command.STOP and self.autoplay != (command is Command.AUTOPLAY)
        store, comparison = self.visitor.store, self.comparison if self.place.page == "compare" else None
        match command:
            case Command.STOP if comparison:
                comparison.stop()
            case Command.STOP:
                store.stop(self.place.run)
            case Command.RESUME if comparison:
                start_comparison(self.visitor, *typed_comparison(self.place))
            case Command.RESUME:
                store.resume(self.place.run)
            case Command.POST:
                own = [name for name in store.runs if not name.startswith(FILE_PREFIX)]
                if not own:
                    raise InputError("Train a run of your own first: New run, with a seed of your own.")
                self.room.chart.post(store.runs[self.place.run if self.place.run in own else own[-1]])

    def start(self, spec: Spec) -> None:
        self._train(spec.text, RUN_DEFAULTS | {"moment": 1})

    def fork(self, changes: Mapping[str, Value]) -> None:
        """Go on from the end of the current real episode, with other settings or physics."""
        run, after = self.run, self.run.phases[self.moment].episode
        name, spec = forked(self.place.run, run.spec, after, changes)
        if name.endswith(f",after={after}") and run.spec.stages[-1].after <= after:
            raise InputError(
                "This fork changes nothing, so it would repeat the same run. Change a setting or the physics."
            )
        if spec.is_over(run.returns[:after]):
            raise InputError(
                f"This fork would end at once, at episode {after}. Fork from an earlier episode, "
                "or change max_episodes or stop_when_solved."
            )
        self._train(name, {"moment": run.moment_after(after)})

    def _train(self, name: str, changes: Mapping[str, Any]) -> None:
        name = self.visitor.store.open(name)
        self.message = ""
        self.apply(Action({**changes, "run": name, "page": "train"}, Command.RESUME))  # it may be here, but stopped

    def open(self, found: Run | Sequence[Result]) -> None:
        if isinstance(found, Run):
            page = "train" if self.place.page == "train" else "watch"
            self.apply(go(**RUN_DEFAULTS, run=self.visitor.store.add(found), page=page))
        else:
            self._show_comparison(self.visitor.add_results(found))

    def compare(self, task: str, methods: str, seeds: str) -> None:
        lines = [line.strip() for line in methods.lower().replace(";", "\n").splitlines() if line.strip()]
        if offered := self.room.offered_parts():  # they are named in its link, so an edit makes another comparison
            named = (split_parts(method, offered) for method in parse_methods(methods.lower()))
            lines = [" ".join([*items, *(part_items(parts) or [STOCK])]) for parts, items in named]
        typed = task, "; ".join(lines), seeds.strip().lower()
        start_comparison(self.visitor, *typed)
        self._show_comparison(typed)

    def _show_comparison(self, typed: tuple[str, str, str]) -> None:
        self.apply(jump(**dict(zip(OWN_COMPARISON, typed, strict=True)), page="compare", group="yours"))

    @property
    def typed_methods(self) -> str:
        """Those of the current comparison, as a form should offer them again."""
        methods = self.place.methods
        return "" if methods.startswith(FILE_PREFIX) else re.sub(rf" {PREFIX}\w+={DIGEST}", "", methods)

    def view(self) -> View:
        """It changes nothing but which controls `use` will find."""
        place, run, store = self.place, self.run, self.visitor.store
        job = store.job(place.run)
        if place.page == "compare":
            job = self.comparison.job if self.comparison and place.group == "yours" else None
        view = (
            lesson_view(lesson_files(self._lessons), place, self._page)
            if place.page == "lessons"
            else self._page(place)
        )
        on_a_run = place.page in RUN_PAGES
        trouble = run.ending if on_a_run and run.status in (Status.FAILED, Status.DIVERGED) else ""
        # Watch and Inspect do not change as a run grows, and asking again would recompute them for nothing.
        live = job and (place.page in ("train", "compare") or place.moment is None or place.moment >= self.moment)
        view = replace(
            view,
            menu=menu(place, store.runs, self._lessons),
            badge=truth_label(run.spec.truths) if on_a_run else "",
            parts=parts_label(run.spec) if on_a_run else "",
            status=self._status(job) if job and live else "",
            message=self.message or view.message or trouble,
            refresh=view.refresh or self._refresh(job if live else None),
        )
        self._controls = view.controls
        return view

    def _page(self, place: Place) -> View:
        if place.page == "compare":
            training = bool(place.group == "yours" and self.comparison and self.comparison.job)
            return compare(self.results, place, self.room.limits.classroom, training)
        run, moment, training = self.run, self.moment, bool(self.visitor.store.job(place.run))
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
                return train(run, moment, place, training, self.autoplay)
            return RUN_PAGES[place.page](run, moment, place)
        except InputError as error:
            return View("blank", sentence=str(error))

    def _refresh(self, job: Job | None) -> float:
        """Seconds until there may be something new to show; 0 for never."""
        if job is None:
            origin = self.place.page == "train" and self.visitor.store.job(self.place.run.rpartition(",after=")[0])
            return 2 if (self.place.page, self.place.group) == ("compare", "class") else 1 if origin else 0
        if self.moment < 1 and job.state == "training":
            return 0.1
        return 1 if self.room.limits.classroom else 0.5

    def _status(self, job: Job) -> str:
        position = self.room.pool.place_in_queue(job)
        waiting = f"Number {position} in the queue" if position else ""
        if self.place.page == "compare" and self.comparison:
            return f"{self.comparison.finished} of {len(self.comparison.results)} runs done. {waiting}".strip()
        return waiting or f"Training: real episode {len(job.run.acts)}"
