"""Moving a store of version 1 into the present one.

Version 1 listed everything in `store.sqlite`. A run was `runs/ID.dreampole`, followed by an `ID.N.piece` for the phases
from N on. Their bytes are copied as they are, and a file is removed only once a whole copy of its run is on disk.
"""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from core.errors import InputError
from core.storage import DamagedError, decode, extend
from visualizer.store.archive import ME, Archive, StoreError
from visualizer.store.chunks import comparison_of, summary
from visualizer.store.entry import FILE_PREFIX, Entry, comparison_name, keyed, run_title
from visualizer.workers.limits import Limits

DAMAGED, OLD_RUNS = "store-1-damaged", "[0-9a-f]" * 12 + ".dreampole"


def open_archive(data: Path, owner: str, limits: Limits) -> Archive:
    """One that cannot be migrated still opens, with a notice that says why."""
    archive = Archive(data, owner, limits)
    try:
        if any(data.glob(f"runs/{OLD_RUNS}")) or any(data.glob("store.sqlite")):
            _migrate(data, limits)
    except (OSError, sqlite3.Error, StoreError) as error:
        cause = "that release is still training a run" if isinstance(error, Timeout) else str(error).rstrip(".")
        archive.notice = f"Cannot import the runs that an earlier release kept: {cause}."
    if owner == ME and not archive.notice and any(data.glob(DAMAGED)):
        archive.notice = (
            f"Some files of an earlier release were damaged. They are in {data / DAMAGED} until you delete that folder."
        )
    return archive


def _migrate(data: Path, limits: Limits) -> None:
    runs, index, damaged = data / "runs", data / "store.sqlite", False
    archive = cache(lambda owner: Archive(data, owner, limits))

    def rows(query: str, *values: object) -> list[Any]:
        """As many as can be read."""
        nonlocal damaged
        found: list[Any] = []
        try:
            found.extend(database.execute(query, values))
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            damaged = True
        return found

    with closing(sqlite3.connect(index if index.exists() else ":memory:", timeout=10)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        if rows("PRAGMA user_version") > [(1,)] and not any(runs.glob(OLD_RUNS)):
            return
        with FileLock(data / "migration.lock"):
            is_old = (version := rows("PRAGMA user_version")) == [(1,)]
            query = "SELECT id, owner, name, title, asked, phases, changed, record FROM runs ORDER BY rowid"
            listed = {row[0]: row[1:] for row in rows(query)} if is_old else {}
            keys = {(row[0], row[1]): keyed(row[1], kept_id) for kept_id, row in listed.items()}
            files = {key: list(group) for key, group in groupby(sorted(runs.glob("*")), lambda path: path.name[:12])}
            for kept_id in dict.fromkeys([*listed, *(path.stem for path in sorted(runs.glob(OLD_RUNS)))]):
                owner, *row = listed.get(kept_id, [ME])
                parent = keys.get((owner, row[0].rpartition(",after=")[0]), "") if row else ""
                _move_run(archive(owner), kept_id, files.get(kept_id, []), row, parent)
            for kept_id, owner, *typed, title, changed in rows("SELECT * FROM comparisons") if is_old else []:
                results = rows("SELECT position, result FROM results WHERE comparison = ?", kept_id)
                name, reusable = comparison_name(*typed), typed[1].startswith(FILE_PREFIX)
                entry = Entry(id=kept_id, kind="comparison", name=name, title=title, reusable=reusable, created=changed)
                _move_comparison(archive(owner), entry, dict(results))
            if damaged:
                (data / DAMAGED).mkdir(exist_ok=True)
                shutil.copy(index, data / DAMAGED)
            if is_old:
                database.execute("PRAGMA user_version = 2")  # the classroom's tables stay in use
                for table in () if damaged else ("results", "comparisons", "runs"):
                    database.execute(f"DROP TABLE {table}")
    if not version:  # not even its header can be read
        index.unlink()
    with suppress(OSError):
        runs.rmdir()


def _move_run(archive: Archive, kept_id: str, files: list[Path], row: list[Any], parent: str) -> None:
    pieces = {int(path.suffixes[0][1:]): path for path in files if path.suffix == ".piece"}
    path, chunks, run, whole = archive.data / "runs" / f"{kept_id}.dreampole", [], None, False
    if (lock := path.with_suffix(".lock")).exists():
        with FileLock(lock, timeout=0):  # This raises while the earlier release is training the run.
            pass
    try:
        chunks.append(path.read_bytes())
        run = decode(chunks[0])
        while piece := pieces.pop(len(run.phases), None):
            chunks.append(piece.read_bytes())
            extend(run, chunks[-1])
        whole = max(pieces, default=0) < len(run.phases) or not pieces
    except (FileNotFoundError, InputError) as error:
        run = error.run if isinstance(error, DamagedError) else run
    fields: dict[str, Any] = summary(run) if run else {"phases": 0}
    if row:
        name, title, asked, phases, changed, record = row
        if phases > fields["phases"]:
            whole, fields = False, {"phases": phases, "record": json.loads(record)}
    else:
        name, asked, changed = FILE_PREFIX + kept_id, False, path.stat().st_mtime
        title = f"Recovered: {run_title('', run) if run else kept_id}"
        fields["warning"] = "This run was recovered from its file, because store.sqlite was lost or damaged."
    reusable = name.startswith(FILE_PREFIX) and "," not in name
    entry = Entry(id=kept_id, kind="run", name=name, title=title, asked=asked, parent=parent, reusable=reusable)
    if earlier := next((other for other in archive.entries.values() if other.id == kept_id), None):
        whole = whole and earlier.phases >= fields["phases"]  # an interrupted migration has copied it
    else:
        archive.create(entry, chunks, changed=changed, damaged=not whole, **fields)
    for old in files:
        if whole or old == lock:
            old.unlink(missing_ok=True)
        else:
            (archive.data / DAMAGED).mkdir(exist_ok=True)
            old.replace(archive.data / DAMAGED / old.name)


def _move_comparison(archive: Archive, entry: Entry, results: dict[int, str]) -> None:
    chunks = [f"{position} {text}".encode() for position, text in results.items()]
    # One that cannot be read counts as finished, so that opening the comparison reports it as lost.
    read = [comparison_of(entry, [chunk]).results for chunk in chunks]
    finished = [all(result.status.final for result in each) for each in read] or [True]
    if entry.key not in archive.entries:
        archive.create(entry, chunks, changed=entry.created, finished=finished)
