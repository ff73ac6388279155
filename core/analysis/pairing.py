"""One real episode beside the model's version of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..algorithms.learned_model import LearnedModel
from ..errors import InputError
from ..recording.phases import RecordedPhase
from ..rl.extensions.bounds import RUNAWAY
from ..rl.extensions.soft_endings import SOFT_ENDS_ABOVE, SoftEpisodes
from ..rl.rollout import ENDS_ABOVE, Array, Choose, Episodes, rollout
from ..run import Run
from ..tasks.task import Task
from ..worlds import replaying
from .checkpoint import Checkpoint
from .doubt import member_futures, other_samples

Mode = Literal["same-actions", "one-step", "own-actions"]
Forced = Mapping[int, int | Sequence[float]]  # by step, counted from 0: actions that overrule the agent's


def ends_at(episode: Episodes) -> int | None:
    """The step of one episode's first terminal. A time limit does not count as one."""
    ends = episode.terminal[:, 0] > (SOFT_ENDS_ABOVE if isinstance(episode, SoftEpisodes) else ENDS_ABOVE)
    return int(ends.argmax()) + 1 if ends.any() else None


def meaningful(states: Array) -> Array:
    """Which imagined states are finite and have not run away."""
    return np.asarray((np.abs(states) < RUNAWAY).all(axis=1))


@dataclass(frozen=True)
class Pair:
    task: Task
    mode: Mode
    real: Episodes
    imagined: Episodes
    members: Episodes | None = None  # of an ensemble, whose mean is `imagined`: each one's own version
    unfinished: bool = False  # a planner has yet to work out the rest
    sampled: bool = False  # `imagined` has the model's predicted noise, and `members` are other draws of that

    @property
    def steps(self) -> int:
        return max(self.real.steps, self.imagined.steps)

    @cached_property
    def _shared(self) -> tuple[Array, Array]:
        both = min(self.real.steps, self.imagined.steps) + 1
        return self.imagined.states[:both, 0], self.real.states[:both, 0]

    @cached_property
    def errors(self) -> Array:
        """(steps that both worlds reached + 1, variables): imagined minus real."""
        return self.task.error(*self._shared)

    @cached_property
    def parting(self) -> tuple[int, int] | None:
        """The first step at which a variable is off by more than its tolerance, and that variable."""
        found = np.argwhere(self.task.parted(*self._shared))
        return (int(found[0, 0]), int(found[0, 1])) if len(found) else None

    @cached_property
    def member_range(self) -> Array:
        """(2, steps + 1, variables): the lowest and highest member, less the imagined episode."""
        assert self.members
        gaps = self.task.error(self.members.states, self.imagined.states)
        return np.array([gaps.min(axis=1), gaps.max(axis=1)])

    @cached_property
    def disagrees_at(self) -> int | None:
        """The first step at which two members have diverged, by the same tolerances as the two worlds."""
        if not self.members or self.sampled:
            return None
        apart = (np.ptp(self.member_range, axis=0) > [v.tolerance for v in self.task.variables]).any(axis=1)
        return int(apart.argmax()) if apart.any() else None

    @property
    def parts_at(self) -> int | None:
        return self.parting[0] if self.parting else None

    @property
    def real_ends_at(self) -> int | None:
        return ends_at(self.real)

    @property
    def imagined_ends_at(self) -> int | None:
        return ends_at(self.imagined)

    @property
    def endings(self) -> tuple[str, str]:
        """What to call the real and the imagined episode's terminal, if they have one."""
        return self.task.ending_at(self.real.states[-1, 0]), self.task.ending_at(self.imagined.states[-1, 0])


def real_episode(
    checkpoint: Checkpoint, seed: int, start: Array | None = None, forced: Forced | None = None
) -> Episodes:
    """From `start`, or else from `reset(seed)`. The seed also gives the agent its random numbers."""
    reality, limit = checkpoint.reality, checkpoint.task.time_limit

    def episode(choose: Choose) -> Episodes:
        if start is None:
            return reality.play(choose, [seed], limit)
        return rollout(reality.truth, choose, start[None], limit)

    return checkpoint.play(episode, overruled(checkpoint.chooser(seed, limit), forced or {}))


def pair(
    checkpoint: Checkpoint, mode: Mode, seed: int, start: Array | None = None, forced: Forced | None = None
) -> Pair:
    return beside(checkpoint, mode, real_episode(checkpoint, seed, start, forced), seed, forced)


def recorded_episode(run: Run, moment: int, back: int = 0) -> RecordedPhase:
    """The real episode of this moment, or one that many before it."""
    if not run.acts:
        raise InputError("This run has no real episode yet.")
    return run.acts[(max(run.phases[moment].episode, 1) - 1 - back) % len(run.acts)]


def beside(checkpoint: Checkpoint, mode: Mode, real: Episodes, seed: int, forced: Forced | None = None) -> Pair:
    task, model, members = checkpoint.task, checkpoint.model, None
    if mode == "one-step":
        guess = model.step(real.states[:-1, 0], real.actions[:, 0])
        states = np.concatenate([real.states[:1], guess.next_states[:, None]])
        imagined = Episodes(states, real.actions, guess.rewards[:, None], guess.terminal[:, None], real.lengths)
    elif mode == "same-actions":
        imagined = rollout(model, replaying(real.actions), real.states[0], real.steps)
    else:
        acting = overruled(checkpoint.chooser(seed, task.time_limit), forced or {})
        imagined = checkpoint.play(lambda choose: rollout(model, choose, real.states[0], task.time_limit), acting)
    if isinstance(model, LearnedModel) and model.members > 1:
        members = member_futures(model, imagined, real if mode == "one-step" else None)
    if checkpoint.sampled:
        members = other_samples(model, imagined, real if mode == "one-step" else None)
    unfinished = bool(checkpoint.planner and checkpoint.planner.unfinished)
    return Pair(task, mode, real, imagined, members, unfinished, checkpoint.sampled)


def overruled(choose: Choose, forced: Forced) -> Choose:
    def overrule(t: int, going: Array, states: Array) -> Array:
        actions = choose(t, going, states)
        return np.full_like(actions, forced[t]) if t in forced else actions

    return overrule
