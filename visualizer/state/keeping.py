"""Renaming and deleting what is kept: comparisons from Compare, and runs from any other page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from visualizer.state.links import typed_comparison
from visualizer.state.menu import numbered
from visualizer.state.session import Session


@dataclass(frozen=True)
class Keeping:
    noun: str
    titles: dict[str, str]  # by key
    current: str | None
    rename: Callable[[str, str], None]
    delete_one: Callable[[str], None]
    session: Session

    @staticmethod
    def of(session: Session) -> "Keeping":
        place, store, shelf = session.place, session.visitor.store, session.visitor.shelf
        if place.page == "compare":
            kept = shelf.kept
            titles, shown = numbered({each.id: each.title for each in kept.values()}), kept.get(typed_comparison(place))
            return Keeping("comparison", titles, shown.id if shown else None, shelf.rename, shelf.delete, session)
        titles = numbered({name: each.title for name, each in store.kept.items()})
        return Keeping("run", titles, place.run if place.run in titles else None, store.rename, store.delete, session)

    def rename_current(self, title: str) -> None:
        if self.current:
            self.rename(self.current, title)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.delete_one(key)
        self.session.leave_the_deleted()
