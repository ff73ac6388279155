"""One screen's state: a place, moved by controls. The browser and the terminal share it."""

import re
from collections.abc import Mapping, Sequence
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
from visualizer.classroom.classroom import Slide
from visualizer.classroom.seat import Seat
from visualizer.pages.compare.class_chart import on_board
from visualizer.pages.compare.page import bundled_group
from visualizer.pages.lessons.files import lesson_files
from visualizer.pages.lessons.page import poll_of
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.state import following
from visualizer.state.links import arrive, keeping_the_run, link_to, start_comparison, typed_comparison
from visualizer.state.room import Room
from visualizer.state.screen import view_of
from visualizer.store.comparisons import Typed
from visualizer.store.names import FILE_PREFIX, forked
from visualizer.store.visitor import Visitor
from visualizer.views.actions import Action, Command, Dialog, go, jump
from visualizer.views.place import OWN_COMPARISON, RUN_DEFAULTS, Place, comparison_fields, opening_of, parameters
from visualizer.views.view import Control, View
from visualizer.workers.comparison import Comparison

TEACHING = "You are the teacher in this browser. Students who follow will see whatever you show."
TRAINED_BEFORE = "You have trained this run before, and here it is. To train it afresh, delete it from the run menu."


class Session:
    def __init__(
        self, room: Room, visitor: Visitor, link: str = "", lessons: Path | None = None, tab: str = ""
    ) -> None:
        self.room, self.visitor, self.lessons, self.tab = room, visitor, lessons, tab
        self.message = self.notice = ""
        self.dialog: Dialog | None = None
        self.autoplay = False
        self.resume_playing = False  # play on from `place.step`, instead of pausing there
        self.jumps = 0  # how many moves there have been that Back should undo
        self._waiting = False  # whether this student has voted, and waits for the teacher's reveal
        self._slide: Slide | None = None  # the teacher's, as last followed
        self.news: Mapping[str, str] = room.classroom.news.copy() if room.classroom else {}
        self._controls: Mapping[str, Control] | None = None
        self.place = opening_of(bundled.OPENING)
        self.follow(link)
        self._led = None if parameters(link) else self.place  # a glance at the students' address takes nobody along
        self._playback: tuple[int | None, bool] = None, True

    @property
    def seat(self) -> Seat | None:
        return Seat(self.room.classroom, self.visitor) if self.room.classroom else None

    def follow(self, link: str) -> None:
        place, ignored = arrive(link, self.visitor, self.room.pool, self.lessons)
        if not place.methods:
            place = place.changed(self.place.model_dump(include=set(OWN_COMPARISON)))
        student = bool(self.seat and not self.seat.teaching)
        place = place.changed({"following": student and (place.following or not parameters(link))})
        self._move(keeping_the_run(place, self.place, link) if self._find(self.place.run) else place)
        self.dialog, self.autoplay, self.resume_playing = None, False, False
        self._slide, self._waiting = None, False
        self.message = f"Part of the link was ignored: {'; '.join(ignored[:6])}." if ignored else ""

    def catch_up(self) -> None:
        """Take in what has happened elsewhere. A screen calls this before it asks for a view."""
        if classroom := self.room.classroom:
            self.news = classroom.news.copy()
            if self.place.following and (slide := classroom.slide) and slide is not self._slide:
                self._move(following.place_of(slide, Seat(classroom, self.visitor), self.visitor, self.lessons))
                self._slide, self.resume_playing, self.message = slide, slide.playing, ""
            if move := following.lesson_move(self.place, self._waiting, Seat(classroom, self.visitor), self.lessons):
                self.apply(move)
        if not self._find(self.place.run):
            self.message = "That run has been deleted." if self.place.page in RUN_PAGES else ""
            self.leave_the_deleted()
        self._move(self.place)  # another process may have trained it further
        self.message = self.visitor.take_notice() or self.message
        self.autoplay &= bool(self.visitor.store.job(self.place.run)) or self.moment < len(self.run.phases) - 1
        self.lead()

    def leave_the_deleted(self) -> None:
        place, shelf = self.place, self.visitor.shelf
        if not self._find(place.run):
            place = place.changed(opening_of(bundled.OPENING).model_dump(include={"run", "seed", *RUN_DEFAULTS}))
        if typed_comparison(place) not in shelf.kept | shelf.lent:
            place = place.changed({"methods": "", "seeds": ""})
        self._move(self.with_a_comparison(place))

    def _find(self, name: str) -> Run | None:
        try:
            return self.visitor.store.find(name)
        except InputError:
            return None

    def _move(self, place: Place) -> None:
        run = self.visitor.store.find(place.run)
        if run is None:
            raise InputError("That run has been deleted.")
        self.place, self.run, self._controls = place, run, None

    def with_a_comparison(self, place: Place) -> Place:
        """Yours opens on the latest."""
        if (
            (place.page, place.group) == ("compare", "yours")
            and not place.methods
            and (kept := self.visitor.shelf.kept)
        ):
            return place.changed(comparison_fields(next(reversed(kept))))
        return place

    def lead(self, step: int | None = None, playing: bool = True) -> None:
        """If this is a teacher's screen, students follow it when it moves. `step` is where its player has got to."""
        if not ((seat := self.seat) and seat.teaching):
            return
        moved, self._led = step is not None or self.place != self._led, self.place
        if moved:
            at = self.place.step if step is None else step
            self._playback = at, playing if step is not None else at is None or self.resume_playing
        place = self.place.changed({"step": self._playback[0]})
        seat.classroom.show(self.tab, following.slide_of(place, self._playback[1], self.run, self.comparison), moved)

    def admit(self, secret: str) -> None:
        """Someone has opened what may be the teacher's link."""
        try:
            if classroom := self.room.classroom:
                classroom.admit(self.visitor.owner, secret)
                self.place, self.notice = self.place.changed({"following": False}), TEACHING
        except InputError as error:
            self.message = str(error)

    @property
    def link(self) -> str:
        return link_to(self.place, self.moment, self.lessons)

    @property
    def moment(self) -> int:
        """-1 while a new run has no phase yet."""
        last = len(self.run.phases) - 1
        return last if self.place.moment is None else min(self.place.moment, last)

    @property
    def comparison(self) -> Comparison | None:
        place = self.with_a_comparison(self.place)
        return self.visitor.shelf.find(typed_comparison(place)) if place.group == "yours" else None

    @property
    def results(self) -> list[Result]:
        if self.place.group == "yours":
            return comparison.results.copy() if (comparison := self.comparison) else []
        return on_board(self.posts, self.place) if self.place.group == "class" else bundled_group(self.place.group)

    @property
    def posts(self) -> list[Result]:
        return list(self.room.classroom.chart.posts.values()) if self.room.classroom else []

    def use(self, control_id: str, value: Any = None, step: int = 0) -> None:
        """What a person does: press, choose, slide or click."""
        control = (self._controls or self.view().controls).get(control_id)
        if control is None or control.disabled or (control.options and value not in [o.value for o in control.options]):
            return
        self.message = self.notice = ""
        try:
            self.apply(control.act(value, step))
        except InputError as error:
            self.message = str(error)
            self.place, self.resume_playing = self.place.changed({"step": None}), False

    def apply(self, action: Action) -> None:
        before, command, seat = self.place, action.command, self.seat
        poll = poll_of(lesson_files(self.lessons), before.lesson) if seat and before.page == "lessons" else None
        if seat and poll and command is Command.VOTE and not seat.vote(poll, before.lesson, action.changes["answer"]):
            self._waiting = True
            return
        self._slide, self._waiting = None, False
        self._move(self.with_a_comparison(before.changed({"step": None, "following": False, **action.changes})))
        self.jumps += action.jump or self.place.is_a_jump_from(before)
        self.resume_playing, self.dialog = command is Command.PLAY, action.dialog
        self.autoplay = command is not Command.STOP and self.autoplay != (command is Command.AUTOPLAY)
        store, comparison = self.visitor.store, self.comparison if self.place.page == "compare" else None
        match command:
            case Command.STOP if comparison:
                comparison.stop()
            case Command.STOP:
                store.stop(self.place.run)
            case Command.RESUME if comparison:
                start_comparison(self.visitor, self.room.pool, typed_comparison(self.place))
            case Command.RESUME:
                store.resume(self.place.run)
                self._move(self.place)
            case Command.POST if seat:
                task, title = seat.post(self.place)
                self.place, self.notice = self.place.changed({"board": task}), f"Posted “{title}”."
            case Command.ASK_AGAIN if seat and poll:
                seat.require_teacher()
                seat.classroom.ask_again(poll.question)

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
        store = self.visitor.store
        known = store.kept.get(name)
        store.claim(name := store.open(name))
        self.message = ""
        self.notice = TRAINED_BEFORE if known and Status(known.status).final else ""
        self.apply(Action({**changes, "run": name, "page": "train"}, Command.RESUME))  # it may be here, but stopped

    def open(self, found: Run | Sequence[Result], keep: bool = True) -> None:
        """`keep` is false for what has a home on this machine already."""
        if isinstance(found, Run):
            page = "train" if self.place.page == "train" else "watch"
            self.apply(go(**RUN_DEFAULTS, run=self.visitor.store.add(found, keep), page=page))
        else:
            self._show_comparison(self.visitor.shelf.add_file(found, keep, self.room.limits.runs))

    def compare(self, task: str, methods: str, seeds: str) -> None:
        lines = [line.strip() for line in methods.lower().replace(";", "\n").splitlines() if line.strip()]
        if offered := self.room.offered_parts():  # they are named in its link, so an edit makes another comparison
            named = (split_parts(method, offered) for method in parse_methods(methods.lower()))
            lines = [" ".join([*items, *(part_items(parts) or [STOCK])]) for parts, items in named]
        typed = task, "; ".join(lines), seeds.strip().lower()
        start_comparison(self.visitor, self.room.pool, typed)
        self._show_comparison(typed)

    def _show_comparison(self, typed: Typed) -> None:
        self.apply(jump(**comparison_fields(typed), page="compare", group="yours"))

    @property
    def typed_methods(self) -> str:
        """Those of the current comparison, as a form should offer them again."""
        methods = self.place.methods
        return "" if methods.startswith(FILE_PREFIX) else re.sub(rf" {PREFIX}\w+={DIGEST}", "", methods)

    def view(self, whole: bool = False) -> View:
        """It changes nothing but which controls `use` will find. With `whole` it waits for any instalments."""
        view = view_of(self, whole)
        self._controls = view.controls
        return view
