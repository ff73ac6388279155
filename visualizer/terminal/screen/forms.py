"""The terminal's one-line versions of the browser's forms."""

import os
from pathlib import Path

from core.errors import InputError
from core.experiment import parse_comparison
from core.files import writing
from core.spec import Spec, sort_changes, words
from core.storage import load, save
from visualizer.session import Session
from visualizer.terminal.screen.prompts import Prompt
from visualizer.wording import file_name


def typed_path(text: str) -> Path:
    if not text.strip() or "\0" in text:
        raise InputError("Type a file's name.")
    return Path(os.path.expanduser(text.strip()))  # noqa: PTH111 - leaves an unknown ~name alone


def prompt_for(name: str, session: Session) -> Prompt:
    run = session.run
    episode = run.phases[session.moment].episode if run.phases else 0

    def fork(text: str) -> None:
        session.fork(run.spec.fork(episode, *sort_changes(run.task, words(text))))

    def compare(text: str) -> None:
        seeds, _, methods = text.partition(";")
        session.compare(parse_comparison(run.task.name, methods, seeds, session.desk.limits.compared))

    def save_run(text: str) -> None:
        if not run.phases:
            raise InputError("This run has no phase to save yet.")
        if (path := typed_path(text)).exists():
            raise InputError(f"{path} already exists. Choose another name.")
        save(run, path)
        session.message = f"Saved {path}"

    def export(text: str) -> None:
        from visualizer.export import export, kind_of

        path = typed_path(text)
        data = export(session.subject(), kind_of(path))
        with writing(path, overwrite=False) as file:
            file.write(data)
        session.message = f"Saved {path}"

    changes = "any changes, such as k=16 or length=0.8"
    prompts = {
        "new": (
            f"New run: a task, a recipe, a seed, then {changes}",
            f"{run.task.name} fast 1",
            lambda text: session.start(Spec.parse(text)),
        ),
        "fork": (f"Fork after real episode {episode}, with {changes}", "", fork),
        "comparison": (
            "Compare: seeds; then methods, each a recipe and any changes",
            "0-4; a2c; fast; fast horizon=8",
            compare,
        ),
        "files": ("Open the run file", "", lambda text: session.open(load(typed_path(text)))),
        "save": ("Save this run as", file_name(run.spec), save_run),
        "export": ("Export this view as (.gif, .html, .png, .svg or .csv)", "dreampole.png", export),
    }
    return Prompt(*prompts[name])
