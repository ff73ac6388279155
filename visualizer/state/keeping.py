"""Renaming and deleting what is kept: comparisons from Compare, and runs from any other page."""

from collections.abc import Iterable

from visualizer.state.session import Session
from visualizer.store.entry import comparison_key


class Keeping:
    def __init__(self, session: Session) -> None:
        place, comparing = session.place, session.place.page == "compare"
        self._session, self._store = session, session.visitor.store
        self._kept = self._store.listed("comparison" if comparing else "run")
        self.noun, key = ("comparison", comparison_key(place)) if comparing else ("run", place.run)
        self.titles = {key: entry.title for key, entry in self._kept.items()}
        self.current = key if key in self._kept else None

    def rename_current(self, title: str) -> None:
        if self.current:
            self._store.archive.rename(self._kept[self.current], title)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._store.delete(key)
        self._session.leave_the_deleted()
