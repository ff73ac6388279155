"""Views that many screens ask for at once, as when a class follows its teacher, are made once."""

from collections.abc import Callable, Hashable

from core.analysis.remember import Cache
from visualizer.views.view import View

_views: Cache[View] = Cache(32)


def shared(key: Hashable, make: Callable[[], View]) -> View:
    """A view that comes in instalments is not kept, because the next request must reach further."""
    return _views.get(key, make, keep=lambda view: not view.whole)
