"""The controls that are on every page: pages, runs and files; and the menu of one's own comparisons."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import get_args

from core.recording.status import Status
from core.run import Run
from visualizer import bundled
from visualizer.pages.lessons.files import lesson_files
from visualizer.pages.lessons.page import revealing
from visualizer.pages.lessons.runs import stamp, supplied_title
from visualizer.store.entry import comparison_fields, name_in, numbered, run_title
from visualizer.store.store import Store
from visualizer.views.actions import Action, Dialog, go, jump
from visualizer.views.controls import button, folded
from visualizer.views.place import RUN_DEFAULTS, Page, Place, opening_of
from visualizer.views.view import Control, Option

STATUS_WORDS: dict[str, str] = {
    Status.SOLVED: "solved",
    Status.GAVE_UP: "not solved",
    Status.DIVERGED: "blew up",
    Status.STOPPED: "stopped",
    Status.FAILED: "failed",
    Status.UNFINISHED: "interrupted",
}


def _with_status(title: str, status: str) -> str:
    return f"{title} · {status}" if status else title


def _kept_menu(
    name: str,
    label: str,
    value: str,
    options: Sequence[Option],
    choose: Callable[[str], Action],
    dialogs: Mapping[Dialog, str],
) -> Control:
    """Its last options open the dialogs."""
    opening = {f"…{dialog}": dialog for dialog in dialogs}
    options = [*options, *(Option(value, dialogs[dialog]) for value, dialog in opening.items())]

    def act(chosen: str, _: int) -> Action:
        return Action(dialog=opening[chosen]) if chosen in opening else choose(chosen)

    return Control(name, "menu", label, act, value=value, options=options)


def run_menu(place: Place, store: Store) -> Control:
    def to_run(name: str) -> Action:
        best = opening_of(name) if name in bundled.index() else Place()
        return Action(RUN_DEFAULTS | {"run": name, "moment": best.moment, "seed": best.seed})

    options = [
        Option(name, _with_status(entry["title"], entry["status"]), group=entry["topic"])
        for name, entry in bundled.index().items()
    ]
    options += [Option(place.run, supplied_title(place.run), group="From this lesson")] if stamp(place.run) else []
    kept = store.kept
    titles = [*(entry["title"] for entry in bundled.index().values()), *(entry.title for entry in kept.values())]
    for key, run in store.lent.copy().items():
        if isinstance(run, Run):
            titles.append(numbered(run_title(name_in(key), run), titles))
            options.append(Option(key, titles[-1], group="Open now"))
    for key, entry in kept.items():
        training = store.job(key) or store.trains_elsewhere(key)
        status = "training" if training else STATUS_WORDS.get(entry.record.get("status", ""), "")
        options.append(Option(key, _with_status(entry.title, status), group="Your runs"))
    dialogs = {Dialog.RENAME: "✎ Rename this run…"} if place.run in kept and place.page != "compare" else {}
    dialogs |= {Dialog.DELETE: "✕ Delete runs…"} if kept and place.page != "compare" else {}
    return _kept_menu("run", "Run", place.run, options, to_run, dialogs)


def comparison_menu(key: str, store: Store) -> list[Control]:
    entries = store.listed("comparison")
    titles = [Option(key, entry.title) for key, entry in entries.items()]
    dialogs = {Dialog.RENAME: "✎ Rename this comparison…", Dialog.DELETE: "✕ Delete comparisons…"}
    kept = _kept_menu("kept", "Comparison", key, titles, lambda key: jump(**comparison_fields(key)), dialogs)
    return [kept] if key in entries else []


def menu(place: Place, run: Run, store: Store, lessons: Path | None, simple: bool) -> list[Control]:
    def to_page(page: str, _: int) -> Action:
        at_the_end = place.moment is None or place.moment >= len(run.phases) - 1
        if page == "train" != place.page and (place.simple or (at_the_end and not store.job(place.run))):
            return go(page=page, moment=0, move=None)  # so that there is a next phase to step to
        if page in ("watch", "inspect") and place.page == "train" and place.moment == 0:
            return go(page=page, moment=opening_of(place.run).moment if place.run in bundled.index() else None)
        if page != "lessons":
            return go(page=page)
        files = lesson_files(lessons)
        if place.page == "lessons" or place.lesson not in files:
            return go(page=page, lesson="", answer=None)
        return go(page=page) if place.answer is None else revealing(files, place.lesson, place.answer)

    pages = [Option(page, page.capitalize()) for page in get_args(Page)]
    controls = [Control("page", "tabs", "Page", to_page, value=place.page, options=pages)]
    if place.page != "lessons":
        controls += [
            run_menu(place, store),
            button("new", "New run…", Action(dialog=Dialog.NEW), "n"),
            button("files", "Open or save…", Action(dialog=Dialog.FILES)),
            button("export", "Export…", Action(dialog=Dialog.EXPORT)),
        ]
    controls.append(button("present", "Present", go(present=not place.present), "z", value=place.present))
    return folded(controls, ("page", "run", "present" if place.present else "")) if simple else controls
