"""A task of your own, with a picture: dreampole app --task examples.lander:LANDER"""

from typing import Any

import gymnasium
import numpy as np

from dreampole import Scene, Task, Variable, shapes


class Lander(gymnasium.Env[Any, Any]):
    """Hover at a height of 1 m. Touching the ground or the ceiling ends the episode."""

    observation_space = gymnasium.spaces.Box(np.array([0, -4], "f"), np.array([2, 4], "f"))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, **_: Any) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = np.array([self.np_random.uniform(0.8, 1.2), 0.0])  # Dreampole sets `state` too
        return self.state.astype(np.float32), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        velocity = self.state[1] + (0.3 if action else -0.2)
        self.state = np.array([self.state[0] + 0.05 * velocity, velocity])
        return self.state.astype(np.float32), 1.0, not 0 < self.state[0] < 2, False, {}


gymnasium.register("Lander-v0", f"{__name__}:Lander", max_episode_steps=100, reward_threshold=95)

LANDER = Task(
    name="lander",
    gym_id="Lander-v0",
    variables=[Variable("height", "m", 0, 2, tolerance=0.1), Variable("velocity", "m/s", -4, 4)],
    actions=["fall", "burn"],
    time_limit=100,
    solve_return=95,
    solve_window=10,
    ending="crash",
    scene=Scene(
        view=lambda _: (-1, -0.2, 1, 2.2),
        backdrop=lambda _: [shapes.line("limit", (-1, height), (1, height)) for height in (0, 2)],
        draw=lambda state, _action, _physics: [shapes.circle("body", (0, state[0]), 0.15)],
    ),
)
