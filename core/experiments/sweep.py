"""Methods that differ in a number, and so can be plotted against it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..parts.kinds import is_part_item, shortened
from ..recipes import recipe_settings
from ..settings import Value
from ..spec import as_items
from ..tasks import known_tasks
from .methods import Method
from .results import LOGGED, Result


class Sweep(NamedTuple):
    setting: str
    lines: dict[str, dict[float, Method]]  # by recipe, parts and other settings: each value's method, from the lowest


def sweep_of(methods: Sequence[Method]) -> Sweep | None:
    """Against the setting with most values. None unless each line would have several of them, and nothing else."""
    if len({method.runs[0].task for method in methods}) > 1 or any(m.runs[0].recipe == LOGGED for m in methods):
        return None
    values: dict[Method, dict[str, Any]] = {method: values_of(method.runs[0]) for method in methods}
    recipes = {m: [m.runs[0].recipe, *filter(is_part_item, m.runs[0].changes)] for m in methods}
    alike = [(values[one], values[other]) for one in methods for other in methods if recipes[one] == recipes[other]]
    varying = sorted({name for one, other in alike for name in one if one[name] != other.get(name)})
    numbers = [name for name in varying if all(_is_number(each.get(name)) for each in values.values())]
    if not numbers or "after" in varying:
        return None
    setting = max(numbers, key=lambda name: len({each[name] for each in values.values()}))
    if any(name and f"{setting}=" not in name for name in (method.runs[0].name for method in methods)):
        return None  # methods that were named one by one are rivals, and not points on a line
    lines: dict[str, dict[float, Method]] = {}
    for method, own in values.items():
        others = as_items({name: own[name] for name in varying if name != setting and name in own})
        lines.setdefault(" ".join(shortened([*recipes[method], *others])), {})[float(own[setting])] = method
    if min(sizes := list(map(len, lines.values()))) < 2 or sum(sizes) < len(methods):
        return None
    return Sweep(setting, {name: dict(sorted(line.items())) for name, line in lines.items()})


def values_of(result: Result) -> dict[str, Value]:
    """Every setting and physical constant at its run's end, and the hashes of any own parts."""
    task = known_tasks().get(result.task)
    values: dict[str, Value] = {
        **({} if result.recipe == LOGGED else dict(recipe_settings(result.recipe, result.task))),
        **(task.physics({}) if task else {}),
    }
    for item in [*result.method.split()[1:], *result.changes]:  # a value that was usual in its day is only in the label
        name, equals, text = item.partition("=")
        if equals and name.isidentifier():
            values[name] = text
            with suppress(ValueError, RecursionError):
                values[name] = text if is_part_item(item) or name == "task_code" else json.loads(text)
    values.pop("budget", None)  # it is there as max_steps
    return values


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e15
