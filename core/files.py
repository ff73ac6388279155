"""Writing a file so that nothing is lost: never unasked over another, and never half."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from core.errors import InputError


def check_writable(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder.")
    if not overwrite and os.path.lexists(path):
        raise InputError(f"{path} already exists. Choose another name, or overwrite it with --force.")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write in {path.parent}: {error.strerror}.") from None


@contextmanager
def writing(path: Path, overwrite: bool) -> Iterator[BinaryIO]:
    """A file that appears under its name only once it is whole."""
    check_writable(path, overwrite)
    partial = path.with_name(f".dreampole-{os.urandom(6).hex()}.partial")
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
