"""Starting the terminal app."""

import sys
from collections.abc import Sequence
from pathlib import Path

from core.errors import InputError
from core.experiments.saved import load_either
from core.tasks import load_task
from visualizer import bundled
from visualizer.jobs.limits import Limits
from visualizer.jobs.pool import WorkerPool
from visualizer.jobs.room import Room
from visualizer.state.session import Session
from visualizer.terminal.app import DreampoleApp
from visualizer.tuning import tune_process


def run_app(run: str, lessons: Path | None, tasks: Sequence[str], parts: Path | None) -> None:
    if not all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):  # Textual draws on stderr
        raise InputError("The full-screen app needs a terminal. For a plain table, use `dreampole rollout`.")
    room = Room(WorkerPool(Limits(), [load_task(task).name for task in tasks]), parts)
    room.offered_parts()
    visitor, name = room.visitor("terminal", "terminal"), bundled.name_of(run)
    session = Session(room, visitor, f"run={name}&{bundled.index()[name]['opening']}" if run and name else "", lessons)
    if not name:
        session.open(load_either(run))
    tune_process()
    try:
        DreampoleApp(session).run()
    finally:
        visitor.stop_everything()
        room.pool.close()
