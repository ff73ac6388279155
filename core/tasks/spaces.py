"""Gymnasium's spaces as a task's variables and actions."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from ..errors import InputError, one_line, quoted
from .images import is_image
from .task import MAX_ACTIONS, MAX_STATE_SIZE, Variable

MAX_NAME = 60
LARGEST_WHOLE = 2**24  # states are float32, in which larger whole numbers run together


def check_observations(gym_id: str, space: Any) -> None:
    """Refuse what cannot be a vector of modest size, before anything that large is built."""
    for _, part in _leaves(space, ""):
        if is_image(part):
            raise InputError(
                f"{gym_id} observes an image, of shape {part.shape}, among other things. "
                "Observe either the image alone, or numbers alone."
            )
    if not space.is_np_flattenable:
        raise InputError(f"{gym_id} observes {quoted(space)}, which Gymnasium cannot flatten into a vector.")
    if (size := spaces.flatdim(space)) > MAX_STATE_SIZE:
        raise InputError(f"{gym_id} has {size} observations once flattened; the limit is {MAX_STATE_SIZE}.")


def as_whole_numbers(space: Any) -> Any:
    """A `Box` of integers, in place of discrete observations that are too many for a column each. Otherwise None."""
    parts = [part for _, part in _leaves(space, "")]
    if not all(isinstance(part, spaces.Discrete | spaces.MultiDiscrete) for part in parts):
        return None
    lows = np.concatenate([np.ravel(part.start) for part in parts])
    counts = np.concatenate([np.ravel(part.n if isinstance(part, spaces.Discrete) else part.nvec) for part in parts])
    exact = np.abs([lows, lows + counts]).max() <= LARGEST_WHOLE
    return spaces.Box(lows, lows + counts - 1, dtype=np.int64) if counts.sum() > MAX_STATE_SIZE and exact else None


def whole_numbers(space: Any, observation: Any) -> Any:
    """An observation of such a space, as one of its `Box`."""
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        return np.ravel(observation)
    parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
    return np.concatenate([whole_numbers(part, observation[key]) for key, part in parts])


def variables_of(space: Any) -> list[Variable]:
    """In the order of Gymnasium's `flatten`."""
    return [variable for name, part in _leaves(space, "") for variable in _variables(name or "observation", part)]


def _leaves(space: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        for key, part in parts:
            yield from _leaves(part, f"{name or 'observation'} {key}" if isinstance(key, int) else f"{name} {key}")
    else:
        yield one_line(name, MAX_NAME).strip(), space


def _variables(name: str, space: Any) -> list[Variable]:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        lows = np.ravel(space.start)
        highs = lows + np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1
        kind = {"one_hot": True}
    elif np.issubdtype((flat := spaces.flatten_space(space)).dtype, np.floating):
        lows, highs = np.full((2, spaces.flatdim(space)), [[-math.inf], [math.inf]])
        kind = {}
    else:
        lows, highs, kind = flat.low, flat.high, {"whole": True}  # type: ignore[union-attr]
    names = [f"{name} {index}" for index in range(len(lows))] if space.shape else [name] * len(lows)
    tolerance = 0.5 if kind else math.inf
    return [
        Variable(own, "", float(low), float(high), tolerance, **kind)
        for own, low, high in zip(names, lows, highs, strict=True)
    ]


def action_bounds_of(gym_id: str, space: Any) -> list[tuple[float, float]] | None:
    """None for discrete actions."""
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return None
    if not (isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.floating)):
        raise InputError(
            f"{gym_id} takes actions from {quoted(space)}. "
            "Dreampole needs Discrete, MultiDiscrete, MultiBinary, or a Box of floats."
        )
    if space.low.size > MAX_ACTIONS:
        raise InputError(f"{gym_id} has {space.low.size} actions; the limit is from 1 to {MAX_ACTIONS}.")
    if not (np.maximum(-space.low, space.high) < 1e12).all() or not (space.low < space.high).all():
        raise InputError(f"{gym_id} takes actions from {quoted(space)}. Each needs finite bounds, with low < high.")
    return list(zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True))


def choices_of(gym_id: str, space: Any) -> list[Any]:
    """Every action of a discrete space. Where an action has several parts, each combination is one."""
    is_binary = isinstance(space, spaces.MultiBinary)
    counts = np.full(space.shape, 2) if is_binary else np.asarray(space.n if space.shape == () else space.nvec)
    if (count := math.prod(counts.ravel().tolist())) > MAX_ACTIONS:
        many = f"{count if count < 10**9 else 'too many'} actions" + ", counting each combination" * bool(space.shape)
        raise InputError(f"{gym_id} has {many}; the limit is from 1 to {MAX_ACTIONS}.")
    if not space.shape:
        return list(range(space.start, space.start + count))
    lowest = 0 if is_binary else space.start
    return [(np.reshape(parts, space.shape) + lowest).astype(space.dtype) for parts in np.ndindex(*counts.ravel())]


def action_names_of(gym_id: str, space: Any) -> list[str]:
    if isinstance(space, spaces.Box):
        return [f"action {index}" for index in range(space.low.size)]
    choices = enumerate(choices_of(gym_id, space))
    return [f"action {' '.join(map(str, choice.ravel())) if space.shape else index}" for index, choice in choices]
