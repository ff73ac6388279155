"""Refinements that let one recipe serve any task. `DynaWithExtras(**vars(build(...)))` has them all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from . import units
from .a2c import A2C
from .dyna import Dyna
from .events import Acted, Event, Learned
from .exploration import Explorer, has_signal
from .model_fitting import SupervisedTrainer
from .rollout import Actions, Floats, Step
from .world_model import WorldModel

SHORT_EPISODE = 90  # steps
MOST_EXPLORING = 20  # episodes, where the rewards differ but only by the action


@dataclass
class Pessimistic:
    """The model, but an episode that strays beyond `margin` times the range of states seen ends, and ends badly."""

    model: WorldModel
    margin: float
    worst: float = 0  # the lowest return that has followed any real step. Where steps cost, ending alone is a prize.

    def step(self, states: Floats, actions: Actions) -> Step:
        step, low, high = self.model.step(states, actions), self.model.scales.low, self.model.scales.high
        centre, reach = (low + high)[:-1] / 2, (high - low)[:-1] * (self.margin / 2)
        strayed = ((np.abs(step.next_states - centre) > reach) & (reach > 0)).any(axis=1)
        rewards = np.where(strayed, self.worst, step.rewards)
        return Step(step.next_states, rewards, np.maximum(step.terminal, strayed), step.truncated)


@dataclass
class DynaWithExtras(Dyna):
    def __post_init__(self) -> None:
        self._usual, self._model, self._a2c = (
            self.config,
            cast(WorldModel, self.imagination),
            cast(A2C, self.agent_trainer),
        )
        self._returns: list[Floats] = []  # from each step of each real episode
        self._has_signal = False
        self._pessimist = Pessimistic(self._model, self.config.trust_margin)
        if self.config.trust_margin:
            self.imagination = self._pessimist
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
        """Longer episodes bring more to learn, so fits and planning rounds grow with them."""
        mean_steps = len(self.buffer.transitions.rewards) / len(self.buffer.episodes)
        return min(max((mean_steps / SHORT_EPISODE) ** 2, 1), self.config.most_effort)

    def act(self) -> Acted:
        if not self.exploring:
            return super().act()
        explorer = Explorer(self._model, self.config.explore_hold, self.config.explore_plans if self.fitted else 0)
        policy, self.policy = self.policy, explorer
        real = super().act().real
        self.policy = policy
        return Acted(real, True, explorer.imagined_episodes, explorer.imagined_steps)

    def learn(self) -> Learned:
        config = self._usual
        if config.most_effort > 1 and not self.resting:
            self._scale_work()
        if config.settle_after and not self.resting:
            self._settle()
        if (config.measure_units or config.trust_margin) and (len(self.buffer.episodes) == 1 or not self.resting):
            self._measure()
        return super().learn()

    def _scale_work(self) -> None:
        """The number of updates grows as the effort, and their size as its square root."""
        usual, effort = self._usual, self.effort
        together = int(usual.episodes_per_update * effort**0.5)
        self.config = replace(
            usual,
            n=int(usual.n * effort * together / usual.episodes_per_update),
            episodes_per_update=together,
            batch_size=int(usual.batch_size * effort**0.5),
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
        self._pessimist.worst = float(returns.min())
        if usual.measure_units:
            self._a2c.change_units(units.measured(np.vstack([seen.states, seen.next_states]), returns))

    def fit(self) -> Iterator[Event]:
        if not self.resting:
            yield from super().fit()

    def plan(self) -> Iterator[Event]:
        if not (self.resting or self.exploring):
            yield from super().plan()
