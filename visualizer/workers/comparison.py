"""A comparison: its results so far, and the jobs that will give the rest."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from core.experiments.comparison import Trial
from core.experiments.results import Result
from core.parts.loading import require
from core.recording.status import Status
from core.run import Run
from visualizer.workers.pool import Job, WorkerPool


def awaited(trials: Sequence[Trial]) -> list[Result]:
    return [trial.result(Run(trial.spec)) for trial in trials]


class Comparison:
    def __init__(self, results: Sequence[Result]) -> None:
        self.results = list(results)  # one for each trial, finished or not
        self.on_result: Callable[[], object] = lambda: None
        self._jobs: list[Job] = []
        self._pool: WorkerPool | None = None

    def train(self, trials: Sequence[Trial], pool: WorkerPool, owner: str, seconds: float | None) -> list[Job]:
        """Start whatever has not finished. Seed by seed, so that every method fills in together."""
        missing = [index for index, result in enumerate(self.results) if not result.status.final]
        missing.sort(key=lambda index: trials[index].spec.seed)
        for index in missing:
            require(trials[index].spec.parts)
        jobs = [Job(Run(trials[i].spec), owner, seconds, partial(self._done, i, trials[i])) for i in missing]
        before = self.results
        self.results = [old if old.status.final else new for old, new in zip(before, awaited(trials), strict=True)]
        try:
            pool.submit(jobs)
        except ValueError:
            self.results = before
            raise
        self._jobs, self._pool = jobs, pool
        return jobs

    def _done(self, index: int, trial: Trial, job: Job) -> None:
        self.results[index] = result = trial.result(job.run)
        job.run = Run(job.run.spec)  # let its weights go
        if result.status.final or not self.is_training:
            self.on_result()

    @property
    def is_training(self) -> bool:
        return any(result.status is Status.UNFINISHED for result in self.results)

    @property
    def job(self) -> Job | None:
        """The first that is not done."""
        return next((job for job in self._jobs if job.state != "done"), None)

    @property
    def finished(self) -> int:
        return sum(result.status.final for result in self.results)

    def wait(self, report: Callable[[int], None]) -> None:
        """Until no job is left, reporting how many runs have finished."""
        while self.job:
            report(self.finished)
            time.sleep(0.1)

    def stop(self) -> None:
        for job in reversed(self._jobs):
            assert self._pool
            self._pool.stop(job)
