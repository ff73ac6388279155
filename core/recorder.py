"""Runs an algorithm, and turns the phases that it reports into recorded ones. It knows no algorithm in particular."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from .errors import DivergedError
from .recording.learner import Learner
from .recording.phases import RecordedPhase, ResumePoint, layout_of
from .recording.soundness import largest
from .rl.dyna import Phase
from .rl.rollout import Array, Episodes
from .run import Run
from .spec import Stage


class Recorder:
    def __init__(self, run: Run, make: Callable[[Stage], Learner], point: ResumePoint | None) -> None:
        """It begins at `point`, or without one at the very start."""
        self._run, self._make, self.point = run, make, point or ResumePoint(0, {})
        self._latest: dict[str, Array] = {}  # each part's recorded state
        self._trained: set[str] = set()  # in this episode
        self._assemble(self.point.episode + 1)

    def phases(self) -> Iterator[RecordedPhase]:
        """Each must be passed to `accept`, or a recorded one in its place, before the next is asked for."""
        if not self.point.episode:
            parts = {name: tracked.part for name, tracked in self.learner.parts.items() if tracked.history}
            layouts = {name: layout_of(part.state_dict()) for name, part in parts.items()}
            yield replace(self._recorded(self.learner.start, 0), layouts=layouts)
        for episode in count(self.point.episode + 1):
            if self._run.spec.stage(episode) is not self._stage:
                self._assemble(episode)
            for phase in self.learner.iterate(episode):
                yield self._recorded(phase, episode)
            parts_left_out = {name: tracked for name, tracked in self.learner.parts.items() if not tracked.history}
            saved = {name: each.saved() for name, each in parts_left_out.items() if each.owner in self._trained}
            self.point, self._trained = ResumePoint(episode, {**self.point.arrays, **saved}), set()

    def accept(self, phase: RecordedPhase, own: bool) -> None:
        """Go on from exactly what was recorded. `own` says that this recorder has just made the phase."""
        self.learner.remember(phase)
        for name, tracked in self.learner.parts.items():
            if name in phase.arrays:
                self._latest[name] = phase.arrays[name]
            if name in self._latest and (not own or (name in phase.arrays and tracked.dtype is not np.float32)):
                tracked.load(self._latest[name])

    def _assemble(self, episode: int) -> None:
        """A new learner, for the settings of this episode, brought to where the recording had got to before it."""
        self._stage = self._run.spec.stage(episode)
        self.learner = self._make(self._stage)
        for phase in self._run.phases[: self._run.moment_after(episode - 1) + 1] if episode > 1 else []:
            self.learner.remember(phase)
            self._latest |= {name: array for name, array in phase.arrays.items() if name in self.learner.parts}
        for name, state in {**self._latest, **self.point.arrays}.items():
            if name in self.learner.parts:
                self.learner.parts[name].load(state)

    def _recorded(self, phase: Phase, episode: int) -> RecordedPhase:
        arrays = {name: _compact(value) for name, value in phase.arrays.items()}
        self._trained.update(phase.trained)
        for name, tracked in self.learner.parts.items():
            if tracked.history and tracked.owner in phase.trained:
                if not largest(state := tracked.saved()) < tracked.largest:
                    raise DivergedError(f"The {tracked.owner}'s numbers became huge. {tracked.advice}")
                if name not in self._latest or state.tobytes() != self._latest[name].tobytes():
                    arrays[name] = state
        functions = list(dict.fromkeys(map(_name_of, phase.functions)))
        return RecordedPhase(phase.kind, episode, arrays, dict(phase.measures), phase.seeds, functions)


def _compact(value: Any) -> Any:
    """A copy with at most 32 bits a number, and 8 for an action that is one of a few."""
    if isinstance(value, Episodes):
        arrays = {name: _compact(array) for name, array in vars(value).items()}
        return type(value)(**arrays | ({"actions": value.actions.astype(np.int8)} if value.actions.ndim == 2 else {}))
    return value.astype({"f8": np.float32, "i8": np.int32}.get(value.dtype.str[1:], value.dtype))


def _name_of(function: Any) -> str:
    if isinstance(function, str):
        return function
    return f"{function.__module__.removeprefix('core.')}:{function.__qualname__}"
