"""A fault in a user's own code, as a message that names the line."""

import os
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError, one_line

OURS = [str(Path(__file__).parents[2] / package) + os.sep for package in ("core", "visualizer")]
NOT_THEIRS = (*OURS, sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<")


class TaskError(InputError):
    """A task's own code failed, or broke Gymnasium's rules."""


def blamed(doing: str, error: Exception) -> TaskError:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(NOT_THEIRS)]
    text = f"{doing}: {type(error).__name__}: {one_line(str(error), 200).rstrip('.')}."
    for frame in (theirs or frames[2:])[-1:]:
        # The file's name without its folder, because this may be saved in a run that is then shared.
        text += f" In {Path(frame.filename).name}, line {frame.lineno}: {one_line(frame.line or '', 120)}"
    return TaskError(text)


@contextmanager
def their_code(doing: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # it can raise anything
        raise blamed(doing, error) from error
