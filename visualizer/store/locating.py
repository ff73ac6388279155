"""What a command's RUN argument means: a file, a bundled run, or one's own kept run or comparison."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import urlencode

from core.errors import InputError, quoted
from core.experiments.results import Result
from core.experiments.saved import load_either
from core.run import Run
from visualizer import bundled
from visualizer.store.archive import ME, Archive, data_folder
from visualizer.store.chunks import DamageError
from visualizer.store.entry import Entry, comparison_fields
from visualizer.store.migration import open_archive
from visualizer.workers.limits import Limits


class Found(NamedTuple):
    load: Callable[[], Run | list[Result]]
    link: str = ""  # a file has none


def own_archive() -> Archive:
    return open_archive(data_folder(), ME, Limits())


def find_kept(archive: Archive, typed: str) -> Entry | None:
    """By its id, its title, or the name that links give it."""
    wanted = " ".join(typed.lower().split())
    found = [e for e in archive.entries.values() if wanted in (e.id, e.title.lower(), e.name.lower(), e.key.lower())]
    if found[1:]:
        raise InputError(f"{quoted(typed)} is not a unique name. Use an id: {', '.join(each.id for each in found)}.")
    return found[0] if found else None


def _load(archive: Archive, entry: Entry) -> Run | list[Result]:
    try:
        return item if isinstance(item := archive.load(entry), Run) else item.results
    except DamageError as damage:
        advice = f" `dreampole runs --save {entry.id} FILE` saves the undamaged data." if damage.whole else ""
        raise InputError(f"{damage}{advice}") from None


def locate(typed: str) -> Found:
    elsewhere = not typed or os.path.exists(typed) or typed.strip().lower() in bundled.index()  # noqa: PTH110 - never raises
    if not elsewhere and (entry := find_kept(archive := own_archive(), typed)):
        place = {"page": "train", "run": entry.key}
        place = place if entry.kind == "run" else {"page": "compare", "group": "yours", **comparison_fields(entry.key)}
        return Found(partial(_load, archive, entry), urlencode(place))
    if name := bundled.name_of(typed):
        return Found(partial(bundled.run, name), f"run={name}&{bundled.index()[name]['opening']}")
    return Found(partial(load_either, typed))
