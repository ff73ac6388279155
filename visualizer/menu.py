"""The controls that are on every page: pages, runs and files."""

from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from core.run import Run
from visualizer import bundled
from visualizer.background.desk import FILE_PREFIX
from visualizer.controls import button
from visualizer.lessons import lesson_files
from visualizer.pages.lesson import revealing
from visualizer.place import RUN_DEFAULTS, Page, Place
from visualizer.view import Action, Control, Option


def menu(place: Place, own_runs: Mapping[str, Run], lessons: Path | None) -> list[Control]:
    def to_page(page: str, _: int) -> Action:
        if page != "lessons":
            return {"page": page}
        files = lesson_files(lessons)
        if place.lesson in files and place.answer is not None:
            return revealing(files, place.lesson, place.answer)
        return {"page": page, "lesson": place.lesson if place.lesson in files else next(iter(files)), "answer": None}

    def to_run(name: str, _: int) -> Action:
        best = Place().follow(bundled.index().get(name, {}).get("opening", ""))[0]
        return RUN_DEFAULTS | {"run": name, "moment": best.moment, "seed": best.seed}

    runs = [Option(name, entry["title"]) for name, entry in bundled.index().items()]
    runs += [
        Option(name, ("File: " if name.startswith(FILE_PREFIX) else "") + run.spec.text.replace(",", " "))
        for name, run in own_runs.items()
    ]
    pages = [Option(page, page.capitalize()) for page in get_args(Page)]
    controls = [Control("page", "tabs", "Page", to_page, value=place.page, options=pages)]
    if place.page != "lessons":
        controls += [
            Control("run", "menu", "Run", to_run, value=place.run, options=runs),
            button("new", "New run…", {"command": "new"}, "n"),
            button("files", "Open or save…", {"command": "files"}),
            button("export", "Export…", {"command": "export"}),
        ]
    return [*controls, button("present", "Present", {"present": not place.present}, "z", value=place.present)]
