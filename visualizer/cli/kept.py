"""The store from the command line: listing it, and keeping what `train` and `compare` were not told to save."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from core.errors import InputError, quoted
from core.experiments.saved import encode_results
from core.files import writing
from core.recording.status import Status
from core.run import Run
from core.storage import encode
from visualizer.cli.output import print_json, print_table, remark
from visualizer.store.archive import Archive, Writer, has_writer
from visualizer.store.chunks import DamageError, Item
from visualizer.store.entry import Entry
from visualizer.store.locating import find_kept, own_archive


def _row(archive: Archive, entry: Entry) -> list[str]:
    if entry.kind == "run":
        status = entry.record.get("status", "damaged").replace(Status.UNFINISHED, "interrupted")
        length = f"{entry.record.get('real_episodes', 0)} episodes"
    else:
        status, length = "comparison", f"{sum(entry.finished)} of {len(entry.finished)} runs"
    status = "damaged" if entry.damaged or archive.is_cut_off(entry) else "training" if has_writer(entry) else status
    changed = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.changed))
    return [entry.id, entry.title, status, changed, length, f"{entry.size / 10**6:.1f}"]


def list_kept(as_json: bool) -> None:
    entries = (archive := own_archive()).entries.values()
    if archive.notice and not entries:
        raise InputError(archive.notice)
    if as_json:
        print_json([{"id": e.id, "name": e.title, **e.record} for e in entries if e.kind == "run"])
    elif entries:
        rows = [_row(archive, entry) for entry in entries]
        print_table(["id", "name", "status", "changed", "length", "MB"], rows, text_columns=4)
        remark(f"{archive.used / 10**6:,.1f} of {archive.limits.disk_bytes / 10**6:,g} MB used, in {archive.data}")
    else:
        remark(f"Nothing is kept yet. Runs will be kept in {archive.data}")
    remark(*(f"{entry.id}: {entry.warning}" for entry in entries if entry.warning), archive.notice)


def _found(archive: Archive, typed: str) -> Entry:
    if not (found := find_kept(archive, typed)):
        raise InputError(f"No kept run or comparison has the id or name {quoted(typed)}. `dreampole runs` lists them.")
    return found


def delete(names: Sequence[str]) -> None:
    archive = own_archive()
    for entry in [_found(archive, name) for name in names]:
        archive.delete(entry)


def rename(name: str, title: str) -> None:
    (archive := own_archive()).rename(_found(archive, name), title)


def save(name: str, out: Path, force: bool) -> None:
    archive, damage = own_archive(), ""
    try:
        item = archive.load(_found(archive, name))
    except DamageError as error:
        if not error.whole:
            raise
        item, damage = error.whole, str(error)
    with writing(out, force) as file:
        file.write(encode(item) if isinstance(item, Run) else encode_results(item.results))
    if damage:
        raise InputError(f"{damage} Only the undamaged data was written to {out}.")
    remark(f"Saved {out}")


@contextmanager
def keeping(entry: Entry, item: Item) -> Iterator[Callable[[], object]]:
    """Yields what to call as it grows. If the store is full, the command says so and continues."""
    archive, writer = own_archive(), None

    def attempt(step: Callable[[], Writer | None]) -> Writer | None:
        nonlocal writer
        try:
            return step()
        except InputError as error:
            remark(f"This {entry.kind} is not being kept. {error}")
            writer = None
            return None

    writer = attempt(lambda: Writer(archive, archive.add(entry, item), item))
    try:
        yield lambda: attempt(writer.progress) if writer else None
    finally:
        attempt(lambda: writer.save(closing=True) if writer else None)
        if writer and isinstance(item, Run) and not item.acts:
            archive.delete(writer.entry)
        elif writer:
            remark(f"Kept as {entry.id}; see `dreampole runs`.")
