"""Every setting of the loop, with its range and help text. The defaults are recipe `paper`."""

import math
from collections.abc import Iterable, Mapping
from typing import Literal, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from .errors import InputError, explain, pick, quoted
from .rl.config import Config

Value = bool | int | float | str

MAX_SEED = 2**32 - 1
MAX_FORKS, MAX_EPISODES, MAX_UPDATES, MAX_HORIZON, MAX_EFFORT = 8, 5000, 5000, 500, 8
MAX_MEMBERS, MAX_CANDIDATES, MAX_LOOKAHEAD, MAX_ROUNDS = 8, 512, 100, 8


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # The loop
    k: int = Field(Config.k, ge=0, le=MAX_EPISODES, description="Warm-up: real episodes before the model trains.")
    d: int = Field(Config.d, ge=1, le=MAX_EPISODES, description="Real episodes between planning rounds.")
    n: int = Field(Config.n, ge=0, le=50_000, description="Imagined episodes in a planning round.")
    max_episodes: int = Field(600, ge=1, le=MAX_EPISODES, description="Give up after this many real episodes.")
    stop_when_solved: bool = Field(True, description="End the run as soon as the task is solved.")
    rest_when_good: bool = Field(
        False, description="Skip fitting and planning after an episode that meets the solve line."
    )
    most_effort: float = Field(
        Config.most_effort,
        ge=1,
        le=MAX_EFFORT,
        description="Where poor real episodes are long, make up to this many times more updates.",
    )
    settle_after: int = Field(
        Config.settle_after,
        ge=0,
        le=10**7,
        description="After this many real steps, learning rates fall as the root of the steps grows. 0 keeps them.",
    )
    explore_hold: int = Field(
        Config.explore_hold,
        ge=0,
        le=100,
        description="While no real episode has shown any signal, hold random actions "
        "for up to this many steps. 0 always follows the policy.",
    )
    explore_plans: int = Field(
        Config.explore_plans,
        ge=0,
        le=256,
        description="While exploring, imagine this many plans, and follow the one that goes furthest from the data.",
    )

    # The agent
    agent_width: int = Field(Config.agent_width, ge=1, le=256, description="Units in each of the agent's layers.")
    actor_rate: float = Field(Config.actor_rate, gt=0, le=1e6, description="The actor's learning rate.")
    critic_rate: float = Field(Config.critic_rate, gt=0, le=1e6, description="The critic's learning rate.")
    discount: float = Field(Config.discount, ge=0, le=1, description="What a reward one step later is worth.")
    gae_lambda: float = Field(
        Config.gae_lambda, ge=0, le=1, description="0 judges an action by the critic, 1 by the rewards that followed."
    )
    entropy: float = Field(Config.entropy, ge=0, le=10, description="Bonus for keeping the policy undecided.")
    openness: float = Field(Config.openness, ge=0, le=10, description="Bonus for ruling no action out.")
    centre_advantages: bool = Field(
        Config.centre_advantages,
        description="When episodes share an update, judge each action against their mean advantage.",
    )
    weigh_episodes: bool = Field(
        Config.weigh_episodes, description="A real episode counts for as much as one episode of an imagined batch."
    )
    measure_units: bool = Field(
        Config.measure_units, description="Take the scales of states, values and advantages from the data."
    )
    value_scale: float = Field(
        Config.value_scale,
        gt=0,
        le=1000,
        description="Without measure_units, the critic's output is multiplied by this.",
    )

    # The world model
    model_width: int = Field(Config.model_width, ge=1, le=256, description="Units in each of the model's layers.")
    model_rate: float = Field(Config.model_rate, gt=0, le=1e6, description="The model's learning rate.")
    batch_size: int = Field(Config.batch_size, ge=2, le=2048, description="Transitions in one model update.")
    first_fit_updates: int = Field(
        Config.first_fit_updates, ge=0, le=MAX_UPDATES, description="Model updates in the first fit."
    )
    fit_updates: int = Field(
        Config.fit_updates, ge=0, le=MAX_UPDATES, description="Model updates after each later episode."
    )
    balance: bool = Field(Config.balance, description="Fill a share of each batch with terminal transitions.")
    terminal_share: float = Field(Config.terminal_share, gt=0, le=0.5, description="The share that balance fills.")
    robust_beyond: float = Field(
        Config.robust_beyond,
        ge=0,
        le=100,
        description="Beyond this standardised error the model's loss grows linearly. 0 is squared error throughout.",
    )
    target: Literal["change", "state"] = Field(
        Config.target, description="Predict the change of state, or the literal next state."
    )
    first_layer_scale: float = Field(
        Config.first_layer_scale, gt=0, le=1, description="The model's first random weights are multiplied by this."
    )
    ensemble: int = Field(
        Config.ensemble, ge=1, le=MAX_MEMBERS, description="World models, whose mean is the prediction."
    )
    gaussian: bool = Field(Config.gaussian, description="Also predict the next state's spread, trained by likelihood.")

    # Planning
    episodes_per_update: int = Field(
        Config.episodes_per_update, ge=1, le=512, description="Imagined episodes that share one agent update."
    )
    horizon: int = Field(
        Config.horizon,
        ge=0,
        le=MAX_HORIZON,
        description="Most steps in an imagined episode. 0 means the task's time limit.",
    )
    start_anywhere: bool = Field(
        Config.start_anywhere, description="Imagine from any remembered state, not only from remembered starts."
    )
    soft_endings: bool = Field(
        Config.soft_endings,
        description="Weight imagined steps by the chance of having survived, "
        "instead of ending at a terminal probability of one half.",
    )
    trust_margin: float = Field(
        Config.trust_margin,
        ge=0,
        le=100,
        description="End an imagined episode beyond this multiple of the remembered range of states, "
        "with the worst return seen. 0 never does.",
    )
    pessimism: float = Field(
        Config.pessimism, ge=0, le=100, description="Penalty in planning for an ensemble's disagreement."
    )
    curiosity: float = Field(
        Config.curiosity, ge=0, le=100, description="Bonus in planning for an ensemble's disagreement."
    )

    # Choosing each action by imagining
    planner: bool = Field(Config.planner, description="Choose each real action by imagining plans, not by the actor.")
    candidates: int = Field(
        Config.candidates, ge=2, le=MAX_CANDIDATES, description="Plans in each of the planner's rounds."
    )
    lookahead: int = Field(Config.lookahead, ge=1, le=MAX_LOOKAHEAD, description="The planner's horizon, in steps.")
    hold: int = Field(Config.hold, ge=1, le=MAX_LOOKAHEAD, description="Steps for which a plan holds each action.")
    cem_rounds: int = Field(
        Config.cem_rounds, ge=1, le=MAX_ROUNDS, description="1 is random shooting; more refine the plans by CEM."
    )
    critic_at_horizon: bool = Field(
        Config.critic_at_horizon, description="Add the critic's value of a plan's last state."
    )

    # Controls for sceptics
    replay: bool = Field(False, description="Plan on replayed real episodes instead of imagined ones.")
    true_dynamics: bool = Field(False, description="Plan with the true next state. Uses the truth.")
    true_reward: bool = Field(False, description="Plan with the true reward. Uses the truth.")
    true_termination: bool = Field(False, description="Plan with the true ending. Uses the truth.")

    def config(self, solve_return: float | None = None) -> Config:
        """Those that the loop itself reads."""
        rests = self.rest_when_good and solve_return is not None
        shared = {name: value for name, value in self if hasattr(Config, name)}
        return Config(**shared, rest_above=cast(float, solve_return) if rests else math.inf)

    @property
    def fits_model(self) -> bool:
        return bool(self.first_fit_updates or self.fit_updates)

    @property
    def trains_agent(self) -> bool:
        """Whether a real episode leads to an A2C update."""
        return Config(planner=self.planner, critic_at_horizon=self.critic_at_horizon).trains_agent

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
STRUCTURAL = (
    "agent_width",
    "measure_units",
    "value_scale",
    "model_width",
    "target",
    "first_layer_scale",
    "ensemble",
    "gaussian",
)


def by_name(kind: str, changes: Iterable[tuple[str, Value]], known: Iterable[str]) -> dict[str, Value]:
    """Changes under their proper names. A name may be repeated only with the same value."""
    named: dict[str, Value] = {}
    for typed, value in changes:
        name = pick(kind, typed, known)
        if str(named.setdefault(name, value)).strip().lower() != str(value).strip().lower():
            raise InputError(f"{name} is given twice, as {quoted(named[name])} and {quoted(value)}. Keep one.")
    return named
