"""The controls that are on every page: pages, runs and files; and the menu of one's own comparisons."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import get_args

from core.run import Run
from visualizer import bundled
from visualizer.pages.lessons.files import lesson_files
from visualizer.pages.lessons.page import revealing
from visualizer.pages.lessons.runs import stamp, supplied_title
from visualizer.store.entry import comparison_fields, name_in, numbered, run_title
from visualizer.store.store import Store
from visualizer.views.actions import Action, Dialog, go, jump
from visualizer.views.controls import button
from visualizer.views.place import RUN_DEFAULTS, Page, Place, opening_of
from visualizer.views.view import Control, Option


def _kept_menu(
    name: str,
    label: str,
    value: str,
    titles: Mapping[str, str],
    choose: Callable[[str], Action],
    dialogs: Mapping[Dialog, str],
) -> Control:
    """Its last options open the dialogs."""
    opening = {f"…{dialog}": dialog for dialog in dialogs}
    options = [Option(*pair) for pair in [*titles.items(), *((value, dialogs[d]) for value, d in opening.items())]]

    def act(chosen: str, _: int) -> Action:
        return Action(dialog=opening[chosen]) if chosen in opening else choose(chosen)

    return Control(name, "menu", label, act, value=value, options=options)


def run_menu(place: Place, store: Store) -> Control:
    def to_run(name: str) -> Action:
        best = opening_of(name) if name in bundled.index() else Place()
        return Action(RUN_DEFAULTS | {"run": name, "moment": best.moment, "seed": best.seed})

    titles = {name: entry["title"] for name, entry in bundled.index().items()}
    titles |= {place.run: supplied_title(place.run)} if stamp(place.run) else {}
    kept = store.kept
    own = {key: entry.title for key, entry in kept.items()}
    for key, run in store.lent.copy().items():
        if isinstance(run, Run):
            titles[key] = numbered(run_title(name_in(key), run), [*titles.values(), *own.values()])
    dialogs = {Dialog.RENAME: "✎ Rename this run…"} if place.run in kept and place.page != "compare" else {}
    dialogs |= {Dialog.DELETE: "✕ Delete runs…"} if kept and place.page != "compare" else {}
    return _kept_menu("run", "Run", place.run, titles | own, to_run, dialogs)


def comparison_menu(key: str, store: Store) -> list[Control]:
    titles = {key: entry.title for key, entry in store.listed("comparison").items()}
    dialogs = {Dialog.RENAME: "✎ Rename this comparison…", Dialog.DELETE: "✕ Delete comparisons…"}
    kept = _kept_menu("kept", "Comparison", key, titles, lambda key: jump(**comparison_fields(key)), dialogs)
    return [kept] if key in titles else []


def menu(place: Place, store: Store, lessons: Path | None) -> list[Control]:
    def to_page(page: str, _: int) -> Action:
        if page != "lessons":
            return go(page=page)
        files = lesson_files(lessons)
        if place.lesson in files and place.answer is not None:
            return revealing(files, place.lesson, place.answer)
        return go(page=page, lesson=place.lesson if place.lesson in files else next(iter(files)), answer=None)

    pages = [Option(page, page.capitalize()) for page in get_args(Page)]
    controls = [Control("page", "tabs", "Page", to_page, value=place.page, options=pages)]
    if place.page != "lessons":
        controls += [
            run_menu(place, store),
            button("new", "New run…", Action(dialog=Dialog.NEW), "n"),
            button("files", "Open or save…", Action(dialog=Dialog.FILES)),
            button("export", "Export…", Action(dialog=Dialog.EXPORT)),
        ]
    return [*controls, button("present", "Present", go(present=not place.present), "z", value=place.present)]
