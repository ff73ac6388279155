"""Figures and tables as files, from Python."""

from os import PathLike
from pathlib import Path
from typing import Any

from core.files import check_writable, writing
from visualizer import export as exports
from visualizer.notebook.showing import Showable, session_on


def export(
    what: Showable, path: str | PathLike[str], table: bool = False, overwrite: bool = False, **link: Any
) -> None:
    """Save what `show` would show, as the kind of file that `path` ends in.

    A comparison's .csv holds every episode, or with `table` its table. The rest are as for `show`, such as `window=5`.
    """
    kind = exports.kind_of(path := Path(path), table)
    check_writable(path, overwrite)
    session = session_on(what, link.pop("page", "watch"), link.pop("episode", None), link)
    data = exports.export(exports.Figure.of(session), kind)
    with writing(path, overwrite) as file:
        file.write(data)
