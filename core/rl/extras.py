"""Refinements of the loop: pessimism, exploration and rest. `DynaWithExtras(**vars(build(...)))` has them all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .dyna import Dyna
from .events import Acted, Event
from .rollout import Choose, Floats, Ints, Step
from .world_model import WorldModel


@dataclass
class Pessimistic:
    """The model, but an episode ends if it strays beyond `margin` times the range of states that it has seen."""

    model: WorldModel
    margin: float

    def step(self, states: Floats, actions: Ints) -> Step:
        step, low, high = self.model.step(states, actions), self.model.scales.low, self.model.scales.high
        if low[-1] < 0:  # where steps cost reward, an ending is a prize, and the agent would learn to stray for it
            return step
        centre, reach = (low + high)[:-1] / 2, (high - low)[:-1] * (self.margin / 2)
        strayed = ((np.abs(step.next_states - centre) > reach) & (reach > 0)).any(axis=1)
        return Step(step.next_states, step.rewards, np.maximum(step.terminal, strayed), step.truncated)


@dataclass
class HeldRandomActions:
    """A policy for exploring: random actions that change at every step cancel out, but held ones get somewhere."""

    action_count: int
    longest_hold: int

    def chooser(self, rng: np.random.Generator, horizon: int, count: int = 1) -> Choose:  # noqa: ARG002
        jumps = rng.integers(1, max(self.action_count, 2), size=horizon)  # never 0, so never the same action again
        actions = (np.cumsum(jumps) + rng.integers(self.action_count)) % self.action_count
        holds = rng.integers((self.longest_hold + 1) // 2, self.longest_hold + 1, size=horizon)
        held = np.repeat(actions, holds)
        return lambda t, _going, states: np.full(len(states), held[t])


@dataclass
class DynaWithExtras(Dyna):
    def __post_init__(self) -> None:
        if self.config.trust_margin and isinstance(self.imagination, WorldModel):
            self.imagination = Pessimistic(self.imagination, self.config.trust_margin)

    @property
    def exploring(self) -> bool:
        """Until a terminal or two different rewards have been seen, there is nothing for a policy to learn."""
        if not (self.config.explore_hold and self.buffer.episodes):
            return bool(self.config.explore_hold)
        seen = self.buffer.transitions
        return not (seen.terminal.any() or np.ptp(seen.rewards))

    @property
    def resting(self) -> bool:
        """A policy that does well needs no more imagining."""
        return bool(self.buffer.episodes[-1].returns[0] >= self.config.rest_above)

    def act(self) -> Acted:
        if not self.exploring:
            return super().act()
        explorer = HeldRandomActions(self.reality.env.action_space.n, self.config.explore_hold)
        return Dyna.act(replace(self, policy=explorer))  # the same loop and buffer, with another policy

    def fit(self) -> Iterator[Event]:
        if not self.resting:
            yield from super().fit()

    def plan(self) -> Iterator[Event]:
        if not (self.resting or self.exploring):
            yield from super().plan()
