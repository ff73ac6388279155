"""A task's Gymnasium environment, with all its wrappers, checked against the task's description."""

from collections.abc import Callable
from contextlib import nullcontext
from copy import copy
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, flatdim, flatten, flatten_space, unflatten
from gymnasium.wrappers import TransformObservation

from ..errors import pick, quoted
from ..rl.rollout import Array, RealWorld
from .faults import TaskError, blamed, their_code
from .images import in_frames, is_image
from .shapes import Physics
from .snapshot import Program
from .spaces import action_bounds_of, as_whole_numbers, check_observations, choices_of, variables_of, whole_numbers
from .task import Task

LARGEST = 1e12  # beyond this a network's arithmetic overflows
OLD_GYM = "Yours seems to use the old Gym interface: see Gymnasium's migration guide."


def make(
    gym_id: str, program: Program | None = None, creator: Callable[..., Any] | None = None, /, **options: Any
) -> Any:
    """Without a time limit of Gymnasium's, since every rollout has its own horizon."""
    with their_code(f"Cannot make {quoted(gym_id)}"), program.active() if program else nullcontext():
        if creator:
            if not isinstance(env := creator(**options), gymnasium.Env):
                raise TaskError(f"{quoted(gym_id)} made a {type(env).__name__}, which is not a gymnasium.Env.")
            return env
        if gym_id not in gymnasium.registry and ":" not in gym_id and "-v" in gym_id:
            gym_id = pick("Gymnasium id", gym_id, gymnasium.registry)
        return gymnasium.make(gym_id, max_episode_steps=-1, disable_env_checker=True, **options)


def readable(gym_id: str, env: Any) -> Any:
    """It observes a small frame, or something that can be flattened into a vector of modest size."""
    with their_code(f"Cannot make {quoted(gym_id)}"):
        if is_image(space := env.observation_space):
            return in_frames(gym_id, env)
        if wide := as_whole_numbers(space):
            env = TransformObservation(env, lambda observation: whole_numbers(space, observation), wide)
        check_observations(gym_id, env.observation_space)
    return env


class Environment:
    """Takes actions 0, 1, 2, ... or vectors, and answers with plain vectors and numbers, or a `TaskError`."""

    def __init__(self, task: Task, physics: Physics, **options: Any) -> None:
        task.require_environment()
        assert task.gym_id
        passed = {name: constant.argument for name, constant in task.constants.items() if constant.argument}
        arguments = {passed[name]: value for name, value in physics.items() if name in passed}
        self.own = make(task.gym_id, task.program, task.creator, **arguments, **options)
        vars(self.own.unwrapped).update({name: value for name, value in physics.items() if name not in passed})
        if task.derive:
            with their_code("The task's derive function failed"):
                task.derive(self.own.unwrapped)
        self.own = task.wrap(self.own, physics) if task.wrap else self.own
        self.wrapped, self._shape = readable(task.gym_id, self.own), (task.state_size,)

        observed, taken = self.wrapped.observation_space, self.wrapped.action_space
        self.observation_space: Any = flatten_space(observed)
        self._nested = None if isinstance(observed, Box) and len(observed.shape) == 1 else observed
        bounds = None if task.commands else action_bounds_of(task.gym_id, taken)
        self._choices = task.commands or ([] if bounds else choices_of(task.gym_id, taken))
        self.action_space: Any = Box(*np.array(bounds, np.float32).T) if bounds else Discrete(len(self._choices))
        if mismatch := _mismatch(task, observed, len(bounds or self._choices), bounds, bool(arguments)):
            advice = " Physics cannot change the spaces. Pass a function that makes that environment as the task."
            raise TaskError(f"The task {quoted(task.name)} {mismatch}.{advice * bool(arguments)}")

    def command(self, action: Any) -> Any:
        """One of our actions, in the environment's own terms."""
        if self._choices:
            return copy(self._choices[action])
        # Actions are float32, in which a bound such as 0.1 is a little over 0.1.
        taken = self.wrapped.action_space
        return np.array(action, taken.dtype).reshape(taken.shape).clip(taken.low, taken.high)

    def action_for(self, command: Any) -> Any:
        """The inverse of `command`. A continuous one that is out of reach becomes the nearest that we have."""
        taken, numbers = self.wrapped.action_space, np.ravel(command)
        sound = numbers.dtype.kind in "biuf" and numbers.size == np.prod(taken.shape) and np.isfinite(numbers).all()
        if sound and not self._choices:
            return numbers.astype(np.float32).clip(self.action_space.low, self.action_space.high)
        gaps = (
            np.abs(np.reshape(self._choices, (-1, numbers.size)) - numbers.astype(float)).sum(axis=1) if sound else None
        )
        if gaps is None or (gaps.min() and not isinstance(taken, Box)):
            raise TaskError(f"The action {quoted(command)} is not in the action space, {taken}.")
        return int(gaps.argmin())

    def state_for(self, observation: Any) -> Array:
        """An observation, of the environment itself or as it was made readable, as one of our states."""
        space, form = (
            self.wrapped.observation_space,
            (np.shape(observation), observation.dtype) if isinstance(observation, np.ndarray) else None,
        )
        if self.wrapped is self.own or form == (space.shape, space.dtype):
            return self._observed(observation)
        with their_code("That is not an observation of this environment"):
            return self._observed(self.wrapped.observation(observation))

    def observation_for(self, state: Array) -> Any:
        """The inverse of `state_for`. A model may predict beyond the bounds of the space, so it is clipped to them."""
        flat = self.observation_space
        return unflatten(self.wrapped.observation_space, state.astype(float).clip(flat.low, flat.high))

    def reset(self, seed: int) -> tuple[Array, None]:
        try:
            answer = self.wrapped.reset(seed=seed)
        except Exception as error:  # their code can raise anything
            if isinstance(error, TypeError) and "unexpected keyword" in str(error):
                raise TaskError(f"The environment's reset must take seed and options. {OLD_GYM}") from error
            raise blamed("The environment's reset failed", error) from error
        if not (isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], dict)):
            raise TaskError(f"The environment's reset must return (observation, info). {OLD_GYM}")
        return self._observed(answer[0]), None

    def step(self, action: Any) -> tuple[Array, float, bool, bool, None]:
        try:
            answer = self.wrapped.step(self.command(action))
        except Exception as error:  # their code can raise anything
            raise blamed("The environment's step failed", error) from error
        if not isinstance(answer, tuple) or len(answer) != 5:
            raise TaskError(
                f"The environment's step must return (observation, reward, terminated, truncated, info). {OLD_GYM}"
            )
        observation, reward, terminated, truncated, _ = answer
        try:
            reward = float(reward if isinstance(reward, float) else np.asarray(reward).item())
            terminated, truncated = bool(terminated), bool(truncated)
        except TypeError, ValueError:
            raise TaskError(
                f"The reward, terminated and truncated must be one number each, not {quoted(answer[1:4])}."
            ) from None
        if not abs(reward) < LARGEST:
            raise TaskError(f"The environment gave a reward of {reward}. It must be finite, and below {LARGEST:g}.")
        return self._observed(observation), reward, terminated, truncated, None

    def _observed(self, observation: Any) -> Array:
        try:
            state = np.asarray(observation if self._nested is None else flatten(self._nested, observation), np.float32)
        except TypeError, ValueError, LookupError:
            raise TaskError(f"The observation {quoted(observation)} is not in the observation space.") from None
        if state.shape != self._shape:
            raise TaskError(f"The environment gave an observation of shape {state.shape}, not {self._shape}.")
        if not sum(map(abs, state.tolist())) < LARGEST:
            raise TaskError(f"The environment observed {quoted(state)}. It must be finite, and below {LARGEST:g}.")
        return state


def _mismatch(task: Task, observed: Any, actions: int, bounds: Any, has_arguments: bool) -> str:
    sizes = {"observations": (task.state_size, flatdim(observed)), "actions": (len(task.actions), actions)}
    for what, (described, found) in sizes.items():
        if described != found:
            return f"describes {described} {what}, but {task.gym_id} has {found}"
    given, wanted = np.ravel(task.action_bounds or []), np.ravel(bounds or [])
    if given.shape != wanted.shape or not np.allclose(given, wanted):
        return f"needs action_bounds={quoted(bounds)}, as {task.gym_id} has"
    for ours, theirs in zip(task.variables, variables_of(observed) if has_arguments else (), strict=False):
        if ours.whole and theirs.whole and (theirs.low < ours.low or theirs.high > ours.high):
            return f"has {ours.name} from {ours.low:g} to {ours.high:g}, but {task.gym_id} goes beyond that"
    return ""


def real_world(task: Task, physics: Physics) -> RealWorld:
    if task.source and task.perceive:
        return task.perceive(real_world(task.source, physics), physics)
    return RealWorld(Environment(task, physics), task.time_limit)
