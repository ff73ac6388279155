"""Every setting of the loop, with its range and help text. The defaults are recipe `paper`."""

import inspect
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from .errors import InputError, explain, pick, quoted
from .rl.config import Config

Value = bool | int | float | str

MAX_SEED = 2**32 - 1
MAX_FORKS, MAX_EPISODES, MAX_UPDATES, MAX_HORIZON = 8, 5000, 5000, 500
MAX_MEMBERS, MAX_CANDIDATES, MAX_LOOKAHEAD, MAX_ROUNDS = 8, 512, 100, 8

# `Config` gives the paper's settings their names, defaults and meanings. This adds the range that each may take.
RANGES: dict[str, dict[str, Any]] = {
    "k": {"ge": 0, "le": MAX_EPISODES},
    "d": {"ge": 1, "le": MAX_EPISODES},
    "n": {"ge": 0, "le": 50_000},
    "value_scale": {"gt": 0, "le": 1000},
    "batch_size": {"ge": 2, "le": 2048},
    **{name: {"ge": 1, "le": 256} for name in ("agent_width", "model_width")},
    **{name: {"gt": 0, "le": 1e6} for name in ("actor_rate", "critic_rate", "model_rate")},
    **{name: {"ge": 0, "le": 1} for name in ("discount", "gae_lambda")},
    **{name: {"ge": 0, "le": MAX_UPDATES} for name in ("first_fit_updates", "fit_updates")},
}
MEANINGS = dict(re.findall(r"(\w+): .*  # (.*)", inspect.getsource(Config)))

if TYPE_CHECKING:

    class PaperSettings(BaseModel, Config): ...
else:
    PaperSettings = create_model(
        "PaperSettings",
        __config__=ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True),
        **{f.name: (f.type, Field(f.default, description=MEANINGS[f.name], **RANGES[f.name])) for f in fields(Config)},
    )


class Settings(PaperSettings):
    """The paper's, and then those of the extensions, which are all off by default."""

    # When the run ends
    max_episodes: int = Field(600, ge=1, le=MAX_EPISODES, description="Give up after this many real episodes.")
    stop_when_solved: bool = Field(True, description="End the run as soon as the task is solved.")

    # How much to train
    rest: bool = Field(False, description="Do not train after a perfect episode, or once returns have levelled off.")
    most_effort: float = Field(
        1, ge=1, le=20, description="Fits and planning rounds grow with the data, up to this multiple of their size."
    )
    settle_after: int = Field(
        0, ge=0, le=10**7, description="Real steps after which the agent's learning rates fall. 0 keeps them."
    )

    # The agent
    normalise: bool = Field(False, description="Take the scales of states, values and advantages from the data.")
    entropy: float = Field(0, ge=0, le=10, description="Bonus for keeping the policy undecided.")
    openness: float = Field(0, ge=0, le=10, description="Bonus for ruling no action out.")
    explore_hold: int = Field(
        0,
        ge=0,
        le=100,
        description="While no real episode has shown any signal, hold random actions "
        "for up to this many steps. 0 always follows the policy.",
    )
    explore_plans: int = Field(
        0,
        ge=0,
        le=256,
        description="While exploring, imagine this many sequences of actions, "
        "and follow the one that goes furthest from the data.",
    )

    # The world model
    balance: bool = Field(True, description="Fill a share of each batch with terminal transitions.")
    terminal_share: float = Field(0.5, gt=0, le=0.5, description="The share that balance fills.")
    robust_beyond: float = Field(
        0,
        ge=0,
        le=100,
        description="Beyond this standardised error the model's loss grows linearly. 0 is squared error throughout.",
    )
    target: Literal["change", "state"] = Field("change", description="Predict the change of state, or the next state.")
    ensemble: int = Field(1, ge=1, le=MAX_MEMBERS, description="World models, whose mean is the prediction.")
    gaussian: bool = Field(False, description="Also predict the next state's spread, and imagine with that noise.")

    # Planning
    episodes_per_update: int = Field(1, ge=1, le=512, description="Imagined episodes that share one agent update.")
    horizon: int = Field(
        0, ge=0, le=MAX_HORIZON, description="Most steps in an imagined episode. 0 means the task's time limit."
    )
    start_anywhere: bool = Field(False, description="Imagine from any remembered state, and not only from a start.")
    soft_endings: bool = Field(
        False,
        description="Weight imagined steps by the chance of having survived, "
        "instead of ending at a terminal probability of one half.",
    )
    trust_margin: float = Field(
        0,
        ge=0,
        le=100,
        description="End an imagined episode beyond this multiple of the remembered range of states, "
        "with the worst possible return. 0 never does.",
    )
    pessimism: float = Field(0, ge=0, le=100, description="Penalty in planning for an ensemble's disagreement.")
    curiosity: float = Field(0, ge=0, le=100, description="Bonus in planning for an ensemble's disagreement.")

    # Model-predictive control
    planner: bool = Field(False, description="Choose each real action by imagining (MPC), and not by the actor.")
    candidates: int = Field(64, ge=2, le=MAX_CANDIDATES, description="Sequences of actions in each round of MPC.")
    lookahead: int = Field(32, ge=1, le=MAX_LOOKAHEAD, description="The horizon of MPC, in steps.")
    hold: int = Field(4, ge=1, le=MAX_LOOKAHEAD, description="Steps for which a sequence holds each action.")
    cem_rounds: int = Field(2, ge=1, le=MAX_ROUNDS, description="1 is random shooting, and more are rounds of CEM.")
    critic_at_horizon: bool = Field(False, description="Add the critic's value of a sequence's last state.")

    # Controls for sceptics
    replay: bool = Field(False, description="Plan on replayed real episodes instead of imagined ones.")
    true_dynamics: bool = Field(False, description="Plan with the true next state. Uses the truth.")
    true_reward: bool = Field(False, description="Plan with the true reward. Uses the truth.")
    true_termination: bool = Field(False, description="Plan with the true ending. Uses the truth.")

    @property
    def fits_model(self) -> bool:
        return bool(self.first_fit_updates or self.fit_updates)

    @property
    def trains_agent(self) -> bool:
        """Whether a real episode leads to an A2C update."""
        return self.critic_at_horizon or not self.planner

    @property
    def truths(self) -> frozenset[str]:
        """The model's outputs that planning takes from the real environment."""
        return frozenset(output for output in OUTPUTS if getattr(self, f"true_{output}"))

    def changed(self, changes: Mapping[str, Value]) -> "Settings":
        """These settings with some replaced. Names and values may be as a person typed them."""
        typed = {
            name: value.strip().lower() if isinstance(value, str) else value
            for name, value in by_name("setting", changes.items(), Settings.model_fields).items()
        }
        try:
            return Settings.model_validate(self.model_dump() | typed)
        except ValidationError as error:
            raise InputError(f"Setting {explain(error)}.") from None

    def difference(self, base: "Settings") -> dict[str, Value]:
        return {name: value for name, value in self if value != getattr(base, name)}


OUTPUTS = ("dynamics", "reward", "termination")

# These give the recorded weights their meaning, so a fork cannot change them.
STRUCTURAL = ("agent_width", "normalise", "value_scale", "model_width", "target", "ensemble", "gaussian")

# Settings of earlier releases: the value at which each did nothing, and what to do without it.
RETIRED: dict[str, tuple[Value, str]] = {
    "rest_when_good": (False, "Use rest, which does not read the solve rule."),
    "measure_units": (False, "Use normalise."),
    "centre_advantages": (False, "Use normalise, which centres them."),
    "weigh_episodes": (False, "Leave it out."),
    "first_layer_scale": (1, "Leave it out."),
    "release": ("", "It marks a run that an earlier release trained in another way. Leave it out."),
}


def by_name(kind: str, changes: Iterable[tuple[str, Value]], known: Iterable[str]) -> dict[str, Value]:
    """Changes under their proper names. A name may be repeated only with the same value."""
    named: dict[str, Value] = {}
    for typed, value in changes:
        if retired := RETIRED.get(typed.strip().lower().replace("-", "_")):
            raise InputError(f"The setting {quoted(typed.strip())} has been removed. {retired[1]}")
        name = pick(kind, typed, known)
        if str(named.setdefault(name, value)).strip().lower() != str(value).strip().lower():
            raise InputError(f"{name} is given twice, as {quoted(named[name])} and {quoted(value)}. Keep one.")
    return named
