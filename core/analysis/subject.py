"""What an analysis looks at: an agent, a model and the truth, at one moment."""

from dataclasses import dataclass

import numpy as np

from core.agent import Agent
from core.arrays import Floats
from core.episode import Episodes
from core.reality import Truth
from core.rollout import World, rollout
from core.run import Run
from core.tasks.task import Task


@dataclass(frozen=True)
class Subject:
    task: Task
    agent: Agent
    model: World  # any world can stand here, which is how the measures are tested
    truth: Truth

    @staticmethod
    def at(run: Run, moment: int) -> "Subject":
        truth = Truth(run.task, run.stage_at(moment).physics)
        return Subject(run.task, run.agent_at(moment), run.model_at(moment), truth)

    def affordable(self, steps_each: int, most: int) -> int:
        """How many episodes of true physics fit in the time that a view may take."""
        return most if self.task.many_at_once else int(np.clip(self.task.step_budget // steps_each, 4, most))

    def fresh_episodes(self, count: int, horizon: int) -> Episodes:
        """Real episodes that the model has never seen."""
        starts: Floats = np.array([self.truth.start(10**6 + index) for index in range(count)])
        return rollout(self.truth, self.agent.policy(np.random.default_rng(0), horizon, count), starts, horizon)
