"""One real episode beside the model's version of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from core.analysis.subject import Subject
from core.arrays import Floats, Ints
from core.episode import Episodes
from core.errors import InputError
from core.imagination import Swapped
from core.reality import Environment
from core.rollout import Policy, World, replaying, rollout
from core.run import Run
from core.tasks.task import Task

Mode = Literal["same-actions", "one-step", "own-actions"]


@dataclass(frozen=True)
class Pair:
    task: Task
    mode: Mode
    real: Episodes
    imagined: Episodes

    @property
    def steps(self) -> int:
        return max(self.real.steps, self.imagined.steps)

    @cached_property
    def _shared(self) -> tuple[Floats, Floats]:
        both = min(self.real.steps, self.imagined.steps) + 1
        return self.imagined.states[:both, 0], self.real.states[:both, 0]

    @property
    def errors(self) -> Floats:
        """(steps that both worlds reached + 1, variables): imagined minus real."""
        return self.task.error(*self._shared)

    @cached_property
    def parts_at(self) -> int | None:
        """The first step at which a variable is off by more than its tolerance."""
        parted = self.task.parted(*self._shared)
        return int(parted.argmax()) if parted.any() else None

    @cached_property
    def real_ends_at(self) -> int | None:
        """The step of the real terminal. A time limit is none."""
        return self.real.steps if self.real.continues[-1, 0] == 0 else None

    @cached_property
    def imagined_ends_at(self) -> int | None:
        ends = self.imagined.continues[:, 0] == 0
        return int(ends.argmax()) + 1 if ends.any() else None


def pair(
    subject: Subject, mode: Mode, seed: int, start: Floats | None = None, forced: Mapping[int, int] | None = None
) -> Pair:
    """`forced` maps steps, counted from 0, to actions that overrule the agent's."""
    limit = subject.task.time_limit
    starts = (subject.truth.start(seed) if start is None else start)[None]
    policy = overruled(subject.agent.policy(np.random.default_rng(seed), limit), forced or {})
    return beside(subject.task, subject.model, mode, rollout(subject.truth, policy, starts, limit), policy)


def beside(task: Task, model: World, mode: Mode, real: Episodes, policy: Policy) -> Pair:
    if mode == "one-step":
        guess = model.step(real.states[:-1, 0], real.actions[:, 0])
        states = np.concatenate([real.states[:1], guess.next_states[:, None]])
        imagined = Episodes(states, real.actions, guess.rewards[:, None], guess.terminal[:, None], real.lengths)
    elif mode == "same-actions":
        imagined = rollout(model, replaying(real.actions), real.states[0], real.steps)
    else:
        imagined = rollout(model, policy, real.states[0], task.time_limit)
    return Pair(task, mode, real, imagined)


def overruled(policy: Policy, forced: Mapping[int, int]) -> Policy:
    def choose(step: int, rows: Ints | slice, states: Floats) -> Ints:
        return np.full(len(states), forced[step]) if step in forced else policy(step, rows, states)

    return choose


def pair_at(
    run: Run,
    moment: int,
    mode: Mode,
    seed: int,
    start: Floats | None = None,
    forced: Mapping[int, int] | None = None,
    truths: frozenset[str] = frozenset(),
) -> Pair:
    """A pair from a moment of any run, with `truths` swapped in for the model's outputs."""
    task = run.task
    if task.set_state or truths or start is not None:
        subject = Subject.at(run, moment)
        if truths:
            subject = Subject(task, subject.agent, Swapped(subject.model, subject.truth, truths), subject.truth)
        return pair(subject, mode, seed, start, forced)

    policy = overruled(run.agent_at(moment).policy(np.random.default_rng(seed), task.time_limit), forced or {})
    if task.gym_id:
        environment = Environment(task, {})
        real = rollout(environment, policy, environment.reset(seed), task.time_limit)
    elif run.acts:
        # The environment's code is not loaded, so a recorded episode stands in, counting back by the seed.
        real = run.acts[(max(run.phases[moment].episode, 1) - 1 - seed) % len(run.acts)].real
    else:
        raise InputError("This run has no real episode yet.")
    return beside(task, run.model_at(moment), mode, real, policy)
