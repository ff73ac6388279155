"""What a command's RUN argument means: a file, a bundled run, or one's own kept run or comparison."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from urllib.parse import urlencode

from core.errors import InputError, quoted
from core.experiments.results import Result
from core.experiments.saved import load_either
from core.run import Run
from visualizer import bundled
from visualizer.store.archive import ME, Archive
from visualizer.store.comparisons import Shelf
from visualizer.store.database import Database, StoreError, data_folder
from visualizer.views.place import comparison_fields
from visualizer.workers.limits import quota


class Found(NamedTuple):
    load: Callable[[], Run | list[Result]]
    link: str = ""  # a file has none
    id: str = ""  # only what is kept has one
    is_run: bool = True


def own_archive() -> Archive:
    return Archive(Database(data_folder()), quota())


def find_kept(archive: Archive, typed: str) -> Found | None:
    """By its id or its name."""
    wanted, shelf = " ".join(typed.lower().split()), Shelf(ME, archive)
    found = [
        Found(partial(archive.load, kept), urlencode({"page": "train", "run": kept.name}), kept.id)
        for kept in archive.listed(ME).values()
        if wanted in (kept.id, kept.title.lower(), kept.name.lower())
    ]
    for key, shelved in shelf.kept.items():
        if wanted in (shelved.id, shelved.title.lower()):
            link = urlencode({"page": "compare", "group": "yours", **comparison_fields(key)})
            found.append(Found(partial(shelf.results, shelved), link, shelved.id, is_run=False))
    if found[1:]:
        raise InputError(f"Several are called {quoted(typed)}. Use an id: {', '.join(each.id for each in found)}.")
    return found[0] if found else None


def locate(typed: str) -> Found:
    if typed and not os.path.exists(typed) and typed.strip().lower() not in bundled.index():  # noqa: PTH110 - never raises
        with suppress(StoreError):
            if kept := find_kept(own_archive(), typed):
                return kept
    if name := bundled.name_of(typed):
        return Found(partial(bundled.run, name), f"run={name}&{bundled.index()[name]['opening']}")
    return Found(partial(load_either, typed))
