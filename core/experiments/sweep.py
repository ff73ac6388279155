"""Methods that differ in one number, and so can be plotted against it."""

from collections.abc import Sequence
from typing import NamedTuple

from ..parts.kinds import is_part_item, shortened
from ..recipes import recipe_settings
from ..tasks import known_tasks
from .methods import Method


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
    try:
        lines = {name: {float(_values(m)[setting]): m for m in group} for name, group in groups.items()}
    except (KeyError, ValueError):  # true and false are not numbers
        return None
    if any(not 2 <= len(lines[name]) == len(group) for name, group in groups.items()):
        return None
    if not all(abs(value) < 1e15 for line in lines.values() for value in line):
        return None
    return Sweep(setting, {name: dict(sorted(line.items())) for name, line in lines.items()})


def _values(method: Method) -> dict[str, str]:
    first = method.runs[0]
    task = known_tasks().get(first.task)
    usual = {**dict(recipe_settings(first.recipe)), **(task.physics({}) if task else {})}
    changed = {name: value for name, _, value in (item.partition("=") for item in first.changes)}
    return {name: str(value).lower() for name, value in usual.items()} | changed


def _varying(group: Sequence[Method]) -> set[str]:
    values = [_values(method) for method in group]
    return {name for each in values for name in each if len({other.get(name) for other in values}) > 1}
