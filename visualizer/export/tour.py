"""Which places the static site holds, and where each of their controls leads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path

import numpy as np

from core.algorithms.recorded_tables import has_tables
from core.errors import InputError
from core.run import Run
from visualizer import bundled
from visualizer.pages.lessons.files import lesson_files, read_lesson
from visualizer.state.links import link_to
from visualizer.state.room import Room
from visualizer.state.session import Session
from visualizer.views.actions import Action, Command
from visualizer.views.place import Place, first_screen, opening_of
from visualizer.views.view import Control, View
from visualizer.workers.limits import Limits
from visualizer.workers.pool import WorkerPool

KEPT = {  # the controls that each page keeps
    "watch": ("first-lesson", "mode", "moment", "seed", "more"),
    "train": ("previous", "next", "schedule", "code"),
    "inspect": ("view", "moment"),
    "compare": ("group", "paper", "cost"),
    "lessons": ("lesson-next", "lesson"),  # on the contents page
}
STARTS, SLIDER_STOPS, MOST_A_LESSON = 3, 6, 40
FURTHEST = 24  # phases from its own, for a lesson's button that steps through a run
LATENTS = (-2, -1, 0, 1, 2)  # the positions of a slider on a latent number
FIRST_MOVES = 5  # of an episode with tables
LARGEST = {"lookahead": 12, "simulations": 48}  # of a planner: more would take most of the time that the site takes

Exits = dict[str, dict[str, Place]]  # by control, and then by the value that it sends, as JavaScript writes it


def walk(run: Run) -> list[int]:
    """The first two episodes, those of the first fit and the first planning round, the next, and the last."""
    firsts = [next(iter(run.moments(kind).values())).episode for kind in ("fit", "plan")]
    episodes = {0, 1, 2, *firsts, firsts[1] + 1, len(run.acts)}
    return [moment for moment, phase in enumerate(run.phases) if phase.episode in episodes]


def _nearest(values: Sequence[float], wanted: float) -> int:
    return min(range(len(values)), key=lambda index: abs(values[index] - wanted))


@dataclass
class Stop:
    link: str
    place: Place
    view: View  # with only the controls that lead somewhere
    exits: Exits


class Tour:
    def __init__(self, lessons: Path | None) -> None:
        room, files = Room(WorkerPool(Limits())), lesson_files(lessons)
        self._session = Session(room, room.visitor("site", "site"), "", lessons)
        self._lessons = {name: read_lesson(path) for name, path in files.items()}
        home = opening_of(bundled.OPENING)
        self._walk = walk(bundled.run(home.run))
        self._homes = {page: home.changed({"page": page}) for page in KEPT}
        self._homes["train"] = Place(page="train", run=home.run, moment=0)
        self._homes["watch"] = first_screen()
        self._links: dict[Place, str] = {}
        self._kept: dict[str, Sequence[str]] = {}  # by lesson

    def link(self, place: Place) -> str:
        if place not in self._links:
            self._links[place] = link_to(place, place.moment or 0, self._session.lessons)
        return self._links[place]

    def stops(self) -> Iterator[Stop]:
        """The opening picture first."""
        waiting, seen = [self._homes["watch"]], {self.link(self._homes["watch"])}
        for place in waiting:
            stop = self._stop(place)
            for target in (target for targets in stop.exits.values() for target in targets.values()):
                if (link := self.link(target)) not in seen:
                    seen.add(link)
                    waiting.append(target)
            yield stop

    def _stop(self, place: Place) -> Stop:
        self._session.apply(Action(place.model_dump()))
        view, exits = self._session.view(whole=True), {}
        if view.message:
            raise InputError(view.message)
        kept = self._kept_controls(place, view)

        def rows(controls: Sequence[Control], wanted: Sequence[str] | None = None) -> list[Control]:
            found = [self._narrowed(c, place) for c in controls if wanted is None or c.id in wanted]
            exits.update({control.id: targets for control, targets in found})
            return [control for control, targets in found if targets or control.disabled]

        view = replace(
            view,
            menu=rows(view.menu[:1]),
            toolbars=[rows([control for row in view.toolbars for control in row], kept)],
            lesson=view.lesson
            and replace(view.lesson, moves=rows(view.lesson.moves), answers=rows(view.lesson.answers)),
            refresh=0,
        )
        if view.lesson and place.answer is not None:
            lesson = self._lessons[place.lesson]
            if not set(lesson.controls) <= set(view.controls) or "click" in lesson.exercise.lower():
                view.lesson.exercise += " (Some of this can be done only in the installed app.)"
        return Stop(self.link(place), place, view, exits)

    def _kept_controls(self, place: Place, view: View) -> Sequence[str]:
        """As many of a lesson's as can be combined, from its main one on."""
        if place.page != "lessons" or place.answer is None:
            return KEPT.get(place.page, ())
        if place.lesson not in self._kept:
            named = [name for name in ("run", *self._lessons[place.lesson].controls) if name in view.controls]
            named = ["simulations"] if "simulations" in named else named  # each search of a tree takes seconds
            sizes = [max(len(self._narrowed(view.controls[name], place)[1]), STARTS) for name in named]
            self._kept[place.lesson] = [
                n for i, n in enumerate(named) if not i or prod(sizes[: i + 1]) <= MOST_A_LESSON
            ]
        return self._kept[place.lesson]

    def _narrowed(self, control: Control, place: Place) -> tuple[Control, dict[str, Place]]:
        """The control with only the values that the site holds, and the place that each leads to."""
        home = (
            self._lessons[place.lesson].place if place.page == "lessons" and place.lesson else self._homes[place.page]
        )

        def after(value: object) -> Place | None:
            action = control.act(value, 0)
            if action.dialog or action.command not in (None, Command.VOTE, Command.PLAY) or action.redrawn:
                return None
            if action.changes.get("forced"):  # there is no end to the ways of driving
                return None
            return place.changed({**action.changes, "step": None if action.command else action.changes.get("step")})

        if control.id == "page":
            return control, {o.value: place if o.value == place.page else self._homes[o.value] for o in control.options}
        if control.kind in ("slider", "strip"):
            return self._slider(control, place, home)
        if control.options:
            options = [option for option in control.options if option.value != "yours"]
            if control.id in LARGEST:
                options = [o for o in options if int(o.value) <= LARGEST[control.id] or o.value == str(control.value)]
            targets = {option.value: after(option.value) for option in options}
            return replace(control, options=options), {value: to for value, to in targets.items() if to}
        if place.page == "train" and control.id in ("previous", "next"):
            at = self._walk.index(place.moment or 0) + (1 if control.id == "next" else -1)
            target = place.changed({"moment": self._walk[at]}) if 0 <= at < len(self._walk) else None
            return replace(control, disabled=not target), {"null": target} if target else {}
        target = None if control.disabled or control.kind == "hidden" else after(None)
        if target and control.id == "seed":  # after the last start comes the first
            target = target.changed({"seed": home.seed + (target.seed - home.seed) % STARTS})
        if target and has_tables(run := self._session.run) and control.id in ("next", "episode"):
            length = run.lengths[min(target.moment or 1, len(run.lengths)) - 1]
            near = 0 <= (target.moment or 0) - (home.moment or 0) <= 1 and not FIRST_MOVES < (target.move or 0) < length
            return (control, {"null": target}) if near else (replace(control, disabled=True), {})
        stepping = target and place.answer is not None and target.moment != place.moment
        if target and stepping and abs((target.moment or 0) - (home.moment or 0)) > FURTHEST:
            return replace(control, disabled=True), {}
        return control, {"null": target} if target else {}

    def _slider(self, control: Control, place: Place, home: Place) -> tuple[Control, dict[str, Place]]:
        """Its positions become the few that the site holds."""
        if control.id.startswith("latent"):
            at = _nearest(LATENTS, float(control.value or 0))
            targets = {str(i): place.changed(control.act(value, 0).changes) for i, value in enumerate(LATENTS)}
            return replace(control, value=at, span=(0, len(LATENTS) - 1, 1)), targets
        if control.id not in ("moment", "schedule"):
            return control, {}
        run = self._session.run
        if place.page == "train":
            moments = self._walk
        else:
            fits = [fit.episode for fit in run.moments("fit").values()] or [1]
            spread = fits[0] - 1 + np.geomspace(1, len(run.acts) - fits[0] + 1, SLIDER_STOPS - 1).round().astype(int)
            own = len(run.phases) - 1 if home.moment is None else min(home.moment, len(run.phases) - 1)
            by_episode = {episode: run.moment_after(episode) for episode in [0, *spread.tolist()]}
            moments = sorted((by_episode | {run.phases[own].episode: own}).values())
        at = _nearest(moments, self._session.moment)
        targets = {
            str(i): place.changed({"moment": moment, "step": None, "dream": None}) for i, moment in enumerate(moments)
        }
        return replace(control, kind="slider", schedule=None, value=at, span=(0, len(moments) - 1, 1)), targets
