"""Everything that decides a run: task, recipe, seed, settings, physics, and changes along the way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from core.errors import InputError, pick, quoted
from core.recipes import RECIPES, recipe_settings
from core.settings import STRUCTURAL, Settings, Value
from core.tasks import find_task
from core.tasks.task import Task

MAX_SEED = 2**32 - 1
MAX_FORKS = 8


@dataclass(frozen=True)
class Stage:
    """The settings and physics in force from the end of real episode `after`."""

    after: int
    settings: Settings
    physics: dict[str, float] = field(default_factory=dict)  # only what differs from the task's own


@dataclass(frozen=True)
class Spec:
    task: Task
    recipe: str
    seed: int
    stages: tuple[Stage, ...]

    @staticmethod
    def of(
        recipe: str = "paper",
        seed: int = 0,
        task: str = "cartpole",
        settings: Mapping[str, Value] | None = None,
        physics: Mapping[str, Value] | None = None,
    ) -> "Spec":
        found, recipe = find_task(task), pick("recipe", recipe, RECIPES)
        if not 0 <= seed <= MAX_SEED:
            raise InputError(f"A seed is a whole number from 0 to {MAX_SEED}.")
        chosen = recipe_settings(recipe, found).changed(settings or {})
        return Spec(found, recipe, seed, (Stage(0, chosen, checked_physics(found, physics or {})),))

    def fork(
        self, after: int, settings: Mapping[str, Value] | None = None, physics: Mapping[str, Value] | None = None
    ) -> "Spec":
        """The same run up to real episode `after`, and a changed one from there."""
        if not 1 <= after <= 5000:
            raise InputError("A fork comes after a real episode from 1 to 5000.")
        now = self.stage(after + 1)
        changed = now.settings.changed(settings or {})
        for name in set(changed.difference(now.settings)) & set(STRUCTURAL):
            raise InputError(f"A fork cannot change {name}: the weights learned so far depend on it.")
        kept = tuple(stage for stage in self.stages if stage.after < after)
        if len(kept) > MAX_FORKS:
            raise InputError(f"A run can be forked at most {MAX_FORKS} times.")
        stage = Stage(after, changed, checked_physics(self.task, {**now.physics, **(physics or {})}))
        return replace(self, stages=(*kept, stage))

    def stage(self, episode: int) -> Stage:
        """What is in force during a real episode, counted from 1."""
        return next((stage for stage in reversed(self.stages) if stage.after < episode), self.stages[0])

    @property
    def parent(self) -> "Spec | None":
        return replace(self, stages=self.stages[:-1]) if len(self.stages) > 1 else None

    @property
    def truths(self) -> frozenset[str]:
        return frozenset().union(*(stage.settings.truths for stage in self.stages))

    @property
    def last_physics_change(self) -> int:
        pairs = zip(self.stages, self.stages[1:], strict=False)
        return max((new.after for old, new in pairs if new.physics != old.physics), default=0)

    def solved_by(self, returns: Sequence[float]) -> bool:
        # Episodes under other physics say nothing about whether this task is solved.
        return self.task.solved_by(returns[self.last_physics_change :])

    def is_over(self, returns: Sequence[float]) -> bool:
        """Whether training ends after the real episodes with these returns."""
        settings = self.stages[-1].settings
        return len(returns) >= settings.max_episodes or (settings.stop_when_solved and self.solved_by(returns))

    def changes(self) -> list[str]:
        """How this differs from its recipe, as `NAME=VALUE` and `after=EPISODE` items."""
        items, previous = [], Stage(0, recipe_settings(self.recipe, self.task))
        for stage in self.stages:
            before, now = self.task.physics(previous.physics), self.task.physics(stage.physics)
            changed = stage.settings.difference(previous.settings)
            changed |= {name: value for name, value in now.items() if value != before[name]}
            items += [f"after={stage.after}"] if stage.after else []
            items += [f"{name}={str(value).lower()}" for name, value in changed.items()]
            previous = stage
        return items

    @property
    def text(self) -> str:
        """One line that `parse` turns back into this spec: `cartpole,fast,3,k=4,after=20,length=1.0`."""
        return ",".join([self.task.name, self.recipe, str(self.seed), *self.changes()])

    @staticmethod
    def parse(text: str) -> "Spec":
        items = words(text[:4001])
        if len(items) < 3 or len(text) > 4000:
            raise InputError(f"{quoted(text)} does not describe a run as task,recipe,seed.")
        task = find_task(items[0])
        groups: list[tuple[int, list[str]]] = [(0, [])]
        for item in items[3:]:
            if item.strip().lower().startswith("after="):
                groups.append((whole_number("after", item.partition("=")[2]), []))
            else:
                groups[-1][1].append(item)
        spec = Spec.of(items[1], whole_number("seed", items[2]), task.name, *sort_changes(task, groups[0][1]))
        for after, changes in groups[1:]:
            spec = spec.fork(after, *sort_changes(task, changes))
        return spec


def words(text: str) -> list[str]:
    """Items as typed: between commas or spaces, with any spaces around an equals sign."""
    return "=".join(part.strip() for part in text.split("=")).replace(",", " ").split()


def whole_number(name: str, text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise InputError(f"{name} must be a whole number, not {quoted(text)}.") from None


def assignments(items: Iterable[str]) -> dict[str, Value]:
    """`NAME=VALUE` items as a mapping; the last of a repeated name wins."""
    found: dict[str, Value] = {}
    for item in items:
        name, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"Expected NAME=VALUE, not {quoted(item)}.")
        found[name.strip()] = value
    return found


def sort_changes(task: Task, items: Iterable[str]) -> tuple[dict[str, Value], dict[str, Value]]:
    """Mixed `NAME=VALUE` items as (settings, physics)."""
    known = [*Settings.model_fields, *task.constants]
    named = {pick("setting", name, known): value for name, value in assignments(items).items()}
    physics = {name: named.pop(name) for name in task.constants if name in named}
    return named, physics


def checked_physics(task: Task, typed: Mapping[str, Value]) -> dict[str, float]:
    physics = {}
    for typed_name, typed_value in typed.items():
        name = pick("physical constant", typed_name, task.constants)
        _, low, high, _ = task.constants[name]
        try:
            physics[name] = float(typed_value)
        except ValueError:
            raise InputError(f"{name} must be a number, not {quoted(typed_value)}.") from None
        if not low <= physics[name] <= high:
            raise InputError(f"{name} must be from {low:g} to {high:g}, not {quoted(typed_value)}.")
    return {name: value for name, value in physics.items() if value != task.constants[name].default}
