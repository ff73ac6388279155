"""One visitor's runs, by name: kept on disk, held in memory while they are looked at, and trained."""

import time
from collections import deque
from contextlib import suppress
from functools import partial
from threading import RLock
from weakref import WeakValueDictionary

from core.errors import InputError
from core.parts.loading import require
from core.recording.status import Status
from core.run import Origin, Run
from core.settings import MAX_FORKS
from core.spec import Spec, assignments, split_forks
from visualizer.pages.lessons.runs import supplied
from visualizer.store.archive import Archive, Keeper, Kept
from visualizer.store.database import StoreError
from visualizer.store.names import FILE_PREFIX, checked_title, file_label, forked, title_of
from visualizer.workers.pool import Job, WorkerPool

LOOK_AGAIN = 2  # seconds for which another process's changes may go unseen


class RunStore:
    def __init__(self, owner: str, pool: WorkerPool, archive: Archive) -> None:
        self._owner, self._pool, self._limits, self._archive = owner, pool, pool.limits, archive
        self.lent: dict[str, Run] = {}  # here to be looked at, and kept somewhere else
        self.notice = ""  # to be shown once
        self._loaded: WeakValueDictionary[str, Run] = WeakValueDictionary()
        self._recent: deque[Run] = deque(maxlen=pool.limits.open_runs)
        self._deleted: set[str] = set()
        self._jobs: dict[str, Job] = {}
        self._unsaved: dict[str, tuple[Keeper, Run]] = {}  # in training, or waiting for room on the disk
        self._listing: tuple[float, dict[str, Kept]] | None = None
        self._lock = RLock()

    @property
    def kept(self) -> dict[str, Kept]:
        """Oldest first."""
        listing = self._listing
        if listing is None or time.monotonic() - listing[0] > LOOK_AGAIN:
            with self._lock:
                try:
                    listing = self._listing = time.monotonic(), self._archive.listed(self._owner)
                except StoreError as error:
                    listing, self.notice = (0, {}), str(error)
        return listing[1]

    @property
    def titles(self) -> dict[str, str]:
        lent = {name: title_of(name, run) for name, run in self.lent.copy().items()}
        return lent | {name: kept.title for name, kept in self.kept.items()}

    def find(self, name: str) -> Run | None:
        if run := supplied(name):
            return run
        with self._lock:
            if name in self._unsaved:
                return self._unsaved[name][1]
            if not (kept := self.kept.get(name)):
                return self.lent.get(name)
            if (run := self._loaded.get(kept.id)) and len(run.phases) < kept.phases:  # another process trains it
                self._archive.catch_up(kept, run)
            if (
                not run
                or len(run.phases) < kept.phases
                or (run.status != kept.status and len(run.phases) == kept.phases)
            ):
                self._hold(kept.id, run := self._archive.load(kept))
            return run

    def job(self, name: str) -> Job | None:
        job = self._jobs.get(name)
        return job if job and job.state != "done" else None

    def trains_elsewhere(self, name: str) -> bool:
        return name not in self._unsaved and name in self.kept and self._archive.is_training(self.kept[name])

    def open(self, name: str, from_link: bool = False) -> str:
        """Make sure that a run is here, with the runs that it was forked from. Returns its proper name."""
        with self._lock:
            self._listing, parent = None, None
            # Someone who asks for a run gets one of their own, even if they have been lent the same.
            borrowed = not from_link and name in self.lent and name not in self.kept
            lineage = [(name, found.spec)] if not borrowed and (found := self.find(name)) else self._lineage(name)
            self._deleted -= set() if from_link else {lineage[-1][0]}
            for name, spec in lineage:  # the last is the proper one
                if not (run := self.find(name)) or (borrowed and name == lineage[-1][0]):
                    if name in self._deleted:  # as when Back leads to it
                        raise InputError("It has been deleted. New run trains it again.")
                    run = Run(spec)
                    if parent:  # whatever of their past is not here yet, the fork will train for itself
                        run = parent.branch(spec, parent.moment_after(min(spec.stages[-1].after, len(parent.acts))))
                        run.origin = Origin(parent.spec, parent.returns)
                    self._check_trainable(run)
                    self._train(name, run, self._add(name, run), from_link)
                parent = run
            if from_link:
                self.resume_if_interrupted(name)
            return name

    def claim(self, name: str) -> None:
        """The visitor has asked for this very run, so it is theirs to post."""
        self._update("asked", name, True)

    def _lineage(self, name: str) -> list[tuple[str, Spec]]:
        items, forks = split_forks(name)
        if len(forks) > MAX_FORKS:
            raise InputError(f"A run can be forked at most {MAX_FORKS} times.")
        root = ",".join(items)
        if known := self.find(root.lower()):
            lineage = [(root.lower(), known.spec)]
        elif root.startswith(FILE_PREFIX):
            raise InputError("It came from a file, which has to be opened again.")
        else:
            spec = Spec.parse(root)
            lineage = [(spec.text, spec)]
        for after, changes in forks:
            lineage.append(forked(*lineage[-1], after, assignments(lineage[0][1].task, changes)))
        return lineage

    def resume_if_interrupted(self, name: str) -> None:
        """As by a restart, and not by a person."""
        with suppress(InputError):
            if name in self.kept and self.kept[name].status == Status.UNFINISHED and not self.trains_elsewhere(name):
                self.resume(name, from_link=True)

    def resume(self, name: str, from_link: bool = False) -> None:
        with self._lock:
            self._listing = None
            if supplied(name) or self.job(name) or not (run := self.find(name)) or run.finished:
                return
            self._check_trainable(run)
            self._archive.check_room()
            if name in self._unsaved:
                keeper = self._unsaved[name][0]
            elif name in self.kept:
                keeper = Keeper(self._archive, self.kept[name].id)
            else:  # a lent one stays as it is
                run = run.branch(run.spec, len(run.phases) - 1)
                keeper = self._add(name, run)
            self._train(name, run, keeper, from_link)

    def _train(self, name: str, run: Run, keeper: Keeper, from_link: bool) -> None:
        seconds = self._limits.link_seconds if from_link else self._limits.seconds
        job = Job(run, self._owner, seconds, partial(self._done, name), keeper.progress)
        self._unsaved[name], was = (keeper, run), (run.status, run.ending)
        try:
            run.end(Status.UNFINISHED, "")
            if was[0] is not Status.UNFINISHED:
                keeper.save(run)
            self._pool.submit([job], urgent=True)
        except InputError:
            run.end(*was)
            self.save_the_rest()
            raise
        self._jobs[name], self._listing = job, None

    def _done(self, name: str, job: Job) -> None:
        with self._lock:
            if self._jobs.get(name) is job:  # or it has been deleted
                self._save(name)
                del self._jobs[name]

    def _save(self, name: str) -> None:
        if name in self._unsaved:
            keeper, run = self._unsaved[name]
            try:
                keeper.save(run)
            except StoreError as error:
                self.notice = f"{error} “{title_of(name, run)}” stays open until there is room, and can be downloaded."
                return
            keeper.release()
            del self._unsaved[name]
            self._listing = None

    def save_the_rest(self) -> bool:
        """Try again with any that the disk had no room for. True if nothing is left that is only in memory."""
        with self._lock:
            notice = self.notice
            for name in [name for name in self._unsaved if not self.job(name)]:
                self._save(name)
            self.notice = notice
            return not self._unsaved

    def stop(self, name: str) -> None:
        if job := self.job(name):
            self._pool.stop(job)

    def stop_all(self) -> None:
        for name in list(self._jobs):
            self.stop(name)

    def add(self, run: Run, keep: bool = True) -> str:
        """A run that came from a file."""
        name = file_label(repr((run.spec.text, run.returns, run.tally)).encode())  # its seconds tell it from any other
        with self._lock:
            self._listing = None
            if not keep:
                self.lent[name] = run
            elif name not in self.kept:
                self._check_memory(run.tally.size)
                self._add(name, run).release()
        return name

    def rename(self, name: str, title: str) -> None:
        self._update("title", name, checked_title(title))

    def delete(self, name: str) -> None:
        self.stop(name)
        with self._lock:
            if name in self._unsaved:
                self._jobs.pop(name, None)
                self._unsaved.pop(name)[0].release()
            if kept := self.kept.get(name):
                self._archive.delete(kept.id)
            self.lent.pop(name, None)
            self._deleted.add(name)
            self._listing = None

    def _update(self, column: str, name: str, value: object) -> None:
        with self._lock:
            self._archive.database.write(
                f"UPDATE runs SET {column} = ? WHERE owner = ? AND name = ?", value, self._owner, name
            )
            self._listing = None

    def _check_trainable(self, run: Run) -> None:
        run.join()
        run.task.require_environment()
        require(run.spec.parts)
        self._check_memory(run.tally.size)

    def _check_memory(self, size: int) -> None:
        if size > self._limits.run_bytes:
            raise InputError(f"This server keeps runs of up to {self._limits.run_bytes / 10**6:g} MB.")
        if self._pool.held_bytes() + size > self._limits.total_bytes:
            raise InputError("The server has no room for another run. Try again when someone has left.")

    def _add(self, name: str, run: Run) -> Keeper:
        keeper = self._archive.add(self._owner, name, title_of(name, run), run, self._limits.runs)
        self._hold(keeper.id, run)
        self._listing = None
        return keeper

    def _hold(self, kept_id: str, run: Run) -> None:
        self._loaded[kept_id] = run
        self._recent.append(run)
        self._pool.hold(run)
