"""Teaching the policy what the search found, as in AlphaZero and MuZero: expert iteration (Anthony et al., 2017).

Search does better than the policy that guides it. So the actor learns to predict the search's visit counts, which
makes it a better guide for the next search. Then the critic learns, in imagination, what the new actor's episodes
return. The two take turns, as in policy iteration.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from ..a2c import Agent
from ..dyna import Dyna, Phase
from ..rollout import Array
from .loops import Loop, acting_with
from .mcts import MCTS, Tree

ROUNDS = 3  # of improving the actor, after each planning round of the loop's own
SEARCHED_AGAIN = 64  # remembered states in each. Their old counts came from a worse model, so those are not kept.
UPDATES = 20  # of the actor, in each


@dataclass
class ExpertIteration:
    """Once there is a model, the search plays the real episodes."""

    loop: Loop
    mcts: MCTS
    agent: Agent
    optimizer: torch.optim.Optimizer  # of the actor

    def __call__(self, dyna: Dyna, episode: int) -> Iterator[Phase]:
        search = replace(self.mcts, measures=Counter())
        phases = acting_with(search, self.loop, dyna, episode) if dyna.fitted_episodes else self.loop(dyna, episode)
        for phase in phases:
            if phase.kind == "act" and search.measures:
                phase.functions += [search.grow, search.simulate, Tree.select, Tree.options, Tree.back_up]
                phase.seeds["search"] = search.seed
            yield phase if phase.kind != "learn" or phase.trained else dyna.learn()
            if phase.kind == "plan":
                for number in range(1, ROUNDS + 1):
                    again = replace(dyna, seed=dyna.seed + number * 2**32)  # with other random numbers
                    yield self.imitate(again, again.rng(episode, 5))
                    yield again.plan(episode)

    def imitate(self, dyna: Dyna, rng: np.random.Generator) -> Phase:
        """Search again from some remembered states, which MuZero calls reanalysing, and train on the visit counts."""
        search, remembered = replace(self.mcts, measures=Counter()), dyna.buffer.transitions.states
        states = remembered[np.sort(rng.permutation(len(remembered))[:SEARCHED_AGAIN])]
        visits = np.array([tree.visits() for tree in search.grow(states, int(rng.integers(2**32)), 0)])
        for _ in range(UPDATES):
            self.update(states, visits)
        arrays = {"searched": states, "visits": visits}
        measures: dict[str, float] = {"agent_updates": UPDATES, **search.measures}
        return Phase("imitate", [self.imitate, self.update], ("agent",), arrays, measures)

    def update(self, states: Array, visits: Array) -> None:
        """One gradient step on the cross-entropy between the shares of the visits and the actor's probabilities."""
        logits = self.agent.actor(torch.from_numpy(self.agent.input_normaliser(states)))
        shares = torch.from_numpy(visits / visits.sum(axis=1, keepdims=True)).float()
        self.optimizer.zero_grad()
        torch.autograd.backward(torch.nn.functional.cross_entropy(logits, shares))
        self.optimizer.step()
