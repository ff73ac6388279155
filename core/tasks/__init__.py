"""The known tasks. Only `load_task`, fed from the command line or from Python, ever imports a user's code."""

import importlib
import math
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError, pick, quoted
from ..settings import MAX_EPISODES
from .acrobot import ACROBOT
from .cartpole import CARTPOLE, CARTPOLE_500
from .derived import with_memory
from .faults import their_code
from .maze import BLOCKING_MAZE, LARGE_MAZE, MAZE, OWN_MAZE, SHORTCUT_MAZE, maze_from_file
from .mountaincar import MOUNTAINCAR, MOUNTAINCAR_CONTINUOUS
from .pendulum import PENDULUM, PENDULUM_CONTINUOUS
from .pixels import CARTPOLE_PIXELS, PENDULUM_PIXELS
from .snapshot import Program, Snapshot, file_of, read_modules
from .source import object_label
from .task import MAX_ACTIONS, MAX_STATE_SIZE, MAX_TIME_LIMIT, Task, Variable
from .toy_text import CLIFF_WALKING, FROZEN_LAKE

if TYPE_CHECKING:
    from gymnasium import Env

    TaskLike = str | PathLike[str] | Task | Env[Any, Any] | Callable[..., Env[Any, Any]]

TASKS = {task.name: task for task in (CARTPOLE, CARTPOLE_500, PENDULUM, ACROBOT, MOUNTAINCAR)}
TASKS |= {task.name: task for task in (MAZE, BLOCKING_MAZE, SHORTCUT_MAZE, OWN_MAZE, CARTPOLE_PIXELS, PENDULUM_PIXELS)}

DEFAULT_TIME_LIMIT, DEFAULT_WINDOW = 500, 50
# Gymnasium's ids for the built-in tasks. They have the same picture, and the id's own time limit and reward threshold.
TWINS = {
    name: replace(task, name=name, time_limit=limit, solve_return=line, solve_window=DEFAULT_WINDOW)
    for name, task, limit, line in (
        ("CartPole-v0", CARTPOLE, 200, 195),
        ("CartPole-v1", CARTPOLE, 500, 475),
        ("Acrobot-v1", ACROBOT, 500, -100),
        ("MountainCar-v0", MOUNTAINCAR, 200, -110),
    )
} | {task.name: task for task in (PENDULUM_CONTINUOUS, MOUNTAINCAR_CONTINUOUS)}

GRIDWORLDS = {task.name: task for task in (FROZEN_LAKE, CLIFF_WALKING)}

BUILT_IN_TASKS = TASKS | TWINS | GRIDWORLDS | {LARGE_MAZE.name: LARGE_MAZE}
CODE_ITEM = "task_code="  # How a run's name gives `Task.code`.

_versions: dict[tuple[str, str], Task] = {}  # every task that has been loaded, by name and label
_loaded_by_name: set[str] = set()  # These can be loaded again, unlike a `Task` that was given as an object.


def known_tasks() -> dict[str, Task]:
    return BUILT_IN_TASKS | TASKS


def find_task(name: str, code: str = "") -> Task:
    """A task that is built in or has been loaded: the version labelled `code`, or else its code as it is now."""
    known = known_tasks()
    task = known.get(name) or known[pick("task", name, known)]
    if (task.name, code) in _versions and code:
        return _versions[task.name, code]
    task = _load(task.name) if task.name in _loaded_by_name else task
    if code and code != task.code:
        raise InputError(
            f"This needs {task.name} as it was ({CODE_ITEM}{code[:8]}), and its code has changed since. "
            "Start a new run or comparison, or put the code back."
        )
    return task


def versions_of(task: Task) -> Iterator[Task]:
    """The environments that a run of this task might be joined to, best first. Each has been named by the user."""
    like_it = with_memory if task.memory else lambda version: version
    if task.gym_id:
        yield task
    if task.name in TASKS and task.code and (task.name, task.code) in _versions:
        yield like_it(_versions[task.name, task.code])
    # One class is `Slope` when it is passed from Python, and `slope:Slope` on the command line.
    alike = [name for name in TASKS if task.name.rpartition(":")[2] == name or name.endswith(f":{task.name}")]
    for name in dict.fromkeys(name for name in (task.name, *alike) if name in TASKS):
        if name == task.name or name not in BUILT_IN_TASKS:
            with suppress(InputError):  # Its file may be in the middle of an edit.
                find_task(name)
            with suppress(InputError):  # It may have grown too large to have a memory.
                yield like_it(TASKS[name])


def sendable(task: Task) -> tuple[str, Snapshot | None]:
    """What another process gives to `load_version` in order to have this very code."""
    task.require_environment()  # A name that is known only from a file must never reach an import.
    return task.name, task.program.snapshot if task.program and task.program.snapshot.files else None


def split_code(items: Sequence[str]) -> tuple[str, list[str]]:
    """The label of a task's code that typed items give, if they do, and the other items."""
    labels = [item for item in items if item.lower().startswith(CODE_ITEM)]
    return "".join(labels[-1:]).lower().removeprefix(CODE_ITEM), [item for item in items if item not in labels]


def code_items(task: Task) -> list[str]:
    return [CODE_ITEM + task.code] if task.code else []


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


def load_task(task: TaskLike) -> Task:
    """What `--task` takes, a `Task`, or an environment, its class or a function that makes one."""
    if not isinstance(task, str | PathLike | Task):
        from .describing import as_registered, of_object

        task = as_registered(task) or of_object(task)
    if isinstance(task, Task):
        task = task.source if task.memory and task.source else task  # a run's own, whose settings gave it a memory
        loaded = known_tasks().get(task.name) is task or task.stands_for or (task.program and task.name in TASKS)
        return task if loaded else _registered(task if task.program else _labelled(task))
    task = str(task)
    try:
        name = task if task in TASKS else pick("task", task, known_tasks())
    except InputError:
        return _load(_in_full(task.strip()))
    return find_task(name)


def _in_full(name: str) -> str:
    """`envs/slope.py:Slope` as `envs.slope:Slope`, and a Gymnasium id with its version."""
    file, colon, attribute = name.rpartition(":")
    if colon and file.lower().endswith(".py"):
        return ".".join(Path(os.path.relpath(file[:-3])).parts) + colon + attribute
    if colon or _is_a_file(name):
        return name
    from .describing import with_version

    return with_version(name)


def _is_a_file(name: str) -> bool:
    if Path(name).suffix.lower() == ".py":
        raise InputError(f"Say which environment in that file you mean, as in {quoted(f'{name}:MyEnv')}.")
    return Path(name).suffix.lower() in (".txt", ".maze") or os.path.isfile(name)  # noqa: PTH113 - never raises


def _load(name: str) -> Task:
    if _is_a_file(name):
        TASKS[name] = maze_from_file(name)
        _loaded_by_name.add(name)
        return TASKS[name]
    if (module := name.rpartition(":")[0]).startswith("."):
        raise InputError(f"{quoted(name)} is outside the current folder. Run Dreampole from the folder that holds it.")
    if module and (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    importlib.invalidate_caches()
    top = find_spec(first) if (first := module.partition(".")[0]) not in ("", "__main__") else None
    roots = [Path(place).parent for place in top.submodule_search_locations or [top.origin or ""]] if top else []
    snapshots = (read_modules(module, file, root) for root in roots if (file := file_of(module, root)))
    task = load_version(name, next(snapshots, None))
    _loaded_by_name.add(name)
    return task


def load_version(name: str, snapshot: Snapshot | None) -> Task:
    """Executes the task's module afresh from its snapshot. An installed module has none, and is simply imported."""
    if name in BUILT_IN_TASKS:
        return BUILT_IN_TASKS[name]
    from .describing import of_id, of_object, with_arguments, with_version

    module, _, attribute = name.rpartition(":")
    program = Program(snapshot) if snapshot else None
    with their_code(f"Cannot import {quoted(module)}"), program.active() if program else nullcontext():
        found = getattr(importlib.import_module(module), attribute, None) if module else None
        task = (
            found if isinstance(found, Task) else of_id(with_version(attribute)) if found is None else of_object(found)
        )
        task = replace(with_arguments(task), name=name)
    return _registered(replace(task, code=snapshot.label, program=program) if snapshot else _labelled(task))


def _labelled(task: Task) -> Task:
    """For an environment that a notebook or script has registered, and may register again as something else."""
    from gymnasium.envs.registration import load_env_creator, registry

    from .describing import with_arguments

    if task.creator:
        return replace(task, program=Program(Snapshot({}, {})))
    if not (spec := registry.get(task.gym_id or "")):
        return task
    with their_code(f"Cannot make {quoted(task.gym_id)}"):
        creator: Any = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
    program = Program(Snapshot({}, {}))
    program.registered[spec.id] = replace(spec, entry_point=creator)
    return replace(with_arguments(task), code=task.code or object_label(creator), program=program)


def _registered(task: Task) -> Task:
    from .environment import Environment

    if task.name in BUILT_IN_TASKS or not re.fullmatch(r"[^\s,=\x00-\x1f\x7f-\x9f]{1,200}", task.name):
        raise InputError(f"A task needs a name of its own, without spaces or commas, and not {quoted(task.name)}.")
    sizes = {
        "observations": (task.channels or task.state_size, MAX_STATE_SIZE),
        "actions": (len(task.actions), MAX_ACTIONS),
        "steps per episode": (task.time_limit, MAX_TIME_LIMIT),
        "episodes in its solving window": (task.solve_window, MAX_EPISODES),
    }
    for what, (size, most) in sizes.items():
        if not 1 <= size <= most:
            raise InputError(f"{quoted(task.name)} has {size} {what}; the limit is from 1 to {most}.")
    if task.solve_return is not None and not math.isfinite(task.solve_return):
        task = replace(task, solve_return=None)
    Environment(task, {})  # refuses what does not match the task
    TASKS[task.name] = _versions[task.name, task.code] = task
    _loaded_by_name.discard(task.name)
    return task
