"""Starting the terminal app."""

import sys
from collections.abc import Sequence
from pathlib import Path

from core.errors import InputError
from core.tasks import load_task
from visualizer.state.room import Room
from visualizer.state.session import Session
from visualizer.store.archive import ME, data_folder
from visualizer.store.locating import locate
from visualizer.terminal.app import DreampoleApp
from visualizer.tuning import tune_process
from visualizer.workers.limits import Limits
from visualizer.workers.pool import WorkerPool


def run_app(run: str, lessons: Path | None, tasks: Sequence[str], parts: Path | None) -> None:
    if not all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):  # Textual draws on stderr
        raise InputError("The full-screen app needs a terminal. For a plain table, use `dreampole rollout`.")
    for task in tasks:
        load_task(task)
    room = Room(WorkerPool(Limits()), data_folder(), parts)
    room.offered_parts()
    visitor, found = room.visitor(ME, "terminal"), locate(run) if run else None
    session = Session(room, visitor, found.link if found else "", lessons)
    if found and not found.link:
        session.open(found.load(), keep=False)
    tune_process()
    try:
        DreampoleApp(session).run()
    finally:
        room.close()
        if not visitor.store.save_the_rest():
            print("The disk had no room, so the end of the latest training was not kept.", file=sys.stderr)
