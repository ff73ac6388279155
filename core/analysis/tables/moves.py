"""Every update of an episode, worked out again from its real steps and the seed of its planning."""

import heapq
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from random import Random
from typing import NamedTuple, cast

import numpy as np

from ...algorithms.recorded_tables import agent_after, changed_values, real_steps
from ...errors import InputError
from ...parts import arrays
from ...parts.loading import own
from ...rl.tabular import DynaQ, Outcome, Pair, State
from ...run import Run
from ..remember import Cache, Identity

QUEUE_SHOWN = 5
NOT_REPRODUCED = "The code at hand does not reproduce this episode's updates"


class Update(NamedTuple):
    pair: Pair
    before: float
    after: float
    step_size: float
    outcomes: Sequence[Outcome]  # in planning, their rewards include the bonus
    next_values: Sequence[float]  # the highest value in each outcome's next state
    bonus: float = 0
    waiting: int = 0  # this and the next describe sweeping's queue afterwards
    front: Sequence[tuple[Pair, float]] = ()


class Move(NamedTuple):
    pair: Pair
    outcome: Outcome
    updates: Sequence[Update]  # from the real step, and then from each imagined one


class Logging(DynaQ):
    log: list[Update]

    def update(self, rule: Callable[..., float], pair: Pair, outcomes: Sequence[Outcome], step_size: float) -> None:
        row, action = self.values[pair[0]], pair[1]
        before, ahead = row[action], [0 if each.terminal else max(self.values[each.next_state]) for each in outcomes]
        super().update(rule, pair, outcomes, step_size)
        bonus = self.bonus(pair) if self.log and self.config.kappa else 0
        self.log.append(Update(pair, before, row[action], step_size, outcomes, ahead, bonus))

    def queue_around(self, updated: Pair) -> None:
        super().queue_around(updated)
        front = heapq.nlargest(QUEUE_SHOWN, self.queue.priorities.items(), key=itemgetter(1))
        self.log[-1] = self.log[-1]._replace(waiting=len(self.queue.priorities), front=front)


_episodes: Cache[list[Move]] = Cache(6)


def moves_of(run: Run, episode: int) -> list[Move]:
    """It raises an `InputError` unless they end at the values that the run recorded."""
    act, part = run.acts[episode - 1], own(run.spec.parts, "planning_update")

    def replayed() -> list[Move]:
        agent, rng = cast(Logging, agent_after(run, episode - 1, Logging)), Random(act.seeds.get("planning", 0))
        if part:
            agent.planning_update = partial(arrays.planning_update, part)
        moves = []
        for pair, outcome in real_steps(run.task, act.real):
            agent.log = []
            agent.learn(pair, outcome, rng)
            moves.append(Move(pair, outcome, agent.log))
        recorded = changed_values(act, agent.actions)
        if not np.allclose([agent.values[state] for state in recorded], list(recorded.values()), 1e-5, 1e-30):
            raise InputError(NOT_REPRODUCED)
        return moves

    return _episodes.get((Identity(act), part and part.label), replayed)


def last_update(run: Run, episode: int, state: State) -> tuple[int, Update, bool] | None:
    """The latest that changed one of this state's values, up to an episode's end: (episode, update, was it real)."""
    for act in reversed(run.acts[:episode]):
        if "values" in act.arrays and (act.value_states == state).all(axis=1).any():
            for move in reversed(moves_of(run, act.episode)):
                for index, update in reversed(list(enumerate(move.updates))):
                    if update.pair[0] == state and update.after != update.before:
                        return act.episode, update, not index
    return None
