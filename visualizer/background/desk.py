"""One visitor's own runs and comparison. Nothing here can be reached from another desk."""

import secrets
from collections.abc import Sequence

from core.errors import InputError
from core.results import Result
from core.run import Run
from core.spec import Spec
from visualizer import bundled
from visualizer.background.workshop import STOPPED, Job, Workshop

FILE_PREFIX = "file-"


class Desk:
    def __init__(self, owner: str, workshop: Workshop) -> None:
        self.owner, self.workshop, self.limits = owner, workshop, workshop.limits
        self.runs: dict[str, Run] = {}  # oldest first
        self._results: dict[str, Result | None] = {}  # by spec, in the order asked for
        self.notice = ""  # to be shown once
        self._jobs: dict[str, Job] = {}
        self._compared: list[Job] = []

    def find(self, name: str) -> Run | None:
        return bundled.run(name) if name in bundled.index() else self.runs.get(name)

    def original_of(self, spec: Spec) -> Run | None:
        """The run that a fork left, if it is at hand."""
        if spec.parent is None:
            return None
        text = spec.parent.text
        ours = [run for run in self.runs.values() if run.spec.text == text]
        return next(
            iter(ours or (bundled.run(name) for name, entry in bundled.index().items() if entry["spec"] == text)), None
        )

    def job(self, name: str) -> Job | None:
        job = self._jobs.get(name)
        return job if job and job.state != "done" else None

    def start(self, spec: Spec, original: Run | None = None, from_link: bool = False) -> str:
        """Train `spec` in the background unless it is already here, and return its name."""
        if spec.text not in self.runs:
            original = original or self.original_of(spec)
            shared = original and len(original.acts) >= spec.stages[-1].after
            self._keep(spec.text, original.past_of(spec) if original and shared else Run(spec))
            self.resume(spec.text, from_link)
        return spec.text

    def resume(self, name: str, from_link: bool = False) -> None:
        run = self.runs.get(name)
        if run is None or self.job(name) or run.finished:
            return
        if run.task.gym_id is None:
            raise InputError("Training needs this run's environment. Start Dreampole with --task to load it.")
        self._check_room(run.tally.size)
        job = Job(run, self.owner, self.limits.link_seconds if from_link else self.limits.seconds)
        run.ending = ""
        self.workshop.submit([job], urgent=True)
        self._jobs[name] = job

    def stop(self, name: str) -> None:
        if job := self.job(name):
            self.workshop.stop(job)

    def add(self, run: Run) -> str:
        """Keep a run that came from a file."""
        name = FILE_PREFIX + secrets.token_hex(3)  # so that its link cannot open someone else's file by chance
        self._keep(name, run)
        return name

    def _check_room(self, size: int) -> None:
        if size > self.limits.run_bytes:
            raise InputError(f"This server keeps runs of up to {self.limits.run_bytes / 10**6:g} MB.")
        if self.workshop.held_bytes() + size > self.limits.total_bytes:
            raise InputError("The server has no room for another run. Try again when someone has left.")

    def _keep(self, name: str, run: Run) -> None:
        self._check_room(run.tally.size)
        if len(self.runs) >= self.limits.runs:
            # A trained run can be had again from its link, and an opened one from its file.
            oldest = next(iter(self.runs))
            self.stop(oldest)
            self._jobs.pop(oldest, None)
            self.notice = (
                f"Only {self.limits.runs} runs are kept, so the oldest was closed. "
                f"To have it back, open its file or ?run={self.runs.pop(oldest).spec.text}"
            )
        self.runs[name] = run
        self.workshop.hold(run)

    def compare(self, specs: Sequence[Spec]) -> None:
        if len(specs) > self.limits.compared:
            raise InputError(f"That is {len(specs)} runs, and one comparison may have {self.limits.compared}.")
        self.stop_comparison()
        results: dict[str, Result | None] = dict.fromkeys(spec.text for spec in specs)

        def done(job: Job) -> None:
            if job.stop_reason != STOPPED:  # a run that hit a limit counts as a failure
                results[job.run.spec.text] = Result.of(job.run)
            job.run = Run(job.run.spec)  # let its weights go

        jobs = [Job(Run(spec), self.owner, self.limits.seconds, done) for spec in specs]
        self.workshop.submit(jobs)
        self._compared, self._results = jobs, results

    @property
    def results(self) -> list[Result]:
        return [result for result in self._results.values() if result]

    @property
    def planned(self) -> int:
        return len(self._results)

    @property
    def comparing(self) -> Job | None:
        """The comparison's first unfinished job."""
        return next((job for job in self._compared if job.state != "done"), None)

    def stop_comparison(self) -> None:
        for job in reversed(self._compared):
            self.workshop.stop(job)

    def stop_everything(self) -> None:
        self.stop_comparison()
        for name in list(self._jobs):
            self.stop(name)
