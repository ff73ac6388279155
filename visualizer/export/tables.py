"""Exports for a spreadsheet."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest

import numpy as np

from core.experiments.results import Result
from visualizer.views.plot import Plot
from visualizer.views.view import Poll, View
from visualizer.views.wording import plain_words

POINTS = ("chart", "series", "x_is", "y_is", "x", "y", "y_upper", "cell_value", "line")


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    def cell(value: object) -> object:
        # A spreadsheet would run text that begins like a formula.
        return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value

    text = io.StringIO()
    csv.writer(text).writerows([cell(value) for value in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Excel needs the byte order mark to read UTF-8


def results_csv(results: Sequence[Result]) -> bytes:
    """Every episode of the runs that finished, which are those that the table counts."""
    header = ["task", "recipe", "changes", "seed", "solved_at", "episode", "return", "real_steps", "updates", "seconds"]
    rows = (
        [r.task, r.recipe, " ".join(r.changes), r.seed, r.solved_at, episode, *values, r.method, r.status, r.name]
        for r in results
        if r.status.final
        for episode, values in enumerate(r.episodes(), 1)
    )
    return as_csv([[*header, "method", "status", "name"], *rows])


def votes_csv(polls: Mapping[str, tuple[Poll, Counter[int]]]) -> bytes:
    """`polls` is by lesson."""
    rows = (
        [lesson, plain_words(answer), index == poll.right, votes[index]]
        for lesson, (poll, votes) in polls.items()
        for index, answer in enumerate(poll.answers if votes else ())
    )
    return as_csv([["lesson", "answer", "right", "votes"], *rows])


def view_csv(view: View, caption: str) -> bytes:
    header, *rows = view_data(view)
    return as_csv([[*header, "source"], *([*row, caption] for row in rows)])


def view_data(view: View) -> Sequence[Sequence[object]]:
    """The view's own table of data if it has one, and otherwise every point of its charts. The header comes first."""
    return view.data() if view.data else [POINTS, *(row for plot in view.all_plots for row in _points(plot))]


def _points(plot: Plot) -> Iterator[Sequence[object]]:
    written: list[object] = []
    for series in plot.series:
        x, y, *rest = (np.ravel(c).tolist() for c in (series.x, series.y, series.upper, series.values, series.line))
        if (series.name, x, y) not in written:  # the dots on a line are the same data again
            written.append((series.name, x, y))
            for point in zip_longest(x, y, *rest):
                yield [plot.title, series.name, plot.x_title, plot.y_title, *point]
