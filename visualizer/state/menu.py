"""The controls that are on every page: pages, runs and files."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from core.parts.kinds import shortened
from core.run import Run
from visualizer import bundled
from visualizer.jobs.store import FILE_PREFIX
from visualizer.pages.lesson import revealing
from visualizer.pages.lesson_files import lesson_files
from visualizer.views.actions import Action, Dialog, go
from visualizer.views.controls import button
from visualizer.views.place import RUN_DEFAULTS, Page, Place, opening_of
from visualizer.views.view import Control, Option
from visualizer.views.wording import fork_names


def run_title(name: str, run: Run) -> str:
    """A fork's begins with its change, which is what tells it from its relatives in a narrow menu."""
    parent, fork, _ = name.rpartition(",after=")
    if fork and run.origin:
        source = "a file" if parent.startswith(FILE_PREFIX) else " ".join(shortened(parent.split(",")))
        return f"{fork_names(run.spec, run.origin.spec)[0]} (fork of {source})"
    return ("File: " if name.startswith(FILE_PREFIX) else "") + " ".join(shortened(run.spec.text.split(",")))


def menu(place: Place, own_runs: Mapping[str, Run], lessons: Path | None) -> list[Control]:
    def to_page(page: str, _: int) -> Action:
        if page != "lessons":
            return go(page=page)
        files = lesson_files(lessons)
        if place.lesson in files and place.answer is not None:
            return revealing(files, place.lesson, place.answer)
        return go(page=page, lesson=place.lesson if place.lesson in files else next(iter(files)), answer=None)

    def to_run(name: str, _: int) -> Action:
        best = opening_of(name) if name in bundled.index() else Place()
        return Action(RUN_DEFAULTS | {"run": name, "moment": best.moment, "seed": best.seed})

    runs, seen = [Option(name, entry["title"]) for name, entry in bundled.index().items()], Counter[str]()
    for name, run in list(own_runs.items()):
        seen[title := run_title(name, run)] += 1
        runs.append(Option(name, f"({seen[title]}) {title}" if seen[title] > 1 else title))
    pages = [Option(page, page.capitalize()) for page in get_args(Page)]
    controls = [Control("page", "tabs", "Page", to_page, value=place.page, options=pages)]
    if place.page != "lessons":
        controls += [
            Control("run", "menu", "Run", to_run, value=place.run, options=runs),
            button("new", "New run…", Action(dialog=Dialog.NEW), "n"),
            button("files", "Open or save…", Action(dialog=Dialog.FILES)),
            button("export", "Export…", Action(dialog=Dialog.EXPORT)),
        ]
    return [*controls, button("present", "Present", go(present=not place.present), "z", value=place.present)]
