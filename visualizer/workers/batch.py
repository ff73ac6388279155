"""A comparison outside any screen, on workers of its own."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from core.experiments.comparison import Trial
from visualizer.workers.comparison import Comparison, awaited
from visualizer.workers.limits import Limits, usable_cpus
from visualizer.workers.pool import WorkerPool


@contextmanager
def training(
    trials: Sequence[Trial], workers: int | None = None, into: Comparison | None = None
) -> Iterator[Comparison]:
    """However the block is left, no worker outlives it."""
    pool = WorkerPool(Limits(workers=workers or usable_cpus(), queue=sys.maxsize))
    comparison = into or Comparison(awaited(trials))
    try:
        comparison.train(trials, pool, "", seconds=None)
        yield comparison
    finally:
        comparison.stop()
        pool.close()
