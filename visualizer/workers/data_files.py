"""A job has the text of the user's code, but reads their data files from the disk, where they may be edited."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from core.errors import InputError
from core.tasks.faults import is_theirs


class DataGuard:
    """An audit hook that fails a job rather than let it read other data than the jobs that were asked for with it."""

    def __init__(self) -> None:
        self.asked_at = 0.0
        self.folders: Sequence[Path] = ()  # those of the user's code
        self._written: set[Path] = set()  # by that code itself, as a log or a cache is

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not self.folders or isinstance(arguments[0], int):
            return
        file = Path(os.fsdecode(arguments[0])).resolve()
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self._written.add(file)
        beside = is_theirs(str(file)) and any(map(file.is_relative_to, self.folders)) and file.is_file()
        if beside and file not in self._written and self.asked_at < file.stat().st_mtime < time.time():
            raise InputError(f"{file.name} was edited after you started this run. Start a new run.")
