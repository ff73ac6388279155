"""A training process. It is sent a run, and answers with that run's new phases until told to stop."""

import gc
import json
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from time import perf_counter

import psutil

from core.errors import InputError
from core.parts.loading import load_snapshot
from core.recording.status import Status
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.tasks import load_version
from core.tasks.snapshot import Snapshot
from visualizer.workers.data_files import DataGuard
from visualizer.workers.process import STOP, parent
lazy from core.training import train, trained

REPORT_SECONDS = 0.15


def serve(pool: Connection, guard: DataGuard) -> None:
    """One job. The user's code is executed afresh for it, from its text as it was when the job was asked for."""
    guard.asked_at, (task, code), parts = json.loads(pool.recv_bytes())
    own = [Snapshot(*snapshot) for snapshot in filter(None, [code, *parts])]
    guard.folders = [Path(file).resolve().parent for snapshot in own for file in snapshot.files.values()]
    data, run = pool.recv_bytes(), None
    try:
        load_version(task, own.pop(0) if code else None)
        for snapshot in own:
            load_snapshot(snapshot)
        run = decode(data)
        sent, reported_at = len(run.phases), 0.0
        for phase in train(run):
            if perf_counter() - reported_at > REPORT_SECONDS or (phase.kind == "act" and phase.episode == 1):
                pool.send_bytes(encode(run, sent))
                if pool.recv_bytes() == STOP:
                    return
                sent, reported_at = len(run.phases), perf_counter()
    except InputError as error:
        if not run:
            sent = len((run := decode(data)).phases)
        run.end(Status.FAILED, str(error))
    pool.send_bytes(encode(run, sent))


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # The parent gets these too. It saves the run, and then ends us.
        signal.signal(number, signal.SIG_IGN)
    gc.disable()  # Collecting among torch's many objects would be a fifth of the time that it takes to import.
    trained(Run(Spec.of("fast", settings={"k": 0, "n": 2, "max_episodes": 2, "first_fit_updates": 1})))  # warm up
    gc.freeze()
    gc.enable()
    us = psutil.Process()
    us.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", min(us.nice() + 10, 19)))  # screens come first
    sys.addaudithook(guard := DataGuard())
    with suppress(EOFError, ConnectionError), parent() as pool:  # Either error means that the pool has gone.
        while True:
            serve(pool, guard)


if __name__ == "__main__":
    main()
