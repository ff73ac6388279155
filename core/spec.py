"""Everything that decides a run: task, recipe, seed, settings, physics, and changes along the way."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from .errors import InputError, pick, quoted
from .parts.kinds import KINDS, Digests, part_items, split_parts
from .parts.loading import Parts, load_parts
from .recipes import DYNA_Q, LATENT, OFF_POLICY, RECIPES, recipe_settings, settings_of, usual_recipe
from .settings import (
    MAX_EPISODES,
    MAX_FORKS,
    MAX_SEED,
    MOST_PLANNING_UPDATES,
    OF_FRAMES,
    OUTPUTS,
    RETIRED,
    STRUCTURAL,
    Settings,
    Value,
    by_name,
)
from .tasks import code_items, find_task, load_task, split_code
from .tasks.derived import with_memory
from .tasks.physics import changed_physics, named_physics
from .tasks.task import Task

if TYPE_CHECKING:
    from .tasks import TaskLike

MAX_TEXT = 4000
MOST_ACTIVATIONS = 10_000_000
STOCK_ONLY = {"robust_beyond": "model_loss"}  # settings, and the parts that read them


@dataclass(frozen=True)
class Stage:
    """The settings and physics in force from the end of real episode `after`."""

    after: int
    settings: Settings
    physics: dict[str, Any] = field(default_factory=dict)  # only what differs from the task's own
    retired: dict[str, Value] = field(default_factory=dict)  # settings that only the release that trained it had


@dataclass(frozen=True)
class Spec:
    task: Task
    recipe: str
    seed: int
    stages: tuple[Stage, ...]
    parts: dict[str, str] = field(default_factory=dict)  # a learner's own, each as the hash of its source

    @staticmethod
    def of(
        recipe: str | None = None,
        seed: int = 0,
        task: TaskLike = "cartpole",
        settings: Mapping[str, Value] | None = None,
        physics: Mapping[str, Value] | None = None,
        parts: Parts | None = None,
    ) -> Spec:
        """`task` and `parts` are what `--task` and `--parts` take, or objects. `parse` never imports; this may."""
        found, preset = (loaded := load_task(task)).stands_for or (loaded, {})
        recipe = usual_recipe(found) if recipe is None else pick("recipe", recipe, RECIPES)
        seed = whole_number("A seed", str(seed))
        if not 0 <= seed <= MAX_SEED:
            raise InputError(f"A seed is a whole number from 0 to {MAX_SEED}.")
        stage = _changed(found, Stage(0, recipe_settings(recipe, found.name), dict(preset)), 0, settings, physics)
        found = with_memory(found) if stage.settings.memory and not found.channels else found
        return Spec(found, recipe, seed, (stage,)).with_parts({} if parts is None else load_parts(parts))

    def __repr__(self) -> str:
        return f"<Spec {self.text}>"

    def with_parts(self, digests: Digests) -> Spec:
        """It takes those that its algorithm has a place for."""
        used = {kind: label for kind, label in digests.items() if uses(self.recipe, kind)}
        return replace(self, parts=used)._checked()

    def fork(
        self, after: int, settings: Mapping[str, Value] | None = None, physics: Mapping[str, Value] | None = None
    ) -> Spec:
        """The same run up to real episode `after`, and a changed one from there."""
        if not 1 <= after <= MAX_EPISODES:
            raise InputError(f"A fork comes after a real episode from 1 to {MAX_EPISODES}.")
        self.check_trainable()
        now = self.stage(after + 1)
        stage = _changed(self.task, now, after, settings, physics)
        for name in set(stage.settings.difference(now.settings)) & set(STRUCTURAL):
            raise InputError(f"A fork cannot change {name}: the weights learned so far depend on it.")
        kept = tuple(earlier for earlier in self.stages if earlier.after < after)
        if len(kept) > MAX_FORKS:
            raise InputError(f"A run can be forked at most {MAX_FORKS} times.")
        return replace(self, stages=(*kept, stage))._checked()

    def _checked(self) -> Spec:
        """Refuse settings that contradict each other."""
        settings = self.stages[-1].settings
        changed = set(settings.difference(recipe_settings(self.recipe, self.task.name)))
        for name in sorted(changed - set(settings_of(self.recipe))):
            raise InputError(
                f"Recipe {self.recipe} has no {name}. `dreampole settings --recipe {self.recipe}` lists its own."
            )
        if self.task.channels and self.recipe != LATENT:
            raise InputError(f"{self.task.name} observes images, and only recipe {LATENT} can learn from those.")
        for name in sorted(changed & set(OF_FRAMES) if not self.task.channels else ()):
            raise InputError(f"{self.task.name} observes numbers, not images, so {name} would have no effect.")
        if self.recipe == DYNA_Q:
            return self._checked_for_tables()
        if self.task.physics(self.stages[-1].physics).get("change_after") and self.task.maze:
            raise InputError(
                f"Only recipe {DYNA_Q} can show a maze whose walls change. Use that, or set change_after=0."
            )
        for name in changed & set(STOCK_ONLY):
            if (kind := STOCK_ONLY[name]) in self.parts:
                raise InputError(f"{name} is a setting of the stock {kind}, so it would have no effect on yours.")
        if self.recipe in OFF_POLICY:
            return self._checked_for_off_policy()
        if settings.memory and settings.trains_agent and not settings.normalise:
            raise InputError(
                "A change in one step is too small for the agent to notice, so memory needs normalise=true."
            )
        self._check_memory()
        self._check_search()
        if settings.replay and settings.truths:
            raise InputError("replay trains on old real episodes and uses no model, so it takes no true_* setting.")
        if (settings.pessimism or settings.curiosity) and settings.ensemble < 2:
            raise InputError("pessimism and curiosity measure how far models disagree, so set ensemble to 2 or more.")
        if settings.planner and (settings.truths or settings.replay):
            raise InputError("The planner imagines only in the learned model, so it takes no replay or true_* setting.")
        if settings.planner and settings.n and not settings.critic_at_horizon:
            raise InputError(
                "With a planner, n would train an agent that nothing uses. Set n=0, or critic_at_horizon=true."
            )
        ends = [stage.after for stage in self.stages[1:]]
        was_fitted = any(
            s.settings.fits_model and s.settings.k < end for s, end in zip(self.stages, ends, strict=False)
        )
        needs_model = settings.n and not settings.replay and len(settings.truths) < len(OUTPUTS)
        if settings.planner and not (settings.fits_model or was_fitted):
            raise InputError("The planner needs a trained world model. Raise first_fit_updates or fit_updates.")
        if needs_model and not (settings.fits_model or was_fitted):
            raise InputError(
                f"With n={settings.n}, recipe {self.recipe} would plan in a world model that it never trains, "
                "since first_fit_updates and fit_updates are 0. Raise one of them, or leave n at 0."
            )
        return self

    def _check_search(self) -> None:
        if not (settings := self.stages[-1].settings).simulations:
            return
        if self.task.action_bounds:
            raise InputError(
                f"Tree search branches on discrete actions, and those of {self.task.name} are continuous. "
                "Try recipe mpc or mbpo."
            )
        if settings.planner or settings.replay or settings.truths:
            raise InputError(
                "Tree search chooses its actions in the learned model, so it takes no planner, replay or true_*."
            )
        if not (settings.fits_model and settings.n):
            raise InputError(
                "Tree search needs a world model to search, and imagined episodes to train its critic. "
                "Raise fit_updates and n above 0."
            )

    def _checked_for_off_policy(self) -> Spec:
        settings = self.stages[-1].settings
        if self.task.action_bounds and settings.return_steps != Settings.model_fields["return_steps"].default:
            raise InputError(f"{self.task.name} has continuous actions, so return_steps would have no effect.")
        if settings.n and (settings.ensemble < 2 or not settings.fit_updates):
            raise InputError(
                "MBPO trusts its rollouts as far as its trained models agree, "
                "so it needs ensemble of 2 or more, and fit_updates above 0. Or set n=0, to use no model."
            )
        steps = settings.horizon or self.task.time_limit
        if settings.n * steps * max(settings.model_width, self.task.state_size) > 2 * MOST_ACTIVATIONS:
            raise InputError(
                f"n × the steps of a rollout ({steps}) × the larger of model_width and the state's size "
                f"may be at most {2 * MOST_ACTIVATIONS:,}, so that the rollouts fit in memory."
            )
        return self

    def _checked_for_tables(self) -> Spec:
        if not self.task.is_finite:
            raise InputError(
                f"Recipe {DYNA_Q} keeps a table, so it needs finitely many observations and actions, "
                f"as in a maze. {self.task.name} has continuous ones: try recipe fast."
            )
        if self.stages[-1].settings.n > MOST_PLANNING_UPDATES:
            raise InputError(f"With recipe {DYNA_Q}, n can be at most {MOST_PLANNING_UPDATES}.")
        return self

    @property
    def retired(self) -> list[str]:
        return list(dict.fromkeys(name for stage in self.stages for name in stage.retired))

    def check_trainable(self) -> None:
        if self.retired:
            used = ", ".join(name for name in self.retired if name != "release")
            raise InputError(
                f"An earlier release trained this run in a way that has since changed{f' ({used})' if used else ''}, "
                "so it can be looked at but not resumed or forked. Start a new run instead."
            )
        self._check_memory()

    def _check_memory(self) -> None:
        for settings in (stage.settings for stage in self.stages if self.recipe not in (DYNA_Q, *OFF_POLICY)):
            steps = self.task.time_limit if settings.replay else settings.horizon or self.task.time_limit
            name, width = max(
                ("agent_width", settings.agent_width),
                ("the state's size", self.task.state_size),
                key=lambda pair: pair[1],
            )
            if settings.episodes_per_update * steps * width > MOST_ACTIVATIONS:
                raise InputError(
                    f"episodes_per_update × the steps of an episode ({steps}) × {name} "
                    f"may be at most {MOST_ACTIVATIONS:,}, so that one update fits in memory."
                )

    def stage(self, episode: int) -> Stage:
        """What is in force during a real episode, counted from 1."""
        return next((stage for stage in reversed(self.stages) if stage.after < episode), self.stages[0])

    def values(self, stage: Stage) -> dict[str, Value]:
        """Every setting and physical constant of a stage."""
        retired = {name: stage.retired.get(name, RETIRED[name][0]) for name in self.retired}
        physics = self.task.physics(stage.physics) | stage.physics  # a task that is not loaded lists no constants
        whole = {name: int(value) for name, value in physics.items() if self.task.maze}
        return {**dict(stage.settings), **retired, **physics, **whole}

    def difference(self, stage: Stage, base: Stage) -> dict[str, Value]:
        before = self.values(base)
        return {name: value for name, value in self.values(stage).items() if value != before.get(name)}

    @property
    def truths(self) -> frozenset[str]:
        return frozenset().union(*(stage.settings.truths for stage in self.stages))

    @property
    def last_physics_change(self) -> int:
        pairs = zip(self.stages, self.stages[1:], strict=False)
        return max((new.after for old, new in pairs if new.physics != old.physics), default=0)

    def solved_by(self, returns: Sequence[float], lengths: Sequence[int]) -> bool:
        """Whether the latest of these real episodes solves the task. Those under earlier physics do not count."""
        if (maze := self.task.maze) and len(returns) > self.last_physics_change:
            physics = self.task.physics(self.stages[-1].physics)
            return returns[-1] > 0 and lengths[-1] <= maze.solving_length(physics, sum(lengths[:-1]))
        return self.task.solved_by(returns[self.last_physics_change :])

    def is_over(self, returns: Sequence[float], lengths: Sequence[int]) -> bool:
        """Whether training ends after these real episodes."""
        settings = self.stages[-1].settings
        spent = len(returns) >= settings.max_episodes or 0 < settings.max_steps <= sum(lengths)
        return spent or (settings.stop_when_solved and self.solved_by(returns, lengths))

    def changes(self) -> list[str]:
        """How this differs from its recipe, as labels of own code, `NAME=VALUE` and `after=EPISODE` items."""
        items = code_items(self.task) + part_items(self.parts)
        previous = Stage(0, recipe_settings(self.recipe, self.task.name))
        for stage in self.stages:
            items += ([f"after={stage.after}"] if stage.after else []) + as_items(self.difference(stage, previous))
            previous = stage
        return items

    @property
    def text(self) -> str:
        """One line that `parse` turns back into this spec: `cartpole,fast,3,k=4,after=20,length=1.0`."""
        return ",".join([self.task.name, self.recipe, str(self.seed), *self.changes()])

    @staticmethod
    def parse(text: str, offered: Digests | None = None) -> Spec:
        """It has the parts `offered`, unless the text names others or says `parts=stock`."""
        first, forks = split_forks(text)
        code, first = split_code(first)
        parts, items = split_parts(first, offered)
        if len(items) < 3:
            raise InputError(f"{quoted(text)} does not describe a run as task,recipe,seed.")
        task = find_task(items[0], code)
        spec = Spec.of(items[1], whole_number("seed", items[2]), task, assignments(task, items[3:])).with_parts(parts)
        for after, changes in forks:
            spec = spec.fork(after, assignments(task, changes))
        return spec


def uses(recipe: str, kind_of_part: str) -> bool:
    if recipe in OFF_POLICY:
        return kind_of_part in ("model", "sampler", "model_loss", "model_step")
    return (recipe == DYNA_Q) == (KINDS[kind_of_part].module == "tabular")


def split_forks(text: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The items before the first `after=`, and then each fork's episode and items."""
    if len(text) > MAX_TEXT:
        raise InputError(f"A run is described in at most {MAX_TEXT} characters.")
    groups: list[tuple[int, list[str]]] = [(0, [])]
    for item in words(text):
        if item.lower().startswith("after="):
            groups.append((whole_number("after", item.partition("=")[2]), []))
        else:
            groups[-1][1].append(item)
    return groups[0][1], groups[1:]


def words(text: str) -> list[str]:
    """Items as typed: between commas or spaces, with any spaces around an equals sign."""
    return "=".join(part.strip() for part in text.split("=")).replace(",", " ").split()


def whole_number(name: str, text: str) -> int:
    if not re.fullmatch(r"\s*[-+]?[0-9]{1,30}\s*", text):
        raise InputError(f"{name} must be a whole number, not {quoted(text)}.")
    return int(text)


def as_items(values: Mapping[str, Value]) -> list[str]:
    return [f"{name}={value if isinstance(value, str) else str(value).lower()}" for name, value in values.items()]


def name_and_value(item: str) -> tuple[str, Value]:
    name, equals, value = item.partition("=")
    if not equals:
        raise InputError(f"Expected NAME=VALUE, not {quoted(item)}.")
    return name, value


def assignments(task: Task, items: Iterable[str]) -> dict[str, Value]:
    """`NAME=VALUE` items, of settings and physical constants alike, under their proper names."""
    return by_name("setting", map(name_and_value, items), [*Settings.model_fields, *task.constants])


def _changed(
    task: Task, stage: Stage, after: int, settings: Mapping[str, Value] | None, physics: Mapping[str, Value] | None
) -> Stage:
    """As with `--set`, physical constants may be among the settings."""
    constants = named_physics(task, (physics or {}).items())
    named = by_name(
        "setting", [*(settings or {}).items(), *constants.items()], [*Settings.model_fields, *task.constants]
    )
    constants = {name: named.pop(name) for name in task.constants if name in named}
    return Stage(after, stage.settings.changed(named), changed_physics(task, stage.physics, constants))
