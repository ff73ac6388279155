"""Results by method, and which methods may fairly be set against which."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..parts.kinds import PREFIX, is_part_item, shortened
from ..recipes import BASELINES, SAC
from ..settings import Settings
from ..tasks import CODE_ITEM
from ..tasks.maze import MAZES
from .book import MAZE_ROWS
from .comparison import BUDGET
from .intervals import Estimate, mean_of
from .paper import ROWS, Row
from .results import LOGGED, Cost, Result, cost_to_solve, rank_test

FEWEST_SEEDS = 5  # a method with fewer is not judged
SIGNIFICANCE = 0.05
KINDS_OF_BASELINE = (LOGGED, "a2c", SAC)  # a comparison uses the first of these that it has


@dataclass(frozen=True, eq=False)
class Method:
    runs: Sequence[Result]  # every seed that was asked for, finished or not
    unsaid: frozenset[str] = frozenset()  # words that its title would share with all the others in its comparison

    @cached_property
    def results(self) -> list[Result]:
        """The runs that finished. One that was stopped or crashed says nothing about the method."""
        return [run for run in self.runs if run.status.final]

    @cached_property
    def played(self) -> list[Result]:
        return [result for result in self.results if result.returns]

    @cached_property
    def final_return(self) -> Estimate:
        return mean_of([result.final_return for result in self.played] or [np.nan])

    @cached_property
    def row(self) -> Row | None:
        first = self.runs[0]
        return next((r for r in (*ROWS, *MAZE_ROWS) if r.task == first.task and r.method == first.method), None)

    @property
    def title(self) -> str:
        """The user's name for it, or that of its row in the paper's table or the book's, or else its settings."""
        first = self.runs[0]
        said = [word for word in shortened(_words(first)) if word not in self.unsaid]
        return first.name or (self.row.title if self.row else " ".join(said))

    @property
    def physics(self) -> list[str]:
        """With the label of any environment of the user's own."""
        changed = [item for item in self.runs[0].changes if item.partition("=")[0] not in Settings.model_fields]
        changed = [item for item in changed if not is_part_item(item)]
        return changed if any(not item.startswith("after=") for item in changed) else []

    @cached_property
    def conditions(self) -> tuple[object, ...]:
        """The task, physics, budget, and whether the agent is slowed. Only methods that share these are compared."""
        first = self.runs[0]
        return (first.task, BASELINES.get(first.recipe, "a2c"), first.budget, *self.physics)

    @property
    def is_on_a_maze(self) -> bool:
        return self.runs[0].task in MAZES

    @property
    def walls_change(self) -> bool:
        task = MAZES.get(self.runs[0].task)
        return bool(task and "change_after" in task.constants and "change_after=0" not in self.runs[0].changes)

    @property
    def kind_of_baseline(self) -> str:
        """Its recipe, if it is one with no model. The slowed A2C counts as A2C."""
        first = self.runs[0]
        altered = any(item.startswith(("n=", PREFIX)) for item in first.changes)
        return "" if altered or (kind := first.recipe.removesuffix("-slow")) not in KINDS_OF_BASELINE else kind

    def median(self, *fields: str) -> float:
        """That of these fields' sum, over the seeds, failures included. It is nan where they are not known."""
        values = np.array([[getattr(result, field) for field in fields] for result in self.results], float)
        return float(np.median(values.sum(axis=1)))

    @property
    def usually_solves(self) -> bool:
        return 2 * sum(result.solved for result in self.results) > len(self.results)

    def beats(self, other: Method, among: Sequence[Method], cost: Cost | Literal["return"] = "episodes") -> bool:
        """Whether it solves for clearly less, or ends with a clearly higher return.

        Among many equal methods some pair differs by chance, so the rank test must first tell them apart as a whole.
        """
        judged = [m for m in among if m.conditions == self.conditions and len(m.results) >= FEWEST_SEEDS]
        costs = {
            m: tuple([-r.final_return for r in m.results] if cost == "return" else cost_to_solve(m.results, cost))
            for m in judged
        }
        if self not in costs or other not in costs:
            return False
        pair = costs[self], costs[other]
        ahead = np.less.outer(*pair).sum() > np.greater.outer(*pair).sum()
        return bool(ahead and rank_test(*costs.values()) <= SIGNIFICANCE and rank_test(*pair) <= SIGNIFICANCE)


def _words(result: Result) -> list[str]:
    return [result.task] * (result.task != "cartpole") + result.method.split()


def by_method(results: Iterable[Result]) -> list[Method]:
    grouped: dict[tuple[str, str, str], list[Result]] = {}
    for result in results:
        grouped.setdefault((result.task, result.method, result.name), []).append(result)
    firsts = [runs[0] for runs in grouped.values() if runs[0].recipe != LOGGED]
    settled = [{w for w in _words(r) if w == r.task or w.startswith((CODE_ITEM, BUDGET))} for r in firsts]
    unsaid = frozenset(set.intersection(*settled) if firsts[1:] else ())
    return [Method(runs, unsaid) for runs in grouped.values()]


def goes_by_return(methods: Sequence[Method]) -> bool:
    """Whether the final return tells these methods apart, and not what it cost them to solve the task."""
    played = [method for method in methods if method.played and not method.is_on_a_maze]
    return bool(played) and (all(m.runs[0].budget for m in played) or not any(m.usually_solves for m in played))


def baselines(methods: Sequence[Method]) -> list[Method]:
    found = ([m for m in methods if m.kind_of_baseline == kind and m.results] for kind in KINDS_OF_BASELINE)
    chosen = next(filter(None, found), [])
    return chosen[:1] if chosen and chosen[0].kind_of_baseline == LOGGED else chosen


def baseline_of(method: Method, methods: Sequence[Method]) -> Method | None:
    """One under the same conditions. Of several, the one whose changes are closest to this method's."""
    own, plain = set(method.runs[0].changes), {m: set(m.runs[0].changes) for m in baselines(methods)}
    fair = [m for m in plain if m.conditions == method.conditions and (plain[m] < own or method not in plain)]
    return min(fair, key=lambda m: (len(plain[m] - own), -len(plain[m]), m.title), default=None)
