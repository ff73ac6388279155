"""What the loop records: one of these for each phase."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..rl.rollout import Episodes, Floats, Ints
from ..rl.world_model import Scales
from .layers import Networks


@dataclass(kw_only=True)
class Phase:
    kind: ClassVar[str]
    episode: int  # the real episode that it belongs to, counted from 1
    seconds: float = 0


@dataclass(kw_only=True)
class Start(Phase):
    """Random weights, before episode 1."""

    kind = "start"
    networks: Networks
    bounds: Floats
    agent: Floats
    model: Floats
    scales: Floats


@dataclass(kw_only=True)
class Act(Phase):
    """One real episode."""

    kind = "act"
    real: Episodes
    explored: bool  # random held actions, not the policy's


@dataclass(kw_only=True)
class Learn(Phase):
    """One A2C update on that episode."""

    kind = "learn"
    agent: Floats


@dataclass(kw_only=True)
class Fit(Phase):
    """Some model updates on the replay buffer."""

    kind = "fit"
    model: Floats
    scales: Floats
    losses: Floats  # (updates, 3): state, reward, terminal
    batch_terminals: int  # in the last batch
    example: int  # a row of the buffer that was in the last batch
    # Files of format version 1 have none of the following.
    batch: Ints | None = None  # all the last batch's rows
    early_models: Floats | None = None  # of a run's first fit: the weights part of the way through
    early_updates: Ints | None = None  # how many updates each of those had had


@dataclass(kw_only=True)
class Plan(Phase):
    """A planning round: A2C updates on imagined episodes."""

    kind = "plan"
    agent: Floats
    sample: Episodes  # some of the episodes that the agent trained on, in order
    episodes: int
    steps: int
    updates: int
    mean_return: float


PHASES: dict[str, type[Phase]] = {phase.kind: phase for phase in (Start, Act, Learn, Fit, Plan)}


def arrays_of(record: Phase | Episodes) -> dict[str, Any]:
    """Every array in a phase, by dotted name."""
    found: dict[str, Any] = {}
    for name, value in vars(record).items():
        if isinstance(value, Episodes):
            found |= {f"{name}.{inner}": array for inner, array in arrays_of(value).items()}
        elif isinstance(value, np.ndarray):
            found[name] = value
    return found


def packed(scales: Scales) -> Floats:
    """(6, S + 1). The state's mean and spread have no column for the reward, so they get a 0 and a 1."""
    return np.array([np.append(scales.state_mean, 0), np.append(scales.state_std, 1), *scales[2:]], np.float32)


def unpacked(rows: Floats) -> Scales:
    return Scales(*rows[:2, :-1], *rows[2:])
