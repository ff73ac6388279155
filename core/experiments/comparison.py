"""What to compare, as people type it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice, pairwise, product

from ..errors import InputError, one_line, quoted
from ..parts.kinds import Digests, part_items, split_parts
from ..recipes import RECIPES, ignored_by
from ..run import Run
from ..settings import MAX_EPISODES
from ..spec import MAX_TEXT, Spec, as_items, assignments, whole_number, words
from ..tasks import code_items, find_task, split_code
from ..tasks.task import Task
from .results import MAX_NAME, Result

MAX_SEEDS = 1000
MOST_METHODS = 12
NAME, BUDGET = "as=", "budget="  # items of a method that are not settings


@dataclass(frozen=True)
class Trial:
    """One seed of one method."""

    method: str  # its recipe, and every setting that was named, even at its usual value
    spec: Spec
    name: str = ""
    budget: int | None = None

    def result(self, run: Run) -> Result:
        return Result.of(run, self.method).within(self.budget, run).model_copy(update={"name": self.name})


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


def parse_methods(text: str, shared: Iterable[str] = ()) -> list[list[str]]:
    """Each is a recipe, its `NAME=VALUE` changes, and those in `shared`. `NAME=1,5,25` makes one for each value.

    A line may begin with a name and a colon, as in `Ours: fast`.
    """
    methods: list[list[str]] = []
    for name, _, typed in (line.rpartition(":") for line in re.split(r"[;\r\n]", _short(text))):
        line, first = words(typed), len(methods)
        if name.strip() and not line:
            raise InputError(f"The name {quoted(name.strip())} needs a recipe after its colon.")
        starts = [index for index, word in enumerate(line) if not index or word.lower().replace("_", "-") in RECIPES]
        for start, end in pairwise([*starts, len(line)]):
            recipe, *changes = line[start:end]
            choices = [*_choices(changes), *(choice for item in shared for choice in _choices(words(_short(item))))]
            methods += [[recipe, *chosen] for chosen in islice(product(*choices), MOST_METHODS + 1 - len(methods))]
        if name.strip():  # Methods that share a name are told apart by what differs.
            named = methods[first:]
            own = [[word for word in method if not all(word in other for other in named)] for method in named]
            methods[first:] = [[*m, NAME + " ".join([*name.split(), *w])] for m, w in zip(named, own, strict=True)]
    if not 1 <= len(methods) <= MOST_METHODS:
        raise InputError(f"Compare from 1 to {MOST_METHODS} methods. Each combination of values is one.")
    return methods


def as_typed(method: Sequence[str]) -> str:
    """One line that `parse_methods` turns back into this method."""
    name, items = _split(method, NAME)
    return f"{name}: {' '.join(items)}" if name else " ".join(items)


def _split(items: Sequence[str], prefix: str) -> tuple[str | None, list[str]]:
    """The value of the item with this prefix, if there is one, and the other items."""
    values = list(dict.fromkeys(item[len(prefix) :] for item in items if item.lower().startswith(prefix)))
    if values[1:]:
        raise InputError(f"A method has both {quoted(prefix + values[0])} and {quoted(prefix + values[1])}. Keep one.")
    return values[0] if values else None, [item for item in items if not item.lower().startswith(prefix)]


def _choices(typed: Sequence[str]) -> list[list[str]]:
    """For each setting, a `NAME=VALUE` item for each of its values."""
    choices: list[list[str]] = []
    for word in typed:
        if "=" in word:
            choices.append([word])
        elif not choices:
            raise InputError(f"Expected NAME=VALUE, not {quoted(word)}. The recipes are: {', '.join(RECIPES)}.")
        elif re.match(r"0[0-9]", word):
            raise InputError(
                f"{quoted(f'{choices[-1][-1]},{word}')} could be one number or two. "
                "Write numbers as 1000 or 0.05, and keep commas for between values."
            )
        else:
            choices[-1].append(f"{choices[-1][0].partition('=')[0]}={word}")
    return choices


def trials(
    task: Task, methods: Iterable[Sequence[str]], seeds: Sequence[int], offered: Digests | None = None
) -> list[Trial]:
    """Method by method, and within each seed by seed. Each has the parts `offered`, unless it says `parts=stock`."""
    found = {}
    for recipe, *typed in methods:
        parts, items = split_parts(typed, offered)
        code, items = split_code(items)
        name, items = _split(items, NAME)
        steps, items = _split(items, BUDGET)
        version, budget = find_task(task.name, code) if code else task, None if steps is None else _budget(task, steps)
        named = assignments(version, items)
        if budget and "max_steps" in named:
            raise InputError("A budget sets max_steps itself. Give only one of the two.")
        spent = {"max_steps": budget, "max_episodes": MAX_EPISODES, "stop_when_solved": False} if budget else {}
        spec = Spec.of(recipe, max(seeds), version, spent | named).with_parts(parts)
        chosen = as_items({name: value for name, value in spec.values(spec.stages[0]).items() if name in named})
        label = [
            spec.recipe,
            *code_items(spec.task),
            *part_items(spec.parts),
            *chosen,
            *[f"{BUDGET}{budget}"] * bool(budget),
        ]
        found[" ".join(label)] = Trial(" ".join(label), spec, one_line(name or "", MAX_NAME), budget)
    _refuse_idle_sweeps(trial.spec for trial in found.values())
    names = [trial.name for trial in found.values() if trial.name]
    for name in {name for name in names if names.count(name) > 1}:
        raise InputError(f"Two methods are called {quoted(name)}. Give each a name of its own.")
    return [replace(trial, spec=replace(trial.spec, seed=seed)) for trial in found.values() for seed in seeds]


def _budget(task: Task, typed: str) -> int:
    if (budget := whole_number("A budget", typed)) < task.time_limit:
        raise InputError(f"A budget must allow one whole episode, so on {task.name} it is at least {task.time_limit}.")
    return budget


def _refuse_idle_sweeps(specs: Iterable[Spec]) -> None:
    """Two methods that differ only in settings that neither uses would be the same run under two names."""
    for one, other in combinations(specs, 2):
        first, second = one.stages[0], other.stages[0]
        differing = set(one.difference(first, second))
        alike = (one.recipe, one.parts, one.task) == (other.recipe, other.parts, other.task)
        if (
            alike
            and differing
            and differing <= ignored_by(one.recipe, first.settings) & ignored_by(one.recipe, second.settings)
        ):
            raise InputError(
                f"{' and '.join(sorted(differing))} would have no effect on recipe {one.recipe} with these settings, "
                f"so each value would give the same run. `dreampole settings --recipe {one.recipe}` lists what does."
            )


def _short(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"That is over the limit of {MAX_TEXT} characters.")
    return text
