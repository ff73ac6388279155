"""Everyone on one server: their desks, and the chart that they share."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock

from core.errors import InputError
from core.experiment import MOST_METHODS
from core.results import Result
from core.run import Run
from visualizer.background.desk import Desk
from visualizer.background.workshop import Workshop

STOP_AFTER = 60  # seconds without a tab before a classroom visitor's training stops
MOST_POSTS = 600


@dataclass
class Visitor:
    desk: Desk
    tabs: set[str] = field(default_factory=set)
    seen: float = 0


class Room:
    def __init__(self, workshop: Workshop) -> None:
        self.workshop, self.limits = workshop, workshop.limits
        self._visitors: dict[str, Visitor] = {}
        self._posts: dict[tuple[str, str, int], Result] = {}
        self._lock = Lock()

    def desk(self, token: str, tab: str) -> Desk:
        with self._lock:
            if token not in self._visitors:
                if len(self._visitors) >= self.limits.visitors:
                    self._drop_an_empty_desk()
                self._visitors[token] = Visitor(Desk(token, self.workshop))
            visitor = self._visitors[token]
            visitor.tabs.add(tab)
            visitor.seen = time.monotonic()
            return visitor.desk

    def _drop_an_empty_desk(self) -> None:
        empty = [token for token, v in self._visitors.items() if not (v.tabs or v.desk.runs or v.desk.planned)]
        if not empty:
            raise InputError("This server is full. Try again when someone has left.")
        del self._visitors[empty[0]]

    def tidy(self, is_open: Callable[[str], bool]) -> bool:
        """Release what visitors have walked away from. True if anyone was forgotten."""
        with self._lock:
            now, before = time.monotonic(), len(self._visitors)
            for token, visitor in list(self._visitors.items()):
                visitor.tabs = set(filter(is_open, visitor.tabs))
                visitor.seen = now if visitor.tabs else visitor.seen
                if self.limits.classroom and now - visitor.seen > min(STOP_AFTER, self.limits.forget_after):
                    visitor.desk.stop_everything()
                if now - visitor.seen > self.limits.forget_after:
                    del self._visitors[token]
            return len(self._visitors) < before

    def post(self, run: Run) -> None:
        """Add a finished run to the class chart. The same seed gives the same run, so it counts once."""
        if not run.finished:
            raise InputError("Let the run finish before you post it.")
        result = Result.of(run)
        with self._lock:
            key = (result.task, result.method, result.seed)
            if key in self._posts:
                raise InputError(f"Seed {result.seed} with these settings is already on the chart. Try another seed.")
            if len({posted[:2] for posted in [*self._posts, key]}) > MOST_METHODS or len(self._posts) >= MOST_POSTS:
                raise InputError(
                    f"The class chart holds {MOST_POSTS} runs of up to {MOST_METHODS} methods, and is full."
                )
            self._posts[key] = result

    @property
    def posted(self) -> list[Result]:
        with self._lock:
            return list(self._posts.values())
