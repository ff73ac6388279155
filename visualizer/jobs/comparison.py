"""A comparison in training: its results so far, and the jobs that will give the rest."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from core.experiments.comparison import Trial
from core.experiments.results import Result
from core.parts.loading import require
from core.run import Run
from visualizer.jobs.pool import Job, WorkerPool


class Comparison:
    def __init__(self, trials: Sequence[Trial], owner: str, pool: WorkerPool) -> None:
        self._trials, self._owner, self._pool = trials, owner, pool
        self.results = [Result.of(Run(trial.spec), trial.method) for trial in trials]  # one each, finished or not
        self._jobs: list[Job] = []

    def train(self, seconds: float | None) -> None:
        """Start whatever has not finished. Seed by seed, so that every method fills in together."""
        if self.job:
            return
        missing = [index for index, result in enumerate(self.results) if not result.status.final]
        for index in missing:
            require(self._trials[index].spec.parts)
        missing.sort(key=lambda index: self._trials[index].spec.seed)
        jobs = [Job(Run(self._trials[i].spec), self._owner, seconds, partial(self._done, i)) for i in missing]
        waiting = {
            index: Result.of(job.run, self._trials[index].method) for index, job in zip(missing, jobs, strict=True)
        }
        self.results = [waiting.get(index, result) for index, result in enumerate(self.results)]
        self._pool.submit(jobs)
        self._jobs = jobs

    def _done(self, index: int, job: Job) -> None:
        self.results[index] = Result.of(job.run, self._trials[index].method)
        job.run = Run(job.run.spec)  # let its weights go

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
            self._pool.stop(job)
