"""Named settings of the one loop."""

from core.settings import Settings, Value
from core.tasks.task import Task

RECIPES: dict[str, dict[str, Value]] = {
    "a2c": {"n": 0, "first_fit_updates": 0, "fit_updates": 0},
    "paper": {},
    "fast": {
        # Plan after every poor episode, from the second on.
        "k": 1,
        "d": 1,
        "rest_when_good": True,
        # Many short rollouts from anywhere in memory: too short for errors to compound far.
        "n": 1600,
        "episodes_per_update": 32,
        "horizon": 25,
        "start_anywhere": True,
        "soft_endings": True,
        "trust_margin": 1.5,
        # Keep the policy from settling on an early model's mistakes.
        "discount": 0.98,
        "entropy": 0.15,
        "centre_advantages": True,
        # A smaller model, fitted harder.
        "model_width": 64,
        "model_rate": 4e-3,
        "first_fit_updates": 150,
        "fit_updates": 100,
    },
}

TITLES = {"a2c": "Plain A2C", "paper": "The paper's method", "fast": "The fast recipe"}


def recipe_settings(recipe: str, task: Task) -> Settings:
    return Settings().changed({**RECIPES[recipe], **task.tuning.get(recipe, {})})
