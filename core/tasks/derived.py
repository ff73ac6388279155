"""Tasks that are another task seen in another way: with a memory of the last step, or through an encoder."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ..errors import InputError
from ..rl.extensions.encoder import Encoded, Encoder
from ..rl.extensions.memory import Remembering
from .shapes import Scene
from .task import MAX_STATE_SIZE, Task, Variable

LATENT_TOLERANCE = 0.5  # a latent number has a spread of 1
UNSETTABLE: dict[str, Any] = {"set_state": None, "many_at_once": None}


def _changes(variable: Variable) -> list[Variable]:
    name = f"change in {variable.name}"
    if variable.columns == 1:
        return [Variable(name, variable.unit, -math.inf, math.inf, shown=variable.shown)]
    columns = ("cosine", "sine") if variable.circular else range(variable.columns)
    return [Variable(f"{name} ({column})", "", -math.inf, math.inf) for column in columns]


def _scene_of_the_first(count: int, scene: Scene) -> Scene:
    """A scene knows only the variables that were observed."""
    close_up = scene.close_up
    return replace(
        scene,
        draw=lambda state, action, physics: scene.draw(state[:count], action, physics),
        close_up=close_up and (lambda state, physics: close_up(state[:count], physics)),
    )


@lru_cache(maxsize=32)  # so that two runs of one task have the same object
def with_memory(task: Task) -> Task:
    """Its state is that of `core.rl.extensions.memory`."""
    if task.memory:
        return task
    if (size := 2 * task.state_size + len(task.actions)) > MAX_STATE_SIZE:
        raise InputError(f"With memory, a state of {task.name} has {size} numbers; the limit is {MAX_STATE_SIZE}.")
    count, name_ending = len(task.variables), task.name_ending
    changes = [change for variable in task.variables for change in _changes(variable)]
    last_action = [Variable(f"last {name}", "", -1, 1) for name in task.actions]
    if not task.action_bounds:
        last_action = [Variable("last action", "", 0, len(task.actions) - 1, one_hot=True)]
    return replace(
        task,
        variables=[*task.variables, *changes, *last_action],
        scene=task.scene and _scene_of_the_first(count, task.scene),
        name_ending=name_ending and (lambda state: name_ending(state[:count])),
        memory=True,
        source=task,
        perceive=lambda world, _: Remembering(world, task.action_space),
        **UNSETTABLE,
    )


def in_latent_space(task: Task, encoder: Encoder, memory: bool) -> Task:
    """A task of frames, as its agent and world model know it."""
    numbers = range(1, len(encoder.offset) + 1)
    latent = replace(
        task,
        variables=[Variable(f"latent {number}", "", -math.inf, math.inf, LATENT_TOLERANCE) for number in numbers],
        featured=len(numbers) - 1,  # the one that shows highest in the frame
        channels=0,
        source=task,
        perceive=lambda world, _: Encoded(world, encoder),
        **UNSETTABLE,
    )
    return with_memory.__wrapped__(latent) if memory else latent
