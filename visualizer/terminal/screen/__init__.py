"""`dreampole tui`: the session's views, painted with characters."""

import sys
from collections.abc import Sequence
from pathlib import Path

from core.errors import InputError
from core.storage import load
from core.tasks import load_task
from visualizer import bundled
from visualizer.background.limits import Limits
from visualizer.background.room import Room
from visualizer.background.workshop import Workshop
from visualizer.session import Session
from visualizer.terminal.screen.app import DreampoleApp


def run_app(run: str, lessons: Path | None, tasks: Sequence[str]) -> None:
    if not all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):  # Textual draws on stderr
        raise InputError("The full-screen app needs a terminal. For a plain table, use `dreampole rollout`.")
    room = Room(Workshop(Limits(), [load_task(task).name for task in tasks]))
    desk, name = room.desk("terminal", "terminal"), bundled.name_of(run)
    link = f"run={name}&{bundled.index()[name]['opening']}" if name else f"run={desk.add(load(run))}"
    session = Session(room, desk, link, lessons)
    try:
        DreampoleApp(session).run()
    finally:
        session.desk.stop_everything()
        room.workshop.close()
