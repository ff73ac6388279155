"""Playing episodes. The real world and the imagined one answer the same call, so one function plays both."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Actions = NDArray[Any]  # whole numbers; or, if they are continuous, floats with one more axis

ENDS_ABOVE = 0.5  # the terminal probability at which an episode ends
SOFT_ENDS_ABOVE = 0.99  # Extra: the same, with soft endings


class Step(NamedTuple):
    """What a world answers, for N episodes at once."""

    next_states: Floats  # (N, S)
    rewards: Floats  # (N,)
    terminal: Floats  # (N,): the probability that the episode ends here; 0 or 1 in reality
    truncated: Flags | None = None  # (N,): stopped without ending, as by a time limit


class World(Protocol):
    def step(self, states: Floats, actions: Actions) -> Step: ...


class RealWorld:
    """A Gymnasium environment as a `World`. It plays one episode at a time, so N is 1."""

    def __init__(self, env: Any, time_limit: int) -> None:
        self.env, self.time_limit = env, time_limit

    def reset(self, seed: int) -> Floats:
        state, _ = self.env.reset(seed=seed)
        return np.array([state], np.float32)

    def step(self, states: Floats, actions: Actions) -> Step:  # noqa: ARG002 - it knows its own state
        state, reward, terminated, truncated, _ = self.env.step(actions[0])
        rewards, terminal = np.array([reward], np.float32), np.array([terminated], np.float32)
        return Step(np.array([state], np.float32), rewards, terminal, np.array([True]) if truncated else None)


@dataclass(frozen=True)
class Episodes:
    """N episodes side by side, real or imagined. Those shorter than T steps are padded with zeros."""

    states: Floats  # (T + 1, N, S)
    actions: Actions  # (T, N)
    rewards: Floats  # (T, N)
    terminal: Floats  # (T, N)
    lengths: Ints  # (N,)
    soft: bool = False

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def steps(self) -> int:
        return int(self.lengths.sum())

    @property
    def taken(self) -> Flags:
        """(T, N): false in the padding."""
        return np.arange(len(self.actions))[:, None] < self.lengths

    @property
    def terminated(self) -> Floats:
        """(T, N): 1 at a terminal, else 0. Extra: with soft endings, the probability itself."""
        return self.terminal if self.soft else (self.terminal > ENDS_ABOVE).astype(np.float32)

    @property
    def truncated(self) -> Floats:
        """(T, N): 1 at the last step of an episode that was cut off before it ended, else 0."""
        last = np.arange(len(self.actions))[:, None] == self.lengths - 1
        return np.asarray(last & (self.terminated < 1), np.float32)

    @property
    def continues(self) -> Floats:
        return 1 - self.terminated

    @property
    def survival(self) -> Floats:
        """(T, N): `taken`, as numbers. Extra: with soft endings, the probability of having got that far."""
        survival = self.taken.astype(np.float32)
        if self.soft:
            survival[1:] *= np.cumprod(self.continues[:-1], axis=0)
        return survival

    @property
    def returns(self) -> Floats:
        """(N,): each episode's sum of rewards."""
        return np.asarray((self.rewards * self.survival).sum(axis=0, dtype=np.float64))


# choose(t, which of the N episodes are still going, their states) -> their actions
Choose = Callable[[int, Ints, Floats], Actions]


def rollout(world: World, choose: Choose, starts: Floats, horizon: int, soft: bool = False) -> Episodes:
    """Play one episode from each of `starts` (N, S), all in step, for at most `horizon` steps."""
    count = len(starts)
    states = np.zeros((horizon + 1, *starts.shape), starts.dtype)
    rewards, terminal = np.zeros((2, horizon, count), np.float32)
    lengths = np.full(count, horizon, np.int32)
    going = np.arange(count)  # the numbers of the episodes that have not ended
    states[0] = now = starts
    for t in range(horizon):
        chosen = choose(t, going, now)
        step = world.step(now, chosen)
        now = step.next_states

        if t == 0:  # only now is the shape of an action known
            actions = np.zeros((horizon, *chosen.shape), chosen.dtype)
        actions[t][going] = chosen
        states[t + 1][going] = now
        rewards[t][going] = step.rewards
        terminal[t][going] = step.terminal

        over = step.terminal > (SOFT_ENDS_ABOVE if soft else ENDS_ABOVE)
        if step.truncated is not None:
            over |= step.truncated
        if np.count_nonzero(over):
            lengths[going[over]] = t + 1
            going, now = going[~over], now[~over]
            if not len(going):
                break
    longest = lengths.max()
    return Episodes(states[: longest + 1], actions[:longest], rewards[:longest], terminal[:longest], lengths, soft)


def replaying(actions: Actions) -> Choose:
    """Takes these (T, N) actions whatever it sees."""
    return lambda t, going, _: actions[t, going]


@dataclass
class Endless:
    """A world that goes on whatever its terminal output says."""

    world: World

    def step(self, states: Floats, actions: Actions) -> Step:
        step = self.world.step(states, actions)
        return Step(step.next_states, step.rewards, np.zeros_like(step.terminal))
