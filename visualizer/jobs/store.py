"""One visitor's runs, by name.

A name says how to get its run. It is a bundled run's name, a `Spec.text` or an opened file's label, followed by
each fork made since: `paper,after=20,n=0`. So a fork's name holds the name of the run that it left.
"""

import secrets
from collections.abc import Mapping

from core.errors import InputError
from core.parts.loading import require
from core.recording.status import Status
from core.run import Origin, Run
from core.settings import MAX_FORKS, Value
from core.spec import Spec, as_items, assignments, split_forks
from visualizer import bundled
from visualizer.jobs.pool import Job, WorkerPool

FILE_PREFIX = "file-"


def forked(name: str, spec: Spec, after: int, changes: Mapping[str, Value]) -> tuple[str, Spec]:
    fork = spec.fork(after, changes)
    items = as_items(spec.difference(fork.stages[-1], spec.stage(after + 1)))
    return ",".join([name, f"after={after}", *items]), fork


class RunStore:
    def __init__(self, owner: str, pool: WorkerPool) -> None:
        self._owner, self._pool, self._limits = owner, pool, pool.limits
        self.runs: dict[str, Run] = {}  # oldest first
        self.notice = ""  # to be shown once
        self._jobs: dict[str, Job] = {}

    def find(self, name: str) -> Run | None:
        return bundled.run(name) if name in bundled.index() else self.runs.get(name)

    def job(self, name: str) -> Job | None:
        job = self._jobs.get(name)
        return job if job and job.state != "done" else None

    def open(self, name: str, from_link: bool = False) -> str:
        """Make sure that a run is here, with the runs that it was forked from. Returns its proper name."""
        if self.find(name):
            return name
        parent = None
        for name, spec in self._lineage(name):  # noqa: B020 - the last is the proper one
            if not (run := self.find(name)):
                run = Run(spec)
                if parent:  # whatever of their past is not here yet, the fork will train for itself
                    run = parent.branch(spec, parent.moment_after(min(spec.stages[-1].after, len(parent.acts))))
                    run.origin = Origin(parent.spec, parent.returns)
                self._check_trainable(run)
                self._keep(name, run)
                self.resume(name, from_link)
            parent = run
        return name

    def _lineage(self, name: str) -> list[tuple[str, Spec]]:
        items, forks = split_forks(name)
        if len(forks) > MAX_FORKS:
            raise InputError(f"A run can be forked at most {MAX_FORKS} times.")
        root = ",".join(items)
        if known := self.find(root.lower()):
            lineage = [(root.lower(), known.spec)]
        elif root.startswith(FILE_PREFIX):
            raise InputError("It came from a file, which has to be opened again.")
        else:
            spec = Spec.parse(root)
            lineage = [(spec.text, spec)]
        for after, changes in forks:
            lineage.append(forked(*lineage[-1], after, assignments(lineage[0][1].task, changes)))
        return lineage

    def resume(self, name: str, from_link: bool = False) -> None:
        run = self.runs.get(name)
        if run is None or self.job(name) or run.finished:
            return
        self._check_trainable(run)
        self._check_room(run.tally.size)
        job = Job(run, self._owner, self._limits.link_seconds if from_link else self._limits.seconds)
        run.end(Status.UNFINISHED, "")
        self._pool.submit([job], urgent=True)
        self._jobs[name] = job

    def stop(self, name: str) -> None:
        if job := self.job(name):
            self._pool.stop(job)

    def stop_all(self) -> None:
        for name in list(self._jobs):
            self.stop(name)

    def add(self, run: Run) -> str:
        """Keep a run that came from a file."""
        name = FILE_PREFIX + secrets.token_hex(3)  # so that its link cannot open someone else's file by chance
        self._keep(name, run)
        return name

    def _check_trainable(self, run: Run) -> None:
        if run.task.gym_id is None:
            raise InputError("Training needs this run's environment. Start Dreampole with --task to load it.")
        require(run.spec.parts)

    def _check_room(self, size: int) -> None:
        if size > self._limits.run_bytes:
            raise InputError(f"This server keeps runs of up to {self._limits.run_bytes / 10**6:g} MB.")
        if self._pool.held_bytes() + size > self._limits.total_bytes:
            raise InputError("The server has no room for another run. Try again when someone has left.")

    def _keep(self, name: str, run: Run) -> None:
        self._check_room(run.tally.size)
        if len(self.runs) >= self._limits.runs:
            # A trained run can be had again from its link, and an opened one from its file.
            oldest = next(iter(self.runs))
            self.stop(oldest)
            self._jobs.pop(oldest, None)
            del self.runs[oldest]
            way_back = "its file" if oldest.startswith(FILE_PREFIX) else f"?run={oldest}"
            self.notice = (
                f"Only {self._limits.runs} runs are kept, so the oldest was closed. To have it back, open {way_back}"
            )
        self.runs[name] = run
        self._pool.hold(run)
