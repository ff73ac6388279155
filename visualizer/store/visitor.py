"""What belongs to one visitor. Nothing here can be reached from another."""

from visualizer.store.archive import Archive
from visualizer.store.comparisons import Shelf
from visualizer.store.runs import RunStore
from visualizer.workers.pool import WorkerPool


class Visitor:
    def __init__(self, owner: str, pool: WorkerPool, archive: Archive) -> None:
        self.owner, self.store, self.shelf = owner, RunStore(owner, pool, archive), Shelf(owner, archive)
        self.tabs: set[str] = set()
        self.seen = 0.0

    def take_notice(self) -> str:
        notice, self.store.notice, self.shelf.notice = self.store.notice or self.shelf.notice, "", ""
        return notice

    def stop_everything(self) -> None:
        self.store.stop_all()
        self.shelf.stop_all()

    def save_the_rest(self) -> bool:
        return all([self.store.save_the_rest(), self.shelf.save_the_rest()])
