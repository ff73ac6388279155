"""The settings. k, d, n and the world model's width come from the paper that docs/method.md sums up."""

from dataclasses import dataclass


@dataclass
class Config:
    k: int = 32  # Warm-up: real episodes before the world model starts to train.
    d: int = 20  # Real episodes between planning rounds.
    n: int = 50  # Imagined episodes in a planning round.

    agent_width: int = 32  # Units in each hidden layer of the actor and the critic.
    actor_rate: float = 5e-3  # The actor's learning rate.
    critic_rate: float = 1e-2  # The critic's learning rate.
    discount: float = 0.99  # What a reward one step later is worth.
    gae_lambda: float = 0.95  # 0 judges an action by the critic, and 1 by the rewards that followed.
    value_scale: float = 20.0  # The critic's output is multiplied by this, since values are large.

    model_width: int = 128  # Units in each hidden layer of the world model.
    model_rate: float = 1e-3  # The world model's learning rate.
    batch_size: int = 64  # Transitions in one update of the world model.
    first_fit_updates: int = 400  # Updates in the model's first fit, which starts from random weights.
    fit_updates: int = 20  # Updates of the model after each later episode.
