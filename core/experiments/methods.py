"""Results by method, and which methods may fairly be set against which."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..parts.kinds import PREFIX, is_part_item, shortened
from ..recipes import BASELINES
from ..settings import Settings
from ..tasks.maze import MAZES
from .book import MAZE_ROWS
from .paper import ROWS, Row
from .results import Cost, Result, cost_to_solve, rank_test

FEWEST_SEEDS = 5  # a method with fewer is not judged
SIGNIFICANCE = 0.05


@dataclass(frozen=True, eq=False)
class Method:
    runs: Sequence[Result]  # every seed that was asked for, finished or not

    @cached_property
    def results(self) -> list[Result]:
        """The runs that finished. One that was stopped or crashed says nothing about the method."""
        return [run for run in self.runs if run.status.final]

    @cached_property
    def row(self) -> Row | None:
        first = self.runs[0]
        return next((r for r in (*ROWS, *MAZE_ROWS) if r.task == first.task and r.method == first.method), None)

    @property
    def title(self) -> str:
        """That of its row in the paper's table or the book's, or else its settings."""
        first = self.runs[0]
        method = " ".join(shortened(first.method.split()))
        return self.row.title if self.row else method if first.task == "cartpole" else f"{first.task} {method}"

    @cached_property
    def conditions(self) -> tuple[str, ...]:
        """The task, its physics, and whether the agent is slowed. Only methods that share these are compared."""
        first = self.runs[0]
        changed = [item for item in first.changes if item.partition("=")[0] not in Settings.model_fields]
        changed = [item for item in changed if not is_part_item(item)]
        physics = changed if any(not item.startswith("after=") for item in changed) else []
        return (first.task, BASELINES[first.recipe], *physics)

    @property
    def is_on_a_maze(self) -> bool:
        return self.runs[0].task in MAZES

    @property
    def walls_change(self) -> bool:
        task = MAZES.get(self.runs[0].task)
        return bool(task and "change_after" in task.constants and "change_after=0" not in self.runs[0].changes)

    @property
    def is_plain_a2c(self) -> bool:
        first = self.runs[0]
        altered = any(item.startswith(("n=", PREFIX)) for item in first.changes)
        return first.recipe == BASELINES[first.recipe] and not altered

    def median(self, *fields: str) -> float:
        """That of these fields' sum, over the seeds. Like every median here, it includes the failures."""
        return float(np.median([sum(getattr(result, field) for field in fields) for result in self.results]))

    @property
    def usually_solves(self) -> bool:
        return 2 * sum(result.solved for result in self.results) > len(self.results)

    def beats(self, other: "Method", among: Sequence["Method"], cost: Cost = "episodes") -> bool:
        """Whether it solves for clearly less.

        Among many equal methods some pair differs by chance, so the rank test must first tell them apart as a whole.
        """
        judged = [m for m in among if m.conditions == self.conditions and len(m.results) >= FEWEST_SEEDS]
        costs = {method: tuple(cost_to_solve(method.results, cost)) for method in judged}
        if self not in costs or other not in costs:
            return False
        pair = costs[self], costs[other]
        ahead = np.less.outer(*pair).sum() > np.greater.outer(*pair).sum()
        return bool(ahead and rank_test(*costs.values()) <= SIGNIFICANCE and rank_test(*pair) <= SIGNIFICANCE)


def by_method(results: Iterable[Result]) -> list[Method]:
    grouped: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        grouped.setdefault((result.task, result.method), []).append(result)
    return [Method(runs) for runs in grouped.values()]


def baseline_of(method: Method, methods: Sequence[Method]) -> Method | None:
    """Plain A2C under the same conditions. Of several, the one whose changes are closest to this method's."""
    own = set(method.runs[0].changes)
    plain = {m: set(m.runs[0].changes) for m in methods if m.is_plain_a2c and m.results}
    fair = [m for m in plain if m.conditions == method.conditions and (plain[m] < own or not method.is_plain_a2c)]
    return min(fair, key=lambda m: (len(plain[m] - own), -len(plain[m]), m.title), default=None)
