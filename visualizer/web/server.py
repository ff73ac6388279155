"""What all of one server's visitors share."""

import gc
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from threading import Lock, Thread

import streamlit as st
from streamlit import runtime

from core.errors import InputError
from core.tasks import load_task
from visualizer.state.room import Room
from visualizer.store.archive import data_folder
from visualizer.store.locating import Found, locate
from visualizer.tuning import tune_process
from visualizer.web.launch import is_loopback, server_options
from visualizer.workers.limits import RETENTION, Limits, classroom_limits
from visualizer.workers.pool import WorkerPool

TIDY_EVERY = 2  # seconds
NEWS: dict[str, str] = {}  # the classroom's, which anyone may read
_starting = Lock()


@dataclass(frozen=True)
class Server:
    room: Room
    lessons: Path | None
    shared: bool  # each browser is a visitor of its own
    opening: Found | None  # what the bare address shows, if the command named a run


def server() -> Server:
    with _starting:
        return _start()


def close() -> None:
    if _start.cache_info().currsize:
        server().room.close()


@cache
def _start() -> Server:
    options = server_options()
    for task in options.task:
        load_task(task)
    # Only on a machine that nobody else can reach is every browser the same person.
    names = {st.get_option("server.address") or "any", *(st.get_option("server.allowedHosts") or ["any"])}
    shared = options.classroom or not all(map(is_loopback, names))
    limits = classroom_limits() if options.classroom else Limits()
    if shared:
        limits = replace(limits, forget_after=RETENTION if options.forget_after is None else options.forget_after)
    room = Room(WorkerPool(limits), data_folder(shared), options.parts, options.address)
    if room.classroom:
        NEWS.update(room.classroom.news)
        room.classroom.news = NEWS
    with suppress(InputError):  # it may be in mid-edit, and a new run will say so
        room.offered_parts()
    Thread(target=_keep_tidy, args=[room], daemon=True).start()
    opening = locate(options.run) if options.run else None
    return Server(room, options.lessons, shared, opening and opening._replace(load=cache(opening.load)))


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
