"""A view as a file: for slides, for the web without Python, or for a spreadsheet."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from core.errors import InputError, pick
from core.experiments.methods import Method, by_method
from core.experiments.results import LOGGED, Result
from core.run import Run
from visualizer.export.documents import charts, standalone_html
from visualizer.export.report import table_csv, table_latex, table_markdown
from visualizer.export.tables import results_csv, view_csv
from visualizer.pages.compare.page import compare
from visualizer.state.session import Session
from visualizer.views.place import Place
from visualizer.views.table import incomplete
from visualizer.views.view import View
from visualizer.views.wording import counted, spec_title, truth_label
from visualizer.workers.film import with_film

FORMATS = {
    "gif": "Animation for slides (GIF)",
    "html": "Web page that plays without Python (HTML)",
    "png": "Charts (PNG)",
    "svg": "Charts (SVG)",
    "pdf": "Charts (PDF)",
    "csv": "Data (CSV)",
    "table.csv": "Table (CSV)",
    "md": "Table (Markdown)",
    "tex": "Table (LaTeX)",
}
TABLES = {"table.csv": table_csv, "md": table_markdown, "tex": table_latex}


@dataclass(frozen=True)
class Figure:
    view: View
    place: Place
    run: Run | None = None
    results: Sequence[Result] = ()

    @staticmethod
    def of(session: Session) -> Figure:
        if session.place.page == "compare":
            return Figure(session.view(), session.place, results=session.results)
        return Figure(session.view(), session.place.changed({"moment": max(session.moment, 0)}), session.run)

    @staticmethod
    def of_results(results: Sequence[Result], window: int | None = None) -> Figure:
        place = Place(page="compare", group="yours", window=window)
        return Figure(compare(results, place), place, results=results)

    @property
    def caption(self) -> str:
        """Where the picture came from, so that a file on its own can be traced and made again."""
        if self.run is None:
            methods = by_method(self.results)
            lines = list(map(_source, methods))
            return "\n".join(filter(None, [*lines, incomplete(methods), *self.view.caveats]))
        phase = self.run.phases[-1 if self.place.moment is None else self.place.moment]
        parts = [spec_title(self.run.spec), f"after real episode {phase.episode}", self.view.facts.get("setup")]
        return " · ".join(filter(None, [*parts, truth_label(self.run.spec.truths), *self.view.caveats]))


def _source(method: Method) -> str:
    first = method.runs[0]
    if first.recipe == LOGGED:
        return f"{first.name}: {counted(len(method.runs), 'logged run')}"
    name = f"{first.name} = " if first.name else ""
    return f"{name}{first.task} {first.method}: seeds {_ranges([result.seed for result in method.results])}"


def _ranges(seeds: Sequence[int]) -> str:
    runs = [[seed for _, seed in run] for _, run in groupby(enumerate(seeds), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs) or "none"


def kind_of(path: Path, table: bool = False) -> str:
    """Two kinds end in .csv, and `table` says which is meant."""
    kinds = ["csv", "md", "tex"] if table else [kind for kind in FORMATS if "." not in kind]
    if not path.suffix:
        raise InputError(f"End the file's name with one of these: {', '.join('.' + kind for kind in kinds)}.")
    kind = pick("kind of file", path.suffix[1:], kinds)
    return "table.csv" if table and kind == "csv" else kind


def available(figure: Figure) -> list[str]:
    view = figure.view
    has = {"gif": view.player and view.player.box and view.player.steps}
    has |= dict.fromkeys(TABLES, bool(figure.results and view.table))
    return [kind for kind in FORMATS if view.all_plots and has.get(kind, True)]


def export(figure: Figure, kind: str) -> bytes:
    view = figure.view.finished()
    view = with_film(view, wait=True) if kind in ("gif", "html") else view
    if kind not in available(figure):
        needs = "A table needs a comparison." if kind in TABLES else "A GIF needs an episode."
        raise InputError(f"There is nothing here to export as {kind.upper()}. {needs}")
    if kind in TABLES and view.table:
        return TABLES[kind](view.table, figure.caption)
    if kind == "gif":
        from visualizer.export.gif import gif

        assert view.player
        return gif(view.player, figure.caption)
    if kind == "html":
        return standalone_html(view, figure.caption)
    if kind == "csv":
        return results_csv(figure.results) if figure.results else view_csv(view, figure.caption)
    return charts(view, figure.caption, kind)
