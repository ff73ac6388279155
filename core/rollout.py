"""One kind of world, and the one function that plays episodes in any of them."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.episode import ENDS_ABOVE, Episodes

SURELY_ENDS_ABOVE = 0.99


class Outcome(NamedTuple):
    next_states: Floats
    rewards: Floats
    terminal: Floats  # the chance that this step ends the episode
    cut: Flags | None = None  # stopped without ending: a time limit, or numbers out of range


class World(Protocol):
    def step(self, states: Floats, actions: Ints) -> Outcome: ...


# (step, which of the episodes are still going, their states) -> their actions
Policy = Callable[[int, Ints | slice, Floats], Ints]


def replaying(actions: Ints) -> Policy:
    """The policy that takes these (T, N) actions whatever it sees."""
    return lambda step, rows, _: actions[step, rows]


def rollout(world: World, policy: Policy, starts: Floats, horizon: int, soft: bool = False) -> Episodes:
    """Play one episode from each start, all in step, for at most `horizon` steps."""
    count = len(starts)
    states = np.zeros((horizon + 1, *starts.shape), starts.dtype)
    actions = np.zeros((horizon, count), np.int8)
    rewards, terminal = np.zeros((2, horizon, count), np.float32)
    lengths = np.full(count, horizon, np.int32)
    ends_above = SURELY_ENDS_ABOVE if soft else ENDS_ABOVE

    rows: Ints | slice = slice(None)
    states[0] = now = starts
    for step in range(horizon):
        actions[step, rows] = chosen = policy(step, rows, now)
        now, rewards[step, rows], chance, cut = world.step(now, chosen)
        states[step + 1, rows], terminal[step, rows] = now, chance
        over = chance > ends_above if cut is None else (chance > ends_above) | cut
        if np.count_nonzero(over):
            going = np.arange(count)[rows]
            lengths[going[over]] = step + 1
            rows, now = going[~over], now[~over]
            if not len(now):
                break
    longest = lengths.max()
    return Episodes(states[: longest + 1], actions[:longest], rewards[:longest], terminal[:longest], lengths, soft)
