"""Two small tools for asking a world what would happen."""

from dataclasses import dataclass

import numpy as np

from .rl.rollout import Array, Choose, Step, World


def replaying(actions: Array) -> Choose:
    """Takes these (T, N) actions whatever it sees."""
    return lambda t, going, _: actions[t, going]


@dataclass
class Endless:
    """A world that goes on whatever its terminal output says."""

    world: World

    def step(self, states: Array, actions: Array, *hidden: Array) -> Step:
        step = self.world.step(states, actions, *hidden)
        return step._replace(terminal=np.zeros_like(step.terminal), truncated=False)
