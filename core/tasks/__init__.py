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
from .mountaincar import MOUNTAINCAR
from .pendulum import PENDULUM
from .task import Task, Variable

TASKS = {task.name: task for task in (CARTPOLE, CARTPOLE_500, PENDULUM, ACROBOT, MOUNTAINCAR)}

BUILT_IN = tuple(TASKS)
MAX_STATE_SIZE, MAX_ACTIONS, MAX_TIME_LIMIT = 128, 64, 2000
DEFAULT_TIME_LIMIT, DEFAULT_WINDOW = 500, 50
# Gymnasium's ids for the built-in tasks. They have the same picture, and the id's own time limit and solve line.
TWINS = {
    name: replace(task, name=name, time_limit=limit, solve_return=line, solve_window=DEFAULT_WINDOW, tuning={})
    for name, task, limit, line in (
        ("CartPole-v0", CARTPOLE, 200, 195),
        ("CartPole-v1", CARTPOLE, 500, 475),
        ("Acrobot-v1", ACROBOT, 500, -100),
        ("MountainCar-v0", MOUNTAINCAR, 200, -110),
    )
}


def known_tasks() -> dict[str, Task]:
    return TASKS | TWINS


def find_task(name: str) -> Task:
    known = known_tasks()
    return known.get(name) or known[pick("task", name, known)]


def plain_task(
    name: str, state_size: int, actions: int, time_limit: int, solve_return: float | None, solve_window: int
) -> Task:
    """A task of which only the sizes are known: it has charts, and no picture."""
    return Task(
        name=name,
        gym_id=None,
        variables=[Variable(f"observation {i}", "", -math.inf, math.inf) for i in range(state_size)],
        actions=[f"action {i}" for i in range(actions)],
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

    from .environment import commands_of, make

    if gym_id not in gymnasium.registry:
        known: Sequence[str] = [*TASKS, *gymnasium.registry] if "-v" in gym_id else [*TASKS]
        gym_id = pick("task", gym_id, known)
    with make(gym_id) as env:
        size, actions, spec = env.observation_space.shape[0], len(commands_of(gym_id, env)), gymnasium.spec(gym_id)
    task = plain_task(
        gym_id, size, actions, spec.max_episode_steps or DEFAULT_TIME_LIMIT, spec.reward_threshold, DEFAULT_WINDOW
    )
    return replace(task, gym_id=gym_id)
