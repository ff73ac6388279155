"""A few worker processes and a fair queue for them."""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from threading import Condition, Thread, Timer
from typing import Literal
from weakref import WeakSet

from core.errors import InputError
from core.run import Run
from core.storage import encode, extend
from visualizer.background.limits import Limits
from visualizer.background.wire import GO_ON, STOP, receive, send
from visualizer.paths import ROOT

PATIENCE = 1.0  # seconds that a stopped worker gets to finish its phase
STOPPED = "Stopped."
DIED = "The training process died. What it had recorded is kept, and Run until solved goes on from there."


@dataclass(eq=False)
class Job:
    run: Run
    owner: str
    seconds: float
    when_done: Callable[["Job"], None] | None = None
    state: Literal["waiting", "training", "done"] = "waiting"
    stop_reason: str = ""
    process: "subprocess.Popen[bytes] | None" = None


class Workshop:
    def __init__(self, limits: Limits, tasks: Sequence[str] = ()) -> None:
        """`tasks` are the user's own, as named on the command line."""
        self.limits, self._tasks = limits, tasks
        self._queues: dict[str, deque[Job]] = {}  # owners take turns, in this order
        self._changed = Condition()
        self._workers = self._idle = 0
        self._closed = False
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
            self._changed.notify_all()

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
            if job.state == "waiting":
                self._queues[job.owner].remove(job)
                if not self._queues[job.owner]:
                    del self._queues[job.owner]
                job.run.ending, job.state = reason, "done"
            elif job.state == "training":
                later(PATIENCE, lambda: self._kill(job))

    def _kill(self, job: Job) -> None:
        with self._changed:
            if job.process:
                job.process.kill()

    def _order(self) -> list[Job]:
        return [job for turn in zip_longest(*self._queues.values()) for job in turn if job]

    def _hire(self) -> None:
        self._workers, self._idle = self._workers + 1, self._idle + 1
        Thread(target=self._work, daemon=True).start()

    def _spawn(self) -> "subprocess.Popen[bytes]":
        # -P: a folder called `core` in the current directory must not stand in for ours.
        command = [sys.executable, "-P", "-m", "visualizer.background.worker", *self._tasks]
        path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": path},
        )

    def _next_job(self) -> Job | None:
        with self._changed:
            self._changed.wait_for(lambda: self._queues or self._closed)
            if self._closed:
                return None
            owner = next(iter(self._queues))
            queue = self._queues.pop(owner)
            job = queue.popleft()
            if queue:
                self._queues[owner] = queue  # to the back of the line
            job.state, self._idle = "training", self._idle - 1
            return job

    def _work(self) -> None:
        process = self._spawn()
        while job := self._next_job():
            process = self._alive(process)  # it may have died while idle
            self._do(job, process)
            process = self._alive(process)  # a replacement warms up before it is needed
            del job  # or an idle worker would keep a forgotten run in memory
        dismiss(process)

    def _alive(self, process: "subprocess.Popen[bytes]") -> "subprocess.Popen[bytes]":
        if process.poll() is None:
            return process
        dismiss(process)
        return self._spawn()

    def _do(self, job: Job, process: "subprocess.Popen[bytes]") -> None:
        job.process = process
        clock = later(job.seconds, lambda: self.stop(job, f"Stopped at the limit of {job.seconds:g} seconds."))
        try:
            self._relay(job, process)
        except (EOFError, OSError, InputError):
            dismiss(process)
            job.stop_reason = job.stop_reason or DIED
        clock.cancel()
        with self._changed:
            job.run.ending = job.run.ending or job.stop_reason
            job.process, self._idle = None, self._idle + 1
        if job.when_done:
            job.when_done(job)
        job.state = "done"

    def _relay(self, job: Job, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin
        assert process.stdout
        send(process.stdin, encode(job.run))
        while True:
            extend(job.run, receive(process.stdout))
            if job.run.ending:
                return
            if job.run.tally.size > self.limits.run_bytes:
                job.stop_reason = f"Stopped at the limit of {self.limits.run_bytes / 10**6:g} MB for one run."
            elif self.held_bytes() > self.limits.total_bytes:
                job.stop_reason = "Stopped: the server has no room for more."
            stopping = bool(job.stop_reason)
            send(process.stdin, STOP if stopping else GO_ON)
            if stopping:
                return


def later(seconds: float, action: Callable[[], None]) -> Timer:
    timer = Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer


def dismiss(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:  # closes its pipes, and waits
        process.kill()
    process.wait()
