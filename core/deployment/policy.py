"""A run's way of choosing actions, as a function of an observation."""

from typing import Any

import numpy as np

from ..algorithms.recorded import agent_at, model_at
from ..algorithms.recorded_tables import agent_after, has_tables
from ..analysis.pixels.latent_run import Latent, as_numbers
from ..analysis.tables.world import Tables
from ..errors import InputError
from ..parts.loading import own
from ..rl.extensions.memory import with_memory
from ..rl.rollout import Array, Choose
from ..run import Run
from ..tasks.environment import Environment
from .environments import observed_task


class Policy:
    """Call it with an observation, and it gives an action. Both are as the environment itself has them."""

    def __init__(self, run: Run, episode: int | None, deterministic: bool, seed: int) -> None:
        self._task, moment = observed_task(run), run.moment_after(episode)
        self._terms = Environment(self._task.source or self._task, {})
        self._encoder = Latent.at(run, moment).encoder if self._task.channels else None
        self._has_memory = as_numbers(run, moment).task.memory
        self._choose = _chooser(as_numbers(run, moment), moment, deterministic, np.random.default_rng(seed))
        self._calls = 0
        self.reset()

    def reset(self) -> None:
        """Call this before each episode. It matters only to a run with memory, which remembers its last step."""
        self._last: tuple[Array, Array] | None = None

    def __call__(self, observation: Any) -> Any:
        seen = self._numbers(observation)[None]
        state = self._remembering(seen) if self._has_memory else seen
        actions = self._choose(self._calls, np.arange(1), state)
        self._last, self._calls = (seen, self._task.action_space.encode(actions)), self._calls + 1
        return self._terms.command(actions[0])

    def _numbers(self, observation: Any) -> Array:
        if not self._encoder:
            return self._terms.state_for(observation)
        # A built-in task of pixels has the environment of its source, which observes numbers.
        frame = np.ravel(observation) if self._task.source else self._terms.state_for(observation)
        if frame.size != self._task.state_size:
            raise InputError(f"This policy takes the frames of {self._task.name}, which `run.real_env()` gives.")
        return self._encoder(frame.astype(np.float32))

    def _remembering(self, seen: Array) -> Array:
        before, action = self._last or (seen, np.zeros((1, self._task.action_space.size), np.float32))
        return np.asarray(with_memory(np.stack([before, seen]), action[None])[-1])


def _chooser(run: Run, moment: int, deterministic: bool, rng: np.random.Generator) -> Choose:
    """It has no horizon, since a policy may be called any number of times."""
    if has_tables(run):
        tables = Tables(run.task, agent_after(run, run.phases[moment].episode))
        return lambda _, going, states: tables.chooser(np.random.default_rng(0) if deterministic else rng, 1)(
            0, going, states
        )
    agent, settings = agent_at(run, moment), run.stage_at(moment).settings
    if settings.planner or settings.simulations:
        model, search = model_at(run, moment), own(run.spec.parts, "planner")
        planner = (
            model.controller(settings, agent.values, search) if settings.planner else model.tree_search(settings, agent)
        )
        choose = planner.chooser(rng, 0)
        return lambda call, going, states: choose(0 if deterministic else call, going, states)
    spread, actions = float(not deterministic), agent.actions
    return lambda _t, _going, states: actions.pick(agent.actor(agent.inputs(states)), spread * actions.noise(rng, 1))
