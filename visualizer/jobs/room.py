"""Everyone on one server."""

import time
from collections.abc import Callable
from pathlib import Path
from threading import Lock

from core.errors import InputError
from core.parts.loading import load_parts
from visualizer.jobs.class_chart import ClassChart
from visualizer.jobs.pool import WorkerPool
from visualizer.jobs.visitor import Visitor

STOP_AFTER = 60  # seconds without a tab before a classroom visitor's training stops


class Room:
    def __init__(self, pool: WorkerPool, parts: Path | None = None) -> None:
        self.parts = parts  # as given to --parts
        self.pool, self.limits, self.chart = pool, pool.limits, ClassChart()
        self._visitors: dict[str, Visitor] = {}
        self._lock = Lock()

    def offered_parts(self) -> dict[str, str]:
        """Read afresh, so that a new run has the latest edit."""
        return load_parts(self.parts) if self.parts else {}

    def visitor(self, token: str, tab: str) -> Visitor:
        with self._lock:
            if token not in self._visitors:
                if len(self._visitors) >= self.limits.visitors:
                    self._drop_an_idle_visitor()
                self._visitors[token] = Visitor(token, self.pool)
            visitor = self._visitors[token]
            visitor.tabs.add(tab)
            visitor.seen = time.monotonic()
            return visitor

    def _drop_an_idle_visitor(self) -> None:
        idle = [token for token, v in self._visitors.items() if not (v.tabs or v.store.runs or v.comparisons)]
        if not idle:
            raise InputError("This server is full. Try again when someone has left.")
        del self._visitors[idle[0]]

    def tidy(self, is_open: Callable[[str], bool]) -> bool:
        """Release what visitors have walked away from. True if anyone was forgotten."""
        with self._lock:
            now, before = time.monotonic(), len(self._visitors)
            for token, visitor in list(self._visitors.items()):
                visitor.tabs = set(filter(is_open, visitor.tabs))
                visitor.seen = now if visitor.tabs else visitor.seen
                if self.limits.classroom and now - visitor.seen > min(STOP_AFTER, self.limits.forget_after):
                    visitor.stop_everything()
                if now - visitor.seen > self.limits.forget_after:
                    del self._visitors[token]
            return len(self._visitors) < before
