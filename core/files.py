"""Writing a file so that nothing is lost: it replaces another only if asked, and is never left half written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import InputError, one_line


def _beside(path: Path) -> Path:
    return path.with_name(f".dreampole-{os.urandom(6).hex()}.partial")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None


def check_writable(path: Path, overwrite: bool) -> None:
    try:
        path.lstat()
    except FileNotFoundError:
        pass
    except OSError as error:
        raise InputError(f"Cannot write {one_line(str(path), 100)}: {error.strerror}.") from None
    else:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        if not overwrite:
            raise InputError(f"{path} already exists. Choose another name, or overwrite it with --force.")
    try:
        # Not `tempfile`, which on Windows tries an unwritable folder for ever.
        (probe := _beside(path)).open("xb").close()
        probe.unlink()
    except OSError as error:
        raise InputError(f"Cannot write in {path.parent}: {error.strerror}.") from None


@contextmanager
def writing(path: Path, overwrite: bool) -> Iterator[BinaryIO]:
    """A file that appears under its name only once it is whole."""
    check_writable(path, overwrite)
    partial = _beside(path)
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        check_writable(path, overwrite)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)
