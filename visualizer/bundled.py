"""The runs and results that ship with Dreampole."""

import json
import os
from functools import cache
from zipfile import ZipFile

from core.errors import pick
from core.experiments.results import Result
from core.experiments.saved import RESULTS
from core.run import Run
from core.storage import SUFFIX, load
from visualizer.paths import ASSETS

DEFAULT = "paper"  # for a command or a link that names no run
OPENING = "paper-slow"  # for the bare address
RUNS_FOLDER = ASSETS / "runs"
RESULTS_FILE = ASSETS / "results.zip"  # for each task and method, the JSON of its results
INDEX_FILE = RUNS_FOLDER / "index.json"


@cache
def index() -> dict[str, dict[str, str]]:
    """By name: `title`, `topic`, `status`, `spec` (its `Spec.text`) and `opening` (the link to its best moment)."""
    entries: dict[str, dict[str, str]] = json.loads(INDEX_FILE.read_bytes())
    return entries


def name_of(name: str) -> str | None:
    """The bundled run that a command's RUN argument names, or None if it names a file."""
    if not name:
        return DEFAULT
    known = name.strip()
    if os.path.exists(name) or not known.replace("-", "").isalnum():  # noqa: PTH110 - never raises
        return None
    return pick("run file or bundled run", known, index())


@cache
def run(name: str) -> Run:
    return load(RUNS_FOLDER / f"{name}{SUFFIX}")


@cache
def results_of(method: str, task: str = "cartpole") -> list[Result]:
    with ZipFile(RESULTS_FILE) as archive:
        return RESULTS.validate_json(archive.read(f"{task}/{method}.json"))
