"""A training process. It is sent a run, and answers with that run's new phases until told to stop."""

import json
import os
import signal
import sys
from contextlib import suppress
from time import perf_counter
from typing import IO

import psutil

from core.errors import InputError
from core.parts.loading import load_snapshot
from core.recording.phases import Act
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.tasks import load_task
from core.tasks.snapshot import Snapshot
from core.training import train, trained
from visualizer.workers.wire import STOP, receive, send

REPORT_SECONDS = 0.15


def serve(run: Run, orders: IO[bytes], reports: IO[bytes]) -> None:
    sent, reported_at = len(run.phases), 0.0
    with suppress(InputError):  # the run's ending has the cause
        for phase in train(run):
            if perf_counter() - reported_at > REPORT_SECONDS or (isinstance(phase, Act) and phase.episode == 1):
                send(reports, encode(run, sent))
                if receive(orders) == STOP:
                    return
                sent, reported_at = len(run.phases), perf_counter()
    send(reports, encode(run, sent))


def main() -> None:
    # The pipes move to private descriptors, out of reach of an environment that prints or reads, even from C.
    orders, reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for number in (signal.SIGINT, signal.SIGTERM):  # these are for whoever started us, who saves the run and ends us
        signal.signal(number, signal.SIG_IGN)
    for task in sys.argv[1:]:
        load_task(task)
    trained(Run(Spec.of("fast", settings={"k": 0, "n": 2, "max_episodes": 2, "first_fit_updates": 1})))  # warm up
    us = psutil.Process()
    us.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", min(us.nice() + 10, 19)))  # screens come first
    with suppress(EOFError, BrokenPipeError):  # the server has gone
        while True:
            for snapshot in json.loads(receive(orders)):
                with suppress(InputError):  # training then says which part is missing
                    load_snapshot(Snapshot(*snapshot))
            serve(decode(receive(orders)), orders, reports)


if __name__ == "__main__":
    main()
