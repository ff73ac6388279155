"""A pair of episodes step by step, in the environment's own units: for `dreampole rollout` and CSV."""

from typing import Any

from core.analysis.pairing import Pair
from core.episode import Episodes


def step_records(pair: Pair) -> list[dict[str, Any]]:
    """States are those after the step. A world that has ended has None."""

    def at(world: Episodes, name: str, step: int) -> Any:
        return getattr(world, name)[step + (name == "states"), 0].tolist() if step < world.steps else None

    real, imagined = pair.real, pair.imagined
    return [
        {
            "action": at(real, "actions", step),
            "real": at(real, "states", step),
            "imagined": at(imagined, "states", step),
            "terminated": bool(real.terminal[step, 0]) if step < real.steps else None,
            "terminal_probability": at(imagined, "terminal", step),
            "reward": at(real, "rewards", step),
            "imagined_action": at(imagined, "actions", step),
            "imagined_reward": at(imagined, "rewards", step),
        }
        for step in range(pair.steps)
    ]


def step_rows(pair: Pair) -> list[list[Any]]:
    """The same as a flat table under a header, from the start state on."""
    names = [
        f"{part}{variable.name}".replace(" ", "_")
        for variable in pair.task.variables
        for part in (("cos ", "sin ") if variable.circular else ("",))
    ]
    others = ["action", "imagined_action", "reward", "imagined_reward", "terminated", "terminal_probability"]
    start, nothing = pair.real.states[0, 0].tolist(), [None] * len(names)
    return [
        ["step", *(f"{world}_{name}" for world in ("real", "imagined") for name in names), *others],
        [0, *start, *start, *[None] * len(others)],
        *(
            [step, *(record["real"] or nothing), *(record["imagined"] or nothing), *(record[name] for name in others)]
            for step, record in enumerate(step_records(pair), 1)
        ),
    ]
