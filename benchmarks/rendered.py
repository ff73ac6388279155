"""Gymnasium's own pictures as observations: `--task benchmarks.rendered:DrawnCartPole-v0`. None was tuned on."""

from functools import partial
from typing import Any

import gymnasium
from gymnasium.wrappers import AddRenderObservation

# name: (Gymnasium's id, the time limit, the reward threshold)
DRAWN = {
    "CartPole": ("CartPole-v1", 200, 195),
    "Pendulum": ("Pendulum-v1", 200, -300),
    "MountainCar": ("MountainCar-v0", 200, -110),
    "Acrobot": ("Acrobot-v1", 500, -100),
}


def drawn(gym_id: str) -> Any:
    return AddRenderObservation(gymnasium.make(gym_id, max_episode_steps=-1, render_mode="rgb_array"))


for name, (original, limit, line) in DRAWN.items():
    gymnasium.register(f"Drawn{name}-v0", partial(drawn, original), max_episode_steps=limit, reward_threshold=line)
