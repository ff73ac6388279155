"""A task's Gymnasium environment, with all its wrappers, held to what the task says of it."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from ..errors import InputError, pick, quoted
from ..rl.rollout import Floats, RealWorld
from .faults import TaskError, blamed, their_code
from .shapes import Physics
from .task import Task

LARGEST = 1e12  # beyond this a network's arithmetic overflows
OLD_GYM = "That is the old Gym interface: see Gymnasium's migration guide."


def make(gym_id: str) -> Any:
    """Without a time limit of Gymnasium's, since every rollout has its own horizon."""
    if gym_id not in gymnasium.registry and ":" not in gym_id and "-v" in gym_id:
        gym_id = pick("Gymnasium id", gym_id, gymnasium.registry)
    with their_code(f"Cannot make {quoted(gym_id)}"):
        env = gymnasium.make(gym_id, max_episode_steps=-1, disable_env_checker=True)
        if not isinstance(env.observation_space, Box) or len(env.observation_space.shape) != 1:
            raise InputError(f"{gym_id} observes {env.observation_space}. Dreampole needs a vector (a flat Box).")
    return env


def commands_of(gym_id: str, env: Any) -> range:
    if not isinstance(space := env.action_space, Discrete):
        raise InputError(f"{gym_id} takes actions from {space}. Dreampole needs Discrete actions.")
    return range(space.start, space.start + space.n)


class Environment:
    """Takes actions 0, 1, 2, ..., and answers with plain numbers or a `TaskError`."""

    def __init__(self, task: Task, physics: Physics) -> None:
        if task.gym_id is None:
            raise InputError(
                f"This needs the environment {task.name!r}, and a run file never loads code. "
                "If you trust it, name it again with --task."
            )
        self.wrapped, self._shape = make(task.gym_id), (task.state_size,)
        self._commands = task.commands or commands_of(task.gym_id, self.wrapped)
        self.observation_space, self.action_space = self.wrapped.observation_space, Discrete(len(task.actions))
        sizes = {
            "observations": (task.state_size, self.observation_space.shape[0]),
            "actions": (len(task.actions), len(self._commands)),
        }
        for what, (described, found) in sizes.items():
            if described != found:
                raise TaskError(
                    f"The task {quoted(task.name)} describes {described} {what}, but {task.gym_id} has {found}."
                )
        vars(self.wrapped.unwrapped).update(physics)
        if task.derive:
            with their_code("The task's derive failed"):
                task.derive(self.wrapped.unwrapped)

    def reset(self, seed: int) -> tuple[Floats, None]:
        try:
            answer = self.wrapped.reset(seed=seed)
        except Exception as error:  # their code can raise anything
            if isinstance(error, TypeError) and "unexpected keyword" in str(error):
                raise TaskError(f"The environment's reset must take seed and options. {OLD_GYM}") from error
            raise blamed("The environment's reset failed", error) from error
        if not (isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], dict)):
            raise TaskError(f"The environment's reset must return (observation, info). {OLD_GYM}")
        return self._observed(answer[0]), None

    def step(self, action: int) -> tuple[Floats, float, bool, bool, None]:
        try:
            answer = self.wrapped.step(self._commands[action])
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

    def _observed(self, observation: Any) -> Floats:
        try:
            state = np.asarray(observation, np.float32)
        except (TypeError, ValueError):
            raise TaskError(f"The environment observed {quoted(observation)}, which is not a vector.") from None
        if state.shape != self._shape:
            raise TaskError(f"The environment gave an observation of shape {state.shape}, not {self._shape}.")
        if not sum(map(abs, state.tolist())) < LARGEST:
            raise TaskError(f"The environment observed {quoted(state)}. It must be finite, and below {LARGEST:g}.")
        return state


def real_world(task: Task, physics: Physics) -> RealWorld:
    return RealWorld(Environment(task, physics), task.time_limit)
