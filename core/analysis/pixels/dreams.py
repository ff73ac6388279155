"""A real episode's frames, beside the decoded frames of the model's version of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...algorithms.recorded import agent_at, model_at
from ...rl.extensions.batches import first_steps
from ...rl.rollout import Array, Episodes, Step, World, rollout
from ...run import Run
from ...tasks.environment import real_world
from ...worlds import Endless, replaying
from ..checkpoint import Checkpoint, fresh_seeds
from ..pairing import Forced, Mode, Pair, beside, overruled, recorded_episode
from ..reality import Reality
from .latent_run import Latent, pixel_errors

FRESH_EPISODES, HORIZON = 12, 30


@dataclass
class Started:
    """A model whose first step ends where the real one did, since a memory needs two frames to know any speed."""

    model: World
    second_state: Array | None

    def step(self, states: Array, actions: Array) -> Step:
        step, given, self.second_state = self.model.step(states, actions), self.second_state, None
        return step if given is None else step._replace(next_states=given)


@dataclass(frozen=True)
class Dream:
    latent: Latent
    pair: Pair  # of latent numbers alone
    real: Array  # frames (steps + 1, pixels)
    given: int  # how many real frames the model starts from

    @cached_property
    def imagined(self) -> Array:
        return self.latent.decode(self.pair.imagined.states[:, 0])

    @cached_property
    def reconstructed(self) -> Array:
        """The real frames, encoded and at once decoded."""
        return self.latent.decode(self.pair.real.states[:, 0])

    @cached_property
    def errors(self) -> Array:
        return pixel_errors(self.imagined, self.real)

    @cached_property
    def blur(self) -> Array:
        """The error that a perfect model would still have."""
        return pixel_errors(self.reconstructed, self.real)[: len(self.errors)]


@dataclass(frozen=True)
class Dreamer:
    """The networks of one moment."""

    run: Run
    moment: int
    latent: Latent
    checkpoint: Checkpoint

    @staticmethod
    def at(run: Run, moment: int) -> Dreamer:
        seen = (latent := Latent.at(run, moment)).run
        reality = Reality(seen.task, run.stage_at(moment).physics, "a frame does not say what the state is", False)
        checkpoint = Checkpoint(seen.task, agent_at(seen, moment), model_at(seen, moment), reality)
        return Dreamer(run, moment, latent, checkpoint)

    def dream(self, mode: Mode, seed: int, forced: Forced | None = None, start: Array | None = None) -> Dream:
        """With `start`, the dream begins at rest at those latent numbers, wherever the real episode does."""
        real, frames = self._real(seed, self.run.task.time_limit, forced or {})
        first, checkpoint = real, self.checkpoint
        if start is not None:
            first = replace(real, states=real.states.copy())
            first.states[0, 0, : len(start)] = start
        started = checkpoint.task.memory and start is None and mode != "one-step"
        checkpoint = replace(checkpoint, model=Started(checkpoint.model, real.states[1])) if started else checkpoint
        imagined = beside(checkpoint, mode, first, seed, forced).imagined
        return self._dream(mode, real, imagined, frames, 1 + started if start is None else 0)

    def open_loop(self) -> list[Dream]:
        """The beginnings of new episodes, each dreamed from the same actions, whether or not the model would end it."""
        dreams, memory = [], self.checkpoint.task.memory
        for seed in fresh_seeds(FRESH_EPISODES) if self.run.task.gym_id else range(FRESH_EPISODES):
            real, frames = self._real(seed, HORIZON, {})
            model = Endless(Started(self.checkpoint.model, real.states[1] if memory else None))
            imagined = rollout(model, replaying(real.actions), real.states[0], real.steps)
            dreams.append(self._dream("same-actions", real, imagined, frames, 1 + memory))
        return dreams

    def _real(self, seed: int, horizon: int, forced: Forced) -> tuple[Episodes, Array]:
        """An episode in latent states, and its frames. Without the environment, it is a recorded one."""
        task = self.checkpoint.task
        if not task.gym_id:
            seen, recorded = (recorded_episode(run, self.moment, seed).real for run in (self.latent.run, self.run))
            return first_steps(seen, horizon), recorded.states[: horizon + 1, 0]
        world: Any = real_world(task, self.checkpoint.reality.physics)
        horizon = min(horizon, task.time_limit)
        real = rollout(world, overruled(self.checkpoint.chooser(seed, horizon), forced), world.reset(seed), horizon)
        return real, np.array((world.world if task.memory else world).frames, np.uint8)[:, 0]

    def _dream(self, mode: Mode, real: Episodes, imagined: Episodes, frames: Array, given: int) -> Dream:
        task = self.checkpoint.task
        real, imagined = (replace(each, states=each.states[..., : self.latent.size]) for each in (real, imagined))
        numbers = task.source if task.memory and task.source else task
        return Dream(self.latent, Pair(numbers, mode, real, imagined), frames, given)
