"""The parts that this process holds. Only `load_parts`, fed from the command line or from Python, runs a file."""

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from ..errors import InputError, pick, quoted
from ..tasks.snapshot import Snapshot, label_of
from ..tasks.source import is_unwritten, object_label
from .kinds import KINDS, Digests, in_order
from .snapshot import MODULE, executed, read

NAMES = {kind.defined_as: name for name, kind in KINDS.items()}
LIKELY_MEANT = {"balanced_sample": "sampler", "random_shooting": "planner", "cem": "planner", "gae": "advantage"}

Parts = str | PathLike[str] | ModuleType | Mapping[str, Callable[..., Any]] | Iterable[Callable[..., Any]]


@dataclass(frozen=True)
class Part:
    kind: str
    code: Callable[..., Any]
    label: str = ""
    snapshot: Snapshot | None = None  # None if it was given as an object, which no other process can have

    @property
    def name(self) -> str:
        return KINDS[self.kind].defined_as


class NotLoadedError(InputError):
    """A run needs code that it names and that we do not hold."""


_held: dict[tuple[str, str], Part] = {}  # by kind and label, with the most recently loaded last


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
        raise InputError("Two of those are the same part. A run can have only one of each.")
    return _hold(codes, None)


def load_snapshot(snapshot: Snapshot) -> dict[str, str]:
    return _hold(defined_in(snapshot), snapshot)


def find(kind: str, label: str) -> Part | None:
    """The part with this label, or else the latest of its kind: an edit may have changed nothing that it does."""
    return _held.get((kind, label)) or next((p for p in reversed(_held.copy().values()) if p.kind == kind), None)


def own(digests: Digests, kind: str) -> Part | None:
    """None means that the run has the stock part. That never stands in for one that is missing."""
    if kind not in digests:
        return None
    if part := find(kind, digests[kind]):
        return part
    raise NotLoadedError(
        f"This needs the run's own {KINDS[kind].defined_as} ({digests[kind]}), "
        "but opening a run never loads code. If you trust that code, name its file with --parts."
    )


def fresh(digests: Digests) -> dict[str, Part]:
    """A run's parts by kind, with their file executed again, so that any state they keep starts anew."""
    parts = {kind: part for kind in digests if (part := own(digests, kind))}
    modules = {snapshot.label: executed(snapshot) for snapshot in snapshots(digests)}
    return {
        kind: replace(part, code=getattr(modules[part.label], part.name)) if part.snapshot else part
        for kind, part in parts.items()
    }


def require(digests: Digests) -> None:
    for kind in digests:
        own(digests, kind)


def snapshots(digests: Digests) -> list[Snapshot]:
    """What another process needs in order to hold these parts."""
    parts = [find(*named) for named in digests.items()]
    return list({id(part.snapshot): part.snapshot for part in parts if part and part.snapshot}.values())


def defined_in(snapshot: Snapshot) -> dict[str, Callable[..., Any]]:
    """By kind, stubs included."""
    file, names = Path(snapshot.files[MODULE]).name, vars(executed(snapshot))
    missing, tree = [name for name in NAMES if name not in names], ast.parse(snapshot.texts[MODULE])
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for name in (node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)):
        # A part under a slightly wrong name would leave the stock one running in its place.
        close = get_close_matches(name.title() if _is_network(names.get(name)) else name.lower(), NAMES, 1, 0.8)
        meant = close[0] if close else LIKELY_MEANT.get(name)
        if len(missing) == len(NAMES) and _is_network(names.get(name)):
            meant = "Model"
        if meant in missing and name not in used and name[0] != "_":
            raise InputError(f"Nothing in {file} uses {name}. To make it a part, call it {meant}.")
    return _parts_among(names, file)


def _parts_among(names: Mapping[str, Any], where: str) -> dict[str, Callable[..., Any]]:
    if not (found := {kind: names[name] for name, kind in NAMES.items() if name in names}):
        raise InputError(f"{where} defines no part. A part must have one of these names: {', '.join(NAMES)}.")
    return found


def _is_network(code: object) -> bool:
    return isinstance(code, type) and hasattr(code, "state_dict")


def _hold(codes: Mapping[str, Callable[..., Any]], snapshot: Snapshot | None) -> dict[str, str]:
    digests = {}
    for kind, code in codes.items():
        if not callable(code):
            raise InputError(f"{KINDS[kind].defined_as} must be a function or a class, not {quoted(code)}.")
        if kind == "model" and hasattr(code, "state_dict") and not _is_network(code):
            raise InputError("Model must be a class, not an instance, so that each run can make a new network.")
        if kind != "model" and isinstance(code, type):
            raise InputError(f"{kind} is a class. Give an instance of it, or a function.")
        if kind != "model" and hasattr(code, "parameters") and list(code.parameters()):
            raise InputError(f"Your {kind} has weights, which nothing would train. Only a Model may have weights.")
        if not is_unwritten(code):
            label = digests[kind] = snapshot.label if snapshot else _label_of_object(kind, code)
            _held.pop((kind, label), None)
            _held[kind, label] = Part(kind, code, label, snapshot)
    return in_order(digests)


def _label_of_object(kind: str, code: Callable[..., Any]) -> str:
    """One text can make many objects, such as `Step(0.1)` and `Step(0.2)`, and each needs a label of its own."""
    label = object_label(code) or label_of([getattr(code, "__qualname__", "")])
    while (kind, label) in _held and _held[kind, label].code != code:
        label = label_of([label])
    return label
