"""What the loop records: one of these for each phase."""

from dataclasses import dataclass
from typing import ClassVar

from core.arrays import Floats
from core.episode import Episodes


@dataclass(kw_only=True)
class Phase:
    kind: ClassVar[str]
    episode: int  # the real episode that it belongs to, counted from 1
    seconds: float = 0


@dataclass(kw_only=True)
class Start(Phase):
    """Random weights, before episode 1."""

    kind = "start"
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
    """Some model updates on the memory."""

    kind = "fit"
    model: Floats
    scales: Floats
    losses: Floats  # (updates, 3): state, reward, terminal
    batch_terminals: int  # in the last batch
    example: int  # a row of the memory that was in the last batch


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
