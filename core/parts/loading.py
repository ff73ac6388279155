"""The parts that this process holds. Only `load_parts`, fed from the command line or from Python, runs a file."""

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from ..errors import InputError, pick, quoted
from .kinds import KINDS, Digests, in_order
from .snapshot import Snapshot, executed, read
from .source import Source, is_unwritten

NAMES = {kind.defined_as: name for name, kind in KINDS.items()}
LIKELY_MEANT = {"balanced_sample": "sampler", "random_shooting": "planner", "cem": "planner", "gae": "advantage"}

Parts = str | PathLike[str] | ModuleType | Mapping[str, Callable[..., Any]] | Iterable[Callable[..., Any]]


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
    """A file or its folder, a module, objects by the names of their parts, or objects that have those names."""
    if isinstance(parts, str | PathLike):
        return load_snapshot(read(Path(parts)))
    if isinstance(parts, ModuleType):
        return _hold(_parts_among(vars(parts), parts.__name__), None)
    if isinstance(parts, Mapping):
        named = list(parts.items())
    else:
        listed: list[Any] = [parts] if callable(parts) else list(cast(Iterable[Any], parts))
        named = [("Model" if _is_network(code) else getattr(code, "__name__", repr(code)), code) for code in listed]
    codes = {pick("part", name, KINDS): code for name, code in named}
    if len(codes) < len(named):
        raise InputError("Two of those are the same part. A run has one of each.")
    return _hold(codes, None)


def load_snapshot(snapshot: Snapshot) -> dict[str, str]:
    return _hold(defined_in(snapshot), snapshot)


def find(kind: str, digest: str) -> Part | None:
    part = _held.get((kind, digest))
    # In a notebook, a later cell may change what it uses.
    return part if part and (part.snapshot or Source(part.code).digest == digest) else None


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
    return list({id(part.snapshot): part.snapshot for part in parts if part and part.snapshot}.values())


def defined_in(snapshot: Snapshot) -> dict[str, Callable[..., Any]]:
    """By kind, stubs included."""
    file, names = Path(snapshot.path).name, vars(executed(snapshot))
    missing = {name.lower(): name for name in NAMES if name not in names}
    statements = ast.parse(next(iter(snapshot.texts.values()))).body
    for defined in statements:
        # A part under a slightly wrong name would leave the stock one running in its place.
        if (
            isinstance(defined, ast.FunctionDef | ast.ClassDef)
            and (name := defined.name) not in NAMES
            and name[0] != "_"
        ):
            close = [missing[key] for key in get_close_matches(name.lower(), missing, 1, 0.8)]
            meant = "Model" if _is_network(names.get(name)) else close[0] if close else LIKELY_MEANT.get(name)
            elsewhere = (node for other in statements if other is not defined for node in ast.walk(other))
            if meant in missing.values() and not any(getattr(node, "id", "") == name for node in elsewhere):
                raise InputError(f"Nothing in {file} uses {name}. To make it a part, call it {meant}.")
    return _parts_among(names, file)


def _parts_among(names: Mapping[str, Any], where: str) -> dict[str, Callable[..., Any]]:
    if not (found := {kind: names[name] for name, kind in NAMES.items() if name in names}):
        raise InputError(f"{where} defines no part. Their names are: {', '.join(NAMES)}.")
    return found


def _is_network(code: object) -> bool:
    return isinstance(code, type) and hasattr(code, "state_dict")


def _hold(codes: Mapping[str, Callable[..., Any]], snapshot: Snapshot | None) -> dict[str, str]:
    digests = {}
    for kind, code in codes.items():
        if not callable(code):
            raise InputError(f"{KINDS[kind].defined_as} must be a function or a class, not {quoted(code)}.")
        if kind == "model" and hasattr(code, "state_dict") and not _is_network(code):
            raise InputError("Model must be a class, not a network already made, so that each run starts afresh.")
        if kind != "model" and isinstance(code, type):
            raise InputError(f"{kind} is a class. Give an instance of it, or a function.")
        if kind != "model" and hasattr(code, "parameters") and list(code.parameters()):
            raise InputError(f"Your {kind} has weights, which nothing would train. Only a Model's are.")
        if not is_unwritten(code):
            source = Source(code)
            known, digests[kind] = _held.get((kind, source.digest)), source.digest
            if snapshot or not (known and known.snapshot):
                _held[kind, source.digest] = Part(kind, code, source, snapshot)
    return in_order(digests)
