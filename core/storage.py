"""Run files: safetensors for the arrays, with a JSON header. docs/run-files.md states the format."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import safetensors.numpy
from pydantic import ValidationError

from core.episode import Episodes
from core.errors import InputError, explain, quoted
from core.files import writing
from core.phases import PHASES, Phase, Plan
from core.recipes import RECIPES
from core.run import MAX_RUN_BYTES, Run, arrays_of
from core.run_header import Header, PhaseEntry, StageEntry, TaskEntry
from core.soundness import Inspector
from core.spec import Spec, Stage, checked_physics
from core.tasks import TASKS, plain_task

FORMAT_VERSION = 1
MAX_FILE_BYTES = MAX_RUN_BYTES + 50 * 10**6
MAX_HEADER_BYTES = 25 * 10**6
SUFFIX = ".dreampole"


def encode(run: Run, first: int = 0) -> bytes:
    """The run as a file's bytes. With `first`, only the phases from there on, for `extend`."""
    spec, task, phases = run.spec, run.task, run.phases[first:]
    header = Header(
        version=FORMAT_VERSION,
        task=TaskEntry(
            name=task.name,
            state_size=task.state_size,
            actions=len(task.actions),
            time_limit=task.time_limit,
            solve_return=task.solve_return,
            solve_window=task.solve_window,
        ),
        recipe=spec.recipe,
        seed=spec.seed,
        stages=[StageEntry(**vars(stage)) for stage in spec.stages],
        ending=run.ending,
        phases=[_entry(phase) for phase in phases],
    )
    arrays = {
        f"{moment}.{name}": array.copy(order="C")
        for moment, phase in enumerate(phases, first)
        for name, array in arrays_of(phase).items()
    }
    described = header.model_dump() | {"phases": [entry.model_dump(exclude_unset=True) for entry in header.phases]}
    return safetensors.numpy.save(arrays, {"dreampole": json.dumps(described)})


def decode(data: bytes) -> Run:
    header, arrays = _open(data)
    run = Run(_spec(header))
    _append(run, header, arrays, Inspector(run))
    return run


def extend(run: Run, data: bytes) -> None:
    """Append the phases that our own `encode(run, first)` made elsewhere."""
    _append(run, *_open(data), None)


def load(path: Path | str) -> Run:
    path = Path(path)
    try:
        _check_size(path.stat().st_size)
        with path.open("rb") as file:
            run = decode(file.read(MAX_FILE_BYTES + 1))
        return require_phases(run)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"Cannot open {path}: {error}") from None


def require_phases(run: Run) -> Run:
    if not run.phases:
        raise InputError("The run has no phases.")
    return run


def save(run: Run, path: Path | str, overwrite: bool = False) -> None:
    with writing(Path(path), overwrite) as file:
        file.write(encode(run))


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
    if data[8:9] != b"{":
        raise InputError("It is not a Dreampole run file." if data else "The file is empty.")
    if length > MAX_HEADER_BYTES:
        raise InputError(f"Its header is too large: the limit is {MAX_HEADER_BYTES // 10**6} MB.")
    if len(data) < 8 + length:
        raise InputError("The file is cut off inside its header.")
    try:
        described = json.loads(json.loads(data[8 : 8 + length])["__metadata__"]["dreampole"])
        version = described["version"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError("It is not a Dreampole run file, or its header is damaged.") from None
    if version != FORMAT_VERSION:
        raise InputError(
            f"It has format version {quoted(version)}, and this Dreampole reads version {FORMAT_VERSION}. "
            "A newer release may open it."
        )
    try:
        return Header.model_validate(described), safetensors.numpy.load(data)
    except ValidationError as error:
        raise InputError(f"Its header is damaged: {explain(error)}.") from None
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"The file is cut off or damaged: {quoted(error)}.") from None


def _spec(header: Header) -> Spec:
    described = plain_task(**header.task.model_dump())
    task = TASKS.get(header.task.name, described)  # only ever looked up: a file never causes an import
    if (task.state_size, len(task.actions)) != (described.state_size, len(described.actions)):
        raise InputError(f"Its sizes are not those of the task {quoted(task.name)}.")
    if header.recipe not in RECIPES:
        raise InputError(f"It names an unknown recipe, {quoted(header.recipe)}.")
    afters = [stage.after for stage in header.stages]
    if afters[0] != 0 or afters != sorted(set(afters)):
        raise InputError("Its forks are out of order.")
    stages = tuple(
        Stage(stage.after, stage.settings, checked_physics(task, stage.physics) if task.gym_id else {})
        for stage in header.stages
    )
    return Spec(task, header.recipe, header.seed, stages)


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
    run.ending = header.ending


def _values(wanted: Sequence[Any], entry: PhaseEntry, arrays: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    values = {}
    for field in wanted:
        if field.name in vars(entry):
            values[field.name] = getattr(entry, field.name)
        elif field.type is Episodes:
            values[field.name] = Episodes(**_values(fields(Episodes), entry, arrays, f"{prefix}{field.name}."))
        else:
            values[field.name] = arrays[prefix + field.name]
    return values
