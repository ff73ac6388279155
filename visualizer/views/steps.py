"""A pair of episodes step by step: for `dreampole rollout` and CSV."""

from typing import Any

import numpy as np

from core.analysis.pairing import Pair
from core.rl.rollout import Episodes


def step_records(pair: Pair) -> list[dict[str, Any]]:
    """States are those after the step, in the environment's own units. A world that has ended has None."""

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
    """A header, then Watch's table at each step: its units, and the action that is about to be taken."""
    task, length = pair.task, pair.steps + 1
    shown = np.array([variable.shown for variable in task.variables])
    tables = [task.read(world.states[:, 0]) * shown for world in (pair.real, pair.imagined)] + [pair.errors * shown]

    def column(values: np.ndarray, first: int = 0) -> list[Any]:
        cells: list[Any] = [None] * first + values.tolist()
        return cells + [None] * (length - len(cells))

    columns = {"step": list(range(length))}
    for prefix, table in zip(("real", "imagined", "error"), tables, strict=True):
        for index, variable in enumerate(task.variables):
            name = "_".join(
                f"{prefix} {variable.name} {variable.unit.replace('°', 'deg').replace('/', ' per ')}".split()
            )
            columns[f"{name}_{index}" if name in columns else name] = column(table[:, index])
    for name, world in (("action", pair.real), ("imagined_action", pair.imagined)):
        actions = world.actions.reshape(world.steps, -1).T
        columns |= {f"{name}_{i}" if len(actions) > 1 else name: column(values) for i, values in enumerate(actions)}
    columns |= {
        "reward": column(pair.real.rewards[:, 0], 1),
        "imagined_reward": column(pair.imagined.rewards[:, 0], 1),
        "terminated": column(pair.real.terminal[:, 0] > 0, 1),
        "terminal_probability": column(pair.imagined.terminal[:, 0], 1),
    }
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]
