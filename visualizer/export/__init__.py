"""A view as a file: for slides, for the web without Python, or for a spreadsheet."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.errors import InputError, pick
from core.results import Result
from core.run import Run
from visualizer.export.documents import charts, results_csv, standalone_html, view_csv
from visualizer.place import Place
from visualizer.table import by_method
from visualizer.view import View
from visualizer.wording import spec_title, truth_label

FORMATS = {
    "gif": "Animation for slides (GIF)",
    "html": "Working page that needs no Python (HTML)",
    "png": "Charts (PNG)",
    "svg": "Charts (SVG)",
    "csv": "Data (CSV)",
}


@dataclass(frozen=True)
class Subject:
    view: View
    place: Place
    run: Run | None = None
    results: Sequence[Result] = ()

    @property
    def caption(self) -> str:
        """Where the picture came from, so that a file on its own can be traced and made again."""
        if self.run is None:
            methods = by_method(self.results).values()
            return "\n".join(
                f"{rs[0].task} {rs[0].method}: seeds {', '.join(str(r.seed) for r in rs)}" for rs in methods
            )
        phases, place = self.run.phases, self.place
        episode = phases[-1 if place.moment is None else min(place.moment, len(phases) - 1)].episode
        parts = [spec_title(self.run.spec), f"after real episode {episode}"]
        parts += [place.mode.replace("-", " "), f"start {place.start or place.seed}"] if place.page == "watch" else []
        truths = self.run.spec.truths | ({place.truth} - {"none"} if place.page == "watch" else set())
        return " · ".join(filter(None, [*parts, truth_label(truths)]))


def kind_of(path: Path) -> str:
    if not path.suffix:
        raise InputError(f"End the file's name with its kind: {', '.join('.' + kind for kind in FORMATS)}.")
    return pick("kind of file", path.suffix[1:], FORMATS)


def available(subject: Subject) -> list[str]:
    view = subject.view
    if not (view.plots or view.curve):
        return []
    return [kind for kind in FORMATS if kind != "gif" or (view.player and view.player.box)]


def export(subject: Subject, kind: str) -> bytes:
    view = subject.view
    if kind not in available(subject):
        raise InputError(f"There is nothing here to export as {kind.upper()}. A GIF needs an episode and a scene.")
    if kind == "gif":
        from visualizer.export.gif import gif

        assert view.player
        return gif(view.player, subject.caption)
    if kind == "html":
        return standalone_html(view, subject.caption)
    if kind == "csv":
        return results_csv(subject.results) if subject.results else view_csv(view, subject.caption)
    return charts(view, subject.caption, kind)
