"""The JSON header of a run file, with the range of everything in it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from ..parts.kinds import DIGEST, KINDS
from ..settings import MAX_EPISODES, MAX_FORKS, MAX_SEED, Settings
from ..tasks.task import MAX_ACTIONS, MAX_STATE_SIZE, MAX_TIME_LIMIT
from .layers import Networks
from .status import Status

FORMAT_VERSION = 2
MAX_LINE, MAX_RETURN = 500, 1e30
Count = Annotated[int, Field(ge=0, le=10**12)]
PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*$"
Line = Annotated[str, Field(max_length=MAX_LINE, pattern=PRINTABLE)]
Return = Annotated[float, Field(ge=-MAX_RETURN, le=MAX_RETURN)]
Bound = Annotated[float, Field(ge=-1e12, le=1e12)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class VariableEntry(Strict):
    """How a variable is observed. Only a discrete one has a range."""

    name: Line
    kind: Literal["number", "circular", "whole", "one_hot"] = "number"
    low: Return = 0
    high: Return = 0


class TaskEntry(Strict):
    name: Line
    state_size: int = Field(ge=1, le=MAX_STATE_SIZE)
    actions: int = Field(ge=1, le=MAX_ACTIONS)
    time_limit: int = Field(ge=1, le=MAX_TIME_LIMIT)
    solve_return: float | None
    solve_window: int = Field(ge=1, le=MAX_EPISODES)
    action_bounds: list[tuple[Bound, Bound]] | None = Field(None, max_length=MAX_ACTIONS)
    variables: list[VariableEntry] | None = Field(None, max_length=MAX_STATE_SIZE)
    code: str = Field("", pattern=f"^({DIGEST})?$")


class StageEntry(Strict):
    after: Count
    settings: Settings  # all of them, so that a later change to a recipe cannot change an old run
    physics: dict[str, float]


Stages = Annotated[list[StageEntry], Field(min_length=1, max_length=MAX_FORKS + 1)]


class OriginEntry(Strict):
    stages: Stages
    returns: list[Return] = Field(max_length=MAX_EPISODES)


class PhaseEntry(Strict):
    """The numbers of any kind of phase."""

    kind: str
    episode: Count
    seconds: float = Field(ge=0, le=1e9)
    networks: Networks | None = None
    explored: bool = False
    soft: bool = False
    batch_terminals: Count = 0
    example: Count = 0
    episodes: Count = 0
    steps: Count = 0
    updates: Count = 0
    mean_return: Return = 0


class Header(Strict):
    version: int
    task: TaskEntry
    recipe: str
    seed: int = Field(ge=0, le=MAX_SEED)
    stages: Stages
    parts: dict[str, Annotated[str, Field(pattern=f"^{DIGEST}$")]] | None = Field(None, max_length=len(KINDS))
    origin: OriginEntry | None = None
    status: Status
    ending: Line
    phases: list[PhaseEntry] = Field(max_length=4 * MAX_EPISODES + 1)
