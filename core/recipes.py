"""The methods by name, each with its usual settings."""

from collections.abc import Iterable
from dataclasses import asdict

from .rl.config import Config
from .rl.tabular import TabularConfig
from .settings import (
    MAX_EPISODES,
    OF_FRAMES,
    OF_IMAGINATION,
    OF_OFF_POLICY,
    ONLY_OFF_POLICY,
    ONLY_TABULAR,
    TABULAR,
    TABULAR_MEANINGS,
    Settings,
    Value,
)
from .tasks.task import Task

DYNA_Q, LATENT, MCTS = "dyna-q", "latent", "mcts"
OFF_POLICY = MBPO, SAC = "mbpo", "sac"
OF_PLANNING = {"kappa", "sweeping", "expected"}  # its settings that need n above 0
# These need the true state, or states that keep their meaning when the encoder changes.
NOT_IN_LATENT_SPACE = {"true_dynamics", "true_reward", "true_termination", "replay", "planner", "simulations"}
NO_MODEL: dict[str, Value] = {"first_fit_updates": 0, "fit_updates": 0}
SLOW_PACE = 0.14  # on tuning seeds, this makes plain A2C about as slow as the paper's


def paced(pace: float) -> dict[str, Value]:
    """The agent's two learning rates, at a multiple of their usual values."""
    return {name: round(pace * getattr(Config, name), 9) for name in ("actor_rate", "critic_rate")}


RECIPES: dict[str, dict[str, Value]] = {
    "a2c": {"n": 0} | NO_MODEL,
    "paper": {},
    "fast": {
        # Plan after every episode that leaves something to gain. With more data, take more and smaller steps.
        "k": 0,
        "d": 1,
        "max_episodes": 200,
        "rest": True,
        "most_effort": 4,
        "settle_after": 200,
        # Assume nothing about the task's units, or about how to reach its first reward.
        "normalise": True,
        "explore_hold": 64,
        "explore_plans": 32,
        # Many short rollouts from anywhere in memory: too short for errors to compound far.
        "n": 768,
        "episodes_per_update": 32,
        "horizon": 28,
        "start_anywhere": True,
        "soft_endings": True,
        "trust_margin": 2.6,
        # An agent that learns quickly, and can unlearn an early model's mistakes.
        "actor_rate": 0.012,
        "critic_rate": 0.012,
        "discount": 0.98,
        "openness": 0.01,
        # A smaller model, fitted harder, that rare jolts and endings cannot bend.
        "model_width": 64,
        "model_rate": 0.008,
        "first_fit_updates": 60,
        "fit_updates": 60,
        "terminal_share": 0.08,
        "robust_beyond": 0.15,
    },
    "mpc": {
        # No actor: every real action is chosen by imagining.
        "planner": True,
        "k": 0,
        "n": 0,
        "max_episodes": 100,
        "ensemble": 3,
        "explore_hold": 64,
        "explore_plans": 32,
        "trust_margin": 2.5,
        "discount": 0.97,
        "model_width": 48,
        "model_rate": 3e-3,
        "first_fit_updates": 800,
        "fit_updates": 300,
        "terminal_share": 0.2,
    },
    DYNA_Q: {
        # Optimism explores, so that chance need not. Expected updates suit slippery worlds.
        "n": 20,
        "discount": 0.99,
        "epsilon_decay": 0.9,
        "initial_value": 1,
        "expected": True,
        "max_episodes": 300,
    },
    "a2c-slow": {"n": 0} | NO_MODEL | paced(SLOW_PACE),
    "paper-slow": paced(SLOW_PACE),
}
# The encoder waits for three episodes, so that it has seen things move.
RECIPES[LATENT] = RECIPES["fast"] | {"k": 2, "memory": True}
RECIPES[MCTS] = RECIPES["fast"] | {
    "simulations": 48,
    "max_episodes": 100,
    # Imagined episodes train only the critic, in several short rounds.
    "n": 512,
    "most_effort": 1,
    "openness": 0,
    "settle_after": 0,
}
RECIPES[MBPO] = {
    "k": 0,
    "n": 3000,
    "horizon": 4,
    "max_episodes": MAX_EPISODES,
    "max_steps": 50_000,
    "agent_width": 64,
    "actor_rate": 1e-3,
    "critic_rate": 1e-3,
    "ensemble": 3,
    "model_width": 96,
    "model_rate": 2e-3,
    "batch_size": 128,
    "first_fit_updates": 0,
    "fit_updates": 1000,
    "balance": False,
    "robust_beyond": 0.02,
}
RECIPES[SAC] = RECIPES[MBPO] | {"n": 0}

# On a maze, Dyna-Q starts from the book's settings, so that it repeats the book's figures.
BOOK: dict[str, Value] = asdict(TabularConfig()) | {"max_episodes": 50, "stop_when_solved": False}
CHANGING: dict[str, Value] = BOOK | {"n": 10, "step_size": 1, "max_episodes": 1000}
ON_MAZES: dict[str, dict[str, Value]] = {
    "maze": BOOK,
    "own-maze": BOOK,
    "blocking-maze": CHANGING | {"max_steps": 3000},
    "shortcut-maze": CHANGING | {"max_steps": 6000},
    # With those, it would walk at random, and never find the goal of a large maze.
    "large-maze": {
        "n": 60,
        "step_size": 1,
        "epsilon": 0.02,
        "sweeping": True,
        "max_episodes": 50,
        "stop_when_solved": False,
    },
}

TITLES = {
    "a2c": "Plain A2C",
    "paper": "The paper's method",
    "fast": "The fast recipe",
    "mpc": "Planning at each step (MPC)",
    MCTS: "Tree search (MCTS)",
    MBPO: "Off-policy, with a model (MBPO)",
    SAC: "Off-policy, with no model (SAC)",
    DYNA_Q: "Dyna-Q",
    LATENT: "Dreaming in a latent space",
    "a2c-slow": "Plain A2C with a slowed agent",
    "paper-slow": "The paper's method with a slowed agent",
}
# The settings to try first. A slowed recipe has those of its original.
MAIN_SETTINGS = {
    "a2c": ("actor_rate", "critic_rate", "discount", "entropy", "max_episodes"),
    "paper": ("k", "d", "n", "actor_rate", "max_episodes"),
    "fast": ("n", "horizon", "fit_updates", "ensemble", "max_episodes"),
    "mpc": ("lookahead", "candidates", "cem_rounds", "ensemble", "max_episodes"),
    MCTS: ("simulations", "exploration", "prior", "critic_at_leaves", "max_episodes"),
    MBPO: ("horizon", "real_share", "n", "updates_per_step", "max_steps"),
    SAC: ("updates_per_step", "return_steps", "critic_rate", "discount", "max_steps"),
    LATENT: ("latent_size", "memory", "n", "horizon", "max_episodes"),
    DYNA_Q: ("n", "kappa", "sweeping", "expected", "max_episodes"),
}
OFF_POLICY_MEANINGS = {
    "n": "Short rollouts that refill the model buffer after each episode. With 0, no model is fitted or used.",
    "critic_rate": "The learning rate of the two Q networks.",
    "fit_updates": "The most updates in one fit of the model. It is fitted each time that the data has grown by 10%.",
    "ensemble": "The number of world models. A random one predicts each imagined step.",
}
# What each recipe is measured against. The slowed agent is a baseline only for itself.
BASELINES = {recipe: "a2c-slow" if recipe.endswith("-slow") else "a2c" for recipe in RECIPES}


def usual_recipe(task: Task, neural: str = "paper") -> str:
    return DYNA_Q if task.is_finite else LATENT if task.channels else neural


def recipes_for(task: Task) -> list[str]:
    """Those that can train on it as it is."""
    if task.channels:
        return [LATENT]
    if "change_after" in task.constants and task.maze:
        return [DYNA_Q]
    suits = {LATENT: False, DYNA_Q: task.is_finite, MCTS: not task.action_bounds}
    return [recipe for recipe in RECIPES if suits.get(recipe, True)]


def settings_of(recipe: str) -> list[str]:
    """All that its algorithm has."""
    if recipe in (DYNA_Q, *OFF_POLICY):
        return [name for name in Settings.model_fields if name in (TABULAR if recipe == DYNA_Q else OF_OFF_POLICY)]
    lacking = ONLY_TABULAR | ONLY_OFF_POLICY | (NOT_IN_LATENT_SPACE if recipe == LATENT else set(OF_FRAMES))
    return [name for name in Settings.model_fields if name not in lacking]


def usual_methods(task: Task, changed: Iterable[str] = ()) -> list[str]:
    """What a comparison has when none is named. A baseline that `changed` could undo is left out."""
    if task.channels:
        return [LATENT] if changed else [f"{LATENT} memory=false max_episodes=100", LATENT]
    if not task.is_finite:
        is_cartpole = task.name.lower().startswith("cartpole")  # which A2C's settings were chosen for
        return ["a2c", "paper", "fast"] if is_cartpole else ["fast"] if changed else [SAC, "fast"]
    return [DYNA_Q] if {"n", *OF_PLANNING} & set(changed) else [f"{DYNA_Q} n=0", DYNA_Q]


def recipe_settings(recipe: str, task: str = "") -> Settings:
    return Settings().changed(RECIPES[recipe] | (ON_MAZES.get(task, {}) if recipe == DYNA_Q else {}))


def ignored_by(recipe: str, settings: Settings) -> set[str]:
    """The settings that can make no difference to learning, while the others stay as they are."""
    lacking = set(Settings.model_fields) - set(settings_of(recipe))
    if recipe in OFF_POLICY:
        return lacking | (OF_IMAGINATION if not settings.n else set() if settings.balance else {"terminal_share"})
    return lacking | (settings.ignored if recipe != DYNA_Q else set() if settings.n else OF_PLANNING)


def meaning_of(setting: str, recipe: str) -> str:
    usual = str(Settings.model_fields[setting].description)
    own = TABULAR_MEANINGS if recipe == DYNA_Q else OFF_POLICY_MEANINGS if recipe in OFF_POLICY else {}
    return own.get(setting, usual)


def offered_settings(recipe: str) -> tuple[list[str], list[str]]:
    """A recipe's main settings, and its advanced ones. Those that it ignores are in neither."""
    main, ignored = list(MAIN_SETTINGS[recipe.removesuffix("-slow")]), ignored_by(recipe, recipe_settings(recipe))
    return main, [name for name in Settings.model_fields if name not in {*main, *ignored}]
