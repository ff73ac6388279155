"""A training process. It is sent a run, and answers with that run's new phases until told to stop."""

import sys
from contextlib import suppress
from time import perf_counter
from typing import IO

import psutil

from core.errors import InputError
from core.phases import Act
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.tasks import load_task
from core.training import train, trained
from visualizer.background.wire import STOP, receive, send

REPORT_SECONDS = 0.15


def serve(run: Run, orders: IO[bytes], reports: IO[bytes]) -> None:
    sent, reported_at = len(run.phases), 0.0
    try:
        for phase in train(run):
            if perf_counter() - reported_at > REPORT_SECONDS or (isinstance(phase, Act) and phase.episode == 1):
                send(reports, encode(run, sent))
                if receive(orders) == STOP:
                    return
                sent, reported_at = len(run.phases), perf_counter()
    except InputError as error:
        run.ending = str(error)[:300]
    send(reports, encode(run, sent))


def main() -> None:
    orders, reports = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # an environment that prints must not garble the reports
    for task in sys.argv[1:]:
        load_task(task)
    trained(Run(Spec.of("fast", settings={"k": 0, "n": 2, "max_episodes": 2, "first_fit_updates": 1})))  # warm up
    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))  # screens come first
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):  # the server has gone
        while True:
            serve(decode(receive(orders)), orders, reports)


if __name__ == "__main__":
    main()
