"""The known tasks. Only `load_task`, fed from the command line, ever imports a user's code."""

import importlib
import math
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from core.errors import InputError, pick, quoted
from core.tasks.acrobot import ACROBOT
from core.tasks.cartpole import CARTPOLE, CARTPOLE_500
from core.tasks.mountaincar import MOUNTAINCAR
from core.tasks.pendulum import PENDULUM
from core.tasks.task import Task, Variable

TASKS = {task.name: task for task in (CARTPOLE, CARTPOLE_500, PENDULUM, ACROBOT, MOUNTAINCAR)}

MAX_STATE_SIZE, MAX_ACTIONS, MAX_TIME_LIMIT = 128, 64, 2000
DEFAULT_TIME_LIMIT = 500


def find_task(name: str) -> Task:
    return TASKS.get(name) or TASKS[pick("task", name, TASKS)]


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


def load_task(name: str) -> Task:
    """A known task, a registered Gymnasium id, `module:Id`, or `module:NAME` of a `Task`."""
    name = name.strip()
    with suppress(InputError):
        return find_task(name)
    module_name, _, attribute = name.rpartition(":")
    found = None
    if module_name:
        sys.path.append(str(Path.cwd()))
        try:
            found = getattr(importlib.import_module(module_name), attribute, None)
        except Exception as error:  # their code can raise anything
            raise InputError(f"Cannot import {quoted(module_name)}: {error!r}.") from None
    task = found if isinstance(found, Task) else _describe(attribute)
    sizes = {
        "observations": (task.state_size, MAX_STATE_SIZE),
        "actions": (len(task.actions), MAX_ACTIONS),
        "steps an episode": (task.time_limit, MAX_TIME_LIMIT),
    }
    for what, (size, most) in sizes.items():
        if size > most:
            raise InputError(f"{quoted(name)} has {size} {what}; the limit is {most}.")
    TASKS[name] = replace(task, name=name)
    return TASKS[name]


def _describe(gym_id: str) -> Task:
    import gymnasium

    if gym_id not in gymnasium.registry:
        known: Sequence[str] = [*TASKS, *gymnasium.registry] if "-v" in gym_id else [*TASKS]
        gym_id = pick("task", gym_id, known)
    try:
        env = gymnasium.make(gym_id)
    except Exception as error:  # their code can raise anything
        raise InputError(f"Cannot make {quoted(gym_id)}: {error}") from None
    with env:
        observations, actions, spec = env.observation_space, env.action_space, gymnasium.spec(gym_id)
    if not isinstance(observations, gymnasium.spaces.Box) or len(observations.shape) != 1:
        raise InputError(f"{gym_id} observes {observations}. Dreampole needs a vector (a flat Box).")
    if not isinstance(actions, gymnasium.spaces.Discrete):
        raise InputError(f"{gym_id} takes actions from {actions}. Dreampole needs Discrete actions.")
    time_limit = spec.max_episode_steps or DEFAULT_TIME_LIMIT
    task = plain_task(gym_id, observations.shape[0], int(actions.n), time_limit, spec.reward_threshold, 50)
    return replace(task, gym_id=gym_id, commands=range(actions.start, actions.start + actions.n))
