"""Every setting of the loop, with its range and help text. The defaults are recipe `paper`."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from core.errors import InputError, explain, pick

Value = bool | int | float | str

MOST_ACTIVATIONS = 10_000_000


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # The loop
    k: int = Field(32, ge=0, le=5000, description="Warm-up: real episodes before the model trains.")
    d: int = Field(20, ge=1, le=5000, description="Real episodes between planning rounds.")
    n: int = Field(50, ge=0, le=50_000, description="Imagined episodes in a planning round.")
    max_episodes: int = Field(600, ge=1, le=5000, description="Give up after this many real episodes.")
    stop_when_solved: bool = Field(True, description="End the run as soon as the task is solved.")
    rest_when_good: bool = Field(
        False, description="Skip fitting and planning after an episode that meets the solve line."
    )
    explore_hold: int = Field(
        0,
        ge=0,
        le=100,
        description="Until an ending or a change of reward has been seen, hold random actions "
        "for up to this many steps. 0 always follows the policy.",
    )

    # The agent
    agent_width: int = Field(32, ge=1, le=256, description="Units in each of the agent's layers.")
    actor_rate: float = Field(5e-3, gt=0, le=1e6, description="The actor's learning rate.")
    critic_rate: float = Field(1e-2, gt=0, le=1e6, description="The critic's learning rate.")
    discount: float = Field(0.99, ge=0, le=1, description="What a reward one step later is worth.")
    gae_lambda: float = Field(
        0.95, ge=0, le=1, description="0 judges an action by the critic, 1 by the rewards that followed."
    )
    entropy: float = Field(0.0, ge=0, le=10, description="Bonus for keeping the policy undecided.")
    centre_advantages: bool = Field(
        False, description="When episodes share an update, judge each action against their mean advantage."
    )
    value_scale: float = Field(20, gt=0, le=1000, description="The critic's output is multiplied by this.")

    # The world model
    model_width: int = Field(128, ge=1, le=256, description="Units in each of the model's layers.")
    model_rate: float = Field(1e-3, gt=0, le=1e6, description="The model's learning rate.")
    batch_size: int = Field(64, ge=2, le=2048, description="Transitions in one model update.")
    first_fit_updates: int = Field(400, ge=0, le=5000, description="Model updates in the first fit.")
    fit_updates: int = Field(20, ge=0, le=5000, description="Model updates after each later episode.")
    balance: bool = Field(True, description="Fill half of each batch with terminal transitions.")
    target: Literal["change", "state"] = Field(
        "change", description="Predict the change of state, or the literal next state."
    )

    # Planning
    episodes_per_update: int = Field(1, ge=1, le=512, description="Imagined episodes that share one agent update.")
    horizon: int = Field(
        0, ge=0, le=500, description="Most steps in an imagined episode. 0 means the task's time limit."
    )
    start_anywhere: bool = Field(
        False, description="Imagine from any remembered state, not only from remembered starts."
    )
    soft_endings: bool = Field(
        False,
        description="Weight imagined steps by the chance of having survived, "
        "instead of ending at a terminal probability of one half.",
    )
    trust_margin: float = Field(
        0,
        ge=0,
        le=100,
        description="End an imagined episode beyond this multiple of the remembered range of states. "
        "0 never does, nor does any value once a negative reward has been seen.",
    )

    # Controls for sceptics
    replay: bool = Field(False, description="Plan on replayed real episodes instead of imagined ones.")
    true_dynamics: bool = Field(False, description="Plan with the true next state. Uses the truth.")
    true_reward: bool = Field(False, description="Plan with the true reward. Uses the truth.")
    true_termination: bool = Field(False, description="Plan with the true ending. Uses the truth.")

    @model_validator(mode="after")
    def _one_update_fits_in_memory(self) -> "Settings":
        if self.episodes_per_update * (self.horizon or 500) * self.agent_width > MOST_ACTIVATIONS:
            raise ValueError(
                f"episodes_per_update × horizon (500 if it is 0) × agent_width may be at most {MOST_ACTIVATIONS:,}"
            )
        return self

    @property
    def truths(self) -> frozenset[str]:
        """The model's outputs that planning takes from the real environment."""
        return frozenset(output for output in OUTPUTS if getattr(self, f"true_{output}"))

    def changed(self, changes: Mapping[str, Value]) -> "Settings":
        """These settings with some replaced. Names and values may be as a person typed them."""
        typed = {
            pick("setting", name, Settings.model_fields): (value.strip().lower() if isinstance(value, str) else value)
            for name, value in changes.items()
        }
        try:
            return Settings.model_validate(self.model_dump() | typed)
        except ValidationError as error:
            raise InputError(f"Setting {explain(error)}.") from None

    def difference(self, base: "Settings") -> dict[str, Value]:
        return {name: value for name, value in self if value != getattr(base, name)}


OUTPUTS = ("dynamics", "reward", "termination")

# These give the recorded weights their meaning, so a fork cannot change them.
STRUCTURAL = ("agent_width", "value_scale", "model_width", "target")
