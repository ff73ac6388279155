"""Extra: what to do while nothing that has happened tells one state from another."""

from dataclasses import dataclass

import numpy as np

from .buffer import Transitions
from .rollout import Actions, Choose, Endless, Floats, Ints, replaying, rollout
from .world_model import WorldModel

SHORTEST_HOLD, LOOK_AHEAD, FOLLOWED = 4, 60, 25  # steps


def has_signal(seen: Transitions) -> bool:
    """Whether an ending has mattered, or the reward has changed while the action did not."""
    actions = seen.actions.reshape(len(seen.actions), -1)
    repeated = (actions[1:] == actions[:-1]).all(axis=1)
    return bool((seen.terminal.any() and seen.rewards.any()) or (repeated & (np.diff(seen.rewards) != 0)).any())


@dataclass
class Explorer:
    """Random actions that change at every step cancel out, but held ones get somewhere.

    It imagines `candidates` plans of held random actions, and for a while follows the one that goes furthest from the
    middle of the replay buffer. Each plan has a rhythm of its own, so none has to be known for the task.
    """

    model: WorldModel
    longest_hold: int
    candidates: int  # with 0 it follows a random plan without imagining it
    imagined_episodes: int = 0
    imagined_steps: int = 0

    def plan(self, rng: np.random.Generator, steps: int) -> Actions:
        hold = np.exp(rng.uniform(*np.log([min(SHORTEST_HOLD, self.longest_hold), self.longest_hold])))
        holds = np.ceil(rng.uniform(hold / 2, hold, steps)).astype(int)
        return np.repeat(self.model.actions.random(rng, steps), holds, axis=0)[:steps]

    def furthest(self, rng: np.random.Generator, state: Floats) -> Actions:
        plans = np.stack([self.plan(rng, LOOK_AHEAD) for _ in range(self.candidates)], axis=1)
        futures = rollout(Endless(self.model), replaying(plans), state.repeat(self.candidates, axis=0), LOOK_AHEAD)
        self.imagined_episodes += len(futures)
        self.imagined_steps += futures.steps
        scales = self.model.scales
        distances = (((futures.states - scales.state_mean) / scales.state_std).astype(float) ** 2).sum(axis=(0, 2))
        return plans[:, distances.argmax()]

    def chooser(self, rng: np.random.Generator, horizon: int, count: int = 1) -> Choose:  # noqa: ARG002 - always 1
        plan = self.plan(rng, horizon + FOLLOWED)

        def choose(t: int, _going: Ints, state: Floats) -> Actions:
            if self.candidates and t % FOLLOWED == 0:
                plan[t : t + FOLLOWED] = self.furthest(rng, state)[:FOLLOWED]
            return plan[t : t + 1]

        return choose
