"""A file of parts as it was read, with the modules beside it that it imports, and running that."""

import builtins
import hashlib
import linecache
import sys
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..errors import InputError
from ..tasks.faults import their_code
from .luck import seeded
from .source import imported_by

FILE_IN_FOLDER = "parts.py"
MAX_SOURCE_BYTES = 10**6


class Snapshot(NamedTuple):
    """So that a later edit cannot change a run that is under way."""

    path: str
    texts: dict[str, str]  # by module, with the file's own first


def read(path: Path) -> Snapshot:
    path = path / FILE_IN_FOLDER if path.is_dir() else path
    if path.suffix.lower() == ".ipynb":
        raise InputError(f"{path} is a notebook. Copy its parts to a .py file, or pass them to Spec.of there.")
    texts, waiting = {}, [path]
    for file in waiting:
        texts[file.stem] = _text_of(file)
        beside = [path.with_name(f"{name}.py") for name in sorted(imported_by(texts[file.stem]))]
        waiting += [helper for helper in beside if helper not in waiting and helper.is_file()]
    return Snapshot(str(path.resolve()), texts)


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_SOURCE_BYTES:
        raise InputError(f"{path} is too large: a file of parts is at most {MAX_SOURCE_BYTES // 10**6} MB.")
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeDecodeError):
        raise InputError(f"{path} is not Python saved as UTF-8. Save it again with that encoding.") from None


def executed(snapshot: Snapshot) -> ModuleType:
    """Its helpers are its alone, so two students' `utils.py` never meet, and neither do two versions of one."""
    path, version = Path(snapshot.path), hashlib.sha256(repr(snapshot).encode()).hexdigest()[:16]
    # Each version keeps its own lines, for errors and for Code.
    files = {
        name: str(path.parent / version / (path.name if name == path.stem else f"{name}.py")) for name in snapshot.texts
    }
    for name, text in snapshot.texts.items():
        linecache.cache[files[name]] = len(text), None, [f"{line}\n" for line in text.split("\n")], files[name]
    modules: dict[str, ModuleType] = {}

    def importing(name: str, *arguments: Any, **options: Any) -> ModuleType:
        return module(name) if name in files else builtins.__import__(name, *arguments, **options)

    def module(name: str) -> ModuleType:
        if name not in modules:
            modules[name] = sys.modules[f"{name}_{version}"] = made = ModuleType(f"{name}_{version}")
            vars(made).update(__builtins__=vars(builtins) | {"__import__": importing}, __source__=files[name])
            made.__file__ = str(path.with_name(Path(files[name]).name))
            exec(compile(snapshot.texts[name], files[name], "exec"), vars(made))
        return modules[name]

    with their_code(f"Cannot load {path.name}"), seeded(0, with_torch="torch" in str(snapshot.texts)):
        return module(path.stem)
