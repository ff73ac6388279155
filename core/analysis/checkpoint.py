"""What an analysis looks at: the agent, the model and reality, at one moment."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..algorithms.learned_model import LearnedModel
from ..algorithms.networks import NumpyAgent
from ..algorithms.recorded import agent_at, model_at
from ..errors import InputError
from ..rl.extensions.actions import Continuous
from ..rl.extensions.batches import first_steps, side_by_side
from ..rl.rollout import Array, Choose, Episodes, World
from ..run import Run
from ..tasks.task import Task
from ..tasks.truth import Swapped
from .deliberation import CachedPlanner, planner_at
from .reality import Reality

FIRST_FRESH_SEED = 10**6


@dataclass(frozen=True)
class Checkpoint:
    task: Task
    agent: NumpyAgent
    model: World  # any world can stand here, which is how the measures are tested
    reality: Reality
    planner: CachedPlanner | None = None  # on a run whose real actions are planned, it acts in place of the agent
    sampled: bool = False  # whether the model draws from its predicted noise

    @staticmethod
    def at(run: Run, moment: int, patience: float = math.inf) -> Checkpoint:
        """With `patience`, a planner computes the steps after that one a few at a time."""
        planner = replace(planner_at(run, moment), patience=patience) if run.stage_at(moment).settings.planner else None
        return Checkpoint(run.task, agent_at(run, moment), model_at(run, moment), Reality.at(run, moment), planner)

    def sampling(self, seed: int) -> Checkpoint:
        """If its model predicts noise, this one's draws from it, where the other gives the mean."""
        if isinstance(self.model, LearnedModel) and self.model.gaussian:
            return replace(self, model=self.model.sampling(np.random.default_rng([seed, 1])), sampled=True)
        return self

    def with_truths(self, outputs: frozenset[str]) -> Checkpoint:
        return replace(self, model=Swapped(self.model, self.reality.truth, outputs)) if outputs else self

    def chooser(self, seed: int, horizon: int, count: int = 1) -> Choose:
        return (self.planner or self.agent).chooser(np.random.default_rng(seed), horizon, count)

    def play(self, episode: Callable[[Choose], Episodes], choose: Choose) -> Episodes:
        return self.planner.play(episode, choose) if self.planner else episode(choose)

    def fresh_episodes(self, count: int, horizon: int) -> Episodes:
        """Real episodes that the model has never seen."""
        if self.reality.unseen:
            return first_steps(side_by_side(self.reality.unseen[:count]), horizon)
        if self.task.gym_id is None:
            raise InputError(
                "The model has trained on every recorded episode, so none is left to test it on. "
                "Choose an earlier checkpoint, or load the environment with --task."
            )
        count = 1 if self.planner else count
        return self.reality.play(self.chooser(0, horizon, count), fresh_seeds(count), horizon)

    def whole_episodes(self, most: int = 100) -> Episodes:
        """As many fresh ones as fit in the time that a view may take."""
        task, limit = self.task, self.task.time_limit
        if self.reality.obstacle and task.gym_id and not self.planner:
            return self.reality.play(self.chooser(0, limit, most), fresh_seeds(most), limit, task.step_budget / 2)
        return self.fresh_episodes(self.reality.affordable(limit, most), limit)


def fresh_seeds(count: int) -> range:
    return range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + count)


def gaussians(agent: NumpyAgent, states: Array) -> tuple[Array, Array]:
    """(..., actions) twice: the mean and spread of a continuous action, in its own units, before it is clipped."""
    assert isinstance(agent.actions, Continuous)
    mean, spread = agent.actions.gaussian(agent.actor(agent.inputs(states)))
    return agent.actions.decode(mean), spread * agent.actions.reach


def leanings(agent: NumpyAgent, states: Array) -> Array:
    """(..., actions): each discrete action's probability, or a continuous action's mean."""
    return gaussians(agent, states)[0] if isinstance(agent.actions, Continuous) else agent.probabilities(states)
