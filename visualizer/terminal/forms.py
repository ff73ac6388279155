"""The terminal's one-line versions of the browser's forms."""

import os
from pathlib import Path

from core.errors import InputError
from core.experiments.saved import load_either
from core.files import writing
from core.parts.kinds import STOCK
from core.recipes import usual_methods, usual_recipe
from core.spec import Spec, assignments, words
from core.storage import save
from visualizer.state.keeping import Keeping
from visualizer.state.session import Session
from visualizer.terminal.prompts import Prompt
from visualizer.views.actions import Dialog
from visualizer.views.wording import file_name


def typed_path(text: str) -> Path:
    if not text.strip() or "\0" in text:
        raise InputError("Type a file's name.")
    return Path(os.path.expanduser(text.strip()))  # noqa: PTH111 - leaves an unknown ~name alone


def save_prompt(session: Session) -> Prompt:
    def accept(text: str) -> None:
        if os.path.lexists(path := typed_path(text)):
            raise InputError(f"{path} already exists. Choose another name.")
        save(session.run, path)
        session.notice = f"Saved {path}"

    return Prompt("Save this run as", file_name(session.run.spec), accept)


def prompt_for(dialog: Dialog, session: Session) -> Prompt:
    run, place = session.run, session.place
    episode = run.phases[session.moment].episode if run.phases else 0

    def compare(text: str) -> None:
        seeds, _, methods = text.partition(";")
        session.compare(run.task.name, methods, seeds)

    def export(text: str) -> None:
        from visualizer.export import Figure, export, kind_of

        path = typed_path(text)
        data = export(Figure.of(session), kind_of(path))
        with writing(path, overwrite=False) as file:
            file.write(data)
        session.notice = f"Saved {path}"

    keeping = Keeping(session)
    title = keeping.titles.get(keeping.current or "", "")

    def delete(text: str) -> None:
        chosen = [key for key, name in keeping.titles.items() if name.lower() == " ".join(text.lower().split())]
        if not chosen:
            raise InputError(f"No {keeping.noun} of yours has that name.")
        keeping.delete([keeping.current] if keeping.current in chosen else chosen[:1])

    changes = "any changes, such as k=16 or length=0.8"
    own = f". It has your parts, unless you add {STOCK}" if session.room.parts else ""
    prompts = {
        Dialog.NEW: (
            f"New run: a task, a recipe, a seed, then {changes}{own}",
            f"{run.task.name} {usual_recipe(run.task, 'fast')} 1",
            lambda text: session.start(Spec.parse(text, session.room.offered_parts())),
        ),
        Dialog.FORK: (
            f"Fork after real episode {episode}, with {changes}",
            "",
            lambda text: session.fork(assignments(run.task, words(text))),
        ),
        Dialog.COMPARISON: (
            f"Compare: seeds; then methods, each a recipe and any changes{own}",
            f"{place.seeds}; {session.typed_methods}"
            if session.typed_methods
            else f"0-4; {'; '.join(usual_methods(run.task))}",
            compare,
        ),
        Dialog.FILES: ("Open a run or a comparison", "", lambda text: session.open(load_either(typed_path(text)))),
        Dialog.RENAME: (f"Rename this {keeping.noun}", title, keeping.rename_current),
        Dialog.DELETE: (f"Delete this {keeping.noun} permanently. Esc keeps it.", title, delete),
        Dialog.EXPORT: (
            "Export this view as (.gif, .html, .pdf, .png, .svg or .csv; a table as .md or .tex)",
            "dreampole.png",
            export,
        ),
    }
    return Prompt(*prompts[dialog])
