"""Copies, in the user's cache folder, of what takes a second to make and is the same every time."""

from collections.abc import Callable
from contextlib import suppress

from platformdirs import user_cache_path

from core.errors import InputError
from core.files import writing


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    path = user_cache_path("dreampole") / name
    with suppress(OSError):
        return path.read_bytes()
    data = make()
    with suppress(OSError, InputError):  # without the copy it is only slower
        path.parent.mkdir(parents=True, exist_ok=True)
        with writing(path, overwrite=True) as file:
            file.write(data)
    return data
