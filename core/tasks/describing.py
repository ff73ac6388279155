"""A task from an environment: its id, its class, a function that makes it, or the object itself."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import find_highest_version, get_env_id, load_env_creator, parse_env_id
from gymnasium.utils.env_checker import data_equivalence

from ..errors import InputError, one_line, pick, quoted
from . import BUILT_IN_TASKS, DEFAULT_TIME_LIMIT, DEFAULT_WINDOW, TASKS, load_task, plain_task
from .environment import Environment, make, readable
from .faults import their_code
from .images import is_image
from .physics import arguments_of, changed_physics
from .snapshot import label_of
from .source import object_label
from .spaces import MAX_NAME, action_bounds_of, action_names_of, variables_of
from .task import Task

DETAILS = ("variables", "actions", "solve_return", "solve_window", "time_limit")  # also keys of an env's `metadata`
STEPS_COMPARED = 100


def describe(
    environment: Any,
    name: str = "",
    *,
    variables: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    solve_return: float | None = None,
    solve_window: int | None = None,
    time_limit: int | None = None,
) -> Task:
    """A task with your own names for its variables and actions, or your own rule for when it is solved."""
    details = dict(zip(DETAILS, (variables, actions, solve_return, solve_window, time_limit), strict=True))
    task = load_task(environment) if isinstance(environment, str | Task) else of_object(environment)
    own_name = name.strip() or (task.name if task.creator and not task.program else f"my-{task.name}")
    code = label_of([task.code, repr(details)])
    return replace(_with_details(task, details), name=own_name, code=code, program=task.program)


def with_version(gym_id: str) -> str:
    """As in `gymnasium.make`, an id without a version means the latest."""
    if gym_id in gymnasium.registry:
        return gym_id
    stems = {get_env_id(spec.namespace, spec.name, None) for spec in gymnasium.registry.values()}
    found = pick("task", gym_id, [*(gymnasium.registry if "-v" in gym_id else sorted(stems)), *TASKS])
    namespace, name, version = parse_env_id(found)
    return get_env_id(namespace, name, find_highest_version(namespace, name) if version is None else version)


def of_id(gym_id: str) -> Task:
    spec = gymnasium.spec(gym_id)
    with make(gym_id) as env:
        return with_arguments(_of(gym_id, env, spec.max_episode_steps, spec.reward_threshold))


def with_arguments(task: Task) -> Task:
    """Its constants gain the arguments of its environment's constructor."""
    if task.creator:
        return replace(task, constants=arguments_of(task.creator, {}) | dict(task.constants))
    # A vectorised copy of the physics would not know of them.
    if task.many_at_once or not (spec := gymnasium.registry.get(task.gym_id or "")):
        return task
    with their_code(f"Cannot make {quoted(task.gym_id)}"):
        creator: Any = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
    return replace(task, constants=arguments_of(creator, spec.kwargs) | dict(task.constants))


def of_object(given: Any) -> Task:
    is_instance = isinstance(given, gymnasium.Env)
    if not (is_instance or callable(given)):
        raise InputError(
            f"A task is a name, a Gymnasium environment, its class or a function that makes one, not {quoted(given)}."
        )
    creator: Callable[..., Any] = _copier(given) if is_instance else given
    called = str(getattr(given, "__name__", ""))
    with make(called or "your environment", None, creator) as env:
        name = called if called.isidentifier() else type(env.unwrapped).__name__
        name = f"my-{name}" if name.lower() in map(str.lower, BUILT_IN_TASKS) else name
        limit = env.get_wrapper_attr("_max_episode_steps") if env.has_wrapper_attr("_max_episode_steps") else None
        task = _of(name, env, limit, env.unwrapped.spec and env.unwrapped.spec.reward_threshold)
        labels = [object_label(each) for each in (given, env, env.unwrapped)]
        code = label_of([*labels, str(env), repr(_plain_attributes(env))])
    return with_arguments(replace(task, creator=creator, code=code))


def as_registered(env: Any) -> Task | None:
    """The task of its id, which may have a picture, if the environment is just what `gymnasium.make` gave."""
    if not (isinstance(env, gymnasium.Env) and (spec := env.spec)) or spec.additional_wrappers:
        return None
    with suppress(InputError):
        task, usual = load_task(spec.id), gymnasium.registry[spec.id].kwargs if spec.id in gymnasium.registry else {}
        given = {name: value for name, value in spec.kwargs.items() if repr(value) != repr(usual.get(name))}
        physics = changed_physics(task, {}, {name: value for name, value in given.items() if name != "render_mode"})
        if spec.max_episode_steps == task.time_limit and _alike(env, Environment(task, physics).own):
            return replace(task, stands_for=(task, physics))
    return None


def _copier(env: Any) -> Callable[[], Any]:
    """A run needs several environments, and none may see what the user does with this one afterwards."""
    advice = "Pass its class, or a function that makes it."
    try:
        kept = deepcopy(env)
    except Exception as error:  # their code can raise anything
        raise InputError(f"This environment cannot be copied ({one_line(str(error), 100)}). {advice}") from None
    # Some, such as MuJoCo's, are copied by being made afresh, which would lose any later change.
    if isinstance(env.unwrapped, gymnasium.utils.EzPickle) and not _alike(env, deepcopy(kept)):
        raise InputError(f"A copy of this environment does not behave as it does. {advice}")
    if kept.unwrapped.render_mode == "human":
        kept.unwrapped.render_mode = None
    return partial(_copy_of, kept)


def _copy_of(env: Any) -> Any:
    return deepcopy(env)


def _alike(env: Any, other: Any) -> bool:
    def played(each: Any) -> list[object]:
        actions, seen = deepcopy(each.action_space), [each.reset(seed=0)[0]]
        actions.seed(0)
        for _ in range(STEPS_COMPARED):
            seen.append(step := deepcopy(each.step(actions.sample())[:3]))
            if step[2]:
                break
        return seen

    with their_code("The environment failed"):
        same = data_equivalence(played(env), played(other), exact=True)
    mine, theirs = _plain_attributes(env), _plain_attributes(other)
    return same and all(mine.get(name) == value for name, value in theirs.items() if name in mine)


def _plain_attributes(env: Any) -> dict[str, object]:
    found = vars(env.unwrapped).items()
    return {n: v for n, v in found if isinstance(v, int | float | str | np.number) and n != "render_mode" and v == v}


def _of(name: str, env: Any, time_limit: int | None, threshold: float | None) -> Task:
    space = readable(name, env).observation_space
    channels, bounds = space.shape[-1] if is_image(space) else 0, action_bounds_of(name, env.action_space)
    actions, rules = (
        action_names_of(name, env.action_space),
        (time_limit or DEFAULT_TIME_LIMIT, threshold, DEFAULT_WINDOW),
    )
    task = plain_task(name, [] if channels else variables_of(space), len(actions), bounds, *rules)
    return _with_details(
        replace(task, gym_id=name, channels=channels, actions=actions),
        env.metadata | ({"time_limit": time_limit} if time_limit else {}),
    )


def _with_details(task: Task, given: dict[str, Any]) -> Task:
    details = {name: given[name] for name in DETAILS if given.get(name) is not None}
    for what in {"variables", "actions"} & set(details):
        names, count = details[what], len(getattr(task, what))
        names = [] if isinstance(names, str) or not np.iterable(names) else [one_line(str(n), MAX_NAME) for n in names]
        if len(set(names) - {""}) != count or len(names) != count:
            raise InputError(f"{what} must be a list of {count} different names, and not {quoted(details[what])}.")
        details[what] = names
    if "variables" in details:
        details["variables"] = [replace(v, name=n) for v, n in zip(task.variables, details["variables"], strict=True)]
    for what, kind in (("solve_return", float), ("solve_window", int), ("time_limit", int)):
        if what in details and not re.fullmatch(
            r"\d{1,9}" if kind is int else r"-?[\d.]+(e[-+]?\d+)?", str(details[what])
        ):
            raise InputError(f"{what} must be a {'whole ' * (kind is int)}number, not {quoted(details[what])}.")
        details |= {what: kind(details[what])} if what in details else {}
    return replace(task, **details)
