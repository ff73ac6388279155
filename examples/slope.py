"""An environment as a student might write it: dreampole train --task examples/slope.py:Slope --recipe fast"""

from typing import Any

import gymnasium
import numpy as np


class Slope(gymnasium.Env[Any, Any]):
    """Push a crate up a slope, and hold it at position 1."""

    observation_space = gymnasium.spaces.Box(-3, 3, (2,), np.float32)
    action_space = gymnasium.spaces.Discrete(3)
    metadata = {"variables": ["position", "speed"], "actions": ["back", "rest", "push"], "time_limit": 60}  # noqa: RUF012

    def __init__(self, friction: float = 0.1) -> None:
        self.friction = friction

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed, options=options)
        self.state = np.array([self.np_random.uniform(-1, 0), 0], np.float32)
        return self.state.copy(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        position, speed = self.state
        speed = (1 - self.friction) * speed + 0.3 * (action - 1) - 0.1
        self.state = np.array([position + 0.1 * speed, speed], np.float32).clip(-3, 3)
        return self.state.copy(), -float(abs(self.state[0] - 1)), False, False, {}
