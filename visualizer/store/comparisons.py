"""One visitor's comparisons, by what was typed. Each result is kept as its run finishes."""

import secrets
import time
from collections.abc import Sequence
from functools import partial
from threading import RLock
from typing import NamedTuple

from pydantic import ValidationError

from core.errors import InputError, one_line
from core.experiments.comparison import Trial
from core.experiments.methods import by_method
from core.experiments.results import Result
from core.experiments.saved import encode_results
from core.recording.status import Status
from visualizer.store.archive import Archive
from visualizer.store.database import StoreError
from visualizer.store.names import FILE_PREFIX, LONGEST_TITLE, checked_title, file_label
from visualizer.views.wording import counted
from visualizer.workers.comparison import Comparison, awaited
from visualizer.workers.pool import WorkerPool

Typed = tuple[str, str, str]  # task, methods and seeds


class Shelved(NamedTuple):
    id: str
    title: str
    changed: float


class Shelf:
    def __init__(self, owner: str, archive: Archive) -> None:
        self._owner, self._archive, self._database = owner, archive, archive.database
        self.lent: dict[Typed, Comparison] = {}  # here to be looked at, and kept somewhere else
        self.notice = ""  # to be shown once
        self._open: dict[str, Comparison] = {}  # by id
        self._unsaved: dict[tuple[str, int], Result] = {}
        self._deleted: set[Typed] = set()
        self._lock = RLock()

    @property
    def kept(self) -> dict[Typed, Shelved]:
        """Oldest first."""
        query = "SELECT task, methods, seeds, id, title, changed FROM comparisons WHERE owner = ? ORDER BY changed"
        try:
            return {row[:3]: Shelved(*row[3:]) for row in self._database.rows(query, self._owner)}
        except StoreError:  # the list of runs has said why
            return {}

    def find(self, typed: Typed) -> Comparison | None:
        if not (shelved := self.kept.get(typed)):
            return self.lent.get(typed)
        with self._lock:
            known = self._open.get(shelved.id)
            if known and (known.job or known.finished >= self._finished(shelved)):
                return known
            # Another process may be filling it in.
            self._open = {key: other for key, other in self._open.items() if other.job or self._unsaved}
            self._open[shelved.id] = found = Comparison(self.results(shelved), partial(self._keep, shelved.id))
            return found

    def _finished(self, shelved: Shelved) -> int:
        query = "SELECT count(*) FROM results WHERE comparison = ? AND json_extract(result, '$.status') != ?"
        return int(self._database.rows(query, shelved.id, Status.STOPPED)[0][0])

    def results(self, shelved: Shelved) -> list[Result]:
        rows = self._database.rows("SELECT result FROM results WHERE comparison = ? ORDER BY position", shelved.id)
        try:
            return [Result.model_validate_json(text) for (text,) in rows]
        except ValidationError:
            raise InputError(f"The kept comparison “{shelved.title}” is damaged.") from None

    def compare(self, typed: Typed, trials: Sequence[Trial], pool: WorkerPool, from_link: bool = False) -> None:
        """Train a comparison, or what is left of it. Any other that is training stops, and keeps what it has."""
        limits = pool.limits
        if len(trials) > limits.compared:
            raise InputError(f"That is {len(trials)} runs, and one comparison may have {limits.compared}.")
        if from_link and typed in self._deleted:  # as when Back leads to it
            raise InputError("It has been deleted. New comparison trains it again.")
        with self._lock:
            comparison = self.find(typed) if typed in self.kept else self.add(typed, awaited(trials), limits.runs)
            assert comparison
            if [(r.method, r.seed) for r in comparison.results] != [(t.method, t.spec.seed) for t in trials]:
                raise InputError(
                    "Those methods mean something else now. Delete the kept comparison to train it afresh."
                )
            self.stop_all(but=comparison)
            comparison.train(trials, pool, self._owner, limits.link_seconds if from_link else limits.seconds)

    def add_file(self, results: Sequence[Result], keep: bool, most: int) -> Typed:
        typed = results[0].task[:200], file_label(encode_results(results)), ""
        if not keep:
            self.lent[typed] = Comparison(results)
        elif typed not in self.kept:
            self.add(typed, results, most)
        return typed

    def add(self, typed: Typed, results: Sequence[Result], most: int) -> Comparison:
        if len(self.kept) >= most:
            raise InputError(f"You can keep {most:,} comparisons. Delete some from the menu under Yours.")
        self._archive.check_room()
        key, methods = secrets.token_hex(6), by_method(results)
        title = f"{counted(len(methods[0].runs), 'seed')} of {'; '.join(method.title for method in methods)}"
        title = one_line(("File: " if typed[1].startswith(FILE_PREFIX) else "") + title, LONGEST_TITLE)
        # On disk, whatever has not finished has stopped: that is how a restart will find it.
        saved = [r if r.status.final else r.model_copy(update={"status": Status.STOPPED}) for r in results]
        with self._database.transaction() as store:
            store.execute(
                "INSERT INTO comparisons VALUES (?, ?, ?, ?, ?, ?, ?)", (key, self._owner, *typed, title, time.time())
            )
            rows = [(key, position, result.model_dump_json()) for position, result in enumerate(saved)]
            store.executemany("INSERT INTO results VALUES (?, ?, ?)", rows)
        self._open[key] = Comparison(saved, partial(self._keep, key))
        return self._open[key]

    def _keep(self, key: str, position: int, result: Result) -> None:
        self._unsaved[key, position] = result
        if not self.save_the_rest():
            self.notice = "The disk has no room for the comparison's results, so it was stopped. They can be exported."
            self.stop_all()

    def save_the_rest(self) -> bool:
        """True if nothing is left that is only in memory."""
        try:
            for place, result in self._unsaved.copy().items():
                statement = "UPDATE results SET result = ? WHERE comparison = ? AND position = ?"
                written = self._database.write(statement, result.model_dump_json(), *place)
                self._unsaved.pop(place, None)
                if not written and (comparison := self._open.pop(place[0], None)):  # another process has deleted it
                    comparison.stop()
        except StoreError:
            return False
        return True

    def rename(self, key: str, title: str) -> None:
        statement = "UPDATE comparisons SET title = ? WHERE id = ? AND owner = ?"
        self._database.write(statement, checked_title(title), key, self._owner)

    def delete(self, key: str) -> None:
        self._deleted |= {typed for typed, shelved in self.kept.items() if shelved.id == key}
        if comparison := self._open.pop(key, None):
            comparison.stop()
        self._database.write("DELETE FROM comparisons WHERE id = ? AND owner = ?", key, self._owner)

    def stop_all(self, but: Comparison | None = None) -> None:
        for comparison in list(self._open.values()):
            if comparison is not but:
                comparison.stop()
