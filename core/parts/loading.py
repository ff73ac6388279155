"""The parts that this process holds. Only `load_parts`, fed from the command line or from Python, runs a file."""

import hashlib
import linecache
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.util import decode_source
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..errors import InputError, pick, quoted
from ..tasks.faults import is_theirs, their_code
from .kinds import KINDS, Digests, in_order
from .luck import seeded
from .source import Source, is_unwritten

FILE_IN_FOLDER = "parts.py"
MAX_SOURCE_BYTES = 10**6
NAMES = {kind.defined_as: name for name, kind in KINDS.items()}
LIKELY_MEANT = {"balanced_sample": "sampler", "random_shooting": "planner", "cem": "planner", "gae": "advantage"}

Parts = str | PathLike[str] | Mapping[str, Callable[..., Any]] | Iterable[Callable[..., Any]]


class Snapshot(NamedTuple):
    """A file as it was read, so that a later edit cannot change a run that is under way."""

    path: str
    text: str


@dataclass(frozen=True)
class Part:
    kind: str
    code: Callable[..., Any]
    source: Source
    snapshot: Snapshot | None  # None if it was given as an object, which no other process can have

    @property
    def name(self) -> str:
        return KINDS[self.kind].defined_as


class NotLoadedError(InputError):
    """A run needs code that it names and that we do not hold."""


_held: dict[tuple[str, str], Part] = {}


def load_parts(parts: Parts) -> dict[str, str]:
    """A file or its folder, objects by the names of their parts, or objects that have those names."""
    if isinstance(parts, str | PathLike):
        return load_snapshot(read(Path(parts)))
    if not isinstance(parts, Mapping):
        listed = [parts] if callable(parts) else parts
        parts = {"Model" if _is_network(code) else getattr(code, "__name__", repr(code)): code for code in listed}
    return _hold({pick("part", name, KINDS): code for name, code in parts.items()}, None)


def load_snapshot(snapshot: Snapshot) -> dict[str, str]:
    return _hold(defined_in(snapshot), snapshot)


def find(kind: str, digest: str) -> Part | None:
    part = _held.get((kind, digest))
    if part and part.source.rebound:
        now = Source(part.code)
        part = _held[kind, digest] = Part(kind, part.code, now, None) if now.digest == digest else part
        return part if now.digest == digest else None
    return part


def own(digests: Digests, kind: str) -> Part | None:
    """None means that the run has the stock part. That never stands in for one that is missing."""
    if kind not in digests:
        return None
    if part := find(kind, digests[kind]):
        return part
    changed = any(held == kind for held, _ in _held)
    raise NotLoadedError(
        f"This needs the run's own {KINDS[kind].defined_as} ({digests[kind]}), "
        + (
            "which differs from the one loaded now. Start a new run, or load the code as it was."
            if changed
            else "and a run never loads code. If you trust it, name its file with --parts."
        )
    )


def require(digests: Digests) -> None:
    for kind in digests:
        own(digests, kind)


def snapshots(digests: Digests) -> list[Snapshot]:
    """What another process needs in order to hold these parts."""
    parts = [find(*named) for named in digests.items()]
    return list({part.snapshot for part in parts if part and part.snapshot})


def read(path: Path) -> Snapshot:
    try:
        path = path / FILE_IN_FOLDER if path.is_dir() else path
        with path.open("rb") as file:
            data = file.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_SOURCE_BYTES:
        raise InputError(f"{path} is too large: a file of parts is at most {MAX_SOURCE_BYTES // 10**6} MB.")
    if path.suffix.lower() == ".ipynb":
        raise InputError(f"{path} is a notebook. Copy its parts to a .py file, or pass them to Spec.of there.")
    try:
        return Snapshot(str(path.resolve()), decode_source(data))
    except (SyntaxError, UnicodeDecodeError):
        raise InputError(f"{path} is not Python saved as UTF-8. Save it again with that encoding.") from None


def defined_in(snapshot: Snapshot) -> dict[str, Callable[..., Any]]:
    """By kind, stubs included."""
    path, names = Path(snapshot.path), vars(_executed(snapshot))
    missing = [name for name in NAMES if name not in names]
    for name, value in names.items():
        # A part under a slightly wrong name would leave the stock one running in its place.
        if callable(value) and name not in NAMES and not name.startswith("_") and value.__module__ == names["__name__"]:
            close = get_close_matches(name.lower(), [m.lower() for m in missing], 1, 0.8)
            meant = "Model" if _is_network(value) else KINDS[close[0]].defined_as if close else LIKELY_MEANT.get(name)
            if meant in missing and len(re.findall(rf"\b{name}\b", snapshot.text)) == 1:
                raise InputError(f"Nothing in {path.name} uses {name}. To make it a part, call it {meant}.")
    if len(missing) == len(NAMES):
        raise InputError(f"{path.name} defines no part. Their names are: {', '.join(NAMES)}.")
    return {kind: names[name] for name, kind in NAMES.items() if name in names}


def _executed(snapshot: Snapshot) -> ModuleType:
    path, version = Path(snapshot.path), hashlib.sha256(snapshot.text.encode()).hexdigest()[:16]
    file = str(path.parent / version / path.name)  # each version keeps its own lines, for errors and for Code
    linecache.cache[file] = len(snapshot.text), None, [f"{line}\n" for line in snapshot.text.split("\n")], file
    module = sys.modules[f"parts_{version}"] = ModuleType(f"parts_{version}")
    module.__file__ = snapshot.path
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    before = set(sys.modules)
    try:
        with their_code(f"Cannot load {path.name}"):
            code = compile(snapshot.text, file, "exec")
            with seeded(0, with_torch="torch" in snapshot.text):
                exec(code, vars(module))
    finally:
        for name in set(sys.modules) - before:  # their helpers are imported afresh next time, edits and all
            helper = getattr(sys.modules.get(name), "__file__", None)
            if helper and Path(helper).is_relative_to(path.parent) and is_theirs(helper):
                linecache.checkcache(helper)
                del sys.modules[name]
    return module


def _is_network(code: object) -> bool:
    return isinstance(code, type) and hasattr(code, "state_dict")


def _hold(codes: Mapping[str, Callable[..., Any]], snapshot: Snapshot | None) -> dict[str, str]:
    digests = {}
    for kind, code in codes.items():
        if not callable(code):
            raise InputError(f"{KINDS[kind].defined_as} must be a function or a class, not {quoted(code)}.")
        if kind == "model" and hasattr(code, "state_dict") and not _is_network(code):
            raise InputError("Model must be a class, not a network already made, so that each run starts afresh.")
        if not is_unwritten(code):
            source = Source(code)
            known = _held.get((kind, source.digest))
            _held[kind, source.digest] = Part(kind, code, source, snapshot or (known.snapshot if known else None))
            digests[kind] = source.digest
    return in_order(digests)
