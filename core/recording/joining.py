"""A user's environment is joined to a recording only if it reproduces the real episodes in it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..rl.rollout import Array, Episodes, RealWorld, rollout
from ..tasks.environment import real_world
from ..tasks.physics import changed_physics
from ..tasks.shapes import Physics
from ..tasks.task import Task
from .described import described, task_entry

UNFIXED = "the same seed gives different episodes, so the recorded ones cannot be replayed to check it"


class Recorded(NamedTuple):
    """One real episode, with all that is needed to play it again."""

    number: int
    seed: int
    physics: Physics
    real: Episodes


def joined(task: Task, versions: Iterable[Task], episodes: Sequence[Recorded], budget: int) -> Task:
    """The first version that reproduces a run of `task`, or else only a description, whose caveat says what differs."""
    found = described(task_entry(task))
    for version in versions:
        try:
            caveat = _check(task, version, episodes, budget)
        except InputError as difference:
            found = replace(found, caveat=f"The environment has changed ({str(difference).rstrip('.')})")
            continue
        # The run keeps its own label, and the rule by which it was solved.
        kept = {"code": task.code, "solve_return": task.solve_return, "solve_window": task.solve_window}
        changes = {name: value for name, value in (kept | {"caveat": caveat}).items() if value != vars(version)[name]}
        return replace(version, **changes) if changes else version  # type: ignore[arg-type]
    return found


def _check(task: Task, version: Task, episodes: Sequence[Recorded], budget: int) -> str:
    """Raises what differs. Returns a caveat if only the labels could be compared."""
    before, now = task_entry(task), task_entry(version)
    facts = {"state_size": "state size", "actions": "number of actions", "action_bounds": "range of actions"}
    for name, words in (facts | {"time_limit": "time limit"}).items():
        if (new := getattr(now, name)) != (old := getattr(before, name)):
            raise InputError(f"its {words} is now {new}, and the run's was {old}")
    for name in {name for episode in episodes for name in episode.physics} - set(version.constants):
        raise InputError(f"it no longer has the constant {name!r}")
    for physics in {repr(episode.physics): episode.physics for episode in episodes}.values():
        changed_physics(version, physics, {})  # A file's values must pass the same checks as typed ones.

    chosen = _within(budget, episodes)
    found = next(_differences(version, chosen, budget), None)
    if found and not _is_fixed_by_seed(version, found[0], budget):
        if task.code not in ("", version.code):
            raise InputError(f"its code is now {version.code}, the run's was {task.code}, and {UNFIXED}")
        return f"The environment is matched to this run by its {'label' if task.code else 'name'} alone: {UNFIXED}"
    if found and len(chosen) < len(episodes):
        # An environment may count its episodes, as for a curriculum, so play the skipped ones too.
        found = next(_differences(version, episodes[: found[0].number], budget), None)
    if found:
        raise InputError(found[1])
    if not episodes and task.code not in ("", version.code):
        raise InputError(f"its code is now {version.code}, and the run's was {task.code}")
    return ""


def _within(budget: int, episodes: Sequence[Recorded]) -> list[Recorded]:
    """The first, the best, the worst and the last, since an edit may touch only a rare event, and then the others."""
    by_return = sorted(episodes, key=lambda episode: episode.real.returns[0])
    chosen: dict[int, Recorded] = {}
    for episode in [*episodes[:1], *by_return[-1:], *by_return[:1], *episodes[-1:], *episodes]:
        if budget > 0 and episode.number not in chosen:
            chosen[episode.number], budget = episode, budget - episode.real.steps
    return [chosen[number] for number in sorted(chosen)]


def _differences(task: Task, episodes: Sequence[Recorded], budget: int) -> Iterator[tuple[Recorded, str]]:
    world, physics = None, None
    for episode in episodes:
        if not world or episode.physics != physics:
            world, physics = real_world(task, episode.physics), episode.physics
        if words := _difference(task, episode, _played_again(world, episode, budget), budget):
            yield episode, words


def _played_again(world: RealWorld, episode: Recorded, budget: int) -> Episodes:
    """With one step more than was recorded, which shows whether it still ends where it did."""
    actions = episode.real.actions
    horizon = min(len(actions) + 1, world.time_limit, budget)
    return rollout(world, lambda t, *_: actions[min(t, len(actions) - 1)], world.reset(episode.seed), horizon)


def _difference(task: Task, episode: Recorded, now: Episodes, budget: int) -> str:
    """The first thing that differs, in words."""
    real, steps = episode.real, min(now.steps, episode.real.steps)
    states, rewards = _apart(now.states[: steps + 1], real.states), _apart(now.rewards[:steps], real.rewards)
    if task.channels:  # a pixel is rounded, and may be rounded the other way
        gaps: Array = now.states[: steps + 1] - real.states[: steps + 1]
        states = abs(gaps) > 1
    found = [(steps, 3, "it now continues, but the run's episode ended")] if now.steps > steps else []
    if steps < min(real.steps, budget):
        found.append((steps, 3, "it now ends, but the run's episode continued"))
    for t in np.flatnonzero(states.any(axis=(1, 2)))[:1].tolist():
        if task.channels:
            found.append((t, 0, "its frame differs from the recorded one"))
            break
        new, old = task.read(now.states[t, 0]), task.read(real.states[t, 0])
        at = int(np.abs(new - old).argmax())
        found.append((t, 0, f"its {task.variables[at].name} is now {new[at]:g}, and the run recorded {old[at]:g}"))
    for t in np.flatnonzero(rewards)[:1].tolist():
        new, old = now.rewards[t, 0], real.rewards[t, 0]
        found.append((t + 1, 1, f"it now gives a reward of {new:g}, and the run recorded {old:g}"))
    for t in np.flatnonzero(now.terminal[:steps] != real.terminal[:steps])[:1].tolist():
        found.append((t + 1, 2, f"it {'now reaches' if now.terminal[t, 0] else 'no longer reaches'} a terminal state"))
    if not found:
        return ""
    step, _, words = min(found)
    return f"at {f'step {step}' if step else 'the start'} of episode {episode.number} {words}"


def _apart(now: Array, recorded: Array) -> Array:
    """Which numbers differ by more than another processor's rounding could explain."""
    was = recorded[: len(now)]
    return np.asarray(np.abs(now - was) > 1e-5 * (np.abs(was) + np.abs(recorded).mean(axis=0)))


def _is_fixed_by_seed(task: Task, episode: Recorded, budget: int) -> bool:
    """Rare random events show only in many steps, so the episode is played until the budget is spent."""
    world = real_world(task, episode.physics)
    first = episode._replace(real=_played_again(world, episode, budget))
    repeats = range(max(budget // first.real.steps, 2))
    return not any(_difference(task, first, _played_again(world, episode, budget), budget) for _ in repeats)
