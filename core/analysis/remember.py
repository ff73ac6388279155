"""A cache for small results about a run, which goes when the run does."""

from collections.abc import Callable, Hashable
from typing import TypeVar
from weakref import WeakKeyDictionary

from ..run import Run

Key = TypeVar("Key", bound=Hashable)
Found = TypeVar("Found")


def per_run(measure: Callable[[Run, Key], Found]) -> Callable[[Run, Key], Found]:
    known: WeakKeyDictionary[Run, dict[Key, Found]] = WeakKeyDictionary()

    def remembered(run: Run, key: Key) -> Found:
        found = known.setdefault(run, {})
        if key not in found:
            found[key] = measure(run, key)
        return found[key]

    return remembered


def thinned(items: list[int], most: int) -> list[int]:
    """At most `most`, evenly spaced. The spacing doubles as a run grows, so earlier picks stay cached."""
    stride = 1
    while len(items) > most * stride:
        stride *= 2
    return items[::stride]
