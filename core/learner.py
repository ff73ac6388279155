"""The agent, the world model and the memory, with a method for each phase of the loop."""

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from core.a2c import A2C
from core.agent import Agent
from core.buffer import Memory
from core.episode import Episodes, side_by_side
from core.errors import DivergedError
from core.imagination import imagined_world
from core.model_fitting import ModelFitter
from core.phases import PHASES, Act, Fit, Learn, Phase, Plan, Start
from core.reality import Environment, Truth
from core.rollout import Policy, replaying, rollout
from core.settings import Settings
from core.spec import Spec
from core.world_model import WorldModel

SAMPLE_SIZE = 16  # imagined episodes kept from each planning round

# The networks are tiny: more threads only wait for one another.
threadpool_limits(1)


class Learner:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.task, self.stage, self.episode = spec, spec.task, spec.stages[0], 0
        if spec.truths:
            Truth(self.task, {})  # refuse now, not at the first planning round
        self.environment = Environment(self.task, self.stage.physics)
        self.agent = Agent(self.task, self.stage.settings, self.environment.bounds)
        self.model = WorldModel(self.task, self.stage.settings)
        self.memory = Memory()
        self.returns: list[float] = []
        self._a2c, self._fitter = A2C(self.agent), ModelFitter(self.model)
        self._fitted = False

    def initialise(self) -> Start:
        rng = self._prepare(Start)
        self.agent.initialise(rng)
        self.model.network.initialise(rng)
        model, scales = self.model.snapshot()
        return Start(episode=0, bounds=self.environment.bounds, agent=self.agent.snapshot(), model=model, scales=scales)

    def begin(self, episode: int) -> Settings:
        """Move on to a real episode, taking up any change that a fork made."""
        self.episode, stage = episode, self.spec.stage(episode)
        if stage.physics != self.stage.physics:
            self.environment = Environment(self.task, stage.physics)
        self.stage = stage
        return stage.settings

    @property
    def exploring(self) -> bool:
        return self.stage.settings.explore_hold > 0 and not self.memory.has_signal

    def act(self) -> Act:
        rng, limit = self._prepare(Act), self.task.time_limit
        start = self.environment.reset(seed=int(rng.integers(2**32)))
        policy = self._held_random_actions(rng) if self.exploring else self.agent.policy(rng, limit)
        real = rollout(self.environment, policy, start, limit).one(0)
        if not (np.isfinite(real.states).all() and np.isfinite(real.rewards).all()):
            raise DivergedError("The environment returned a number that is not finite.")
        return Act(episode=self.episode, real=real, explored=self.exploring)

    def learn_from_reality(self) -> Learn:
        self._prepare(Learn)
        self._a2c.update(self.memory.episodes[-1], self.stage.settings)
        return Learn(episode=self.episode, agent=self.agent.snapshot())

    @property
    def model_updates_due(self) -> int:
        settings = self.stage.settings
        return settings.fit_updates if self._fitted else settings.first_fit_updates or settings.fit_updates

    def fit_model(self) -> Fit:
        rng, settings, seen = self._prepare(Fit), self.stage.settings, self.memory.transitions
        batches = self.memory.batches(rng, self.model_updates_due, settings.batch_size, settings.balance)
        losses = self._fitter.fit(seen, batches, settings.model_rate)
        self._fitted = True
        model, scales = self.model.snapshot()
        return Fit(
            episode=self.episode,
            model=model,
            scales=scales,
            losses=losses,
            batch_terminals=int(seen.terminal[batches[-1]].sum()),
            example=int(rng.choice(batches[-1])),
        )

    def plan(self) -> Plan:
        rng, settings = self._prepare(Plan), self.stage.settings
        world = imagined_world(self.model, self.task, self.stage)
        horizon = settings.horizon or self.task.time_limit
        kept = np.unique(np.linspace(0, settings.n - 1, SAMPLE_SIZE).astype(int))
        sample: list[Episodes] = []
        steps, total_return = 0, 0.0

        firsts = range(0, settings.n, settings.episodes_per_update)
        for first in firsts:
            count = min(settings.episodes_per_update, settings.n - first)
            if settings.replay:
                remembered = self.memory.episodes
                episodes = side_by_side([remembered[i] for i in rng.integers(len(remembered), size=count)])
            else:
                starts = self.memory.starts(rng, count, settings.start_anywhere)
                episodes = rollout(
                    world, self.agent.policy(rng, horizon, count), starts, horizon, settings.soft_endings
                )
            self._a2c.update(episodes, settings)

            steps, total_return = steps + episodes.steps, total_return + episodes.returns.sum()
            sample += [episodes.one(i - first) for i in kept if first <= i < first + count]

        return Plan(
            episode=self.episode,
            agent=self.agent.snapshot(),
            sample=side_by_side(sample),
            episodes=settings.n,
            steps=steps,
            updates=len(firsts),
            mean_return=float(total_return / settings.n),
        )

    def adopt(self, phase: Phase) -> None:
        """Go on from exactly what a phase recorded, so that the recording is the run and not a likeness."""
        if isinstance(phase, Act):
            self.memory.add(phase.real)
            self.returns.append(float(phase.real.returns[0]))
        if isinstance(phase, Start | Learn | Plan):
            self.agent.restore(phase.agent)
        if isinstance(phase, Start | Fit):
            self.model.restore(phase.model, phase.scales)

    def _prepare(self, phase: type[Phase]) -> np.random.Generator:
        """Each phase has dice of its own, so nothing else in the process can change a run."""
        torch.set_num_threads(1)
        return np.random.default_rng([self.spec.seed, self.episode, list(PHASES).index(phase.kind)])

    def _held_random_actions(self, rng: np.random.Generator) -> Policy:
        """Actions that flip at every step cancel out; held ones get somewhere."""
        limit, longest = self.task.time_limit, self.stage.settings.explore_hold
        choices = len(self.task.actions)
        actions = np.cumsum(rng.integers(1, max(choices, 2), size=limit)) + rng.integers(choices)  # never a repeat
        holds = rng.integers((longest + 1) // 2, longest + 1, size=limit)
        return replaying(np.repeat(actions % choices, holds)[:limit, None])
