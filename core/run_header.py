"""The JSON header of a run file, with the range of everything in it."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from core.settings import Settings
from core.spec import MAX_FORKS, MAX_SEED
from core.tasks import MAX_ACTIONS, MAX_STATE_SIZE, MAX_TIME_LIMIT

Count = Annotated[int, Field(ge=0, le=10**12)]
Line = Annotated[str, Field(max_length=300, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class TaskEntry(Strict):
    name: Line
    state_size: int = Field(ge=1, le=MAX_STATE_SIZE)
    actions: int = Field(ge=1, le=MAX_ACTIONS)
    time_limit: int = Field(ge=1, le=MAX_TIME_LIMIT)
    solve_return: float | None
    solve_window: int = Field(ge=1, le=5000)


class StageEntry(Strict):
    after: Count
    settings: Settings  # all of them, so that a later change to a recipe cannot change an old run
    physics: dict[str, float]


class PhaseEntry(Strict):
    """The numbers of any kind of phase."""

    kind: str
    episode: Count
    seconds: float = Field(ge=0, le=1e9)
    explored: bool = False
    soft: bool = False
    batch_terminals: Count = 0
    example: Count = 0
    episodes: Count = 0
    steps: Count = 0
    updates: Count = 0
    mean_return: float = Field(0, ge=-1e12, le=1e12)


class Header(Strict):
    version: int
    task: TaskEntry
    recipe: str
    seed: int = Field(ge=0, le=MAX_SEED)
    stages: list[StageEntry] = Field(min_length=1, max_length=MAX_FORKS + 1)
    ending: Line
    phases: list[PhaseEntry] = Field(max_length=20_001)
