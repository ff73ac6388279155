"""CartPole in other words: `--task benchmarks.reworded:Cents-v0`. A method should learn each as it does CartPole."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.spaces import Box, Dict
from gymnasium.wrappers import TransformObservation, TransformReward

GAINS, OFFSETS, EARTH_RADIUS = np.array([1000, 1000, 57.3, 57.3]), np.array([5000, 0, 90, 0]), 6.4e6


def unbounded(*shape: int) -> Box:
    return Box(-np.inf, np.inf, shape)


def seen_as(space: Any, reword: Callable[[Any], Any]) -> Callable[[], Any]:
    return lambda: TransformObservation(CartPoleEnv(), reword, space)


# name: (the environment, its reward threshold)
REWORDINGS: dict[str, tuple[Callable[[], Any], float]] = {
    "Cents": (lambda: TransformReward(CartPoleEnv(), lambda reward: float(reward) / 100), 1.95),
    "Barto": (lambda: CartPoleEnv(sutton_barto_reward=True), -0.05),
    "Millimetres": (seen_as(unbounded(4), lambda state: state * GAINS + OFFSETS), 195),
    "Orbit": (seen_as(unbounded(5), lambda state: np.array([*state, EARTH_RADIUS])), 195),
    "Square": (seen_as(unbounded(2, 2), lambda state: state.reshape(2, 2)), 195),
    "Positions": (seen_as(unbounded(2), lambda state: state[::2]), 195),  # no velocities, so it needs `memory`
    "Named": (seen_as(Dict(cart=unbounded(2), pole=unbounded(2)), lambda s: {"cart": s[:2], "pole": s[2:]}), 195),
}

for name, (make, line) in REWORDINGS.items():
    gymnasium.register(f"{name}-v0", make, max_episode_steps=200, reward_threshold=line)  # type: ignore[arg-type]
