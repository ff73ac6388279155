"""A cache for small results about a run, which goes when the run does."""

from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary

from core.run import Run

Found = TypeVar("Found")


def per_run(measure: Callable[[Run, int], Found]) -> Callable[[Run, int], Found]:
    known: WeakKeyDictionary[Run, dict[int, Found]] = WeakKeyDictionary()

    def remembered(run: Run, index: int) -> Found:
        found = known.setdefault(run, {})
        if index not in found:
            found[index] = measure(run, index)
        return found[index]

    return remembered


def thinned(items: list[int], most: int) -> list[int]:
    """At most `most`, evenly spaced. The spacing doubles as a run grows, so earlier picks stay cached."""
    stride = 1
    while len(items) > most * stride:
        stride *= 2
    return items[::stride]
