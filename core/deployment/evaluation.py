"""The return of any policy, on episodes that no run has trained on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..analysis.checkpoint import FIRST_FRESH_SEED
from ..errors import InputError
from ..experiments.intervals import mean_of

MOST_EPISODES, MOST_STEPS = 10_000, 100_000


@dataclass(frozen=True)
class Evaluation:
    mean: float
    low: float  # this and the next are a 95% confidence interval for the mean
    high: float
    returns: list[float]

    @staticmethod
    def of(returns: list[float]) -> Evaluation:
        return Evaluation(*mean_of(returns), returns)

    def __repr__(self) -> str:
        bounds = f"95% interval {self.low:,.5g} to {self.high:,.5g}"
        return f"Mean return {self.mean:,.5g} ({bounds}) over {len(self.returns):,} episodes."


def evaluate(policy: Callable[[Any], Any], env: Any, episodes: int = 20, seed: int = 0) -> Evaluation:
    """A policy is a function from an observation to an action. If it has `reset`, that begins each episode."""
    return Evaluation.of(list(returns_of(policy, env, episodes, seed)))


def returns_of(policy: Callable[[Any], Any], env: Any, episodes: int, seed: int) -> Iterator[float]:
    if not 2 <= episodes <= MOST_EPISODES:
        raise InputError(f"Evaluate on 2 to {MOST_EPISODES:,} episodes. One is too few for an interval.")
    for number in range(episodes):
        getattr(policy, "reset", lambda: None)()
        observation, _ = env.reset(seed=FIRST_FRESH_SEED + seed * MOST_EPISODES + number)
        total = 0.0
        for _ in range(MOST_STEPS):
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            total += float(reward)
            if terminated or truncated:
                break
        else:
            raise InputError(f"An episode went on for {MOST_STEPS:,} steps. Wrap the environment in a TimeLimit.")
        yield total
