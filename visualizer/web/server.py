"""What all of one server's visitors share."""

import argparse
import gc
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from threading import Lock, Thread

from streamlit import runtime

from core.errors import InputError
from core.tasks import load_task
from visualizer.jobs.limits import CLASSROOM, Limits
from visualizer.jobs.pool import WorkerPool
from visualizer.jobs.room import Room
from visualizer.tuning import tune_process

TIDY_EVERY = 2  # seconds
_starting = Lock()


@dataclass(frozen=True)
class Server:
    room: Room
    lessons: Path | None


def server() -> Server:
    with _starting:
        return _start()


@cache
def _start() -> Server:
    # `dreampole app` passes these after Streamlit's own arguments.
    parser = argparse.ArgumentParser()
    parser.add_argument("--classroom", action="store_true")
    parser.add_argument("--forget-after", type=float, default=CLASSROOM.forget_after)
    parser.add_argument("--lessons", type=Path)
    parser.add_argument("--parts", type=Path)
    parser.add_argument("--task", action="append", default=[])
    options, _ = parser.parse_known_args()

    for task in options.task:
        load_task(task)
    limits = replace(CLASSROOM, forget_after=options.forget_after) if options.classroom else Limits()
    room = Room(WorkerPool(limits, options.task), options.parts)
    with suppress(InputError):  # it may be in mid-edit, and a new run will say so
        room.offered_parts()
    Thread(target=_keep_tidy, args=[room], daemon=True).start()
    return Server(room, options.lessons)


@cache
def warm_up() -> None:
    """What can wait until the first picture is on its way."""
    tune_process()
    server().room.pool.warm_up()
    gc.freeze()  # the libraries are here to stay, and each collection would pause to look through them


def _keep_tidy(room: Room) -> None:
    while True:
        time.sleep(TIDY_EVERY)
        if room.tidy(runtime.get_instance().is_active_session):
            gc.collect()  # views hold their runs in cycles
