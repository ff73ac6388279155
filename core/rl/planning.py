"""Extra: choosing each action by imagining. This is model-predictive control, and needs no trained actor.

At every real step: draw candidate plans, play each in the world model, and take the first action of the best.
One round of that is random shooting. With more, each round draws around the last one's best plans, its "elites":
the cross-entropy method, or CEM (Rubinstein, 1999; Chua et al., 2018).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .actions import ActionSpace, Continuous
from .config import Config
from .rollout import Actions, Choose, Floats, Ints, World

ELITE_SHARE = 1 / 8

Search = Callable[[Callable[..., Actions], Callable[[Actions], Floats], int], Actions]


def elites_of(scores: Floats) -> Ints:
    """The best candidates, best first."""
    return np.argsort(-scores)[: max(int(len(scores) * ELITE_SHARE), 1)]


def cem(draw: Callable[..., Actions], score: Callable[[Actions], Floats], rounds: int) -> Actions:
    """The best plan found, (H,). With one round, this is random shooting.

    `draw()` gives C random plans of H actions, (H, C), and `draw(elites)` new ones around those.
    `score(plans)` imagines each, and gives their scores, (C,).
    """
    plans = draw()
    for _ in range(rounds - 1):
        plans = draw(plans[:, elites_of(score(plans))])
    return plans[:, elites_of(score(plans))[0]]


class Round(NamedTuple):
    """C candidate plans of H actions, and what the model made of them over T steps."""

    plans: Actions  # (H, C)
    states: Floats  # (T + 1, C, S)
    survival: Floats  # (T + 1, C): the probability of not having ended by then
    scores: Floats  # (C,)


class Decision(NamedTuple):
    plan: Actions  # (H,): only its first action is taken
    rounds: list[Round]  # all that was imagined in choosing it


@dataclass
class Planner:
    world: World
    actions: ActionSpace
    config: Config
    value: Callable[[Floats], Floats] | None = None  # a critic, for what lies beyond the last step
    search: Search = cem
    imagined_episodes: int = 0
    imagined_steps: int = 0

    def chooser(self, rng: np.random.Generator, horizon: int, count: int = 1) -> Choose:  # noqa: ARG002
        luck = draw_luck(rng)

        def choose(t: int, _going: Ints, states: Floats) -> Actions:
            return np.array([self.deliberate(state, luck, t).plan[0] for state in states])

        return choose

    def deliberate(self, state: Floats, luck: int, t: int) -> Decision:
        """It follows from its arguments alone, so it need not be stored to be shown."""
        config, rng = self.config, np.random.default_rng([luck, t])
        rounds: list[Round] = []

        def draw(elites: Actions | None = None) -> Actions:
            if elites is None:
                return self.actions.random(rng, -(-config.lookahead // config.hold), config.candidates)
            return self.around(rng, elites)

        def score(plans: Actions) -> Floats:
            rounds.append(self.evaluate(state, plans))
            return rounds[-1].scores

        return Decision(self.search(draw, score, config.cem_rounds), rounds)

    def evaluate(self, state: Floats, plans: Actions) -> Round:
        """A plan's score is its discounted imagined reward, each step weighted by the chance of having got there."""
        # Each planned action is held for a few steps, which leaves far fewer plans to search among.
        steps, count, hold = self.config.lookahead, plans.shape[1], self.config.hold
        states = np.empty((steps + 1, count, state.shape[-1]), np.float32)
        rewards, survival = np.empty((steps, count), np.float32), np.ones((steps + 1, count), np.float32)
        states[0] = state
        for t in range(steps):
            states[t + 1], rewards[t], terminal, _ = self.world.step(states[t], plans[t // hold])
            survival[t + 1] = survival[t] * (1 - terminal)
        weights = survival * self.config.discount ** np.arange(steps + 1)[:, None]
        scores = (weights[:-1] * rewards).sum(axis=0) + (weights[-1] * self.value(states[-1]) if self.value else 0)
        self.imagined_episodes += count
        self.imagined_steps += count * steps
        return Round(plans, states, survival, scores)

    def around(self, rng: np.random.Generator, elites: Actions) -> Actions:
        """New candidates, drawn choice by choice from a distribution fitted to the elites. The best is kept."""
        space, noise = self.actions, self.actions.noise(rng, len(elites), self.config.candidates)
        encoded = space.encode(elites)  # (choices, elites, size)
        mean = encoded.mean(axis=1, keepdims=True)
        if isinstance(space, Continuous):
            drawn = space.decode(mean + encoded.std(axis=1, keepdims=True) * noise)
        else:
            drawn = space.pick(np.log(mean + 0.02), noise)  # the mean of one-hot actions is their frequencies
        drawn[:, 0] = elites[:, 0]
        return drawn


def draw_luck(rng: np.random.Generator) -> int:
    """One number that, with the step, seeds each of an episode's decisions."""
    return int(rng.integers(2**32))
