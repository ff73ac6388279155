"""Playing episodes. The real world and the imagined one answer the same call, so one function plays both.

In shapes, T counts steps, N episodes side by side (1 in the paper), B rows of a batch, and S the numbers in a state.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

Array = np.ndarray[Any, Any]
ENDS_ABOVE = 0.5  # an episode ends once its terminal probability is higher than this


class Step(NamedTuple):
    """What a world answers, for N episodes at once."""

    next_states: Array  # (N, S)
    rewards: Array  # (N,)
    terminal: Array  # (N,): the chance of a true end, as by a fall, and never a time limit. In reality it is 0 or 1.
    truncated: Array | bool = False  # (N,): whether the world cuts the episode off, although it could have gone on
    hidden: tuple[Array, ...] = ()  # state that a world gets back with its next step. The paper's worlds have none.


class World(Protocol):
    """Anything that has this method."""

    def step(self, states: Array, actions: Array) -> Step: ...


@dataclass
class RealWorld:
    """A Gymnasium environment as a `World`. It plays one episode at a time, and knows its own state."""

    env: Any
    time_limit: int

    def reset(self, seed: int) -> Array:
        state, _ = self.env.reset(seed=seed)
        return np.array([state], np.float32)

    def step(self, _states: Array, actions: Array, /) -> Step:
        state, reward, terminated, truncated, _ = self.env.step(actions[0])
        return Step(np.array([state], np.float32), np.array([reward]), np.array([terminated]), bool(truncated))


@dataclass(frozen=True)
class Episodes:
    """N episodes side by side, real or imagined. Those shorter than T steps are padded with zeros."""

    states: Array  # (T + 1, N, S)
    actions: Array  # (T, N)
    rewards: Array  # (T, N)
    terminal: Array  # (T, N)
    lengths: Array  # (N,)

    @property
    def steps(self) -> int:
        return int(self.lengths.sum())

    @property
    def taken(self) -> Array:
        """(T, N): true for a step that was taken, and false in the padding."""
        return np.arange(len(self.actions))[:, None] < self.lengths

    @property
    def weights(self) -> Array:
        """(T, N): how much each step counts in a sum."""
        return self.taken.astype(np.float32)

    @property
    def terminated(self) -> Array:
        """(T, N): `terminal` rounded. It is 1 at a true end, and 0 elsewhere, even at a time limit."""
        return (self.terminal > ENDS_ABOVE).astype(np.float32)

    @property
    def truncated(self) -> Array:
        """(T, N): 1 at an episode's last step if that was no true end, as when time ran out, and 0 elsewhere."""
        last = np.arange(len(self.actions))[:, None] == self.lengths - 1
        return np.asarray(last & (self.terminated < 1), np.float32)

    @property
    def returns(self) -> Array:
        """(N,): each episode's sum of rewards."""
        return np.asarray((self.rewards * self.weights).sum(axis=0, dtype=np.float64))


# choose(the step's number, which of the N episodes are still going, their states) -> their actions
Choose = Callable[[int, Array, Array], Array]


def rollout(world: World, choose: Choose, starts: Array, horizon: int, ends_above: float = ENDS_ABOVE) -> Episodes:
    """Play one episode from each of `starts` (N, S), all together, for at most `horizon` steps."""
    states = np.zeros((horizon + 1, *starts.shape), starts.dtype)
    rewards, terminal = np.zeros((2, horizon, len(starts)), np.float32)
    lengths = np.full(len(starts), horizon, np.int32)
    going = np.arange(len(starts))  # the numbers of the episodes that have not ended
    hidden: tuple[Array, ...] = ()
    states[0] = now = starts
    for t in range(horizon):
        chosen = choose(t, going, now)
        step = world.step(now, chosen, *hidden)
        now, hidden = step.next_states, step.hidden

        if t == 0:  # only now is the shape of an action known
            actions = np.zeros((horizon, *chosen.shape), chosen.dtype)
        actions[t][going], states[t + 1][going] = chosen, now
        rewards[t][going], terminal[t][going] = step.rewards, step.terminal

        over = (step.terminal > ends_above) | step.truncated
        if np.count_nonzero(over):
            lengths[going[over]] = t + 1
            going, now, hidden = going[~over], now[~over], tuple(array[~over] for array in hidden)
            if not len(going):
                break
    longest = lengths.max()
    return Episodes(states[: longest + 1], actions[:longest], rewards[:longest], terminal[:longest], lengths)
