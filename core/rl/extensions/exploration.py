"""What to do while nothing that has happened tells one state from another, as before a far goal is first reached."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from ..buffer import ReplayBuffer
from ..rollout import Array, Choose, World
from ..world_model import Normaliser
from .actions import ActionSpace
from .loops import Loop, acting_with

if TYPE_CHECKING:
    from ..dyna import Dyna, Phase

SHORTEST_HOLD, LOOK_AHEAD, FOLLOWED = 4, 60, 25  # steps
MOST_EXPLORING = 20  # episodes, where the rewards differ but only by the action


def has_signal(buffer: ReplayBuffer) -> bool:
    """Whether an ending has mattered, or the reward has changed while the action did not."""
    seen = buffer.transitions
    if seen.terminal.any() and seen.rewards.any():
        return True
    actions = seen.actions.reshape(len(seen.actions), -1)
    repeated = (actions[1:] == actions[:-1]).all(axis=1) | (len(buffer.episodes) >= MOST_EXPLORING)
    return bool((repeated & (np.diff(seen.rewards) != 0)).any())


@dataclass
class Explorer:
    """Random actions that change at every step cancel out, but held ones get somewhere (Dabney et al., 2021).

    It imagines some sequences of held random actions, and for a while follows the one that goes furthest from the
    middle of the replay buffer. Each sequence has a rhythm of its own, so none has to be known for the task.
    """

    world: World
    normaliser: Normaliser  # of the remembered states
    actions: ActionSpace
    longest_hold: int
    candidates: int  # with 0, it follows a random sequence without imagining it
    measures: Counter[str] = field(default_factory=lambda: Counter(explored=1))

    def chooser(self, rng: np.random.Generator, horizon: int, _count: int = 1) -> Choose:
        sequence = self.random_sequence(rng, horizon + FOLLOWED)

        def choose(t: int, _going: Array, state: Array) -> Array:
            if self.candidates and t % FOLLOWED == 0:
                sequence[t : t + FOLLOWED] = self.furthest(rng, state)[:FOLLOWED]
            return sequence[t : t + 1]

        return choose

    def random_sequence(self, rng: np.random.Generator, steps: int) -> Array:
        hold = np.exp(rng.uniform(*np.log([min(SHORTEST_HOLD, self.longest_hold), self.longest_hold])))
        holds = np.ceil(rng.uniform(hold / 2, hold, steps)).astype(int)
        return np.repeat(self.actions.random(rng, steps), holds, axis=0)[:steps]

    def furthest(self, rng: np.random.Generator, state: Array) -> Array:
        sequences = np.stack([self.random_sequence(rng, LOOK_AHEAD) for _ in range(self.candidates)], axis=1)
        states, distances = state.repeat(self.candidates, axis=0), np.zeros(self.candidates)
        for actions in sequences:
            states = self.world.step(states, actions).next_states
            distances += (self.normaliser(states).astype(float) ** 2).sum(axis=1)
        self.measures.update(imagined_episodes=self.candidates, imagined_steps=self.candidates * LOOK_AHEAD)
        return sequences[:, distances.argmax()]


@dataclass
class Exploring:
    """Until the real episodes hold some signal, an `Explorer` plays them, and there is nothing to plan for."""

    loop: Loop
    explorer: Explorer

    def __call__(self, dyna: Dyna, episode: int) -> Iterator[Phase]:
        phases = self.loop(dyna, episode)
        if dyna.buffer.episodes and not has_signal(dyna.buffer):
            candidates = self.explorer.candidates if dyna.fitted_episodes else 0
            explorer = replace(self.explorer, candidates=candidates, measures=Counter(explored=1))
            phases = acting_with(explorer, self.loop, dyna, episode)
        for phase in phases:
            yield phase
            if phase.kind == "fit" and not has_signal(dyna.buffer):
                return
