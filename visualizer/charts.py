"""Plots as Altair charts. The numbers travel apart from the specification, which is built once."""

import json
from collections.abc import Sequence
from functools import lru_cache
from textwrap import wrap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visualizer.plot import Mark, Plot, Series
from visualizer.theme import COLOURS, INK, RULE, Role

MARKS: dict[Mark, dict[str, Any]] = {
    "line": {"type": "line", "strokeWidth": 2.5, "strokeJoin": "round"},
    "dashed": {"type": "line", "strokeWidth": 2.5, "strokeJoin": "round", "strokeDash": [6, 3]},
    "faint": {"type": "line", "strokeWidth": 1.2, "opacity": 0.45},
    "points": {"type": "circle", "size": 60, "opacity": 0.9},
    "crosses": {"type": "point", "shape": "cross", "angle": 45, "size": 70, "filled": True, "opacity": 1},
    "specks": {"type": "circle", "size": 12, "opacity": 0.75},
    "band": {"type": "area", "opacity": 0.16},
    "bars": {"type": "rule", "strokeWidth": 2.5},
    "columns": {"type": "rule", "strokeWidth": 14},
    "vertical": {"type": "rule", "strokeWidth": 1.5, "strokeDash": [2, 3]},
    "horizontal": {"type": "rule", "strokeWidth": 1.5, "strokeDash": [2, 3]},
    "cells": {"type": "rect"},
}
POWER_LABEL = "datum.value < 0.0009 || datum.value > 1e4 ? format(datum.value, '.0e') : format(datum.value, '~r')"


class Form(NamedTuple):
    """All that a specification depends on."""

    has_y_axis: bool
    log_y: bool
    layers: tuple[tuple[Mark, Role, str], ...]


def form_of(plot: Plot, legend: bool = False) -> Form:
    layers = tuple((series.mark, series.role, series.name if legend else "") for series in plot.series)
    return Form(bool(plot.y_title), plot.log_y, layers)


@lru_cache(maxsize=256)
def specification(form: Form) -> dict[str, Any]:
    import altair as alt

    alt.utils.schemapi.disable_debug_mode()  # checking each part against the schema takes most of a second
    # Titles are signals too, so that the browser can reuse a compiled chart.
    x_title: Any = alt.ExprRef("xTitle")
    y_title: Any = alt.ExprRef("yTitle")
    x_scale = alt.Scale(domain=alt.ExprRef("xRange"), nice=False, zero=False)
    if form.log_y:
        y_scale = alt.Scale(domain=alt.ExprRef("yRange"), nice=False, type="log")
        y_axis = alt.Axis(title=y_title, values=[10.0**power for power in range(-12, 13)], labelExpr=POWER_LABEL)
    else:
        y_scale = alt.Scale(domain=alt.ExprRef("yRange"), nice=False, zero=False)
        y_axis = alt.Axis(title=y_title, tickCount=4, format="~r")
    x = alt.X(field="x", type="quantitative", scale=x_scale, axis=alt.Axis(title=x_title, tickCount=5, format=",~r"))
    y = alt.Y(field="y", type="quantitative", scale=y_scale, axis=y_axis if form.has_y_axis else None)
    named = {name: COLOURS[role] for _, role, name in form.layers if name}

    def layer(index: int, mark: Mark, role: Role, name: str) -> Any:
        channels: dict[str, Any] = {"x": x, "y": y}
        if mark in ("vertical", "horizontal"):
            del channels["y" if mark == "vertical" else "x"]
        elif mark in ("line", "dashed", "faint"):
            channels["detail"] = alt.Detail(field="extra", type="nominal")
        elif mark == "band":
            channels["y2"] = alt.Y2(field="extra")
        elif mark in ("bars", "columns"):
            channels["y2"] = alt.Y2Datum(0)
        if mark == "cells":
            scale = alt.Scale(domain=alt.ExprRef("cellRange"), scheme="viridis", clamp=True)
            legend = alt.Legend(title=None, gradientLength=150, gradientThickness=12, offset=10)
            fill = alt.Fill(field="extra", type="quantitative", scale=scale, legend=legend)
            channels |= {"x2": alt.X2(field="x2"), "y2": alt.Y2(field="y2"), "fill": fill}
        elif name:
            scale = alt.Scale(domain=list(named), range=list(named.values()))
            legend = alt.Legend(title=None, orient="top", symbolOpacity=1)
            channels["color"] = alt.Color(field="name", type="nominal", scale=scale, legend=legend)
        return alt.UnitSpec(
            data=alt.NamedData(f"series{index}"),
            transform=[alt.FlattenTransform(["x", "y", "extra", "x2", "y2"])],
            mark=alt.MarkDef(**MARKS[mark], color=COLOURS[role], clip=True, aria=False),
            encoding=alt.FacetedEncoding(**channels),
        )

    layers = [layer(index, *described) for index, described in enumerate(form.layers)]
    params = [alt.VariableParameter(name=name, value=[0.1, 1]) for name in ("xRange", "yRange", "cellRange")]
    params += [alt.VariableParameter(name=name, value="") for name in ("xTitle", "yTitle")]
    return alt.TopLevelLayerSpec(layer=layers, params=params).to_dict(validate=False)


def signals(plot: Plot) -> dict[str, Sequence[float] | str]:
    ranges = {"xRange": plot.ranges[0], "yRange": plot.ranges[1], "cellRange": plot.cell_range}
    return {**ranges, "xTitle": plot.x_title, "yTitle": plot.y_title}


def datasets(plot: Plot) -> dict[str, list[dict[str, Any]]]:
    """One row of columns for each series, which is far shorter than a row for each point."""
    return {f"series{i}": [_columns(series, plot) | {"name": series.name}] for i, series in enumerate(plot.series)}


def _columns(series: Series, plot: Plot) -> dict[str, Any]:
    x, y = np.asarray(series.x, dtype=float), np.asarray(series.y, dtype=float)
    extra = np.asarray(() if series.extra is None else series.extra, dtype=float)
    x2 = y2 = np.empty(0)
    if series.mark == "cells":
        # Cells overlap by a hair, so that no seams show.
        width, height = ((high - low) / len(x) ** 0.5 for low, high in plot.ranges)
        x, y, x2, y2 = x - width / 2, y - height / 2, x + width * 0.6, y + height * 0.6
    if plot.log_y:
        floor = plot.ranges[1][0] / 10
        y, extra = np.maximum(y, floor), np.maximum(extra, floor) if series.mark == "band" else extra
    columns = {"x": x, "y": y, "extra": extra, "x2": x2, "y2": y2}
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

    return {
        "title": {"text": "Dreampole", "subtitle": [part for line in caption.splitlines() for part in wrap(line, 150)]},
        "concat": [whole(plot) for plot in plots],
        "columns": 2,
        "resolve": {"scale": {"color": "independent", "fill": "independent"}},
        "config": {
            "title": {"anchor": "start", "fontSize": 15, "subtitleFontSize": 13, "color": INK},
            "axis": {"labelFontSize": 13, "titleFontSize": 13, "gridColor": RULE, "labelColor": INK},
            "legend": {"labelFontSize": 13, "labelLimit": 400, "columns": 3},
            "view": {"stroke": None},
        },
    }
