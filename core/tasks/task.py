"""What Dreampole knows of a task. The learner sees only its spaces and time limit."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..rl.extensions.actions import ActionSpace, Continuous, Discrete
from ..rl.extensions.encoder import SIDE
from ..rl.rollout import Array, RealWorld
from .shapes import Physics, Scene
from .snapshot import Program

if TYPE_CHECKING:
    from .maze import Maze

DEGREES = 180 / math.pi
MAX_STATE_SIZE, MAX_ACTIONS, MAX_TIME_LIMIT = 512, 64, 2000
NOT_LOADED = "The environment is not loaded (see --task)"

# (states, actions) -> (next states, rewards, terminated)
StepMany = Callable[[Array, Array], tuple[Array, Array, Array]]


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
    whole: bool = False  # it takes only whole values
    one_hot: bool = False  # a whole value, observed as a column for each possibility from `low` to `high`

    @property
    def columns(self) -> int:
        return round(self.high - self.low) + 1 if self.one_hot else 1 + self.circular

    def read(self, columns: Array) -> Array:
        if self.one_hot:
            return np.asarray(columns.argmax(axis=-1) + self.low, np.result_type(columns, np.float32))
        # atan2 ignores the radius, so an imagined cosine and sine may leave the unit circle.
        return np.arctan2(columns[..., 1], columns[..., 0]) if self.circular else columns[..., 0]

    def observe(self, values: Array) -> Array:
        if self.one_hot or self.whole:
            values = values.round().clip(self.low, self.high)
        if self.one_hot:
            return np.asarray(values[..., None] == self.low + np.arange(self.columns), values.dtype)
        return np.stack([np.cos(values), np.sin(values)], axis=-1) if self.circular else values[..., None]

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

    default: Any  # a number, but an argument's may also be a word, true or false
    low: float
    high: float
    meaning: str
    argument: str = ""  # of the constructor, if it is passed there and not set as an attribute


def write_state(env: Any, values: Array) -> None:
    env.state = values


def read_state(env: Any) -> Array:
    return np.asarray(env.state, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    gym_id: str | None  # None for a task that is only described: `caveat` says why
    variables: Sequence[Variable]
    actions: Sequence[str]  # the name of each, or of each number in a continuous one
    time_limit: int
    solve_return: float | None  # solved once the last `solve_window` returns average this
    solve_window: int
    scene: Scene | None = None
    set_state: Callable[[Any, Array], None] | None = write_state
    get_state: Callable[[Any], Array] = read_state
    ending: str = "terminal"  # what a terminal is called
    steps_per_second: float = 30
    featured: int = 0  # the variable that a screen shows first
    commands: Sequence[Any] | None = None  # what each action sends to a continuous environment
    constants: Mapping[str, Constant] = field(default_factory=dict)
    derive: Callable[[Any], None] | None = None  # refreshes what the environment derives from constants
    wrap: Callable[[Any, Physics], Any] | None = None  # adds physics that the environment lacks
    many_at_once: Callable[[Physics], StepMany] | None = None  # a vectorised environment, for analysis
    sound_anywhere: bool = False  # whether its physics may be stepped outside its observation space
    step_budget: int = 5000  # true steps that one view may spend, without `many_at_once`
    action_bounds: Sequence[tuple[float, float]] | None = None  # makes actions continuous: each number's low and high
    name_ending: Callable[[Sequence[float]], str | None] | None = None  # tells kinds of terminal apart by the state
    goal: str = ""  # one sentence for a newcomer, on what the agent must do
    maze: Maze | None = None  # what the constants of a maze mean
    # Loading a task fills in the rest.
    creator: Callable[..., Any] | None = None  # makes an environment that is not registered; `gym_id` only names it
    channels: int = 0  # if it observes frames, 1 for grey or 3 for colour. It then has no variables.
    memory: bool = False  # whether its state includes the last step
    source: Task | None = None  # the task that this one is another view of
    perceive: Callable[[RealWorld, Physics], RealWorld] | None = None  # turns that task's world into this one's
    stands_for: tuple[Task, Physics] | None = None  # for a maze's file: the task and physics that a run of it has
    code: str = ""  # a label for the text of the user's own code; empty for a built-in or installed environment
    program: Program | None = None  # that code, as it was when the task was loaded
    caveat: str = ""  # why a run is shown without its environment, or with one that could not be checked

    @cached_property
    def state_size(self) -> int:
        return SIDE * SIDE * self.channels + sum(variable.columns for variable in self.variables)

    @cached_property
    def action_space(self) -> ActionSpace:
        return Continuous(*np.transpose(self.action_bounds)) if self.action_bounds else Discrete(len(self.actions))

    @cached_property
    def _columns(self) -> list[tuple[Variable, slice]]:
        ends = np.cumsum([variable.columns for variable in self.variables]).tolist()
        return [(v, slice(end - v.columns, end)) for v, end in zip(self.variables, ends, strict=True)]

    @cached_property
    def _discrete_columns(self) -> list[tuple[Variable, slice]]:
        return [(variable, at) for variable, at in self._columns if variable.whole or variable.one_hot]

    @cached_property
    def is_finite(self) -> bool:
        """Whether it has finitely many observations and actions, so that a table can hold their values."""
        return not (self.action_bounds or self.channels) and len(self._discrete_columns) == len(self.variables)

    @property
    def listed_constants(self) -> dict[str, Constant]:
        return {name: constant for name, constant in self.constants.items() if constant.meaning}

    def state_of(self, observation: Array) -> tuple[int, ...]:
        """`read`, for one observation of a finite task."""
        return tuple(
            int(v.low) + int(observation[at].argmax()) if v.one_hot else int(observation[at.start])
            for v, at in self._columns
        )

    def require_environment(self) -> None:
        if self.gym_id is None and self.caveat == NOT_LOADED:
            raise InputError(
                f"This needs the environment {self.name!r}, and a run file never loads code. "
                "If you trust it, name it again with --task, or in Python with load(file, task=...)."
            )
        if self.gym_id is None:
            raise InputError(f"{self.caveat}, so it cannot be used with this run. Start a new run, or undo the edit.")

    @property
    def has_ranges(self) -> bool:
        return all(math.isfinite(variable.high - variable.low) for variable in self.variables)

    def ending_at(self, state: Array) -> str:
        """What to call the terminal that left an episode in this state. It is for screens, never for the learner."""
        return (self.name_ending and self.name_ending(self.read(state).tolist())) or self.ending

    def physics(self, changes: Physics) -> dict[str, Any]:
        return {name: changes.get(name, constant.default) for name, constant in self.constants.items()}

    def read(self, states: Array) -> Array:
        """Observations (..., state size) as variables (..., variables)."""
        return np.stack([variable.read(states[..., at]) for variable, at in self._columns], axis=-1)

    def observe(self, values: Array) -> Array:
        """The inverse of `read`."""
        return np.concatenate([v.observe(values[..., index]) for index, v in enumerate(self.variables)], axis=-1)

    def spreads(self, of_states: Array) -> Array:
        """Spreads of observations as spreads of variables. An angle takes the root mean square of its two."""
        return np.stack([np.sqrt((of_states[..., at] ** 2).mean(axis=-1)) for _, at in self._columns], axis=-1)

    def make_valid(self, states: Array) -> None:
        """Move each discrete variable to its nearest possible value. That follows from the observation space alone."""
        for variable, at in self._discrete_columns:
            states[..., at] = variable.observe(variable.read(states[..., at]))

    def error(self, predicted: Array, true: Array) -> Array:
        """Signed error per variable, angles going the short way round. A wrong category counts as 1."""
        gap = self.read(predicted) - self.read(true)
        gap = np.where([variable.one_hot for variable in self.variables], gap != 0, gap)
        circular = [variable.circular for variable in self.variables]
        return np.where(circular, (gap + math.pi) % math.tau - math.pi, gap)

    def parted(self, predicted: Array, true: Array) -> Array:
        """(..., variables): which are off by more than their tolerance."""
        tolerances = [variable.tolerance for variable in self.variables]
        return ~(abs(self.error(predicted, true)) <= tolerances)

    def solved_by(self, returns: Sequence[float]) -> bool:
        """Whether the most recent returns meet the solve rule."""
        if self.solve_return is None or len(returns) < self.solve_window:
            return False
        return sum(returns[-self.solve_window :]) / self.solve_window >= self.solve_return
