"""Plots as Altair charts. The numbers travel apart from the specification, which is built once."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from textwrap import wrap
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visualizer.player.cached import cached
from visualizer.views.plot import Mark, Plot, Series, round_ticks
from visualizer.views.theme import COLOURS, INK, RULE, Role

MARKS: dict[Mark, dict[str, Any]] = {
    "line": {"type": "line", "strokeWidth": 2.5, "strokeJoin": "round"},
    "dashed": {"type": "line", "strokeWidth": 2.5, "strokeJoin": "round", "strokeDash": [6, 3]},
    "faint": {"type": "line", "strokeWidth": 1.2, "opacity": 0.45},
    "halo": {"type": "line", "strokeWidth": 8, "strokeJoin": "round", "opacity": 0.4},
    "triangles": {"type": "point", "shape": "triangle", "size": 90, "filled": True, "opacity": 1},
    "points": {"type": "circle", "size": 60, "opacity": 0.9},
    "crosses": {"type": "point", "shape": "M-1-1L1 1M-1 1L1-1", "size": 90, "strokeWidth": 2.5, "opacity": 1},
    "specks": {"type": "circle", "size": 12, "opacity": 0.75},
    "band": {"type": "area", "opacity": 0.16},
    "bars": {"type": "rule", "strokeWidth": 2.5},
    "columns": {"type": "rule", "strokeWidth": 14},
    "vertical": {"type": "rule", "strokeWidth": 1.5, "strokeDash": [2, 3]},
    "horizontal": {"type": "rule", "strokeWidth": 1.5, "strokeDash": [2, 3]},
    "cells": {"type": "rect"},
}
SYMBOLS: dict[Mark, str] = {  # for a legend that Vega draws itself
    **dict.fromkeys(("line", "faint", "halo"), "M-1.6-.2H1.6V.2H-1.6Z"),
    "dashed": "M-1.6-.2H-.4V.2H-1.6ZM.4-.2H1.6V.2H.4Z",
    "horizontal": "M-1.6-.1H-1.2V.1H-1.6ZM-.2-.1H.2V.1H-.2ZM1.2-.1H1.6V.1H1.2Z",
    "vertical": "M-.1-1.4V-1H.1V-1.4ZM-.1-.2V.2H.1V-.2ZM-.1 1V1.4H.1V1Z",
    "crosses": "M-1-1L1 1M-1 1L1-1",
    "columns": "square",
}
_building = Lock()
ROUND_VALUES = [float(f"{digit}e{power}") for power in range(-8, 9) for digit in (1, 2, 5)]
# Ticks are round numbers, and are written in full. Left to guess a precision, Vega writes 25 as 30.
TICK_FORMAT = ",.12~r"
SEAM = 1 / 640  # Cells overlap by this share of the map, about a pixel, so that no gaps show between them.
POWER_LABEL = "datum.value < 0.0009 || datum.value > 1e4 ? format(datum.value, '.0e') : format(datum.value, '~r')"


class Form(NamedTuple):
    """All that a specification depends on."""

    has_y_axis: bool
    log_y: bool
    log_x: bool
    log_cells: bool
    layers: tuple[tuple[Mark, Role, str], ...]


def form_of(plot: Plot, legend: bool = False) -> Form:
    layers = tuple(
        (series.mark, series.role, series.name if legend and series.in_legend else "") for series in plot.series
    )
    return Form(bool(plot.y_title), plot.log_y, plot.log_x, plot.log_cells, layers)


@lru_cache(maxsize=256)
def specification(form: Form) -> dict[str, Any]:
    """Importing Altair takes up to a second, so what it has made before is reused."""

    def made() -> bytes:
        import altair as alt

        with _building, alt.utils.schemapi.debug_mode(False):  # checking each part takes most of a second
            return json.dumps(_specification(form)).encode()

    if any(name for _, _, name in form.layers):  # a legend's words are the user's, and seldom the same
        return dict(json.loads(made()))
    return dict(
        json.loads(cached(f"charts/{hashlib.sha256(_recipe() + repr(form).encode()).hexdigest()[:20]}.json", made))
    )


@cache
def _recipe() -> bytes:
    """All else that a specification follows from."""
    return Path(__file__).read_bytes() + repr((COLOURS, version("altair"))).encode()


def _specification(form: Form) -> dict[str, Any]:
    import altair as alt

    # Titles are signals too, so that the browser can reuse a compiled chart.
    x_title: Any = alt.ExprRef("xTitle")
    y_title: Any = alt.ExprRef("yTitle")
    cell_ticks: Any = alt.ExprRef("cellTicks")
    x_scale = alt.Scale(domain=alt.ExprRef("xRange"), nice=False, zero=False)
    x_axis = alt.Axis(title=x_title, tickCount=5, format=TICK_FORMAT)
    if form.log_x:
        x_scale = alt.Scale(domain=alt.ExprRef("xRange"), nice=False, type="log")
        x_axis = alt.Axis(title=x_title, values=ROUND_VALUES, format=TICK_FORMAT)
    if form.log_y:
        y_scale = alt.Scale(domain=alt.ExprRef("yRange"), nice=False, type="log")
        y_axis = alt.Axis(title=y_title, values=[10.0**power for power in range(-12, 13)], labelExpr=POWER_LABEL)
    else:
        y_scale = alt.Scale(domain=alt.ExprRef("yRange"), nice=False, zero=False)
        y_axis = alt.Axis(title=y_title, tickCount=4, format=TICK_FORMAT)
    x = alt.X(field="x", type="quantitative", scale=x_scale, axis=x_axis)
    y = alt.Y(field="y", type="quantitative", scale=y_scale, axis=y_axis if form.has_y_axis else None)
    named = {name: COLOURS[role] for _, role, name in form.layers if name}

    symbols = {name: SYMBOLS.get(mark, "circle") for mark, _, name in form.layers if name}
    symbol: Any = alt.ExprRef(f"({json.dumps(symbols)})[datum.label]")

    def layer(index: int, mark: Mark, role: Role, name: str) -> Any:
        channels: dict[str, Any] = {"x": x, "y": y}
        if mark in ("vertical", "horizontal"):
            del channels["y" if mark == "vertical" else "x"]
        elif mark in ("line", "dashed", "faint", "halo"):
            channels["detail"] = alt.Detail(field="line", type="nominal")
        elif mark in ("band", "bars", "columns"):
            channels["y2"] = alt.Y2(field="y2")
        if mark == "cells":
            scale = alt.Scale(
                domain=alt.ExprRef("cellRange"),
                scheme="viridis",
                clamp=True,
                type="log" if form.log_cells else "linear",
            )
            legend = alt.Legend(
                title=None,
                gradientLength=150,
                gradientThickness=12,
                offset=10,
                format=TICK_FORMAT,
                values=cell_ticks,
                labelOverlap=True,
            )
            fill = alt.Fill(field="value", type="quantitative", scale=scale, legend=legend)
            channels |= {"x2": alt.X2(field="x2"), "y2": alt.Y2(field="y2"), "fill": fill}
        elif name:
            scale = alt.Scale(domain=list(named), range=list(named.values()))
            legend = alt.Legend(title=None, orient="top", symbolOpacity=1, symbolType=symbol, symbolStrokeWidth=2)
            channels["color"] = alt.Color(field="name", type="nominal", scale=scale, legend=legend)
        return alt.UnitSpec(
            data=alt.NamedData(f"series{index}"),
            transform=[alt.FlattenTransform(["x", "y", "x2", "y2", "value", "line"])],
            mark=alt.MarkDef(**MARKS[mark], color=COLOURS[role], clip=True, aria=False),
            encoding=alt.FacetedEncoding(**channels),
        )

    layers = [layer(index, *described) for index, described in enumerate(form.layers)]
    params = [
        alt.VariableParameter(name=name, value=[0.1, 1]) for name in ("xRange", "yRange", "cellRange", "cellTicks")
    ]
    params += [alt.VariableParameter(name=name, value="") for name in ("xTitle", "yTitle")]
    return alt.TopLevelLayerSpec(layer=layers, params=params).to_dict(validate=False)


def signals(plot: Plot) -> dict[str, Sequence[float] | str]:
    ranges = {"xRange": plot.ranges[0], "yRange": plot.ranges[1], "cellRange": plot.cell_range}
    low, high = plot.cell_range
    ticks = [value for value in ROUND_VALUES if low <= value <= high] if plot.log_cells else round_ticks(low, high, 6)
    return {**ranges, "cellTicks": ticks, "xTitle": plot.x_title, "yTitle": plot.y_title}


def datasets(plot: Plot) -> dict[str, list[dict[str, Any]]]:
    """One row of columns for each series, which is far shorter than a row for each point."""
    return {f"series{i}": [_columns(series, plot) | {"name": series.name}] for i, series in enumerate(plot.series)}


def _columns(series: Series, plot: Plot) -> dict[str, Any]:
    x, y = np.asarray(series.x, dtype=float), np.asarray(series.y, dtype=float)
    x2, y2 = np.empty(0), np.asarray(series.upper, dtype=float)
    if series.mark in ("bars", "columns"):
        y2, y = series.ends
    if series.mark == "cells":
        across, up = ((high - low) * (1 / len(x) ** 0.5 + SEAM) / 2 for low, high in plot.ranges)
        x, y, x2, y2 = x - across, y - up, x + across, y + up
    if plot.log_y:
        y, y2 = (np.maximum(column, plot.ranges[1][0] / 10) for column in (y, y2))
    values = np.maximum(series.values, plot.cell_range[0]) if plot.log_cells else series.values
    columns = {"x": x, "y": y, "x2": x2, "y2": y2, "value": values, "line": series.line}
    return {name: _short(column) for name, column in columns.items()}


def _short(values: ArrayLike) -> list[float | None]:
    """Five significant digits are finer than any screen."""
    return [float(f"{value:.5g}") if abs(value) < np.inf else None for value in np.ravel(values).tolist()]


def standalone(plots: Sequence[Plot], caption: str) -> dict[str, Any]:
    """One whole Vega-Lite chart of all the plots, with titles, legends and data."""

    def whole(plot: Plot) -> dict[str, Any]:
        text = json.dumps(specification(form_of(plot, legend=True))["layer"])
        for name, value in signals(plot).items():
            text = text.replace(json.dumps({"expr": name}), json.dumps(value))
        filled = zip(json.loads(text), datasets(plot).values(), strict=True)
        layers = [layer | {"data": {"values": values}} for layer, values in filled]
        return {"title": plot.title, "layer": layers, "width": 480, "height": 240}

    source = [part for line in f"Made with Dreampole. {caption}".splitlines() for part in wrap(line, 160)]
    return {
        "title": {"text": source, "orient": "bottom", "fontSize": 12, "fontWeight": "normal", "offset": 14},
        "concat": [whole(plot) for plot in plots],
        "columns": 2,
        "resolve": {"scale": {"color": "independent", "fill": "independent"}},
        "config": {
            "title": {"anchor": "start", "fontSize": 15, "color": INK},
            "axis": {"labelFontSize": 13, "titleFontSize": 13, "gridColor": RULE, "labelColor": INK},
            "legend": {"labelFontSize": 13, "labelLimit": 400, "columns": 3},
            "view": {"stroke": None},
        },
    }
