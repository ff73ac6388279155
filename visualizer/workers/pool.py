"""A few worker processes and a fair queue for them."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from threading import Condition, Thread, Timer
from typing import Literal
from weakref import WeakSet

from pydantic_core import to_json

from core.errors import InputError
from core.parts.loading import snapshots
from core.recording.status import STOPPED, Status
from core.run import Run
from core.storage import encode, extend
from core.tasks import sendable
from visualizer.workers.limits import Limits
from visualizer.workers.process import GO_ON, STOP, Child

PATIENCE = 1.0  # seconds that a stopped worker gets to finish its phase


@dataclass(eq=False)
class Job:
    run: Run
    owner: str
    seconds: float | None  # its limit
    when_done: Callable[[Job], None] | None = None
    on_progress: Callable[[Run], None] | None = None  # if it raises an `InputError`, that stops the job
    state: Literal["waiting", "training", "done"] = "waiting"
    stop_reason: str = ""
    process: Child | None = None

    def __post_init__(self) -> None:
        # The user's code is taken now, so that an edit made while the job waits does not reach it.
        self.code = to_json([time.time(), sendable(self.run.task), snapshots(self.run.spec.parts)])


class WorkerPool:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._queues: dict[str, deque[Job]] = {}  # owners take turns, in this order
        self._changed = Condition()
        self._workers = self._idle = 0
        self._closed = False
        self._threads: list[Thread] = []
        self._processes: WeakSet[Child] = WeakSet()
        self._held: WeakSet[Run] = WeakSet()

    def hold(self, run: Run) -> None:
        """Count a run against the server's memory for as long as anyone keeps it."""
        with self._changed:
            self._held.add(run)

    def held_bytes(self) -> int:
        with self._changed:
            return sum(run.tally.size for run in self._held)

    def warm_up(self) -> None:
        """Have one worker ready before anyone asks."""
        with self._changed:
            if not self._workers:
                self._hire()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for process in self._processes:
                process.popen.kill()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(5)  # Each thread saves the run that it was training.

    def submit(self, jobs: Sequence[Job], urgent: bool = False) -> None:
        """An urgent job goes ahead of its owner's other jobs, never of someone else's."""
        with self._changed:
            if len(self._order()) + len(jobs) > self.limits.queue:
                raise InputError("The training queue is full. Try again in a minute.")
            for job in jobs:
                queue = self._queues.setdefault(job.owner, deque())
                queue.insert(0 if urgent else len(queue), job)
            for _ in range(min(len(self._order()) - self._idle, self.limits.workers - self._workers)):
                self._hire()
            self._changed.notify_all()

    def place_in_queue(self, job: Job) -> int | None:
        with self._changed:
            order = self._order()
        return order.index(job) + 1 if job in order else None

    def stop(self, job: Job, reason: str = STOPPED) -> None:
        with self._changed:
            job.stop_reason = job.stop_reason or reason
            if waiting := job.state == "waiting":
                self._queues[job.owner].remove(job)
                if not self._queues[job.owner]:
                    del self._queues[job.owner]
                job.run.end(Status.STOPPED, reason)
                job.state = "training"  # It is not done until it has been saved.
            elif job.state == "training":
                later(PATIENCE, lambda: self._kill(job))
        if waiting:
            self._finish(job)

    def _kill(self, job: Job) -> None:
        with self._changed:
            if job.process:
                job.process.popen.kill()

    def _order(self) -> list[Job]:
        return [job for turn in zip_longest(*self._queues.values()) for job in turn if job]

    def _hire(self) -> None:
        self._workers, self._idle = self._workers + 1, self._idle + 1
        self._threads.append(Thread(target=self._work, daemon=True))
        self._threads[-1].start()

    def _alive(self, process: Child | None) -> Child | None:
        """This process, or a new one if it has died; none once the pool has closed."""
        if process and not process.alive:
            process.dismiss()
        with self._changed:
            if not self._closed and not (process and process.alive):
                self._processes.add(process := Child("visualizer.workers.worker"))
            return process

    def _next_job(self) -> Job | None:
        with self._changed:
            self._changed.wait_for(lambda: self._queues or self._closed)
            if self._closed:
                return None
            owner = next(iter(self._queues))
            queue = self._queues.pop(owner)
            job = queue.popleft()
            if queue:
                self._queues[owner] = queue  # This owner goes to the back of the line.
            job.state, self._idle = "training", self._idle - 1
            return job

    def _work(self) -> None:
        process = self._alive(None)
        while job := self._next_job():
            if process := self._alive(process):  # It may have died while idle.
                self._do(job, process)
            process = self._alive(process)  # If it has died, its replacement warms up before the next job.
            del job  # Otherwise an idle worker would keep a forgotten run in memory.
        if process:
            process.dismiss()

    def _do(self, job: Job, process: Child) -> None:
        job.process = process
        clock = job.seconds and later(
            job.seconds, lambda: self.stop(job, f"Stopped at the limit of {job.seconds:g} seconds.")
        )
        try:
            self._relay(job, process)
        except EOFError, OSError, InputError:
            cause = process.dismiss()
            if not (job.stop_reason or self._closed):
                job.run.end(Status.FAILED, f"The training process ended {cause}. What it had recorded is kept.")
        if clock:
            clock.cancel()
        with self._changed:
            if job.run.status is Status.UNFINISHED and job.stop_reason:
                job.run.end(Status.STOPPED, job.stop_reason)
            job.process, self._idle = None, self._idle + 1
        self._finish(job)

    def _finish(self, job: Job) -> None:
        if job.when_done:
            job.when_done(job)
        job.state = "done"

    def _relay(self, job: Job, process: Child) -> None:
        process.connection.send_bytes(job.code)
        process.connection.send_bytes(encode(job.run))
        while True:
            extend(job.run, process.connection.recv_bytes())
            if job.run.status is not Status.UNFINISHED:
                return
            if job.run.tally.size > self.limits.run_bytes:
                job.stop_reason = f"Stopped at the limit of {self.limits.run_bytes / 10**6:g} MB for one run."
            elif self.held_bytes() > self.limits.total_bytes:
                job.stop_reason = "Stopped: the server has no memory left for this run."
            try:
                if job.on_progress:
                    job.on_progress(job.run)
            except InputError as refusal:
                job.stop_reason = f"Stopped. {refusal}"
            stopping = bool(job.stop_reason)
            process.connection.send_bytes(STOP if stopping else GO_ON)
            if stopping:
                return


def later(seconds: float, action: Callable[[], None]) -> Timer:
    timer = Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer
