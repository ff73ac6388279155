"""Named settings of the one loop."""

from core.settings import Settings, Value
from core.tasks.task import Task

RECIPES: dict[str, dict[str, Value]] = {
    "a2c": {"n": 0, "first_fit_updates": 0, "fit_updates": 0},
    "paper": {},
    "fast": {
        "k": 1,
        "d": 1,
        "n": 2560,
        "episodes_per_update": 64,
        "horizon": 20,
        "start_anywhere": True,
        "soft_endings": True,
        "trust_margin": 1.2,
        "rest_when_good": True,
        "entropy": 0.02,
        "model_width": 64,
        "model_rate": 2e-3,
        "batch_size": 128,
        "first_fit_updates": 300,
        "fit_updates": 150,
    },
}

TITLES = {"a2c": "Plain A2C", "paper": "The paper's method", "fast": "The fast recipe"}


def recipe_settings(recipe: str, task: Task) -> Settings:
    return Settings().changed({**RECIPES[recipe], **task.tuning.get(recipe, {})})
