"""What to compare, as people type it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..errors import InputError, quoted
from ..spec import MAX_TEXT, Spec, as_items, assignments, words
from ..tasks.task import Task

MAX_SEEDS = 1000
MOST_METHODS = 8


@dataclass(frozen=True)
class Trial:
    """One seed of one method."""

    method: str  # its recipe, and every setting that was named, even at its usual value
    spec: Spec


def parse_seeds(text: str, most: int = MAX_SEEDS) -> list[int]:
    """`0-19`, `3`, or `0-4, 10`, in order and without repeats."""
    seeds: dict[int, None] = {}
    for part in re.split(r"[,;\s]+", re.sub(r"\s*[-\u2013]\s*", "-", _short(text).strip(", \t\r\n"))):
        match = re.fullmatch(r"([0-9]{1,10})(?:-([0-9]{1,10}))?", part)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise InputError(f"Seeds look like 0-19 or 1,4,7, not {quoted(text)}.")
        seeds |= dict.fromkeys(range(int(match[1]), int(match[2] or match[1]) + 1)[: most + 1])
        if len(seeds) > most:
            raise InputError(f"At most {most} seeds can be compared at once.")
    return list(seeds)


def parse_methods(text: str) -> list[list[str]]:
    """Methods are one a line, or between semicolons: a recipe, then `NAME=VALUE` changes."""
    lines = [line for line in map(words, re.split(r"[;\r\n]", _short(text))) if line]
    if not 1 <= len(lines) <= MOST_METHODS:
        raise InputError(f"Compare from 1 to {MOST_METHODS} methods.")
    return lines


def trials(task: Task, methods: Iterable[Sequence[str]], seeds: Sequence[int]) -> list[Trial]:
    """Method by method, and within each seed by seed."""
    specs = {}
    for recipe, *items in methods:
        named = assignments(task, items)
        spec = Spec.of(recipe, max(seeds), task, named)
        chosen = {name: value for name, value in spec.values(spec.stages[0]).items() if name in named}
        specs[" ".join([spec.recipe, *as_items(chosen)])] = spec
    return [Trial(method, replace(spec, seed=seed)) for method, spec in specs.items() for seed in seeds]


def _short(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"That is over the limit of {MAX_TEXT} characters.")
    return text
