"""`show`, and the results that show themselves."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args
from urllib.parse import urlencode

from core.errors import InputError, pick
from core.experiments.methods import by_method
from core.experiments.monitor import logs_at, with_baseline
from core.experiments.results import Result
from core.run import Run
from core.storage import require_phases
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.state.room import Room
from visualizer.state.session import Session
from visualizer.store.locating import locate
from visualizer.views.place import Inspection, Place
from visualizer.views.table import verdict
from visualizer.views.wording import counted
from visualizer.workers.limits import Limits
from visualizer.workers.pool import WorkerPool

if TYPE_CHECKING:
    from visualizer.notebook.widget import Screen

Showable = Run | Sequence[Run | Result] | str | PathLike[str]
NEEDS_EXTRA = "Pictures in a notebook need anywidget. Run `pip install '.[notebook]'` in Dreampole's folder."


class Results(list[Result]):
    """A comparison: one result for each method and seed."""

    def __repr__(self) -> str:
        methods = by_method(self)
        size = f"{counted(len(methods), 'method')}, {counted(len(self), 'run')}"
        return f"<Comparison of {size}. {verdict(methods) if methods else ''}>"

    def within(self, budget: int) -> Results:
        """Each run as it was after that many real steps."""
        return Results(result.within(budget) for result in self)

    def with_baseline(self, name: str, *logs: str | PathLike[str]) -> Results:
        """Add a method from Stable-Baselines3's monitor.csv files, or folders of them."""
        return Results(with_baseline(self, name, logs_at(map(Path, logs))))


def opened(what: Showable) -> Run | Results:
    if isinstance(what, str | PathLike):
        return opened(locate(str(what)).load())
    if isinstance(what, Run):
        return require_phases(what)
    if not (isinstance(what, Sequence) and what and all(isinstance(each, Run | Result) for each in what)):
        raise InputError("Expected a run, a comparison, a list of runs, or the name of a file or a bundled run.")
    return Results(Result.of(each) if isinstance(each, Run) else cast(Result, each) for each in what)


def show(what: Showable, page: str = "watch", episode: int | None = None, **link: Any) -> Screen:
    """A run or a comparison, inline.

    `page` is "watch", "train", or one of Inspect's views, such as "map". `episode` is the real episode after which to
    look. The rest are the parameters of a link, such as `mode="one-step"` or `code=True`.
    """
    try:
        from visualizer.notebook.widget import Screen
    except ModuleNotFoundError as error:
        raise InputError(NEEDS_EXTRA) from error

    return Screen(session_on(what, page, episode, link))


def session_on(what: Showable, page: str, episode: int | None, link: Mapping[str, Any]) -> Session:
    room, found = Room(WorkerPool(Limits())), opened(what)
    session = Session(room, room.visitor("notebook", "notebook"))
    session.open(found, keep=False)
    changes: dict[str, Any] = {}
    if isinstance(found, Run):
        page = pick("page", page, [*RUN_PAGES, *get_args(Inspection)])
        changes = {"page": page} if page in RUN_PAGES else {"page": "inspect", "view": page}
        changes |= {"seed": Place().seed} | ({} if episode is None else {"moment": found.moment_after(episode)})
    session.place, ignored = session.place.changed(changes).follow(urlencode(link))
    if ignored:
        raise InputError(f"Cannot show that: {'; '.join(ignored)}.")
    return session


def display(what: Run | Results) -> None:
    """What a cell shows for its last value."""
    from IPython.display import display

    try:
        display(show(what))
    except InputError as error:
        print(f"{what!r}\n{error}")
