"""What the store knows of a run or a comparison without opening it, and what links and menus call it.

A *name* says how to train something, so several kept items can share one. A run's name is a bundled run's, a
`Spec.text` or an opened file's label, followed by each fork made since: `paper,after=20,n=0`. A comparison's name is
its task, methods and seeds. A *key* is a name followed by the id of one kept item: `cartpole,fast,3,id=1a2b3c4d5e6f`.
"""

import hashlib
import json
import re
import secrets
import time
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import version
from itertools import count
from typing import Any, Literal

from pydantic import BaseModel, Field

from core.experiments.comparison import Trial
from core.experiments.methods import by_method
from core.experiments.results import Result
from core.parts.kinds import shortened
from core.run import Run
from core.spec import Spec
from core.tasks import BUILT_IN_TASKS
from visualizer import bundled
from visualizer.paths import ROOT
from visualizer.views.place import OWN_COMPARISON, Place
from visualizer.views.wording import counted, fork_names

FILE_PREFIX = "file-"
Kind = Literal["run", "comparison"]


class Entry(BaseModel, frozen=True):
    id: str = Field(default_factory=lambda: secrets.token_hex(6))
    kind: Kind
    name: str
    title: str
    algorithm: str = ""  # the label of the code that trained it; empty if it came from a file or an earlier store
    reusable: bool = False  # with that algorithm, its name can mean no other result
    asked: bool = False  # its owner asked for it, and did not merely open a link
    parent: str = ""  # the key of the run that a fork left
    parent_returns: list[float] = []  # filled in when that run is deleted
    created: float = Field(default_factory=time.time)
    changed: float = 0
    size: int = 0  # bytes of its data file
    phases: int = 0  # of a run
    record: dict[str, Any] = {}  # of a run: what `train --json` prints
    finished: list[bool] = []  # of a comparison: one for each of its runs
    writer: tuple[int, float] | None = None  # the id and starting time of the process that is training it
    warning: str = ""  # how it was recovered
    damaged: bool = False  # its end was already lost when it was migrated

    @property
    def key(self) -> str:
        return keyed(self.name, self.id)

    @property
    def answers_to_its_name(self) -> bool:
        """Whether a link without its id may open it, in place of training."""
        return self.reusable and self.algorithm in ("", algorithm())


@cache
def algorithm() -> str:
    """A label of everything that decides a built-in task's run. Editing `core` changes it, as a new release does."""
    sources = [path.read_bytes() for path in [*sorted((ROOT / "core").rglob("*.py")), bundled.INDEX_FILE]]
    libraries = [version(name).encode() for name in ("gymnasium", "numpy", "torch")]
    return hashlib.sha256(b"\0".join([*sources, *libraries])).hexdigest()[:16]


def keyed(name: str, kept_id: str) -> str:
    return f"{name},id={kept_id}" if kept_id else name


def name_in(key: str) -> str:
    return re.sub(r",id=\w*$", "", key)


def file_label(content: bytes) -> str:
    """The same file has the same one, so opening it twice keeps it once."""
    return FILE_PREFIX + hashlib.sha256(content).hexdigest()[:10]


def comparison_name(task: str, methods: str, seeds: str) -> str:
    return json.dumps([task, methods, seeds])


def comparison_key(place: Place) -> str:
    return keyed(comparison_name(place.task, place.methods, place.seeds), place.id)


def comparison_fields(key: str) -> dict[str, str]:
    """The fields of a place that shows it."""
    name = name_in(key)
    return dict(zip(OWN_COMPARISON, [*json.loads(name), key[len(name) :].removeprefix(",id=")], strict=True))


def _is_stock(spec: Spec) -> bool:
    return spec.task.name in BUILT_IN_TASKS and not spec.parts


def run_entry(name: str, run: Run, reusable: bool = True, **fields: Any) -> Entry:
    """For a run that is about to be trained."""
    reusable = reusable and _is_stock(run.spec)
    return Entry(kind="run", name=name, title=run_title(name, run), algorithm=algorithm(), reusable=reusable, **fields)


def comparison_entry(name: str, trials: Sequence[Trial], awaited: Sequence[Result]) -> Entry:
    """For a comparison that is about to be trained."""
    title, reusable = comparison_title(awaited), all(_is_stock(trial.spec) for trial in trials)
    return Entry(kind="comparison", name=name, title=title, algorithm=algorithm(), reusable=reusable)


def numbered(title: str, taken: Iterable[str]) -> str:
    """The title, with a number in front if it is taken."""
    others = {other.lower() for other in taken}
    return next(t for n in count(1) if (t := f"({n}) {title}" if n > 1 else title).lower() not in others)


def run_title(name: str, run: Run) -> str:
    """A fork's begins with its change, which is what tells it from its relatives in a narrow menu."""

    def plain(spec: Spec) -> str:
        return ", ".join([f"{spec.recipe} on {spec.task.name}", f"seed {spec.seed}", *shortened(spec.changes())])

    parent, fork, _ = name.rpartition(",after=")
    if fork and run.origin:
        source = "a file" if parent.startswith(FILE_PREFIX) else plain(run.origin.spec) if "," in parent else parent
        return f"{fork_names(run.spec, run.origin.spec)[0]} (fork of {source})"
    return ("File: " if name.startswith(FILE_PREFIX) else "") + plain(run.spec)


def comparison_title(results: Sequence[Result]) -> str:
    methods = by_method(results)
    task = f" on {results[0].task}" if results[0].task in methods[0].unsaid else ""
    return f"{counted(len(methods[0].runs), 'seed')} of {'; '.join(method.title for method in methods)}{task}"[:200]
