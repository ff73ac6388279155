"""What belongs to one visitor. Nothing here can be reached from another."""

import secrets
from collections.abc import Sequence

from core.errors import InputError
from core.experiments.comparison import Trial
from core.experiments.results import Result
from visualizer.jobs.comparison import Comparison
from visualizer.jobs.pool import WorkerPool
from visualizer.jobs.store import FILE_PREFIX, RunStore


class Visitor:
    def __init__(self, token: str, pool: WorkerPool) -> None:
        self._token, self._pool = token, pool
        self.store = RunStore(token, pool)
        self.comparisons: dict[tuple[str, ...], Comparison] = {}  # by what was typed, oldest first
        self.tabs: set[str] = set()
        self.seen = 0.0

    def compare(self, typed: tuple[str, ...], trials: Sequence[Trial], from_link: bool = False) -> None:
        """Train a comparison, or what is left of it. Any other that is training stops, and keeps what it has."""
        limits = self._pool.limits
        if len(trials) > limits.compared:
            raise InputError(f"That is {len(trials)} runs, and one comparison may have {limits.compared}.")
        comparison = self.comparisons.get(typed) or Comparison(trials, self._token, self._pool)
        others = {key: other for key, other in self.comparisons.items() if other is not comparison}
        for other in others.values():
            other.stop()
        comparison.train(limits.link_seconds if from_link else limits.seconds)
        self.comparisons = dict([*others.items(), (typed, comparison)][-limits.runs :])

    def add_results(self, results: Sequence[Result]) -> tuple[str, str, str]:
        """Keep a comparison that came from a file. Returns what stands for its task, methods and seeds."""
        typed = (results[0].task[:200], FILE_PREFIX + secrets.token_hex(3), "")
        self.comparisons[typed] = comparison = Comparison([], self._token, self._pool)
        comparison.results = list(results)
        return typed

    def stop_everything(self) -> None:
        self.store.stop_all()
        for comparison in self.comparisons.values():
            comparison.stop()
