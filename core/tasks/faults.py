"""A fault in a user's own code, as a message that names the line."""

import os
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError, one_line

OURS = [str(Path(__file__).parents[2] / package) + os.sep for package in ("core", "visualizer", "dreampole")]
NOT_THEIRS = (*OURS, sysconfig.get_path("stdlib"), "<frozen")


class TaskError(InputError):
    """A task's own code failed, or broke Gymnasium's rules."""


def is_theirs(file: str) -> bool:
    """Whether a file is the user's own, and not ours or a library's."""
    return not (file.startswith(NOT_THEIRS) or file.endswith((".pyx", ".pxd")) or "-packages" + os.sep in file)


def place_name(file: str) -> str:
    """Without its folder, because this may be saved in a run that is then shared."""
    in_notebook = Path(file).parent.name.startswith("ipykernel_") or file.startswith("<ipython")
    return "a notebook cell" if in_notebook else Path(file).name


def at_line(file: str, number: int | None, line: str) -> str:
    return f" In {place_name(file)}, line {number}: {line}".removesuffix(": ")


def blamed(doing: str, error: BaseException) -> TaskError:
    if isinstance(error, SyntaxError) and error.filename:
        line = at_line(error.filename, error.lineno, one_line(error.text or "", 120))
        return TaskError(f"{doing}: {type(error).__name__}: {one_line(error.msg, 200)}.{line}")
    cause = one_line(str(error), 200).rstrip(".")
    return TaskError(f"{doing}: {type(error).__name__}: {cause}.{where_in_their_code(error)}")


def where_in_their_code(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if is_theirs(frame.filename)]
    return "".join(
        at_line(f.filename, f.lineno, one_line(f.line or "", 120))
        for f in (theirs or [f for f in frames[2:] if "importlib" not in f.filename])[-1:]
    )


@contextmanager
def their_code(doing: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # The user's code can raise anything.
        raise blamed(doing, error) from error
