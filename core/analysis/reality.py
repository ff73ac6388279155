"""The environment that a run trained in, and what an analysis may ask of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..rl.extensions.batches import side_by_side
from ..rl.rollout import Choose, Episodes, rollout
from ..run import Run
from ..tasks.environment import real_world
from ..tasks.shapes import Physics
from ..tasks.task import Task
from ..tasks.truth import Truth, obstacle, random_actions, refusal
from .remember import per_run

STEPS_TO_SPOT_CHANCE = 600
FEWEST = 4  # episodes, however long they are


@dataclass(frozen=True)
class Reality:
    task: Task
    physics: Physics
    obstacle: str  # why its state cannot be set; empty if it can
    random: bool  # whether one start and one list of actions can turn out in several ways
    # Recorded episodes that the model had not trained on, where new ones cannot be had or are slow.
    unseen: Sequence[Episodes] = ()

    @staticmethod
    def at(run: Run, moment: int) -> Reality:
        stage, unseen = run.stage_at(moment), []
        if run.task.gym_id is None or stage.settings.planner:
            fitted = max((fit.episode for at, fit in run.moments("fit").items() if at <= moment), default=0)
            unseen = [act.real for act in run.acts[fitted:] if run.spec.stage(act.episode).physics == stage.physics]
        if run.task.gym_id is None:
            return Reality(run.task, stage.physics, "its environment is not loaded", False, unseen)
        # A run that is growing is examined again each time that it has doubled.
        found = _examined(run, (run.spec.stages.index(stage), len(run.acts).bit_length()))
        return Reality(run.task, stage.physics, *found, unseen)

    @cached_property
    def truth(self) -> Truth:
        if self.obstacle:
            self.task.require_environment()
            raise refusal(self.obstacle)
        return Truth(self.task, self.physics)

    def play(self, choose: Choose, seeds: Sequence[int], horizon: int, budget: float = math.inf) -> Episodes:
        """Real episodes, one from each `reset(seed)`. Played one by one, they stop at a budget of steps."""
        if not self.obstacle:
            return rollout(self.truth, choose, np.array([self.truth.start(seed) for seed in seeds]), horizon)
        world = real_world(self.task, self.physics)

        def one(index: int) -> Episodes:
            row = np.array([index])
            return rollout(world, lambda t, _, state: choose(t, row, state), world.reset(seeds[index]), horizon)

        played: list[Episodes] = []
        while len(played) < len(seeds) and (len(played) < FEWEST or sum(episode.steps for episode in played) < budget):
            played.append(one(len(played)))
        return side_by_side(played)

    def affordable(self, steps_each: int, most: int) -> int:
        """How many real episodes fit in the time that a view may take."""
        if self.task.many_at_once and not self.obstacle:
            return most
        return min(max(self.task.step_budget // steps_each, FEWEST), most)


@per_run
def _examined(run: Run, key: tuple[int, int]) -> tuple[str, bool]:
    physics = run.spec.stages[key[0]].physics
    recorded = [act.real for act in run.acts if run.spec.stage(act.episode).physics == physics]
    cause = obstacle(run.task, physics, recorded)
    return cause, bool(cause) and is_random(run.task, physics)


def is_random(task: Task, physics: Physics) -> bool:
    """Plays the same starts and actions twice, with other random numbers after the start."""
    world, seed, steps = real_world(task, physics), 0, 0

    def play(noise_seed: int) -> Episodes:
        start = world.reset(seed)
        world.env.wrapped.unwrapped.np_random = np.random.default_rng([seed, noise_seed])
        return rollout(world, random_actions(task, seed), start, min(task.time_limit, STEPS_TO_SPOT_CHANCE))

    while steps < STEPS_TO_SPOT_CHANCE:
        first, second = play(1), play(2)
        if not (np.array_equal(first.states, second.states) and np.array_equal(first.rewards, second.rewards)):
            return True
        seed, steps = seed + 1, steps + first.steps
    return False
