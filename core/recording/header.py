"""The JSON header of a run file, with the range of everything in it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from ..parts.kinds import DIGEST, KINDS
from ..rl.extensions.encoder import SIDE
from ..settings import MAX_EPISODES, MAX_FORKS, MAX_SEED, RETIRED, Settings
from ..tasks.task import MAX_ACTIONS, MAX_STATE_SIZE, MAX_TIME_LIMIT
from .status import Status

FORMAT_VERSION = 3
MAX_LINE, MAX_RETURN = 500, 1e30
Count = Annotated[int, Field(ge=0, le=10**12)]
Shape = Annotated[list[Count], Field(max_length=8)]
PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*$"
Line = Annotated[str, Field(max_length=MAX_LINE, pattern=PRINTABLE)]
Name = Annotated[str, Field(pattern=r"^[\w.:<>-]{1,200}$")]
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
    state_size: int = Field(ge=1, le=3 * SIDE * SIDE)
    channels: Literal[0, 1, 3] = 0
    memory: bool = False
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
    physics: dict[Name, bool | int | float | Name]
    retired: dict[Name, bool | int | float | Name] = Field({}, max_length=len(RETIRED))  # settings that no longer exist


Stages = Annotated[list[StageEntry], Field(min_length=1, max_length=MAX_FORKS + 1)]


class OriginEntry(Strict):
    stages: Stages
    returns: list[Return] = Field(max_length=MAX_EPISODES)


class PhaseEntry(Strict):
    """All of a `RecordedPhase` but its arrays."""

    kind: Name
    episode: Count
    seconds: float = Field(ge=0, le=1e9)
    measures: dict[Name, Count | Return] = {}
    seeds: dict[Name, Annotated[int, Field(ge=0, lt=2**64)]] = {}
    functions: list[Name] = Field([], max_length=100)
    layouts: dict[Name, list[tuple[Name, Shape]]] = {}
    episodes: dict[Name, Literal["hard", "soft"]] = {}  # which arrays make up episodes, and with what kind of endings
    deflated: dict[Name, Shape] = {}  # the arrays of bytes that are compressed
    checksum: int | None = None  # of its arrays; the earlier formats had none


class ResumeEntry(Strict):
    episode: Count
    checksum: int


class Header(Strict):
    version: int
    task: TaskEntry
    recipe: str
    seed: int = Field(ge=0, le=MAX_SEED)
    stages: Stages
    parts: dict[str, Annotated[str, Field(pattern=f"^{DIGEST}$")]] | None = Field(None, max_length=len(KINDS))
    origin: OriginEntry | None = None
    resume: ResumeEntry | None = None
    status: Status
    ending: Line
    phases: list[PhaseEntry]
