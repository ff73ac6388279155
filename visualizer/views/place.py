"""Where the learner is. A link is a place, written as a query string."""

from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import parse_qsl, urlencode

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from core.analysis.pairing import Mode
from core.errors import quoted
from core.experiments.results import Cost
from core.settings import MAX_CANDIDATES, MAX_EPISODES, MAX_LOOKAHEAD, MAX_ROUNDS, MAX_SEED, MAX_SIMULATIONS
from core.tasks.task import MAX_STATE_SIZE, MAX_TIME_LIMIT
from visualizer import bundled

Page = Literal["watch", "train", "inspect", "compare", "lessons"]
Inspection = Literal[
    "horizon", "map", "terminal", "audit", "surprise", "doubt", "kinds", "wrong", "tries", "latent", "blur"
]
Layer = Literal["error", "parting", "terminal", "policy", "value"]
Group = Literal[
    "recipes",
    "pace",
    "table",
    "slow",
    "controls",
    "planning",
    "rollouts",
    "maze",
    "blocking",
    "shortcut",
    "sweeping",
    "yours",
    "class",
]

NUMBER = r"-?[0-9]{1,12}(\.[0-9]{1,12})?(e-?[0-9]{1,2})?"
FORCED = rf"[0-9]{{1,4}}(:{NUMBER})+"  # a step, then its action or that action's numbers
MAX_LINK, MAX_FORCED = 20_000, 16_000
OWN_COMPARISON = ("task", "methods", "seeds", "id")  # the fields of a place that describe it
NAVIGATION = ("page", "run", "view", "group", "lesson", "answer")  # a change in any is one that Back undoes
PLANNER: tuple[str, ...] = ("planner", "candidates", "lookahead", "cem_rounds", "critic", "round")
PLANNER += ("search", "simulations", "exploration", "prior", "decision", "simulation", "node", "branches")
BEYOND_SIMPLE = ("mode", "variable", "overlay", "noise", "drive", "start", "forced", "truth", "across", "up", *PLANNER)


class Place(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    page: Page = "watch"
    run: str = Field(bundled.DEFAULT, max_length=4000)  # its key in the store
    moment: int | None = Field(None, ge=0, le=10**6)  # a phase's index; None is the latest
    step: int | None = Field(None, ge=0, le=10**4)  # set: paused there
    present: bool = False
    join: bool = True  # Present shows a classroom's address
    following: bool = False  # the teacher's screen

    # Watch
    simple: bool = False  # with a caption and few controls; using any of the others ends that
    mode: Mode = "same-actions"
    seed: int = Field(0, ge=0, le=MAX_SEED)  # of the start state and of the agent's random choices
    variable: int | None = Field(None, ge=-1, lt=MAX_STATE_SIZE)  # None is the task's featured one; -1 is all
    overlay: bool = False
    noise: bool = True  # a model that predicts noise draws from it, instead of giving its mean
    drive: bool = False
    start: str = Field("", pattern=rf"^({NUMBER}(,{NUMBER})*)?$", max_length=2000)
    forced: str = Field("", pattern=rf"^({FORCED}(,{FORCED})*)?$", max_length=MAX_FORCED)
    push: str = Field("", pattern=rf"^({NUMBER}(,{NUMBER})*)?$", max_length=2000)  # a continuous action, ready to take
    truth: Literal["none", "dynamics", "reward", "termination"] = "none"
    planner: bool | None = None  # this and the next four: None is as the run has it
    candidates: int | None = Field(None, ge=2, le=MAX_CANDIDATES)
    lookahead: int | None = Field(None, ge=1, le=MAX_LOOKAHEAD)
    cem_rounds: int | None = Field(None, ge=1, le=MAX_ROUNDS)
    critic: bool | None = None
    round: int | None = Field(None, ge=1, le=MAX_ROUNDS)  # None is the last
    search: bool | None = None  # the planner is a tree search. This and the next three: None is as the run has it.
    simulations: int | None = Field(None, ge=1, le=MAX_SIMULATIONS)
    exploration: float | None = Field(None, ge=0, le=100)
    prior: bool | None = None
    decision: int | None = Field(None, ge=0, lt=MAX_TIME_LIMIT)  # the real step whose tree grows; None plays them all
    simulation: int | None = Field(None, ge=1, le=MAX_SIMULATIONS)  # the one to step through
    node: int | None = Field(None, ge=0, le=MAX_SIMULATIONS)
    branches: bool | None = None  # short rollouts leave the real episode; None is as the run has it

    # Train and Inspect
    dream: int | None = Field(None, ge=0, le=63)  # which of a planning round's sample
    move: int | None = Field(None, ge=1, le=MAX_TIME_LIMIT)  # which of a table's real moves; None is the whole episode
    cell: int | None = Field(None, ge=0, le=10**4)  # the chosen one of a grid, along each row in turn
    code: bool = False
    view: Inspection = "horizon"
    layer: Layer = "error"
    across: int | None = Field(None, ge=0, lt=MAX_STATE_SIZE)
    up: int | None = Field(None, ge=0, lt=MAX_STATE_SIZE)

    # Compare
    group: Group = "recipes"
    cost: Cost = "episodes"
    window: int | None = Field(None, ge=1, le=MAX_EPISODES)  # that the curves average over; None is a light one
    task: str = Field("cartpole", max_length=200)  # this and the next two are one's own comparison, as typed
    methods: str = Field("", max_length=4000)
    seeds: str = Field("", max_length=4000)
    id: str = Field("", pattern="^[0-9a-f]{0,12}$")  # which of the kept comparisons that were typed so

    board: str = Field("", max_length=200)  # the task whose class chart is shown

    # Lessons
    lesson: str = Field("", max_length=200)
    answer: int | None = Field(None, ge=-1, le=20)  # -1 reveals without a guess

    def changed(self, changes: Mapping[str, Any]) -> Place:
        place = Place.model_validate(self.model_dump() | dict(changes))
        if place.simple and any(getattr(place, name) != Place.model_fields[name].default for name in BEYOND_SIMPLE):
            return place.model_copy(update={"simple": False})
        return place

    @property
    def shows_a_run(self) -> bool:
        return self.page != "compare" and (self.page != "lessons" or self.answer is not None)

    def is_a_jump_from(self, other: Place) -> bool:
        return any(getattr(self, name) != getattr(other, name) for name in NAVIGATION)

    def link(self, base: Place | None = None) -> str:
        """The query string that `follow` turns back into this place."""
        usual = base or Place()
        differing = {name: value for name, value in self if value != getattr(usual, name)}
        written = {name: "" if v is None else int(v) if isinstance(v, bool) else v for name, v in differing.items()}
        return urlencode({"page": self.page} | written, safe=",:=")

    def follow(self, link: str) -> tuple[Place, list[str]]:
        """This place, changed by whatever in the link makes sense, and a list of what did not."""
        if len(link) > MAX_LINK:
            return self, [f"all of it (over {MAX_LINK} characters)"]
        place, ignored = self, []
        for name, value in parameters(link):
            if name not in Place.model_fields:
                ignored.append(f"{quoted(name)} (unknown)")
                continue
            optional = Place.model_fields[name].default is None
            try:
                place = place.changed(
                    {
                        name: value
                        if name in ("run", "task", "methods", "board")
                        else value.lower() or (None if optional else "")
                    }
                )
            except ValidationError:
                ignored.append(f"{name}={quoted(value)} (not a possible value)")
        return place, ignored


def parameters(link: str) -> list[tuple[str, str]]:
    """Those of a whole address, or of its query string alone."""
    link = link.strip().strip("<>").partition("#")[0]
    query = link.partition("?")[2] if "?" in link or "://" in link or link.startswith(("/", "localhost")) else link
    return [(name.strip().lower(), value.strip()) for name, value in parse_qsl(query, keep_blank_values=True)[:100]]


def opening_of(run: str) -> Place:
    """A bundled run at its best moment."""
    return Place(run=run).follow(bundled.index()[run]["opening"])[0]


def first_screen() -> Place:
    return opening_of(bundled.OPENING).changed({"simple": True})


def place_at(link: str) -> tuple[Place, list[str]]:
    """What an address shows, and a list of the parts that made no sense."""
    place, ignored = Place().follow(link)
    named = {name for name, _ in parameters(link)} & set(Place.model_fields)
    if not named or (place.page in ("compare", "lessons") and "run" not in named):
        return first_screen().follow(link)[0], ignored
    if place.page == "train" and "moment" not in named:
        return place.changed({"moment": 0}), ignored
    return opening_of(place.run) if place == Place() else place, ignored


# What belongs to one run, and is dropped on moving to another.
RUN_DEFAULTS = {
    name: Place.model_fields[name].default
    for name in ("moment", "variable", "start", "forced", "push", "truth", "drive", "dream", "across", "up", *PLANNER)
} | {"move": None, "cell": None}
