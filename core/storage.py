"""Run files: safetensors for the arrays, with a JSON header. docs/run-files.md states the format."""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy
from pydantic import ValidationError

from .errors import InputError, explain, quoted
from .files import writing
from .parts.kinds import KINDS, in_order
from .recipes import RECIPES
from .recording.compression import deflated, inflated, is_compressible
from .recording.described import task_entry, task_of
from .recording.header import FORMAT_VERSION, Header, OriginEntry, PhaseEntry, ResumeEntry, StageEntry
from .recording.migration import migrated
from .recording.phases import RecordedPhase, ResumePoint, arrays_of
from .recording.soundness import Inspector
from .recording.status import Status
from .rl.extensions.soft_endings import SoftEpisodes
from .rl.rollout import Array, Episodes
from .run import MAX_RUN_BYTES, Origin, Run
from .spec import Spec, Stage
from .tasks import load_task
from .tasks.physics import changed_physics
from .tasks.task import Task

if TYPE_CHECKING:
    from .tasks import TaskLike

MAX_FILE_BYTES = MAX_RUN_BYTES + 50 * 10**6
MAX_HEADER_BYTES = 25 * 10**6
SUFFIX = ".dreampole"

ENDINGS = {"hard": Episodes, "soft": SoftEpisodes}

Groups = Mapping[str, dict[str, Array]]  # a file's arrays, by what comes before the first dot of their names


class DamagedError(InputError):
    """Some of a file's bytes have changed since it was saved. `run` has the phases before them, which are whole."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run


def encode(run: Run, first: int = 0, resumable: bool = True) -> bytes:
    """The run as a file's bytes. With `first`, only the phases from there on, for `extend`."""
    status, ending, point = run.status, run.ending, run.resume_point  # first, in case another thread is appending
    point = point if resumable else None
    spec, origin, phases = run.spec, run.origin, run.phases[first:]
    groups = {str(moment): arrays_of(phase) for moment, phase in enumerate(phases, first)}
    header = Header(
        version=FORMAT_VERSION,
        task=task_entry(run.task),
        recipe=spec.recipe,
        seed=spec.seed,
        stages=_stage_entries(spec),
        parts=spec.parts,
        origin=OriginEntry(stages=_stage_entries(origin.spec), returns=origin.returns.copy()) if origin else None,
        resume=point and ResumeEntry(episode=point.episode, checksum=_checksum(point.arrays)),
        status=status,
        ending=ending,
        phases=list(map(_entry, phases, groups.values(), strict=False)),
    )
    groups = {moment: {name: deflated(array) for name, array in named.items()} for moment, named in groups.items()}
    groups["resume"] = dict(point.arrays) if point else {}
    arrays = {
        f"{group}.{name}": np.ascontiguousarray(a) for group, named in groups.items() for name, a in named.items()
    }
    settings = {"stages": header.model_dump(include={"stages"})["stages"], **header.model_dump(include={"origin"})}
    text = json.dumps(header.model_dump(exclude_defaults=True) | settings)  # a later default must not change a run
    return safetensors.numpy.save(arrays, {"dreampole": _with_checksum(text[1:])})


def decode(data: bytes) -> Run:
    header, arrays = _open(data)
    run = Run(_spec(header))
    if header.origin:
        run.origin = Origin(replace(run.spec, stages=_stages(run.task, header.origin.stages)), header.origin.returns)
    try:
        _append(run, header, arrays)
    finally:  # a damaged run is still joined, as far as it is whole
        run.join()
    return run


def extend(run: Run, data: bytes) -> None:
    """Append the phases that our own `encode(run, first)` made elsewhere."""
    header, arrays = _open(data)
    _append(run, header, arrays)
    if (labels := in_order(header.parts or {})) != run.spec.parts:  # the code was edited, and still reproduces the run
        run.spec = replace(run.spec, parts=labels)


def recovered(data: bytes) -> Run:
    """Like `decode`, but a damaged run comes back as far as it is whole, with an ending that says so."""
    try:
        return decode(data)
    except DamagedError as damage:
        if not damage.run.acts:
            raise
        damage.run.end(Status.FAILED, f"{damage} Only those phases were opened.")
        return damage.run


def load(path: Path | str, task: TaskLike | None = None) -> Run:
    """A file never loads code, so a run of your own environment needs that as `task`."""
    named = None if task is None else load_task(task)
    run = read(path, lambda data: require_phases(decode(data)))
    if named and not run.task.gym_id:
        run.join(version=named.stands_for[0] if named.stands_for else named)
    return run


def read[Decoded](path: Path | str, decoder: Callable[[bytes], Decoded]) -> Decoded:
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
        raise InputError("The run has no phases: nothing has been recorded yet.")
    return run


def save(run: Run, path: Path | str, overwrite: bool = False) -> None:
    data = encode(require_phases(run))
    with writing(Path(path), overwrite) as file:
        file.write(data)


def _stage_entries(spec: Spec) -> list[StageEntry]:
    return [StageEntry(**vars(stage)) for stage in spec.stages]


def _entry(phase: RecordedPhase, arrays: Mapping[str, Array]) -> PhaseEntry:
    episodes = {name: kind for name, value in phase.arrays.items() for kind in ENDINGS if type(value) is ENDINGS[kind]}
    described = {name: value for name, value in vars(phase).items() if name != "arrays"}
    shapes = {name: list(array.shape) for name, array in arrays.items() if is_compressible(array)}
    return PhaseEntry(**described, episodes=episodes, deflated=shapes, checksum=_checksum(arrays))


def _checksum(arrays: Mapping[str, Array]) -> int:
    total = 0
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(array.tobytes(), zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), total))
    return total


def _with_checksum(rest: str) -> str:
    """The header's first field is the checksum of all the text after it."""
    return f'{{"checksum": "{zlib.crc32(rest.encode()):08x}", {rest}'


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"The file is too large: the limit is {MAX_FILE_BYTES // 10**6} MB.")


def _open(data: bytes) -> tuple[Header, Groups]:
    _check_size(len(data))
    length = int.from_bytes(data[:8], "little")
    if data[8:9] != b"{" or length >= 2**32:  # the first eight letters of any text make a far larger number
        raise InputError("It is not a Dreampole run file." if data else "The file is empty.")
    if length > MAX_HEADER_BYTES:
        raise InputError(f"Its header is too large: the limit is {MAX_HEADER_BYTES // 10**6} MB.")
    if len(data) < 8 + length:
        raise InputError("The file is cut off inside its header.")
    try:
        text = json.loads(data[8 : 8 + length])["__metadata__"]["dreampole"]
        described = json.loads(text)
        has_checksum = described.pop("checksum", None) or described["version"] == FORMAT_VERSION
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise InputError("It is not a Dreampole run file, or its header is damaged.") from None
    if has_checksum and text != _with_checksum(text.partition(", ")[2]):
        raise InputError("Its header is damaged: it has changed since it was saved.")
    try:
        arrays = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"The file is cut off or damaged: {quoted(error)}.") from None
    try:
        header = Header.model_validate(migrated(described, arrays))
    except ValidationError as error:
        newer = " A newer release may open it." if error.errors()[0]["type"] == "extra_forbidden" else ""
        raise InputError(f"Its header is damaged: {explain(error)}.{newer}") from None
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"It is damaged: something is missing or of the wrong shape, at {quoted(error)}.") from None
    groups: dict[str, dict[str, Array]] = {}
    for name, array in arrays.items():
        group, _, inner = name.partition(".")
        groups.setdefault(group, {})[inner] = array
    return header, groups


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
    stages = (Stage(**dict(entry)) for entry in entries)
    return tuple(replace(s, physics=changed_physics(task, s.physics, {})) if task.gym_id else s for s in stages)


def _append(run: Run, header: Header, groups: Groups) -> None:
    inspector = Inspector(run.task)
    for moment, entry in enumerate(header.phases, len(run.phases)):
        arrays: dict[str, Any] = groups.get(str(moment), {})
        whole = inflated(arrays, entry.deflated, MAX_FILE_BYTES - run.tally.size)
        if not whole or entry.checksum not in (None, _checksum(arrays)):
            where = f"It is damaged in phase {moment}, in real episode {entry.episode}."
            raise DamagedError(f"{where} The {moment} phases before that are undamaged.", run)
        try:
            for name, kind in entry.episodes.items():
                arrays[name] = ENDINGS[kind](*(arrays.pop(f"{name}.{inner.name}") for inner in fields(Episodes)))
        except KeyError as missing:
            raise InputError(f"Phase {moment} is missing its array {missing}.") from None
        phase = RecordedPhase(
            arrays=arrays, **{k: v for k, v in entry if k not in ("episodes", "deflated", "checksum")}
        )
        inspector.check(phase, run)
        run.append(phase)
    # Without this, resuming is only slower.
    resume, kept = header.resume, groups.get("resume", {})
    if resume and 0 < resume.episode <= len(run.acts) and resume.checksum == _checksum(kept):
        run.resume_point = ResumePoint(resume.episode, kept)
    run.end(header.status, header.ending)
