"""Run files: safetensors for the arrays, with a JSON header. docs/run-files.md states the format."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

import safetensors.numpy
from pydantic import ValidationError

from .errors import InputError, explain, quoted
from .files import writing
from .parts.kinds import KINDS, in_order
from .recipes import RECIPES
from .recording.described import task_entry, task_of
from .recording.header import FORMAT_VERSION, Header, OriginEntry, PhaseEntry, StageEntry
from .recording.migration import migrated
from .recording.phases import PHASES, Phase, Plan, arrays_of
from .recording.soundness import Inspector
from .rl.rollout import Episodes
from .run import MAX_RUN_BYTES, Origin, Run
from .spec import Spec, Stage, checked_physics
from .tasks.task import Task

MAX_FILE_BYTES = MAX_RUN_BYTES + 50 * 10**6
MAX_HEADER_BYTES = 25 * 10**6
SUFFIX = ".dreampole"

Decoded = TypeVar("Decoded")


def encode(run: Run, first: int = 0) -> bytes:
    """The run as a file's bytes. With `first`, only the phases from there on, for `extend`."""
    status, ending = run.status, run.ending  # before the phases, in case another thread is still appending
    spec, origin, phases = run.spec, run.origin, run.phases[first:]
    header = Header(
        version=FORMAT_VERSION,
        task=task_entry(run.task),
        recipe=spec.recipe,
        seed=spec.seed,
        stages=_stage_entries(spec),
        parts=spec.parts,
        origin=OriginEntry(stages=_stage_entries(origin.spec), returns=origin.returns.copy()) if origin else None,
        status=status,
        ending=ending,
        phases=[_entry(phase) for phase in phases],
    )
    arrays = {
        f"{moment}.{name}": array.copy(order="C")
        for moment, phase in enumerate(phases, first)
        for name, array in arrays_of(phase).items()
    }
    described = header.model_dump(exclude=set() if spec.parts else {"parts"}) | {
        "task": header.task.model_dump(exclude_defaults=True),
        "phases": [entry.model_dump(exclude_unset=True) for entry in header.phases],
    }
    return safetensors.numpy.save(arrays, {"dreampole": json.dumps(described)})


def decode(data: bytes) -> Run:
    header, arrays = _open(data)
    run = Run(_spec(header))
    if header.origin:
        run.origin = Origin(replace(run.spec, stages=_stages(run.task, header.origin.stages)), header.origin.returns)
    _append(run, header, arrays, Inspector(run.task, run.spec.stages[0].settings, "model" in run.spec.parts))
    run.join()
    return run


def extend(run: Run, data: bytes) -> None:
    """Append the phases that our own `encode(run, first)` made elsewhere."""
    _append(run, *_open(data), None)


def load(path: Path | str) -> Run:
    return read(path, lambda data: require_phases(decode(data)))


def read(path: Path | str, decoder: Callable[[bytes], Decoded]) -> Decoded:
    path = Path(path)
    try:
        _check_size(path.stat().st_size)
        with path.open("rb") as file:
            return decoder(file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"Cannot open {path}: {error}") from None


def require_phases(run: Run) -> Run:
    if not run.phases:
        raise InputError("The run has no phases.")
    return run


def save(run: Run, path: Path | str, overwrite: bool = False) -> None:
    data = encode(require_phases(run))
    with writing(Path(path), overwrite) as file:
        file.write(data)


def _stage_entries(spec: Spec) -> list[StageEntry]:
    return [StageEntry(**vars(stage)) for stage in spec.stages]


def _entry(phase: Phase) -> PhaseEntry:
    numbers = {name: value for name, value in vars(phase).items() if name in PhaseEntry.model_fields}
    if isinstance(phase, Plan):
        numbers["soft"] = phase.sample.soft
    return PhaseEntry(kind=phase.kind, **numbers)


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"The file is too large: the limit is {MAX_FILE_BYTES // 10**6} MB.")


def _open(data: bytes) -> tuple[Header, dict[str, Any]]:
    _check_size(len(data))
    length = int.from_bytes(data[:8], "little")
    if data[8:9] != b"{" or length >= 2**32:  # the first eight letters of any text make a far larger number
        raise InputError("It is not a Dreampole run file." if data else "The file is empty.")
    if length > MAX_HEADER_BYTES:
        raise InputError(f"Its header is too large: the limit is {MAX_HEADER_BYTES // 10**6} MB.")
    if len(data) < 8 + length:
        raise InputError("The file is cut off inside its header.")
    try:
        described = migrated(json.loads(json.loads(data[8 : 8 + length])["__metadata__"]["dreampole"]))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError("It is not a Dreampole run file, or its header is damaged.") from None
    try:
        return Header.model_validate(described), safetensors.numpy.load(data)
    except ValidationError as error:
        newer = " A newer release may open it." if error.errors()[0]["type"] == "extra_forbidden" else ""
        raise InputError(f"Its header is damaged: {explain(error)}.{newer}") from None
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"The file is cut off or damaged: {quoted(error)}.") from None


def _spec(header: Header) -> Spec:
    task = task_of(header.task)
    if header.recipe not in RECIPES:
        raise InputError(f"It names an unknown recipe, {quoted(header.recipe)}.")
    for unknown in set(header.parts or {}) - set(KINDS):
        raise InputError(f"It names an unknown part, {quoted(unknown)}. A newer release may open it.")
    return Spec(task, header.recipe, header.seed, _stages(task, header.stages), in_order(header.parts or {}))


def _stages(task: Task, entries: Sequence[StageEntry]) -> tuple[Stage, ...]:
    afters = [stage.after for stage in entries]
    if afters[0] != 0 or afters != sorted(set(afters)):
        raise InputError("Its forks are out of order.")
    return tuple(
        Stage(stage.after, stage.settings, checked_physics(task, stage.physics) if task.gym_id else stage.physics)
        for stage in entries
    )


def _append(run: Run, header: Header, arrays: Mapping[str, Any], inspector: Inspector | None) -> None:
    for moment, entry in enumerate(header.phases, len(run.phases)):
        if entry.kind not in PHASES:
            raise InputError(f"Phase {moment} is of an unknown kind, {quoted(entry.kind)}.")
        try:
            phase = PHASES[entry.kind](**_values(fields(PHASES[entry.kind]), entry, arrays, f"{moment}."))
        except KeyError as missing:
            raise InputError(f"The array {missing} is missing.") from None
        if inspector:
            inspector.check(phase)
        run.append(phase)
    run.end(header.status, header.ending)


def _values(wanted: Sequence[Any], entry: PhaseEntry, arrays: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    values = {}
    for field in wanted:
        if field.name in vars(entry):
            values[field.name] = getattr(entry, field.name)
        elif field.type is Episodes:
            values[field.name] = Episodes(**_values(fields(Episodes), entry, arrays, f"{prefix}{field.name}."))
        elif field.default is not None or prefix + field.name in arrays:
            values[field.name] = arrays[prefix + field.name]
    return values
