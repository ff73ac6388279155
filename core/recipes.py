"""Named settings of the one loop."""

from .rl.config import Config
from .settings import Settings, Value
from .tasks.task import Task

NO_MODEL: dict[str, Value] = {"first_fit_updates": 0, "fit_updates": 0}
SLOW_PACE = 0.14  # on tuning seeds, this makes plain A2C about as slow as the paper's


def paced(pace: float) -> dict[str, Value]:
    """The agent's two learning rates, at a multiple of their usual values."""
    return {name: round(pace * getattr(Config, name), 9) for name in ("actor_rate", "critic_rate")}


RECIPES: dict[str, dict[str, Value]] = {
    "a2c": {"n": 0} | NO_MODEL,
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
    "a2c-slow": {"n": 0} | NO_MODEL | paced(SLOW_PACE),
    "paper-slow": paced(SLOW_PACE),
}

TITLES = {
    "a2c": "Plain A2C",
    "paper": "The paper's method",
    "fast": "The fast recipe",
    "a2c-slow": "Plain A2C (agent slowed to the paper's pace)",
    "paper-slow": "The paper's method (agent slowed to the paper's pace)",
}
# What each recipe is measured against. The slowed agent is a baseline only for itself.
BASELINES = {recipe: "a2c-slow" if recipe.endswith("-slow") else "a2c" for recipe in RECIPES}


def recipe_settings(recipe: str, task: Task) -> Settings:
    return Settings().changed({**RECIPES[recipe], **task.tuning.get(recipe, {})})
