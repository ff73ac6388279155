"""The rows of the paper's table, and the controls that we set beside them."""

from typing import NamedTuple

from core.settings import Value
from core.spec import Spec


class Row(NamedTuple):
    title: str
    recipe: str
    settings: dict[str, Value]
    reported: int | None = None  # the paper's real episodes

    def spec(self, seed: int) -> Spec:
        return Spec.of(self.recipe, seed, settings=self.settings)

    @property
    def method(self) -> str:
        return " ".join([self.recipe, *self.spec(0).changes()])


TABLE = (
    Row("A2C", "a2c", {}, 261),
    Row("paper k=32 d=20 n=50", "paper", {}, 110),
    Row("paper k=64 d=20 n=50", "paper", {"k": 64}, 131),
    Row("paper k=32 d=40 n=100", "paper", {"d": 40, "n": 100}, 122),
    Row("paper k=64 d=40 n=100", "paper", {"k": 64, "d": 40, "n": 100}, 136),
)
FAST = Row("fast", "fast", {})
NO_MODEL: dict[str, Value] = {"first_fit_updates": 0, "fit_updates": 0}
CONTROLS = (
    Row("A2C tuned for itself", "a2c", {"actor_rate": 7e-3, "entropy": 0.1}),
    Row("A2C with replay", "paper", NO_MODEL | {"replay": True}),
    Row(
        "plan in the truth", "paper", NO_MODEL | {"true_dynamics": True, "true_reward": True, "true_termination": True}
    ),
    Row("no balancing", "paper", {"balance": False}),
    Row("literal next state", "paper", {"target": "state"}),
)
ROWS = (*TABLE, FAST, *CONTROLS)
