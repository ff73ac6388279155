"""Random gusts for CartPole: uncertainty that no amount of data removes."""

from typing import Any

from gymnasium import Wrapper


class Windy(Wrapper[Any, Any, Any, Any]):
    """Each step adds a Gaussian force on the cart, with a spread of `strength` newtons."""

    def __init__(self, env: Any, strength: float) -> None:
        super().__init__(env)
        self._strength, self._push = strength, env.unwrapped.force_mag

    def step(self, action: Any) -> Any:
        gust = self.np_random.normal(0, self._strength)
        vars(self.unwrapped)["force_mag"] = self._push + (gust if action else -gust)  # action 0 pushes by minus this
        return super().step(action)
