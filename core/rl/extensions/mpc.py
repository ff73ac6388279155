"""Choosing each action by imagining. This is model-predictive control (MPC), and it needs no trained actor.

At every real step, draw some sequences of actions, play each in the world model, and take the first action of the best.
One round of that is random shooting. With more, each round draws around the last one's best sequences, its "elites".
That is the cross-entropy method, or CEM (Rubinstein, 1999; Chua et al., 2018).
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..rollout import Array, Choose, World
from .actions import ActionSpace, Continuous
from .loops import Loop, acting_with

if TYPE_CHECKING:
    from ..dyna import Dyna, Phase

ELITE_SHARE = 1 / 8
SMALLEST_CHANCE = 0.02  # added to each action's frequency among the elites, so that none is ruled out

Search = Callable[[Callable[..., Array], Callable[[Array], Array], int], Array]


def elites_of(scores: Array) -> Array:
    """The best candidates, best first."""
    return np.argsort(-scores)[: max(int(len(scores) * ELITE_SHARE), 1)]


def cem(draw: Callable[..., Array], score: Callable[[Array], Array], rounds: int) -> Array:
    """The best sequence found, (H,). With one round, this is random shooting.

    `draw()` gives C random sequences of H actions, (H, C), and `draw(elites)` gives new ones around those.
    `score(sequences)` imagines each, and gives their scores, (C,).
    """
    sequences = draw()
    for _ in range(rounds - 1):
        sequences = draw(sequences[:, elites_of(score(sequences))])
    return sequences[:, elites_of(score(sequences))[0]]


class Round(NamedTuple):
    """C candidate sequences of H actions, and what the model made of them over T steps."""

    sequences: Array  # (H, C)
    states: Array  # (T + 1, C, S)
    survival: Array  # (T + 1, C): the probability of not having ended by then
    scores: Array  # (C,)


class Decision(NamedTuple):
    sequence: Array  # (H,): only its first action is taken
    rounds: list[Round]  # all that was imagined in choosing it


@dataclass
class MPC:
    world: World
    actions: ActionSpace
    discount: float
    lookahead: int  # steps that are imagined
    hold: int  # steps for which each action is held, which leaves far fewer sequences to search among
    candidates: int
    rounds: int
    value: Callable[[Array], Array] | None = None  # a critic, for what lies beyond the last step
    search: Search = cem
    measures: Counter[str] = field(default_factory=Counter)
    seed: int = 0  # of the latest episode

    def chooser(self, rng: np.random.Generator, _horizon: int, _count: int = 1) -> Choose:
        self.seed = seed = int(rng.integers(2**32))
        return lambda t, _going, states: np.array([self.decide(state, seed, t).sequence[0] for state in states])

    def decide(self, state: Array, seed: int, t: int) -> Decision:
        """The decision follows from the arguments alone, so it can be worked out again in order to be shown."""
        rng = np.random.default_rng([seed, t])
        rounds: list[Round] = []

        def draw(elites: Array | None = None) -> Array:
            if elites is None:
                return self.actions.random(rng, -(-self.lookahead // self.hold), self.candidates)
            return self.around(rng, elites)

        def score(sequences: Array) -> Array:
            rounds.append(self.evaluate(state, sequences))
            return rounds[-1].scores

        return Decision(self.search(draw, score, self.rounds), rounds)

    def evaluate(self, state: Array, sequences: Array) -> Round:
        """A score is the discounted imagined reward, with each step weighted by the chance of having got there."""
        steps, count = self.lookahead, sequences.shape[1]
        states = np.empty((steps + 1, count, state.shape[-1]), np.float32)
        rewards, survival = np.empty((steps, count), np.float32), np.ones((steps + 1, count), np.float32)
        states[0] = state
        hidden: tuple[Array, ...] = ()
        for t in range(steps):
            states[t + 1], rewards[t], terminal, _, hidden = self.world.step(
                states[t], sequences[t // self.hold], *hidden
            )
            survival[t + 1] = survival[t] * (1 - terminal)
        weights = survival * self.discount ** np.arange(steps + 1)[:, None]
        scores = (weights[:-1] * rewards).sum(axis=0) + (weights[-1] * self.value(states[-1]) if self.value else 0)
        self.measures.update(imagined_episodes=count, imagined_steps=count * steps)
        return Round(sequences, states, survival, scores)

    def around(self, rng: np.random.Generator, elites: Array) -> Array:
        """New candidates, drawn choice by choice from a distribution fitted to the elites. The first elite is kept."""
        space, noise = self.actions, self.actions.noise(rng, len(elites), self.candidates)
        encoded = space.encode(elites)  # (choices, elites, size)
        mean = encoded.mean(axis=1, keepdims=True)  # for one-hot actions, their frequencies
        if isinstance(space, Continuous):
            drawn = space.decode(mean + encoded.std(axis=1, keepdims=True) * noise)
        else:
            drawn = space.pick(np.log(mean + SMALLEST_CHANCE), noise)
        drawn[:, 0] = elites[:, 0]
        return drawn


@dataclass
class ActingByMPC:
    """MPC plays the real episodes. Until there is a model to imagine in, their actions are random."""

    loop: Loop
    controller: MPC
    random_policy: Any
    critic_trainer: Any = None  # teaches the critic what MPC's episodes return, if MPC asks a critic

    def __call__(self, dyna: Dyna, episode: int) -> Iterator[Phase]:
        controller = replace(self.controller, measures=Counter())
        for phase in acting_with(controller if dyna.fitted_episodes else self.random_policy, self.loop, dyna, episode):
            if phase.kind == "act" and controller.measures:
                phase.functions += [controller.decide, controller.evaluate]
                phase.seeds["search"] = controller.seed
            if phase.kind == "learn" and self.critic_trainer:
                phase = replace(dyna, agent_trainer=self.critic_trainer).learn()
            yield phase


def critic_only(loss: Callable[..., tuple[Any, Any]], *arguments: Any) -> tuple[Any, Any]:
    """A2C's `loss` without the actor's share, for episodes whose actions the actor did not choose."""
    actor_loss, critic_loss = loss(*arguments)
    return 0 * actor_loss, critic_loss
