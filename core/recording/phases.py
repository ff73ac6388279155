"""What the loop records: one of these for each phase."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..rl.agent import Units
from ..rl.rollout import Episodes, Floats, Ints
from ..rl.world_model import Scales
from .layers import Networks


@dataclass(kw_only=True, repr=False)
class Phase:
    kind: ClassVar[str]
    episode: int  # the real episode that it belongs to, counted from 1
    seconds: float = 0

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of real episode {self.episode}, with {', '.join(vars(self))}>"


@dataclass(kw_only=True, repr=False)
class Start(Phase):
    """Random weights, before episode 1."""

    kind = "start"
    networks: Networks
    bounds: Floats
    agent: Floats
    model: Floats
    scales: Floats


@dataclass(kw_only=True, repr=False)
class Act(Phase):
    """One real episode."""

    kind = "act"
    real: Episodes
    explored: bool  # random held actions, not the policy's
    episodes: int = 0  # imagined in choosing its actions
    steps: int = 0


@dataclass(kw_only=True, repr=False)
class Learn(Phase):
    """One A2C update on that episode."""

    kind = "learn"
    agent: Floats
    units: Floats | None = None  # where the agent's units are measured: those that this update used


@dataclass(kw_only=True, repr=False)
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
    reward_bounds: Floats | None = None  # the last of the model's `Scales`


@dataclass(kw_only=True, repr=False)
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


def rng_of(seed: int, episode: int, phase: type[Phase]) -> np.random.Generator:
    """Each phase of a run has luck of its own, so a fork that changes one leaves the others' alone."""
    return np.random.default_rng([seed, episode, list(PHASES).index(phase.kind)])


def reset_seed(seed: int, episode: int) -> int:
    """What a real episode's `reset` was given: the first draw of `Dyna.act`."""
    return int(rng_of(seed, episode, Act).integers(2**32))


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
    return np.array([np.append(scales.state_mean, 0), np.append(scales.state_std, 1), *scales[2:6]], np.float32)


def scales_of(phase: Start | Fit) -> Scales:
    rows, bounds = phase.scales, phase.reward_bounds if isinstance(phase, Fit) else None
    return Scales(rows[0, :-1], rows[1, :-1], rows[2], rows[3], rows[4], rows[5], bounds)


def packed_units(units: Units) -> Floats:
    """(2, S + 1): centres and scales, with the value's last."""
    centres, scales = np.append(units.state_centre, units.value_centre), np.append(units.state_scale, units.value_scale)
    return np.array([centres, scales], np.float32)


def unpacked_units(rows: Floats) -> Units:
    return Units(rows[0, :-1], rows[1, :-1], float(rows[0, -1]), float(rows[1, -1]), measured=True)
