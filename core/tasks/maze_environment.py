"""A maze as a Gymnasium environment. It observes (row, column)."""

from typing import Any

import gymnasium
import numpy as np

from .maze import MAZE, Maze
from .maze_layout import LONGEST_SIDE, MOVES
from .shapes import Physics

STEPS = tuple(MOVES.values())


class MazeEnvironment(gymnasium.Env[Any, Any]):
    def __init__(self) -> None:
        self.observation_space = gymnasium.spaces.Box(0, LONGEST_SIDE - 1, (2,), np.int64)
        self.action_space = gymnasium.spaces.Discrete(len(MOVES))
        self.steps = 0  # over all episodes
        assert MAZE.derive
        MAZE.derive(self)

    def build(self, maze: Maze, usual: Physics) -> None:
        """Constants that differ from the usual ones have been set as attributes."""
        self.maze, self.physics = maze, {name: getattr(self, name, value) for name, value in usual.items()}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed, options=options)
        self.layout = self.maze.layout(self.physics, self.steps)
        self.state = self.layout.start
        return np.array(self.state), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.steps += 1
        self.state = self.layout.after((int(self.state[0]), int(self.state[1])), STEPS[action])
        arrived = self.state == self.layout.goal
        return np.array(self.state), float(arrived), arrived, False, {}


gymnasium.register("DreampoleMaze-v0", f"{__name__}:MazeEnvironment")
