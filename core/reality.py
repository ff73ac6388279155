"""The real environment, from Gymnasium, as a world."""

from typing import Any

import gymnasium
import numpy as np

from core.arrays import Floats, Ints
from core.errors import InputError
from core.rollout import Outcome
from core.tasks.shapes import Physics
from core.tasks.task import Task

LARGE_BATCH = 6  # from here a vectorised environment beats a loop


def make_env(task: Task, physics: Physics) -> gymnasium.Env[Any, Any]:
    if task.gym_id is None:
        raise InputError(
            f"This needs the environment {task.name!r}, and a run file never loads code. "
            "If you trust it, name it again with --task."
        )
    env = gymnasium.make(task.gym_id, max_episode_steps=task.time_limit, disable_env_checker=True)
    vars(env.unwrapped).update(physics)
    if task.derive:
        task.derive(env.unwrapped)
    return env


class Environment:
    """All that the learner gets of reality: reset it, then step it."""

    def __init__(self, task: Task, physics: Physics) -> None:
        self._env = make_env(task, physics)
        self._commands = task.commands or range(len(task.actions))

    @property
    def bounds(self) -> Floats:
        """The observation space's (low, high), with zeros where it is unbounded."""
        space: Any = self._env.observation_space
        bounds = np.array([space.low, space.high], np.float64)
        return np.where((np.abs(bounds) < 1e6).all(axis=0), bounds, 0).astype(np.float32)

    def reset(self, seed: int) -> Floats:
        return np.array([self._env.reset(seed=seed)[0]], np.float32)

    def step(self, states: Floats, actions: Ints) -> Outcome:  # noqa: ARG002 - it knows its own state
        state, reward, terminated, truncated, _ = self._env.step(self._commands[actions[0]])
        reward, terminal = np.array([[reward], [terminated]], np.float32)
        return Outcome(np.array([state], np.float32), reward, terminal, np.array([True]) if truncated else None)


class Truth:
    """The real physics, started from any state. For analysis, and for runs labelled as using the truth."""

    def __init__(self, task: Task, physics: Physics) -> None:
        self._env = make_env(task, physics).unwrapped
        if task.set_state is None:
            raise InputError(f"This needs to set the true state, and {task.name!r} does not say how.")
        self._task, self._set_state = task, task.set_state
        self._step_many = task.many_at_once(physics) if task.many_at_once else None
        self._commands = task.commands or range(len(task.actions))
        self._env.reset(seed=0)

    def start(self, seed: int) -> Floats:
        """Where `reset(seed=seed)` begins, at full precision."""
        self._env.reset(seed=seed)
        return self._task.observe(self._task.get_state(self._env))

    def step(self, states: Floats, actions: Ints) -> Outcome:
        task = self._task
        if self._step_many and len(states) >= LARGE_BATCH:
            next_states, rewards, terminated = self._step_many(states, actions)
            return Outcome(next_states, rewards, terminated.astype(np.float32))
        values = task.read(states).astype(np.float64)
        rewards, terminal = np.zeros((2, len(states)), np.float32)
        for row, action in enumerate(actions):
            self._set_state(self._env, values[row].copy())
            _, rewards[row], terminal[row], _, _ = self._env.step(self._commands[action])
            values[row] = task.get_state(self._env)
        return Outcome(task.observe(values), rewards, terminal)
