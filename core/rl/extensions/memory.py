"""Remembering the last step, for a world in which one observation does not say everything.

One frame shows where a pole is, but not how fast it is falling. Two frames do, which is why DQN stacks them (Mnih et
al., 2015). The last action is needed too: it has already changed the speed, and no frame shows that yet.
"""

import numpy as np

from ..rollout import Array, RealWorld, Step
from .actions import ActionSpace


def with_memory(observations: Array, actions: Array) -> Array:
    """States (T + 1, N, 2S + A), from N episodes' observations (T + 1, N, S) and encoded actions (T, N, A).

    Each is an observation, its change since the last one, and the action between the two. At first those are zero.
    """
    changes = np.diff(observations, axis=0, prepend=observations[:1])
    last_actions = np.concatenate([np.zeros((1, *actions.shape[1:]), np.float32), actions])
    return np.concatenate([observations, changes, last_actions], axis=-1)


class Remembering(RealWorld):
    """A real world that gives those states. The agent and the world model take them as they would any others."""

    def __init__(self, world: RealWorld, actions: ActionSpace) -> None:
        super().__init__(world.env, world.time_limit)
        self.world, self.actions = world, actions

    def reset(self, seed: int) -> Array:
        self.observed = self.world.reset(seed)
        no_actions = np.zeros((0, 1, self.actions.size), np.float32)
        return np.asarray(with_memory(self.observed[None], no_actions)[0])

    def step(self, _states: Array, actions: Array, /) -> Step:
        step = self.world.step(self.observed, actions)
        states = with_memory(np.stack([self.observed, step.next_states]), self.actions.encode(actions)[None])
        self.observed = step.next_states
        return step._replace(next_states=states[-1])
