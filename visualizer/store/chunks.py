"""A kept item's data file: checksummed chunks, appended as it grows.

The first chunk is a copy of the item's entry. Each later one is a run's newer phases, or one result of a comparison.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from core.errors import InputError
from core.experiments.results import Result
from core.recording.status import Status
from core.run import Run
from core.storage import DamagedError, decode, encode, extend
from visualizer.store.entry import Entry
from visualizer.workers.comparison import Comparison

Item = Run | Comparison
MARK, HEADER = b"dreampole-chunk\n", struct.Struct("<16sII")  # the mark, the length and the CRC-32


class DamageError(InputError):
    def __init__(self, entry: Entry, cause: str, whole: Item | None) -> None:
        super().__init__(f"The kept {entry.kind} “{entry.title}” is damaged, in {entry.id}.data. {cause}")
        self.whole = whole  # what could still be read


def framed(chunks: Iterable[bytes]) -> bytes:
    return b"".join(HEADER.pack(MARK, len(chunk), zlib.crc32(chunk)) + chunk for chunk in chunks)


def unframed(data: bytes, size: int) -> Iterator[bytes]:
    """The chunks of what should be `size` bytes. A damaged or missing stretch gives an empty one."""
    at = 0
    while 0 <= at < size:
        mark, length, checksum = HEADER.unpack(data[at : at + HEADER.size].ljust(HEADER.size))
        chunk = data[at + HEADER.size : at + HEADER.size + length]
        whole = mark == MARK and zlib.crc32(chunk) == checksum
        yield chunk if whole else b""
        at = at + HEADER.size + length if whole else data.find(MARK, at + 1)


def summary(item: Item) -> dict[str, Any]:
    """The fields of its entry that change as it grows."""
    if isinstance(item, Run):
        return {"phases": len(item.phases), "record": Result.of(item).record()}
    return {"finished": [result.status.final for result in item.results]}


def unsaved(item: Item, saved: Entry) -> list[bytes]:
    if isinstance(item, Run):
        return [encode(item, saved.phases, _optimisers_are_due(item, saved.phases))]
    # On disk, whatever has not finished has stopped: that is how a restart will find it.
    results = [r if r.status.final else r.model_copy(update={"status": Status.STOPPED}) for r in item.results]
    new = [at for at, result in enumerate(results) if not saved.finished or result.status.final > saved.finished[at]]
    return [f"{at} {results[at].model_dump_json()}".encode() for at in new]


def _optimisers_are_due(run: Run, saved_phases: int) -> bool:
    """Each copy stays in the file, and those of `mbpo` outweigh many episodes. Resuming without one is only slower."""
    if run.status is not Status.UNFINISHED or not (point := run.resume_point) or not saved_phases:
        return True
    gap = 3 * sum(array.nbytes for array in point.arrays.values()) + 1
    return run.tally.size // gap > run.tallies[saved_phases - 1].size // gap


def run_of(entry: Entry, chunks: Iterable[bytes], run: Run | None = None) -> Run:
    """With `run`, the chunks are those that follow on from it."""
    try:
        for chunk in chunks:
            if not chunk:
                raise InputError("The file is missing, cut off or overwritten.")
            extend(run, chunk) if run else (run := decode(chunk))
        if not run or entry.damaged or len(run.phases) < entry.phases:
            raise InputError("Some of its data is missing.")
    except InputError as error:
        run = error.run if isinstance(error, DamagedError) else run
        if not (run and run.acts):
            raise DamageError(entry, f"None of it can be read. {error}", None) from None
        run.end(Status.STOPPED, f"The recording is damaged after real episode {len(run.acts)}.")
        run.join()
        total = f" of {entry.record['real_episodes']}" if entry.record else ""
        raise DamageError(entry, f"It can be read up to real episode {len(run.acts)}{total}.", run) from None
    run.join()
    return run


def comparison_of(entry: Entry, chunks: Iterable[bytes]) -> Comparison:
    latest: dict[int, Result] = {}
    for position, _, text in (chunk.partition(b" ") for chunk in chunks):
        with suppress(ValueError):  # the count below tells whether a damaged one mattered
            latest[int(position)] = Result.model_validate_json(text)
    comparison = Comparison([latest[at] for at in sorted(latest)])
    if lost := sum(at not in latest or done > latest[at].status.final for at, done in enumerate(entry.finished)):
        raise DamageError(entry, f"It has lost {lost} of its {len(entry.finished)} results.", comparison)
    return comparison
