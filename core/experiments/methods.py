"""Results by method, and which methods may fairly be set against which."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from statistics import median

from ..parts.kinds import PREFIX, is_part_item, shortened
from ..recipes import BASELINES
from ..settings import Settings
from .paper import ROWS, Row
from .results import Cost, Result, ratio_of_medians

FEWEST_SEEDS = 5  # with fewer, a bootstrap interval means little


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
    def arena(self) -> tuple[str, ...]:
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

    def beats(self, other: "Method", cost: Cost) -> bool:
        """Whether it solves for clearly less, by a 95% interval."""
        return ratio_of_medians(self.results, other.results, cost)[2] < 1


def by_method(results: Iterable[Result]) -> list[Method]:
    grouped: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        grouped.setdefault((result.task, result.method), []).append(result)
    return [Method(runs) for runs in grouped.values()]


def baseline_of(method: Method, methods: Sequence[Method]) -> Method | None:
    """Plain A2C in the same arena: the one that shares most of this method's changes and adds none, if there is one."""

    def changes(of: Method) -> set[str]:
        return set(of.runs[0].changes)

    own = changes(method)
    plain = [m for m in methods if m.is_plain_a2c and m.results and m.arena == method.arena]
    if method.is_plain_a2c:
        plain = [other for other in plain if changes(other) < own]
    return min(plain, key=lambda m: (len(changes(m) - own), -len(changes(m)), m.title), default=None)
