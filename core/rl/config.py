"""The settings. Their defaults follow a short, untitled paper, which Dreampole's docs/method.md sums up."""

import math
from dataclasses import dataclass
from typing import Literal


@dataclass
class Config:
    # The schedule
    k: int = 32  # real episodes before the world model starts to train
    d: int = 20  # real episodes between planning rounds
    n: int = 50  # imagined episodes in a planning round

    # The agent
    agent_width: int = 32
    actor_rate: float = 5e-3
    critic_rate: float = 1e-2
    discount: float = 0.99  # what a reward one step later is worth
    gae_lambda: float = 0.95  # 0 judges an action by the critic, 1 by the rewards that followed
    value_scale: float = 20  # values are large, and a network's outputs start small

    # The world model
    model_width: int = 128
    model_rate: float = 1e-3
    batch_size: int = 64
    first_fit_updates: int = 400
    fit_updates: int = 20
    balance: bool = True  # fill half of each batch with terminal transitions
    target: Literal["change", "state"] = "change"  # predict the change of state, or the next state itself

    # Extras
    episodes_per_update: int = 1  # imagined episodes that share one update of the agent
    horizon: int = 0  # most steps in an imagined episode; 0 means the time limit
    start_anywhere: bool = False  # imagine from any remembered state, not only from the first of an episode
    soft_endings: bool = False  # see `Episodes.terminated`
    entropy: float = 0  # a bonus for keeping the policy undecided
    openness: float = 0  # a bonus for ruling no action out
    centre_advantages: bool = False  # see `A2C.update`
    weigh_episodes: bool = False  # the same
    terminal_share: float = 0.5  # of a balanced batch
    robust_beyond: float = 0  # see `robust_loss`
    first_layer_scale: float = 1  # a model that starts by ignoring its inputs learns to heed only those that matter
    ensemble: int = 1  # world models, whose mean is the prediction
    gaussian: bool = False  # each also predicts the spread of the next state

    # Extras that need `DynaWithExtras`
    measure_units: bool = False  # see units.py
    trust_margin: float = 0  # see `Pessimistic`
    explore_hold: int = 0  # this and the next: see `Explorer`
    explore_plans: int = 0
    most_effort: float = 1  # see `DynaWithExtras.effort`
    settle_after: int = 0  # see `DynaWithExtras._settle`
    rest_above: float = math.inf  # neither fit nor plan after a real episode with this return
    pessimism: float = 0  # this and the next: see `Doubting`
    curiosity: float = 0
    planner: bool = False  # this and the rest: see planning.py
    candidates: int = 64
    lookahead: int = 32
    hold: int = 4
    cem_rounds: int = 2
    critic_at_horizon: bool = False

    @property
    def trains_agent(self) -> bool:
        """A planner has no use for an agent, unless it asks the critic."""
        return self.critic_at_horizon or not self.planner
