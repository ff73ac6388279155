"""Refinements that let one recipe serve any task. `DynaWithExtras(**vars(build(...)))` has them all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean
from typing import cast

import numpy as np

from . import units
from .a2c import A2C
from .dyna import Dyna
from .events import Acted, Event, Learned
from .exploration import Explorer, has_signal
from .model_fitting import SupervisedTrainer
from .pessimism import Pessimistic, world_to_plan_in
from .planning import Planner, Search, cem
from .rollout import Floats
from .world_model import WorldModel

SHORT_EPISODE = 85  # steps
MOST_EXPLORING = 20  # episodes, where the rewards differ but only by the action


@dataclass
class DynaWithExtras(Dyna):
    search: Search = cem

    def __post_init__(self) -> None:
        self._usual, self._model, self._a2c = (
            self.config,
            cast(WorldModel, self.imagination),
            cast(A2C, self.agent_trainer),
        )
        self._returns: list[Floats] = []  # from each step of each real episode
        self._has_signal = False
        self.imagination = world_to_plan_in(self._model, self.config, worst=0)
        self._pessimist = self.imagination
        if self.config.measure_units:
            self._a2c.agent.units = units.blind(len(self._a2c.agent.units.state_centre))

    @property
    def exploring(self) -> bool:
        """Until the real episodes hold some signal, there is nothing for a policy to learn."""
        if self._has_signal or not (self.config.explore_hold and self.buffer.episodes):
            return False
        seen, long_enough = self.buffer.transitions, len(self.buffer.episodes) >= MOST_EXPLORING
        self._has_signal = has_signal(seen) or bool(long_enough and np.ptp(seen.rewards))
        return not self._has_signal

    @property
    def resting(self) -> bool:
        """A policy that does well needs no more imagining."""
        return bool(self.buffer.episodes[-1].returns[0] >= self.config.rest_above)

    @property
    def effort(self) -> float:
        """Long episodes that go badly bring more to learn, so fits and planning rounds grow with their length."""
        mean_steps = fmean(real.steps for real in self.buffer.episodes if real.returns[0] < self.config.rest_above)
        return min(max((mean_steps / SHORT_EPISODE) ** 3, 1), self.config.most_effort)

    def act(self) -> Acted:
        config, stand_in = self.config, cast(Explorer | Planner | None, None)
        if self.exploring:
            stand_in = Explorer(self._model, config.explore_hold, config.explore_plans if self.fitted else 0)
        elif config.planner and not self.fitted:
            stand_in = Explorer(self._model, longest_hold=1, candidates=0)  # plain random actions
        elif config.planner:
            value = self._a2c.agent.values if config.critic_at_horizon else None
            stand_in = Planner(self.imagination, self._model.actions, config, value, self.search)
        if stand_in is None:
            return super().act()
        policy, self.policy = self.policy, stand_in
        real = super().act().real
        self.policy = policy
        return Acted(real, isinstance(stand_in, Explorer), stand_in.imagined_episodes, stand_in.imagined_steps)

    def learn(self) -> Learned:
        config = self._usual
        if config.most_effort > 1 and not self.resting:
            self._scale_work()
        if config.settle_after and not self.resting:
            self._settle()
        if (config.measure_units or config.trust_margin) and (len(self.buffer.episodes) == 1 or not self.resting):
            self._measure()
        return super().learn() if config.trains_agent else Learned()

    def _scale_work(self) -> None:
        usual, effort = self._usual, self.effort
        together = usual.episodes_per_update
        self.config = replace(
            usual,
            n=usual.n + int(usual.n * (effort - 1) / together) * together,  # in whole batches
            first_fit_updates=int(usual.first_fit_updates * effort),
            fit_updates=int(usual.fit_updates * effort),
        )

    def _settle(self) -> None:
        """Large steps learn quickly from little data, but keep a good policy and model jumping about."""
        usual, steps = self._usual, len(self.buffer.transitions.rewards)
        groups = [
            *self._a2c.optimizer.param_groups,
            *cast(SupervisedTrainer, self.model_trainer).optimizer.param_groups,
        ]
        for group, rate in zip(groups, (usual.actor_rate, usual.critic_rate, usual.model_rate), strict=True):
            group["lr"] = rate * min(usual.settle_after / steps, 1) ** 0.5

    def _measure(self) -> None:
        usual = self._usual
        new = self.buffer.episodes[len(self._returns) :]
        self._returns += [units.returns_to_go(real, usual.discount) for real in new]
        returns, seen = np.concatenate(self._returns), self.buffer.transitions
        if isinstance(self._pessimist, Pessimistic):
            self._pessimist.worst = float(returns.min())
        if usual.measure_units:
            self._a2c.change_units(units.measured(np.vstack([seen.states, seen.next_states]), returns))

    def fit(self) -> Iterator[Event]:
        if not self.resting:
            yield from super().fit()

    def plan(self) -> Iterator[Event]:
        if not (self.resting or self.exploring):
            yield from super().plan()
