"""Views that many screens ask for at once, as when a class follows its teacher, are made once."""

from collections.abc import Callable, Hashable
from threading import Lock

from visualizer.views.view import View

MOST_KEPT = 32
_views: dict[Hashable, View] = {}  # the latest used last
_lock, _making = Lock(), [Lock() for _ in range(61)]


def shared(key: Hashable, make: Callable[[], View]) -> View:
    with _making[hash(key) % len(_making)]:  # the others wait for the first, instead of each making it
        view = _views.get(key) or make()
        with _lock:
            _views.pop(key, None)
            if not view.whole:  # the next request for one in instalments must reach further
                _views[key] = view
            if len(_views) > MOST_KEPT:
                del _views[next(iter(_views))]
        return view
