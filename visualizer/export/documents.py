"""Exports that are not animations: HTML, charts and CSV."""

import base64
import csv
import html
import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from core.results import Result
from visualizer.charts import standalone
from visualizer.payload import payload, script, style, vega
from visualizer.plot import Plot
from visualizer.view import View

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Dreampole: {title}</title>
<link rel="icon" href="data:,">
<style>body {{ margin: 0; }} {style}</style>
<div id="stage"></div>
<script type="module">
import "data:text/javascript;base64,{vega}";
import paint from "data:text/javascript;base64,{script}";
const data = Uint8Array.from(atob("{data}"), (letter) => letter.charCodeAt(0));
paint({{ parentElement: document.getElementById("stage"), data }});
</script>
</html>
"""


def standalone_html(view: View, caption: str) -> bytes:
    still = replace(view, menu=(), toolbars=(), refresh=0, advance="", click_hint="", message="", status=caption)
    parts = {"vega": vega(), "script": script().encode(), "data": payload(still)}
    # Base64 keeps any text in a run from being read as markup.
    encoded = {name: base64.b64encode(part).decode() for name, part in parts.items()}
    return PAGE.format(title=html.escape(caption), style=style(), **encoded).encode()


def all_plots(view: View) -> list[Plot]:
    return [*view.plots, *([view.curve] if view.curve else [])]


def charts(view: View, caption: str, kind: str) -> bytes:
    import vl_convert

    chart = standalone(all_plots(view), caption)
    return vl_convert.vegalite_to_png(chart, scale=2) if kind == "png" else vl_convert.vegalite_to_svg(chart).encode()


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    def cell(value: object) -> object:
        # A spreadsheet would run text that begins like a formula.
        return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value

    text = io.StringIO()
    csv.writer(text).writerows([cell(value) for value in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # the mark tells Excel that ° is not two letters


def results_csv(results: Sequence[Result]) -> bytes:
    header = ["task", "recipe", "changes", "seed", "solved_at", "episode", "return", "real_steps", "updates", "seconds"]
    rows = (
        [result.task, result.recipe, " ".join(result.changes), result.seed, result.solved_at, episode, *values]
        for result in results
        for episode, values in enumerate(
            zip(result.returns, *(result.spent[c] for c in ("steps", "updates", "seconds")), strict=True), 1
        )
    )
    return as_csv([header, *rows])


def view_csv(view: View, caption: str) -> bytes:
    """The view's own table of data if it has one, and otherwise every point of its charts."""
    if view.data:
        header, *rows = view.data()
        return as_csv([[*header, "source"], *([*row, caption] for row in rows)])
    points = (
        [plot.title, series.name or series.mark, plot.x_title, plot.y_title, *point, caption]
        for plot in all_plots(view)
        for series in plot.series
        for point in zip_longest(
            *(np.ravel(c).tolist() for c in (series.x, series.y, () if series.extra is None else series.extra))
        )
    )
    return as_csv([["chart", "series", "x_is", "y_is", "x", "y", "extra", "source"], *points])
