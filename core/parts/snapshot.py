"""Reading a file of parts, and running what was read."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from ..errors import InputError
from ..tasks.faults import their_code
from ..tasks.snapshot import Program, Snapshot, read_modules
from .seeding import seeded

FILE_IN_FOLDER = "parts.py"
MODULE = "__parts__"  # The file's own name may be that of a library, or no name for a module at all.


def read(path: Path) -> Snapshot:
    path = path / FILE_IN_FOLDER if path.is_dir() else path
    if path.suffix.lower() == ".ipynb":
        raise InputError(f"{path} is a notebook. Copy its parts to a .py file, or pass them to Spec.of there.")
    return read_modules(MODULE, path.resolve(), path.resolve().parent)


def executed(snapshot: Snapshot) -> ModuleType:
    doing, with_torch = f"Cannot load {Path(snapshot.files[MODULE]).name}", "torch" in str(snapshot.texts)
    with their_code(doing), seeded(0, with_torch=with_torch), Program(snapshot).active():
        return import_module(MODULE)
