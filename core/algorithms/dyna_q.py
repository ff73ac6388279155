"""Joins `core.rl.tabular` to a task, and reports each real episode as one phase.

A phase holds the values that its episode changed, and the seed of its planning. From those and the real steps,
`recorded_tables` rebuilds the model, and `analysis.moves` every single update.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from random import Random
from typing import Any

import numpy as np

from ..errors import InputError
from ..parts import arrays
from ..parts.loading import Part
from ..recording.learner import Learner
from ..recording.phases import RecordedPhase
from ..rl.dyna import Phase
from ..rl.rollout import Array, Episodes
from ..rl.tabular import DynaQ, Outcome, State, q_update
from ..spec import Spec, Stage
from ..tasks.environment import Environment
from ..tasks.spaces import LARGEST_WHOLE
from ..tasks.task import Task
from .recorded_tables import load_phase, new_agent, remember_steps, table_arrays


class RealEpisode:
    """It steps the environment for the agent, and keeps what happened."""

    def __init__(self, task: Task, env: Environment, seed: int) -> None:
        self._task, self._env = task, env
        self._observations = [env.reset(seed)[0]]
        self._steps: list[tuple[int, float, bool]] = []
        self.start = task.state_of(self._observations[0])

    def step(self, action: int) -> tuple[Outcome, bool]:
        observation, reward, terminated, truncated, _ = self._env.step(action)
        reward = float(np.float32(reward))  # as it will be recorded
        self._observations.append(observation)
        self._steps.append((action, reward, terminated))
        over = terminated or truncated or len(self._steps) == self._task.time_limit
        return Outcome(1, reward, self._task.state_of(observation), terminated), over

    def recorded(self) -> Episodes:
        states = np.array(self._observations)[:, None]
        if np.abs(states).max() >= LARGEST_WHOLE:
            raise InputError(f"A table can tell observations apart only below {LARGEST_WHOLE:,}. Number them from 0.")
        small = states.astype(np.uint8)  # a one-hot state is long, and a quarter of the size like this
        actions, rewards, terminal = (np.array(column)[:, None] for column in zip(*self._steps, strict=True))
        kept = small if np.array_equal(small, states) else states
        return Episodes(kept, actions, rewards, terminal.astype(np.float32), np.array([len(actions)], np.int32))


class TabularLearner:
    def __init__(self, spec: Spec, stage: Stage, own: Mapping[str, Part]) -> None:
        self._spec, self._env = spec, Environment(spec.task, stage.physics)
        self._agent, self._episodes = new_agent(spec.task, stage.settings), 0
        self._recorded_values: dict[State, list[float]] = {}
        config = self._agent.config
        planning = [DynaQ.sweep, DynaQ.queue_around] if config.sweeping else [DynaQ.plan]
        planning += [DynaQ.imagine, *([DynaQ.bonus] if config.kappa else [])]
        self._functions: list[Any] = [DynaQ.learn, *(planning if config.n else []), q_update]
        if part := own.get("planning_update"):
            self._agent.planning_update = partial(arrays.planning_update, part)
            self._functions.append("own:planning_update")

    def iterate(self, episode: int) -> Iterator[Phase]:
        agent, task, imagined_before = self._agent, self._spec.task, self._agent.imagined_steps
        drawn = np.random.default_rng([self._spec.seed, episode, 1]).integers(2**32, size=3).tolist()
        seeds = dict(zip(("reset", "acting", "planning"), drawn, strict=True))
        if task.maze:  # a resumed run has a new environment, whose walls must still change on time
            self._env.wrapped.unwrapped.steps = agent.model.time
        played = RealEpisode(task, self._env, seeds["reset"])
        agent.play(episode, played.start, played.step, Random(seeds["acting"]), Random(seeds["planning"]))
        self._episodes, real, imagined = episode, played.recorded(), agent.imagined_steps - imagined_before

        changed = {state: row for state, row in agent.values.items() if row != self._recorded_values.get(state)}
        recorded: dict[str, Array | Episodes] = {"real": real, **table_arrays(changed, agent.queue.priorities)}
        measures: dict[str, float] = {"imagined_steps": imagined, "agent_updates": real.steps + imagined}
        yield Phase("act", self._functions, arrays=recorded, measures=measures, seeds=seeds)

    def remember(self, phase: RecordedPhase) -> None:
        """Training goes on from the recorded values, which have been rounded."""
        if phase.episode > self._episodes:
            remember_steps(self._agent, self._spec.task, phase.real)
            self._episodes = phase.episode
        self._recorded_values |= {state: row.copy() for state, row in load_phase(self._agent, phase).items()}


def learner(spec: Spec, stage: Stage, own: Mapping[str, Part]) -> Learner:
    tables = TabularLearner(spec, stage, own)
    initial = np.full(len(spec.task.actions), stage.settings.initial_value)
    start = Phase("start", [DynaQ.__init__], arrays={"initial_values": initial})
    return Learner(start, tables.iterate, {}, tables.remember, last_kind="act")
