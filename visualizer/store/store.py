"""One visitor's runs and comparisons, by key: kept on disk, held in memory while in use, and saved as they train."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from threading import RLock
from weakref import WeakValueDictionary

from core.errors import InputError
from core.run import Run
from visualizer.pages.lessons.runs import supplied
from visualizer.store.archive import Archive, StoreError, Writer, has_writer
from visualizer.store.chunks import DamageError, Item, summary
from visualizer.store.entry import Entry, Kind, name_in
from visualizer.workers.comparison import Comparison
from visualizer.workers.pool import Job, WorkerPool


class Store:
    def __init__(self, owner: str, archive: Archive, pool: WorkerPool) -> None:
        self.owner, self.archive, self.pool, self.lock = owner, archive, pool, RLock()
        self.lent: dict[str, Item] = {}  # here to be looked at, and kept somewhere else
        self.damage: dict[str, str] = {}  # what is wrong with those of which only a part could be opened
        self._deleted: set[str] = set()
        self._training: dict[str, tuple[Writer, Sequence[Job]]] = {}  # or waiting for room on the disk
        self._loaded: WeakValueDictionary[str, Item] = WeakValueDictionary()
        self._loaded_bytes: dict[str, int] = {}
        self._recent: deque[Item] = deque(maxlen=pool.limits.open_runs)

    def listed(self, kind: Kind) -> dict[str, Entry]:
        return {key: entry for key, entry in self.archive.entries.items() if entry.kind == kind}

    @property
    def kept(self) -> dict[str, Entry]:
        return self.listed("run")

    def find(self, key: str) -> Run | None:
        return run if isinstance(run := supplied(key) or self._item(key), Run) else None

    def comparison(self, key: str) -> Comparison | None:
        return found if isinstance(found := self._item(key), Comparison) else None

    def _item(self, key: str) -> Item | None:
        with self.lock:
            if not (entry := self.archive.entries.get(key)):
                return self.lent.get(key)
            item = self._training[key][0].item if key in self._training else self._loaded.get(key)
            if key not in self._training and (not item or self._loaded_bytes[key] != entry.size):
                behind = item if isinstance(item, Run) and key not in self.damage else None  # another process trains it
                try:
                    item = self.archive.load(entry, behind, self._loaded_bytes[key] if behind else 0)
                except DamageError as damage:
                    if not damage.whole:
                        raise
                    item, self.damage[key] = damage.whole, str(damage)
                self._hold(entry, item)
            if isinstance(item, Run):
                self.archive.update_origin(entry, item)
            return item

    def _hold(self, entry: Entry, item: Item) -> None:
        self._loaded[entry.key], self._loaded_bytes[entry.key] = item, entry.size
        self._recent.append(item)
        if isinstance(item, Run):
            self.pool.hold(item)

    def warning(self, key: str) -> str:
        entry = self.archive.entries.get(key)
        return self.damage.get(key, entry.warning) if entry else ""

    def at_hand(self, wanted: str) -> str | None:
        """The key of what a link may open without training: the very item that it names, or one that cannot differ."""
        entries = self.archive.entries
        if wanted in entries or wanted in self.lent or supplied(wanted):
            return wanted
        name = name_in(wanted)
        same = [key for key, e in entries.items() if e.name == name and e.answers_to_its_name and not self.warning(key)]
        if wanted in self._deleted and (wanted != name or not same):  # as when Back leads to it
            raise InputError("It has been deleted. To see it again, train it again.")
        return max(reversed(same), key=lambda key: entries[key].phases + sum(entries[key].finished), default=None)

    def add(self, entry: Entry, item: Item) -> str:
        with self.lock:
            self._hold(entry := self.archive.add(entry, item), item)
            self._deleted.discard(entry.name)
            return entry.key

    def add_file(self, entry: Entry, item: Item, keep: bool) -> str:
        """A file that is kept already is not kept twice, unless that copy has since been trained on or damaged."""
        if not keep:
            self.lent[entry.name] = item
            return entry.name
        self.archive.refresh()
        for key, kept in self.listed(entry.kind).items():
            with suppress(DamageError):
                if kept.name == entry.name and summary(self.archive.load(kept)) == summary(item):
                    return key
        return self.add(entry, item)

    def train(self, key: str, item: Item, submit: Callable[[Writer], Sequence[Job]]) -> None:
        """`submit` starts the jobs, which must call `close` when the last is done."""
        with self.lock:
            self.archive.check_room()
            entry = self.archive.entries[key]
            writer = self._training[key][0] if key in self._training else Writer(self.archive, entry, item)
            self._training[key] = writer, ()
            try:
                self._training[key] = writer, submit(writer)
            except InputError:
                self.close(key)
                raise

    def close(self, key: str) -> None:
        """Save the end of an item's training. If the disk has no room, the item stays in memory."""
        with self.lock:
            if key not in self._training:  # it has been deleted
                return
            writer = self._training[key][0]
            try:
                writer.save(closing=True)
                self._hold(writer.entry, writer.item)
            except StoreError as error:
                title = writer.entry.title
                self.archive.notice = f"{error} “{title}” stays open until it can be saved. You can download it."
                return
            except InputError as error:
                self.archive.notice = str(error)
                self._loaded.pop(key, None)
            del self._training[key]

    def save_the_rest(self, closing: bool = False) -> bool:
        """Try again with any that the disk had no room for. True if nothing is left that is only in memory."""
        with self.lock:
            notice = self.archive.notice
            for key in [key for key in self._training if closing or not self.job(key)]:
                self.close(key)
            self.archive.notice = notice
            return not self._training

    def jobs(self, key: str) -> list[Job]:
        """Those that are not done."""
        return [job for job in self._training.get(key, (None, ()))[1] if job.state != "done"]

    def job(self, key: str) -> Job | None:
        return next(iter(self.jobs(key)), None)

    def trains_elsewhere(self, key: str) -> bool:
        entry = self.archive.entries.get(key)
        return bool(entry and key not in self._training and has_writer(entry))

    def stop(self, key: str) -> None:
        for job in reversed(self.jobs(key)):
            self.pool.stop(job)

    def stop_all(self) -> None:
        for key in list(self._training):
            self.stop(key)

    def delete(self, key: str, for_good: bool = True) -> None:
        """Unless it is deleted for good, a link to it trains it again."""
        self.stop(key)
        with self.lock:
            ours = self._training.pop(key, None)
            if entry := self.archive.entries.get(key):
                self.archive.delete(entry, ours=bool(ours))
            self.lent.pop(key, None)
            self._deleted |= {key, name_in(key)} if for_good else set()


@dataclass
class Visitor:
    """What belongs to one visitor. Nothing here can be reached from another."""

    owner: str
    store: Store
    tabs: set[str] = field(default_factory=set)
    seen: float = 0
