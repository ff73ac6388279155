"""What Stable-Baselines3 needs in order to learn from our frames: an environment, and a network that fits them."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import FrameStackObservation, TimeLimit
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from core.rl.extensions.encoder import SIDE
from core.tasks.environment import real_world
from core.tasks.task import Task

STACKED, FEATURES = 4, 128


class FramesEnv(gymnasium.Env[Any, Any]):
    def __init__(self, task: Task) -> None:
        self._world = real_world(task, {})
        self.observation_space = gymnasium.spaces.Box(0, 255, (SIDE, SIDE), np.uint8)
        self.action_space = gymnasium.spaces.Discrete(len(task.actions))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed, options=options)
        return self._world.reset(int(self.np_random.integers(2**31))).reshape(SIDE, SIDE).astype(np.uint8), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        frame, reward, terminal, *_ = self._world.step(np.zeros(0), np.array([action]))
        return frame.reshape(SIDE, SIDE).astype(np.uint8), float(reward[0]), bool(terminal[0]), False, {}


def stacked_frames(task: Task) -> Any:
    return TimeLimit(FrameStackObservation(FramesEnv(task), STACKED), task.time_limit)


class SmallCNN(BaseFeaturesExtractor):  # type: ignore[misc]  # CI checks this file without the package
    """Its default network needs at least 36 by 36 pixels."""

    def __init__(self, space: Any) -> None:
        super().__init__(space, FEATURES)
        convolutions = nn.Conv2d(STACKED, 16, 4, 2), nn.ReLU(), nn.Conv2d(16, 32, 3, 2), nn.ReLU()
        self.layers = nn.Sequential(*convolutions, nn.Flatten(), nn.Linear(32 * 7 * 7, FEATURES), nn.ReLU())

    def forward(self, frames: Tensor) -> Any:
        return self.layers(frames)
