"""Results by method, and which methods may fairly be set against which."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from statistics import median

import numpy as np

from ..parts.kinds import PREFIX, is_part_item, shortened
from ..recipes import BASELINES
from ..settings import Settings
from .paper import ROWS, Row
from .results import Cost, Result, cost_to_solve, rank_test

FEWEST_SEEDS = 5  # a method with fewer is not judged
SIGNIFICANCE = 0.05


@cache
def known_rows() -> dict[tuple[str, str], Row]:
    return {("cartpole", row.method): row for row in ROWS}


@dataclass(frozen=True, eq=False)
class Method:
    runs: Sequence[Result]  # every seed that was asked for, finished or not

    @cached_property
    def results(self) -> list[Result]:
        """Only a run that reached its own outcome says anything about the method."""
        return [run for run in self.runs if run.status.final]

    @property
    def statuses(self) -> Counter[str]:
        return Counter(run.status for run in self.runs)

    @property
    def row(self) -> Row | None:
        return known_rows().get((self.runs[0].task, self.runs[0].method))

    @property
    def title(self) -> str:
        """That of its row in the paper's table, or else its settings."""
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
    def is_plain_a2c(self) -> bool:
        first = self.runs[0]
        return first.recipe == BASELINES[first.recipe] and not any(
            item.startswith(("n=", PREFIX)) for item in first.changes
        )

    @property
    def final_return(self) -> float:
        return median(result.final_return for result in self.results)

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

    def changes(of: Method) -> set[str]:
        return set(of.runs[0].changes)

    own = changes(method)
    plain = [m for m in methods if m.is_plain_a2c and m.results and m.conditions == method.conditions]
    if method.is_plain_a2c:
        plain = [other for other in plain if changes(other) < own]
    return min(plain, key=lambda m: (len(changes(m) - own), -len(changes(m)), m.title), default=None)
