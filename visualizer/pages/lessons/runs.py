"""Runs that everyone may open: the bundled ones, and the files that a teacher's lessons name."""

import re
from functools import lru_cache
from pathlib import Path

from core.errors import InputError, pick
from core.run import Run
from core.storage import SUFFIX, load
from visualizer import bundled

PREFIX = "lesson-"
_named: dict[str, Path] = {}  # only a lesson can add to these, so a link cannot reach any other file

Stamp = tuple[int, int]


def lesson_run(folder: Path, typed: str) -> str:
    """The name of the bundled run, or of the run file beside it, that a lesson means."""
    if not typed.strip().lower().endswith(SUFFIX):
        return pick("bundled run", typed, bundled.index())
    files = {path.name: path for path in folder.iterdir() if path.suffix.lower() == SUFFIX}
    path = files[pick("run file in the lesson's folder", typed, files)]
    name = PREFIX + re.sub(r"[^\w.]+", "-", path.stem.lower())
    if _named.setdefault(name, path) != path and _named[name].exists() and _named[name].parent == folder:
        raise InputError(f"{path.name} and {_named[name].name} are named too much alike. Rename one.")
    _named[name] = path
    return name


def stamp(name: str) -> Stamp | None:
    """It changes when a lesson's file does."""
    try:
        found = _named[name].stat()
    except KeyError, OSError:
        return None
    return found.st_mtime_ns, found.st_size


def supplied(name: str) -> Run | None:
    if name in bundled.index():
        return bundled.run(name)
    return _loaded(_named[name], found) if (found := stamp(name)) else None


def supplied_title(name: str) -> str:
    return _named[name].stem if name in _named else bundled.index()[name]["title"]


@lru_cache(maxsize=16)
def _loaded(path: Path, _stamp: Stamp) -> Run:
    try:
        return load(path)
    except InputError as error:  # without the folder, which is not a student's business
        raise InputError(str(error).replace(str(path), path.name)) from None
