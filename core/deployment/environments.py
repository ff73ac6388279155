"""A run's real world and its imagined one, as two Gymnasium environments with the same spaces."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.wrappers import TimeLimit, TransformObservation

from ..algorithms.recorded import model_at
from ..algorithms.recorded_tables import agent_after, has_tables
from ..analysis.pixels.latent_run import Latent, as_numbers
from ..errors import InputError
from ..rl.extensions.encoder import SIDE
from ..rl.rollout import ENDS_ABOVE, Array, Step
from ..run import Run
from ..settings import Value
from ..tasks.environment import Environment, real_world
from ..tasks.physics import changed_physics
from ..tasks.pixels import Filmed
from ..tasks.task import Task

Env = gymnasium.Env[Any, Any]


def observed_task(run: Run) -> Task:
    """Without any memory, which belongs to the agent and not to the environment."""
    run.join(quickly=True)
    run.task.require_environment()
    return run.task.source if run.task.memory and run.task.source else run.task


def real_env(run: Run, episode: int | None, physics: Mapping[str, Value]) -> Env:
    task, played = observed_task(run), run.phases[run.moment_after(episode)].episode
    world = real_world(task, changed_physics(task, run.spec.stage(played).physics, physics))
    env = world.env.wrapped
    if task.maze:  # its walls may depend on the time
        env.unwrapped.steps = sum(run.lengths[:played])
    if isinstance(world, Filmed):
        frames = Box(0, 255, (SIDE, SIDE, 1), np.uint8)
        env = TransformObservation(
            env, lambda seen: world.frame(seen[None]).astype(np.uint8).reshape(frames.shape), frames
        )
    return TimeLimit(env, task.time_limit)


class ImaginedEnv(Env):
    """It starts where a recorded episode did. All that follows comes from the model, and only the spaces are real."""

    def __init__(self, run: Run, episode: int | None) -> None:
        task, moment = observed_task(run), run.moment_after(episode)
        played = run.phases[moment].episode
        if not (played if has_tables(run) else any(at <= moment for at in run.moments("fit"))):
            raise InputError(f"By real episode {played}, this run has not trained a world model.")
        real = real_env(run, episode, {})
        self.observation_space, self.action_space = real.observation_space, real.action_space
        self._task, self._terms = task, Environment(task.source or task, {})
        self._starts = [act.real.states[0] for act in as_numbers(run, moment).acts[:played]]
        self._table = agent_after(run, played).model if has_tables(run) else None
        self._model = None if has_tables(run) else model_at(as_numbers(run, moment), moment)
        self._latent = Latent.at(run, moment) if task.channels else None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed, options=options)
        self._state, self._steps = self._starts[self.np_random.integers(len(self._starts))], 0
        return self._observation(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        taken = self._terms.action_for(action)
        if self._model:
            step = self._model.sampling(self.np_random).step(self._state, np.array([taken]))
        else:
            step = self._draw_from_table(taken)
        self._state, self._steps, terminal = step.next_states, self._steps + 1, float(step.terminal[0])
        truncated = bool(np.any(step.truncated)) or self._steps >= self._task.time_limit
        info = {"terminal_probability": terminal}
        return self._observation(), float(step.rewards[0]), terminal > ENDS_ABOVE, truncated, info

    def _draw_from_table(self, action: int) -> Step:
        """The table knows nothing of a move that was never tried, so that cuts the episode off."""
        assert self._table
        if (pair := (self._task.state_of(self._state[0]), action)) not in self._table.last_tried:
            return Step(self._state, np.zeros(1), np.zeros(1), truncated=True)
        outcomes = self._table.predictions[pair]
        chances = np.array([outcome[0] for outcome in outcomes], float)
        _, reward, state, terminal = outcomes[self.np_random.choice(len(outcomes), p=chances / chances.sum())]
        return Step(self._task.observe(np.array([state], np.float32)), np.array([reward]), np.array([terminal]))

    def _observation(self) -> Any:
        if self._latent:
            return self._latent.decode(self._state).reshape(SIDE, SIDE, -1)
        state: Array = self._state[0, : self._task.state_size]
        return self._terms.observation_for(state)
