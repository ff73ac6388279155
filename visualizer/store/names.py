"""What runs are called, in links and in menus.

A name says how to get its run. It is a bundled run's name, a `Spec.text` or an opened file's label, followed by
each fork made since: `paper,after=20,n=0`. So a fork's name holds the name of the run that it left.
"""

import hashlib
from collections.abc import Mapping

from core.errors import InputError, one_line
from core.parts.kinds import shortened
from core.run import Run
from core.settings import Value
from core.spec import Spec, as_items
from visualizer.views.wording import fork_names

FILE_PREFIX = "file-"
LONGEST_TITLE = 80


def forked(name: str, spec: Spec, after: int, changes: Mapping[str, Value]) -> tuple[str, Spec]:
    fork = spec.fork(after, changes)
    items = as_items(spec.difference(fork.stages[-1], spec.stage(after + 1)))
    return ",".join([name, f"after={after}", *items]), fork


def file_label(content: bytes) -> str:
    """The same file has the same one, so opening it twice keeps it once."""
    return FILE_PREFIX + hashlib.sha256(content).hexdigest()[:10]


def title_of(name: str, run: Run) -> str:
    """A fork's begins with its change, which is what tells it from its relatives in a narrow menu."""

    def plain(spec: Spec) -> str:
        return ", ".join([f"{spec.recipe} on {spec.task.name}", f"seed {spec.seed}", *shortened(spec.changes())])

    parent, fork, _ = name.rpartition(",after=")
    if fork and run.origin:
        source = "a file" if parent.startswith(FILE_PREFIX) else plain(run.origin.spec) if "," in parent else parent
        return f"{fork_names(run.spec, run.origin.spec)[0]} (fork of {source})"
    return ("File: " if name.startswith(FILE_PREFIX) else "") + plain(run.spec)


def checked_title(typed: str) -> str:
    title = " ".join(one_line(typed, LONGEST_TITLE + 2).split())
    if not 1 <= len(title) <= LONGEST_TITLE:
        raise InputError(f"A name has from 1 to {LONGEST_TITLE} characters.")
    return title
