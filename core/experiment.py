"""Many seeds, in parallel."""

import re
from collections.abc import Iterator, Sequence

from core.errors import InputError, quoted
from core.results import Result
from core.run import Run
from core.spec import Spec, sort_changes, words
from core.tasks import find_task, load_task

MAX_SEEDS = 1000
MOST_METHODS = 8


def parse_seeds(text: str, most: int = MAX_SEEDS) -> list[int]:
    """`0-19`, `3`, or `0-4, 10`, in order and without repeats."""
    seeds: dict[int, None] = {}
    for part in re.split(r"[,;\s]+", re.sub(r"\s*[-\u2013]\s*", "-", text[:4000].strip(", \t\r\n"))):
        match = re.fullmatch(r"([0-9]{1,10})(?:-([0-9]{1,10}))?", part)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise InputError(f"Seeds look like 0-19 or 1,4,7, not {quoted(text)}.")
        seeds |= dict.fromkeys(range(int(match[1]), int(match[2] or match[1]) + 1)[: most + 1])
        if len(seeds) > most:
            raise InputError(f"At most {most} seeds can be compared at once.")
    return list(seeds)


def parse_comparison(task: str, methods: str, seeds: str, most: int) -> list[Spec]:
    """Methods are one a line, or between semicolons: a recipe, then `NAME=VALUE` changes."""
    lines = [line for line in map(words, re.split(r"[;\r\n]", methods[:4000])) if line]
    if not 1 <= len(lines) <= MOST_METHODS:
        raise InputError(f"Compare from 1 to {MOST_METHODS} methods.")
    changes = [(recipe, sort_changes(find_task(task), items)) for recipe, *items in lines]
    specs = (Spec.of(recipe, seed, task, *changed) for seed in parse_seeds(seeds, most) for recipe, changed in changes)
    return list({spec.text: spec for spec in specs}.values())


def run_all(specs: Sequence[Spec], jobs: int = -1) -> Iterator[Result]:
    """Train every spec, yielding results in order. `jobs=-1` uses every core."""
    from joblib import Parallel, delayed

    yield from Parallel(jobs, return_as="generator")(delayed(_result)(spec.task.name, spec.text) for spec in specs)


def _result(task: str, spec: str) -> Result:
    from core.training import trained

    load_task(task)  # a worker starts out knowing only the built-in tasks
    return Result.of(trained(Run(Spec.parse(spec))))
