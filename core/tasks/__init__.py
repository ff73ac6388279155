"""The known tasks. Only `load_task`, fed from the command line or from Python, ever imports a user's code."""

import importlib
import math
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import InputError, pick, quoted
from ..settings import MAX_EPISODES
from .acrobot import ACROBOT
from .cartpole import CARTPOLE, CARTPOLE_500
from .faults import their_code
from .mountaincar import MOUNTAINCAR, MOUNTAINCAR_CONTINUOUS
from .pendulum import PENDULUM, PENDULUM_CONTINUOUS
from .task import MAX_ACTIONS, MAX_STATE_SIZE, MAX_TIME_LIMIT, Task, Variable

TASKS = {task.name: task for task in (CARTPOLE, CARTPOLE_500, PENDULUM, ACROBOT, MOUNTAINCAR)}

BUILT_IN = tuple(TASKS)
DEFAULT_TIME_LIMIT, DEFAULT_WINDOW = 500, 50
# Gymnasium's ids for the built-in tasks. They have the same picture, and the id's own time limit and solve line.
TWINS = {
    name: replace(task, name=name, time_limit=limit, solve_return=line, solve_window=DEFAULT_WINDOW)
    for name, task, limit, line in (
        ("CartPole-v0", CARTPOLE, 200, 195),
        ("CartPole-v1", CARTPOLE, 500, 475),
        ("Acrobot-v1", ACROBOT, 500, -100),
        ("MountainCar-v0", MOUNTAINCAR, 200, -110),
    )
} | {task.name: task for task in (PENDULUM_CONTINUOUS, MOUNTAINCAR_CONTINUOUS)}


def known_tasks() -> dict[str, Task]:
    return TASKS | TWINS


def find_task(name: str) -> Task:
    known = known_tasks()
    return known.get(name) or known[pick("task", name, known)]


def plain_task(
    name: str,
    variables: Sequence[Variable],
    actions: int,
    action_bounds: Sequence[tuple[float, float]] | None,
    time_limit: int,
    solve_return: float | None,
    solve_window: int,
) -> Task:
    """A task of which only the spaces and rules are known: it has no scene, and no state that can be set."""
    return Task(
        name=name,
        gym_id=None,
        variables=variables,
        actions=[f"action {i}" for i in range(actions)],
        action_bounds=action_bounds,
        time_limit=time_limit,
        solve_return=solve_return,
        solve_window=solve_window,
        set_state=None,
    )


def load_task(task: str | Task) -> Task:
    """A known task, a registered Gymnasium id, `module:Id`, `module:NAME` of a `Task`, or a `Task` itself."""
    if isinstance(task, Task):
        return task if known_tasks().get(task.name) is task else _registered(task)
    name = task.strip()
    with suppress(InputError):
        return find_task(name)
    module_name, _, attribute = name.rpartition(":")
    found = None
    if module_name:
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)
        with their_code(f"Cannot import {quoted(module_name)}"):
            found = getattr(importlib.import_module(module_name), attribute, None)
    return _registered(replace(found if isinstance(found, Task) else _describe(attribute), name=name))


def _registered(task: Task) -> Task:
    from .environment import Environment

    if task.name in (*BUILT_IN, *TWINS) or not re.fullmatch(r"[^\s,=\x00-\x1f\x7f-\x9f]{1,200}", task.name):
        raise InputError(f"A task needs a name of its own, without spaces or commas, and not {quoted(task.name)}.")
    sizes = {
        "observations": (task.state_size, MAX_STATE_SIZE),
        "actions": (len(task.actions), MAX_ACTIONS),
        "steps an episode": (task.time_limit, MAX_TIME_LIMIT),
        "episodes in its solving window": (task.solve_window, MAX_EPISODES),
    }
    for what, (size, most) in sizes.items():
        if not 1 <= size <= most:
            raise InputError(f"{quoted(task.name)} has {size} {what}; the limit is from 1 to {most}.")
    if task.solve_return is not None and not math.isfinite(task.solve_return):
        task = replace(task, solve_return=None)
    Environment(task, {})  # refuses what does not match the task
    TASKS[task.name] = task
    return task


def _describe(gym_id: str) -> Task:
    import gymnasium

    from .environment import make
    from .spaces import action_bounds_of, action_count_of, variables_of

    if gym_id not in gymnasium.registry:
        known: Sequence[str] = [*TASKS, *gymnasium.registry] if "-v" in gym_id else [*TASKS]
        gym_id = pick("task", gym_id, known)
    with make(gym_id) as env:
        variables, bounds = variables_of(env.observation_space), action_bounds_of(gym_id, env.action_space)
        actions, spec = action_count_of(env.action_space), gymnasium.spec(gym_id)
    rules = spec.max_episode_steps or DEFAULT_TIME_LIMIT, spec.reward_threshold, DEFAULT_WINDOW
    return replace(plain_task(gym_id, variables, actions, bounds, *rules), gym_id=gym_id)
