"""What Dreampole knows of a task. The learner sees only its spaces, time limit and solve rule."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..rl.rollout import Flags, Floats, Ints
from ..settings import Value
from .shapes import Physics, Scene

DEGREES = 180 / math.pi

# (states, actions) -> (next states, rewards, terminated)
StepMany = Callable[[Floats, Ints], tuple[Floats, Floats, Flags]]

# What recipe `fast` changes for tasks whose dynamics are less nearly linear than CartPole's.
NONLINEAR: dict[str, Value] = {
    "k": 0,
    "episodes_per_update": 64,
    "model_rate": 3e-3,
    "batch_size": 128,
    "first_fit_updates": 600,
    "fit_updates": 300,
}


@dataclass(frozen=True)
class Variable:
    """A named part of the state. Ranges are in the environment's units; `shown` converts to `unit`."""

    name: str
    unit: str
    low: float
    high: float
    tolerance: float = math.inf  # two worlds have parted once they differ by more
    shown: float = 1
    circular: bool = False  # an angle, observed as its cosine and then its sine

    @property
    def at_rest(self) -> float:
        """Zero, or the nearest value in range."""
        return min(max(0.0, self.low), self.high)

    @property
    def unit_in_words(self) -> str:
        return self.unit.replace("°", "degrees") or "value"

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


class Constant(NamedTuple):
    """A physical constant that `--physics` may set, under the environment's own name for it."""

    default: float
    low: float
    high: float
    meaning: str


def write_state(env: Any, values: Floats) -> None:
    env.state = values


def read_state(env: Any) -> Floats:
    return np.asarray(env.state, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    gym_id: str | None  # None for a task known only from a run file: its code is never loaded
    variables: Sequence[Variable]
    actions: Sequence[str]
    time_limit: int
    solve_return: float | None  # solved once the last `solve_window` returns average this
    solve_window: int
    scene: Scene | None = None
    set_state: Callable[[Any, Floats], None] | None = write_state
    get_state: Callable[[Any], Floats] = read_state
    ending: str = "terminal"  # what a terminal is called
    steps_per_second: float = 30
    featured: int = 0  # the variable that a screen shows first
    commands: Sequence[Any] | None = None  # what each action sends to a continuous environment
    constants: Mapping[str, Constant] = field(default_factory=dict)
    derive: Callable[[Any], None] | None = None  # refreshes what the environment derives from constants
    many_at_once: Callable[[Physics], StepMany] | None = None  # a vectorised environment, for analysis
    sound_anywhere: bool = False  # whether its physics may be stepped outside its observation space
    step_budget: int = 5000  # true steps that one view may spend, without `many_at_once`
    tuning: Mapping[str, Mapping[str, Value]] = field(default_factory=dict)  # by recipe

    @property
    def state_size(self) -> int:
        return sum(2 if variable.circular else 1 for variable in self.variables)

    def physics(self, changes: Physics) -> dict[str, float]:
        return {name: changes.get(name, constant.default) for name, constant in self.constants.items()}

    def read(self, states: Floats) -> Floats:
        """Observations (..., state size) as variables (..., variables)."""
        # atan2 ignores the radius, so an imagined cosine and sine may leave the unit circle.
        columns, at = [], 0
        for variable in self.variables:
            first = states[..., at]
            columns.append(np.arctan2(states[..., at + 1], first) if variable.circular else first)
            at += 2 if variable.circular else 1
        return np.stack(columns, axis=-1)

    def observe(self, values: Floats) -> Floats:
        """The inverse of `read`."""
        columns = []
        for variable, column in zip(self.variables, np.moveaxis(values, -1, 0), strict=True):
            columns += [np.cos(column), np.sin(column)] if variable.circular else [column]
        return np.stack(columns, axis=-1)

    def error(self, predicted: Floats, true: Floats) -> Floats:
        """Signed error per variable, angles going the short way round."""
        gap = self.read(predicted) - self.read(true)
        circular = [variable.circular for variable in self.variables]
        return np.where(circular, (gap + math.pi) % math.tau - math.pi, gap)

    def parted(self, predicted: Floats, true: Floats) -> Flags:
        """(..., variables): which are off by more than their tolerance."""
        tolerances = [variable.tolerance for variable in self.variables]
        return np.asarray(~(np.abs(self.error(predicted, true)) <= tolerances))

    def solved_by(self, returns: Sequence[float]) -> bool:
        """Whether the most recent returns meet the solve rule."""
        if self.solve_return is None or len(returns) < self.solve_window:
            return False
        return sum(returns[-self.solve_window :]) / self.solve_window >= self.solve_return
