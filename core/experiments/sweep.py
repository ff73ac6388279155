"""Methods that differ in one number, and so can be plotted against it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..parts.kinds import is_part_item, shortened
from ..recipes import recipe_settings
from ..settings import Value
from ..tasks import known_tasks
from .methods import Method
from .results import Result


class Sweep(NamedTuple):
    setting: str
    lines: dict[str, dict[float, Method]]  # by recipe and parts: each value's method, from the lowest value


def sweep_of(methods: Sequence[Method]) -> Sweep | None:
    """None unless every recipe has several values of the same setting, and no other difference."""
    groups: dict[str, list[Method]] = {}
    for method in methods:
        first = method.runs[0]
        groups.setdefault(" ".join(shortened([first.recipe, *filter(is_part_item, first.changes)])), []).append(method)
    varying = {name for group in groups.values() for name in _varying(group)}
    if len(varying) != 1 or len({method.runs[0].task for method in methods}) > 1 or "after" in varying:
        return None
    (setting,) = varying
    values: dict[Method, Any] = {method: values_of(method.runs[0]).get(setting) for method in methods}
    numbers = {method: float(x) for method, x in values.items() if type(x) in (int, float) and abs(x) < 1e15}
    lines = {name: {numbers[m]: m for m in group if m in numbers} for name, group in groups.items()}
    if not all(2 <= len(lines[name]) == len(group) for name, group in groups.items()):
        return None
    return Sweep(setting, {name: dict(sorted(line.items())) for name, line in lines.items()})


def values_of(result: Result) -> dict[str, Value]:
    """Every setting and physical constant at its run's end, and the hashes of any own parts."""
    task = known_tasks().get(result.task)
    values: dict[str, Value] = {
        **dict(recipe_settings(result.recipe, result.task)),
        **(task.physics({}) if task else {}),
    }
    named = [item for item in result.method.split() if item.partition("=")[0] in values]
    for item in [*named, *result.changes]:  # a value that was usual in its day is only in the label
        name, _, text = item.partition("=")
        values[name] = text
        with suppress(ValueError):
            values[name] = text if is_part_item(item) else json.loads(text)
    return values


def _varying(group: Sequence[Method]) -> set[str]:
    values = [values_of(method.runs[0]) for method in group]
    return {name for each in values for name in each if any(other.get(name) != each[name] for other in values)}
