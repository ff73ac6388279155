"""Caches for results that are the same whoever asks, and so may be shared between visitors."""

from collections.abc import Callable, Hashable
from threading import Lock
from weakref import WeakKeyDictionary, WeakValueDictionary

from ..run import Run


class Cache[Found]:
    """Keeps the results that were used most recently. Threads that want the same one wait for the first to make it."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, Lock()
        self._making: WeakValueDictionary[Hashable, Lock] = WeakValueDictionary()  # one a key, so that calls can nest
        self._kept: dict[Hashable, Found] = {}

    def get(self, key: Hashable, make: Callable[[], Found], keep: Callable[[Found], bool] = lambda _: True) -> Found:
        with self._lock:
            making = self._making.setdefault(key, Lock())
        with making:
            kept = self._kept.get(key)
            found = make() if kept is None else kept
            with self._lock:
                self._kept.pop(key, None)
                if keep(found):
                    self._kept[key] = found
                if len(self._kept) > self._most:
                    del self._kept[next(iter(self._kept))]
            return found


class Identity:
    """A key for one object that cannot be hashed, such as a phase that a fork shares with its parent."""

    def __init__(self, held: object) -> None:
        self.held = held  # so that its id is not used again

    def __hash__(self) -> int:
        return id(self.held)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and other.held is self.held


def per_run[Key: Hashable, Found](
    measure: Callable[[Run, Key], Found], most: int = 10_000
) -> Callable[[Run, Key], Found]:
    """Caches a small result about a run for as long as the run is in use."""
    caches: WeakKeyDictionary[Run, Cache[Found]] = WeakKeyDictionary()
    return lambda run, key: caches.setdefault(run, Cache(most)).get(key, lambda: measure(run, key))


def thinned(items: list[int], most: int) -> list[int]:
    """At most `most`, evenly spaced. The spacing doubles as a run grows, so earlier picks stay cached."""
    stride = 1
    while len(items) > most * stride:
        stride *= 2
    return items[::stride]
