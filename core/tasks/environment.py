"""A task's Gymnasium environment, with all its wrappers, checked against the task's description."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, flatdim, flatten, flatten_space
from gymnasium.wrappers import TransformObservation

from ..errors import pick, quoted
from ..rl.rollout import Array, RealWorld
from .faults import TaskError, blamed, their_code
from .images import in_frames, is_image
from .shapes import Physics
from .snapshot import Program
from .spaces import action_bounds_of, action_count_of, as_whole_numbers, check_observations, whole_numbers
from .task import Task

LARGEST = 1e12  # beyond this a network's arithmetic overflows
OLD_GYM = "Yours seems to use the old Gym interface: see Gymnasium's migration guide."


def make(gym_id: str, program: Program | None = None, **options: Any) -> Any:
    """Without a time limit of Gymnasium's, since every rollout has its own horizon."""
    with their_code(f"Cannot make {quoted(gym_id)}"), program.active() if program else nullcontext():
        if gym_id not in gymnasium.registry and ":" not in gym_id and "-v" in gym_id:
            gym_id = pick("Gymnasium id", gym_id, gymnasium.registry)
        env = gymnasium.make(gym_id, max_episode_steps=-1, disable_env_checker=True, **options)
        if is_image(env.observation_space):
            return in_frames(gym_id, env)
        if wide := as_whole_numbers(space := env.observation_space):
            env = TransformObservation(env, lambda observation: whole_numbers(space, observation), wide)
        check_observations(gym_id, env.observation_space)
    return env


class Environment:
    """Takes actions 0, 1, 2, ... or vectors, and answers with plain vectors and numbers, or a `TaskError`."""

    def __init__(self, task: Task, physics: Physics, **options: Any) -> None:
        task.require_environment()
        assert task.gym_id
        self.wrapped, self._shape = make(task.gym_id, task.program, **options), (task.state_size,)
        observed, taken = self.wrapped.observation_space, self.wrapped.action_space
        self.observation_space: Any = flatten_space(observed)
        self._nested = None if isinstance(observed, Box) and len(observed.shape) == 1 else observed

        bounds = None if task.commands else action_bounds_of(task.gym_id, taken)
        sizes = {
            "observations": (task.state_size, flatdim(observed)),
            "actions": (len(task.actions), len(task.commands) if task.commands else action_count_of(taken)),
        }
        for what, (described, found) in sizes.items():
            if described != found:
                raise TaskError(
                    f"The task {quoted(task.name)} describes {described} {what}, but {task.gym_id} has {found}."
                )
        given, wanted = np.ravel(task.action_bounds or []), np.ravel(bounds or [])
        if given.shape != wanted.shape or not np.allclose(given, wanted):
            raise TaskError(f"The task {quoted(task.name)} needs action_bounds={quoted(bounds)}, as {task.gym_id} has.")
        self._command: Callable[[Any], Any]
        if bounds:
            self.action_space: Any = Box(*np.array(bounds, np.float32).T)
            # Actions are float32, in which a bound such as 0.1 is a little over 0.1.
            self._command = lambda a: np.array(a, taken.dtype).reshape(taken.shape).clip(taken.low, taken.high)
        else:
            self.action_space = Discrete(len(task.actions))
            self._command = (task.commands or range(taken.start, taken.start + taken.n)).__getitem__

        vars(self.wrapped.unwrapped).update(physics)
        if task.derive:
            with their_code("The task's derive function failed"):
                task.derive(self.wrapped.unwrapped)
        if task.wrap:
            self.wrapped = task.wrap(self.wrapped, physics)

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
            answer = self.wrapped.step(self._command(action))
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
        except (TypeError, ValueError):
            raise TaskError(
                f"The reward, terminated and truncated must be one number each, not {quoted(answer[1:4])}."
            ) from None
        if not abs(reward) < LARGEST:
            raise TaskError(f"The environment gave a reward of {reward}. It must be finite, and below {LARGEST:g}.")
        return self._observed(observation), reward, terminated, truncated, None

    def _observed(self, observation: Any) -> Array:
        try:
            state = np.asarray(observation if self._nested is None else flatten(self._nested, observation), np.float32)
        except (TypeError, ValueError, LookupError):
            raise TaskError(f"The observation {quoted(observation)} is not in the observation space.") from None
        if state.shape != self._shape:
            raise TaskError(f"The environment gave an observation of shape {state.shape}, not {self._shape}.")
        if not sum(map(abs, state.tolist())) < LARGEST:
            raise TaskError(f"The environment observed {quoted(state)}. It must be finite, and below {LARGEST:g}.")
        return state


def real_world(task: Task, physics: Physics) -> RealWorld:
    if task.source and task.perceive:
        return task.perceive(real_world(task.source, physics), physics)
    return RealWorld(Environment(task, physics), task.time_limit)
