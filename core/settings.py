"""Every setting, with its range and help text. The defaults are recipe `paper`."""

import inspect
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from .errors import InputError, explain, pick, quoted
from .rl.config import Config
from .rl.tabular import TabularConfig

Value = bool | int | float | str

MAX_SEED = 2**32 - 1
MAX_FORKS, MAX_EPISODES, MAX_UPDATES, MAX_HORIZON = 8, 5000, 5000, 500
MAX_MEMBERS, MAX_CANDIDATES, MAX_LOOKAHEAD, MAX_ROUNDS, MAX_SIMULATIONS = 8, 512, 100, 8, 400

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
MEANINGS, TABULAR_MEANINGS = (
    dict(re.findall(r"(\w+): .*  # (.*)", inspect.getsource(config))) for config in (Config, TabularConfig)
)
WHEN_IT_ENDS = ("max_episodes", "max_steps", "stop_when_solved")
TABULAR = (*TABULAR_MEANINGS, *WHEN_IT_ENDS)  # all that Dyna-Q reads
ONLY_TABULAR = set(TABULAR_MEANINGS) - set(MEANINGS)
ONLY_OFF_POLICY = {"real_share", "updates_per_step", "return_steps", "q_width"}
OF_THE_MODEL = "model_width model_rate batch_size fit_updates balance terminal_share robust_beyond ensemble gaussian"
OF_IMAGINATION = {"k", "horizon", "real_share", *OF_THE_MODEL.split()}  # MBPO's settings that need n above 0
OF_OFF_POLICY = {"n", "agent_width", "actor_rate", "critic_rate", "discount", *WHEN_IT_ENDS}
OF_OFF_POLICY |= ONLY_OFF_POLICY | OF_IMAGINATION
OF_FRAMES = ("latent_size", "decoder_updates")
MOST_PLANNING_UPDATES = 200  # Dyna-Q's n: Train holds every update of an episode in memory


def _tabular(name: str, **limits: Any) -> Any:
    return Field(getattr(TabularConfig, name), description=TABULAR_MEANINGS[name], **limits)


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
    max_steps: int = Field(
        0, ge=0, le=10**7, description="Give up after the episode that reaches this many real steps. 0 never does."
    )
    stop_when_solved: bool = Field(True, description="End the run as soon as the task is solved.")

    # How much to train
    rest: bool = Field(False, description="Skip training after a perfect episode, or once returns stop improving.")
    most_effort: float = Field(
        1, ge=1, le=20, description="As data arrives, train the model and plan for up to this many times longer."
    )
    settle_after: int = Field(
        0,
        ge=0,
        le=10**7,
        description="Lower the agent's learning rates after this many imperfect real steps.",
    )

    # What the agent and the world model see
    memory: bool = Field(
        False, description="Add to each state its change since the last step, and the last action. That shows speed."
    )
    latent_size: int = Field(2, ge=1, le=16, description="How many numbers the encoder squeezes a frame into.")
    decoder_updates: int = Field(
        100, ge=1, le=MAX_UPDATES, description="Updates of the decoder in each fit. Its first has four times as many."
    )

    # The agent
    normalise: bool = Field(False, description="Standardise the agent's states, values and advantages by the data.")
    entropy: float = Field(0, ge=0, le=10, description="The weight of a bonus for a policy with high entropy.")
    openness: float = Field(0, ge=0, le=10, description="The weight of a bonus for giving no action a tiny chance.")
    explore_hold: int = Field(
        0,
        ge=0,
        le=100,
        description="Until the rewards show what is good or bad, explore by repeating each random action "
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
    balance: bool = Field(True, description="Put extra terminal transitions in the model's training batches.")
    terminal_share: float = Field(0.5, gt=0, le=0.5, description="The share of a balanced batch that is terminal.")
    robust_beyond: float = Field(
        0,
        ge=0,
        le=100,
        description="The model's loss is linear beyond an error of this size (Huber's loss). 0 keeps it squared.",
    )
    target: Literal["change", "state"] = Field("change", description="Predict the change of state, or the next state.")
    ensemble: int = Field(
        1, ge=1, le=MAX_MEMBERS, description="The number of world models. Their mean is the prediction."
    )
    gaussian: bool = Field(False, description="Also predict the noise in the next state, and imagine with that noise.")

    # Planning
    episodes_per_update: int = Field(1, ge=1, le=512, description="Imagined episodes that share one agent update.")
    horizon: int = Field(
        0, ge=0, le=MAX_HORIZON, description="The most steps in an imagined episode. 0 means the task's time limit."
    )
    start_anywhere: bool = Field(False, description="Start imagined episodes at any state in the replay buffer.")
    soft_endings: bool = Field(
        False,
        description="Weight each imagined step by the chance that the episode has lasted that long. "
        "Otherwise an episode ends when its terminal probability is above one half.",
    )
    trust_margin: float = Field(
        0,
        ge=0,
        le=100,
        description="If an imagined state leaves this multiple of the range of real states, "
        "end its episode with the worst possible return. 0 never does.",
    )
    pessimism: float = Field(
        0, ge=0, le=100, description="The weight of a penalty for imagining where the models disagree."
    )
    curiosity: float = Field(
        0, ge=0, le=100, description="The weight of a bonus for imagining where the models disagree."
    )

    # Model-predictive control
    planner: bool = Field(False, description="Choose each real action by decision-time planning (MPC).")
    candidates: int = Field(64, ge=2, le=MAX_CANDIDATES, description="Action sequences to try in each round.")
    lookahead: int = Field(32, ge=1, le=MAX_LOOKAHEAD, description="How many steps ahead MPC imagines.")
    hold: int = Field(4, ge=1, le=MAX_LOOKAHEAD, description="Steps for which a sequence repeats each action.")
    cem_rounds: int = Field(2, ge=1, le=MAX_ROUNDS, description="Rounds of CEM. With 1, it is random shooting.")
    critic_at_horizon: bool = Field(
        False, description="Add the critic's value of the last state to a sequence's score."
    )

    # Tree search
    simulations: int = Field(
        0, ge=0, le=MAX_SIMULATIONS, description="Simulations of tree search for each real action. 0 does not search."
    )
    exploration: float = Field(0.5, ge=0, le=100, description="How much the search favours actions with few visits.")
    prior: bool = Field(True, description="Let the policy tell the search which actions to try first.")
    critic_at_leaves: bool = Field(True, description="Evaluate each leaf by the critic, and not by a random rollout.")

    # Off-policy learning
    real_share: float = Field(0.5, ge=0, le=1, description="The share of each of the agent's batches that is real.")
    updates_per_step: float = Field(
        2, gt=0, le=20, description="Updates of the agent for each real step. The first 10,000 steps get more."
    )
    return_steps: int = Field(
        3,
        ge=1,
        le=20,
        description="With discrete actions, the steps of rewards in a target, before Q estimates the rest.",
    )
    q_width: int = Field(128, ge=2, le=256, description="Units in each hidden layer of the two Q networks.")

    # Controls for sceptics
    replay: bool = Field(False, description="Train again on old real episodes, instead of on imagined ones.")
    true_dynamics: bool = Field(False, description="In planning, take the next state from the real physics.")
    true_reward: bool = Field(False, description="In planning, take the reward from the real physics.")
    true_termination: bool = Field(False, description="In planning, take the ending from the real physics.")

    # Dyna-Q, which also reads n and discount
    step_size: float = _tabular("step_size", gt=0, le=1)
    epsilon: float = _tabular("epsilon", ge=0, le=1)
    epsilon_decay: float = _tabular("epsilon_decay", ge=0, le=1)
    initial_value: float = _tabular("initial_value", ge=-1e9, le=1e9)
    kappa: float = _tabular("kappa", ge=0, le=1e6)
    sweeping: bool = _tabular("sweeping")
    expected: bool = _tabular("expected")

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

    @property
    def ignored(self) -> set[str]:
        """The settings that can make no difference to the neural loop, while the others stay as they are."""
        imagines, acts = bool(self.n and not self.replay), not self.planner or bool(self.n)
        uses_model = imagines or self.planner or bool(self.simulations or (self.fits_model and self.explore_hold))
        unless = {
            "k": self.fits_model or self.n,
            "n": self.fits_model or self.replay or self.truths,
            "d episodes_per_update replay": self.n,
            "horizon start_anywhere soft_endings true_dynamics true_reward true_termination": imagines,
            "model_width model_rate batch_size first_fit_updates fit_updates": uses_model,
            "balance robust_beyond target ensemble gaussian trust_margin": uses_model,
            "most_effort": uses_model or self.n,
            "terminal_share": uses_model and self.balance,
            "pessimism curiosity": uses_model and self.ensemble > 1,
            "explore_plans": self.explore_hold and self.fits_model,
            "planner simulations": self.fits_model,
            "exploration prior critic_at_leaves": self.simulations,
            "candidates lookahead hold cem_rounds critic_at_horizon": self.planner,
            "agent_width critic_rate gae_lambda normalise settle_after": self.trains_agent,
            "value_scale": self.trains_agent and not self.normalise,
            "actor_rate entropy openness": acts,
        }
        unused = {name for names, needed in unless.items() if not needed for name in names.split()}
        return ONLY_TABULAR | ONLY_OFF_POLICY | unused

    def changed(self, changes: Mapping[str, Value]) -> Settings:
        """These settings with some replaced. Names and values may be as a person typed them."""
        typed = {
            name: value.strip().lower() if isinstance(value, str) else value
            for name, value in by_name("setting", changes.items(), Settings.model_fields).items()
        }
        try:
            return Settings.model_validate(self.model_dump() | typed)
        except ValidationError as error:
            raise InputError(f"Setting {explain(error)}.") from None

    def difference(self, base: Settings) -> dict[str, Value]:
        return {name: value for name, value in self if value != getattr(base, name)}


OUTPUTS = ("dynamics", "reward", "termination")

# These give the recorded weights their meaning, so a fork cannot change them.
STRUCTURAL: tuple[str, ...] = (
    "agent_width",
    "normalise",
    "value_scale",
    "model_width",
    "target",
    "ensemble",
    "gaussian",
)
STRUCTURAL += ("initial_value", "memory", "latent_size", "q_width")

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
