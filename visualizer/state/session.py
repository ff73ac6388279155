"""One screen's state: a place, moved by controls. The browser and the terminal share it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from core.errors import InputError
from core.experiments.comparison import BUDGET, as_typed, parse_methods
from core.experiments.results import Result
from core.parts.kinds import DIGEST, PREFIX, STOCK, part_items, split_parts
from core.run import Run
from core.settings import Value
from core.spec import Spec, whole_number
from core.tasks import CODE_ITEM
from visualizer import bundled
from visualizer.classroom import following
from visualizer.classroom.classroom import Slide
from visualizer.classroom.seat import Seat
from visualizer.pages.lessons.files import lesson_files
from visualizer.pages.lessons.page import poll_of
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.state.drawing import Drawing
from visualizer.state.links import arrive, keeping_the_run, link_to
from visualizer.state.room import Room
from visualizer.state.screen import Screen
from visualizer.store.comparisons import add_comparison_file, resume_comparison, start_comparison
from visualizer.store.entry import FILE_PREFIX, comparison_fields, comparison_key, comparison_name, name_in
from visualizer.store.runs import add_run_file, forked, resume_run, start_run
from visualizer.store.store import Visitor
from visualizer.views.actions import Action, Command, Dialog, go, jump
from visualizer.views.place import OWN_COMPARISON, RUN_DEFAULTS, Place, opening_of, parameters
from visualizer.views.view import Control, View

TEACHING = "You are the teacher in this browser. Students who follow will see whatever you show."


class Session(Screen):
    def __init__(
        self, room: Room, visitor: Visitor, link: str = "", lessons: Path | None = None, tab: str = ""
    ) -> None:
        super().__init__(room, visitor, lessons)
        self.tab = tab
        self.dialog: Dialog | None = None
        self.resume_playing = False  # play on from `place.step`, instead of pausing there
        self.jumps = 0  # how many moves there have been that Back should undo
        self._waiting = False  # whether this student has voted, and waits for the teacher's reveal
        self._slide: Slide | None = None  # the teacher's, as last followed
        self._controls: Mapping[str, Control] | None = None
        self._drawing = Drawing()
        self.follow(link)
        self._led = None if parameters(link) else self.place  # a glance at the students' address takes nobody along
        self._playback: tuple[int | None, bool] = None, True

    def follow(self, link: str) -> None:
        place, ignored = arrive(link, self.visitor.store, self.lessons)
        if not place.methods:
            place = place.changed(self.place.model_dump(include=set(OWN_COMPARISON)))
        student = bool(self.seat and not self.seat.teaching)
        place = place.changed({"following": student and (place.following or not parameters(link))})
        self._move(keeping_the_run(place, self.place, link) if self._find(self.place.run) else place)
        self.dialog, self.autoplay, self.resume_playing = None, False, False
        self._slide, self._waiting = None, False
        self.message = f"Some of the link was ignored: {'; '.join(ignored[:6])}." if ignored else ""

    def catch_up(self) -> None:
        """Take in what has happened elsewhere. A screen calls this before it asks for a view."""
        if classroom := self.room.classroom:
            self.news = classroom.news.copy()
            if self.place.following and (slide := classroom.slide) and slide is not self._slide:
                self._move(following.place_of(slide, Seat(classroom, self.visitor), self.visitor.store, self.lessons))
                self._slide, self.resume_playing, self.message = slide, slide.playing, ""
            if move := following.lesson_move(self.place, self._waiting, Seat(classroom, self.visitor), self.lessons):
                self.apply(move)
        if not self._find(self.place.run):
            self.message = "That run has been deleted." if self.place.page in RUN_PAGES else ""
            self.leave_the_deleted()
        self._move(self.place)  # another process may have trained it further
        archive = self.visitor.store.archive
        self.message, archive.notice = archive.notice or self.message, ""
        self.autoplay &= bool(self.visitor.store.job(self.place.run)) or self.moment < len(self.run.phases) - 1
        self.lead()

    def leave_the_deleted(self) -> None:
        place = self.place
        if not self._find(place.run):
            place = place.changed(opening_of(bundled.OPENING).model_dump(include={"run", "seed", *RUN_DEFAULTS}))
        if not self.visitor.store.comparison(comparison_key(place)):
            place = place.changed({"methods": "", "seeds": "", "id": ""})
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
        if action.redrawn:
            key = self._drawing.apply(self.visitor.store, before.run, action.redrawn)
            action = replace(action, changes={**action.changes, "run": key})
        self._move(self.with_a_comparison(before.changed({"step": None, "following": False, **action.changes})))
        self.jumps += action.jump or self.place.is_a_jump_from(before)
        self.resume_playing, self.dialog = command is Command.PLAY, action.dialog
        self.autoplay = command is not Command.STOP and self.autoplay != (command is Command.AUTOPLAY)
        store = self.visitor.store
        match command:
            case Command.STOP:
                store.stop(self.key)
            case Command.RESUME if self.comparison:
                resume_comparison(store, self.key)
            case Command.RESUME:
                self._move(self.place.changed({"run": resume_run(store, self.place.run)}))
            case Command.POST if seat:
                task, title = seat.post(self.place)
                self.place, self.notice = self.place.changed({"board": task}), f"Posted “{title}”."
            case Command.ASK_AGAIN if seat and poll:
                seat.require_teacher()
                seat.classroom.ask_again(poll.question)

    def start(self, spec: Spec) -> None:
        self._show_run(start_run(self.visitor.store, spec.text, spec), RUN_DEFAULTS | {"moment": 1})

    def fork(self, changes: Mapping[str, Value]) -> None:
        """Go on from the end of the current real episode, with other settings or physics."""
        run, after = self.run, self.run.phases[self.moment].episode
        name, spec = forked(name_in(self.place.run), run.spec, after, changes)
        if name.endswith(f",after={after}") and run.spec.stages[-1].after <= after:
            raise InputError(
                "This fork changes nothing, so it would repeat the same run. Change a setting or the physics."
            )
        if spec.is_over(run.returns[:after], run.lengths[:after]):
            raise InputError(
                f"This fork would end at once, at episode {after}. Fork from an earlier episode, "
                "or change max_episodes, max_steps or stop_when_solved."
            )
        self._show_run(start_run(self.visitor.store, name, spec, self.place.run), {"moment": run.moment_after(after)})

    def _show_run(self, key: str, changes: Mapping[str, Any]) -> None:
        self.message = self.notice = ""
        self.apply(Action({**changes, "run": key, "page": "train"}))

    def open(self, found: Run | Sequence[Result], keep: bool = True) -> None:
        """`keep` is false for what has a home on this machine already."""
        if isinstance(found, Run):
            page = "train" if self.place.page == "train" else "watch"
            self.apply(go(**RUN_DEFAULTS, run=add_run_file(self.visitor.store, found, keep), page=page, simple=False))
        else:
            self._show_comparison(add_comparison_file(self.visitor.store, found, keep))

    def compare(self, task: str, methods: str, seeds: str, budget: str = "") -> None:
        lines = [line.strip() for line in methods.replace(";", "\n").splitlines() if line.strip()]
        if budget:
            steps = f"{BUDGET}{whole_number('The real steps for each run', budget.replace(',', ''))}"
            lines = [
                as_typed([*(item for item in items if not item.startswith(BUDGET)), steps])
                for items in parse_methods(methods)
            ]
            methods = ";".join(lines)
        if offered := self.room.offered_parts():  # they are named in its link, so an edit makes another comparison
            named = (split_parts(method, offered) for method in parse_methods(methods))
            lines = [as_typed([*items, *(part_items(parts) or [STOCK])]) for parts, items in named]
        name = comparison_name(task, "; ".join(lines), seeds.strip().lower())
        self._show_comparison(start_comparison(self.visitor.store, name))

    def _show_comparison(self, key: str) -> None:
        self.apply(jump(**comparison_fields(key), page="compare", group="yours"))

    @property
    def typed_methods(self) -> str:
        """Those of the current comparison, as a form should offer them again."""
        methods = self.place.methods
        return "" if methods.startswith(FILE_PREFIX) else re.sub(rf" ({PREFIX}\w+=|{CODE_ITEM}){DIGEST}", "", methods)

    def view(self, whole: bool = False) -> View:
        """It changes nothing but which controls `use` will find."""
        view = super().view(whole)
        self._controls = view.controls
        return view
