"""Plots, drawn once by plotext. The cursor is laid over the result."""

import math
import os
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import plotext
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from visualizer.terminal.blocks import Block, fit, row
from visualizer.views.plot import Plot, Series, round_ticks
from visualizer.views.theme import COLOURS, Role
from visualizer.views.wording import number

MARKERS = {
    "triangles": "^",
    "points": "●",
    "crosses": "x",
    "specks": "·",
    "halo": "░",
    "bars": "│",
    "columns": "█",
    "vertical": "┊",
    "horizontal": "┈",
}
FIGURE = plotext.figure
SHADES = " ░▒▓█"
POINTS = ("points", "crosses", "triangles")
PLAIN_MARKERS = dict(zip(COLOURS, "Ri*#+soubvnz", strict=True))  # one for each role, for screens without colour
CURSOR = Strip([Segment("┃", Style(bold=True))], 1)


def rgb(role: Role) -> tuple[int, ...]:
    return tuple(Color.parse(COLOURS[role]).get_truecolor())


def draw(xs: Sequence[float], ys: Sequence[float], symbol: str, role: Role, joined: bool = False) -> None:
    if finite := [point for point in zip(xs, ys, strict=True) if math.isfinite(sum(point))]:
        marker = plotext.marker(symbol, plotext.pixel(rgb(role)))
        FIGURE.draw(FIGURE.signal(*map(list, zip(*finite, strict=True)), marker=marker).lines(joined))


def marker_of(series: Series, plot: Plot) -> str:
    lookalikes = {other.role for other in plot.series if other.mark == series.mark}
    if os.environ.get("NO_COLOR") and len(lookalikes) > 1 and series.mark not in ("vertical", "horizontal"):
        return PLAIN_MARKERS[series.role]
    return MARKERS.get(series.mark, "braille")


def tick(value: float) -> str:
    return f"{value:.0e}" if 0 < abs(value) < 1e-3 else number(value)


class TextPlot:
    def __init__(self, plot: Plot, width: int, height: int) -> None:
        self._plot, self._width = plot, width
        (x_low, x_high), y_range = plot.ranges
        y_low, y_high = np.log10(y_range) if plot.log_y else y_range
        x_low, x_high = np.log10(plot.ranges[0]) if plot.log_x else (x_low, x_high)
        self._limits = x_low, x_high, y_low, y_high
        self._cells = width, height

        heading = self._heading(1 + (height > 9) + 2 * (height > 13), max(height - 5, 1))

        plotext.terminal.limit(False, False)
        FIGURE.clear()
        FIGURE.theme("colorless")
        FIGURE.plot_size(max(width, 12), max(height - len(heading), 4))
        FIGURE.axes(False, side=1)
        FIGURE.ruler("x").lim(x_low, x_high)
        FIGURE.ruler("y").lim(y_low, y_high)
        xs, ys = round_ticks(x_low, x_high, width // 12 + 1), round_ticks(y_low, y_high, max(height // 3, 3))
        ys = [y for y in ys if plot.y_title and (y == round(y) or not plot.log_y)]
        if len(ys) >= max(height - len(heading), 4) - 2:  # two on one row would label it with the wrong one
            ys = [ys[0], ys[-1]]
        xs = [x for x in np.log10([0.01, 0.1, 0.2, 0.5, 1, 2, 10]) if x_low <= x <= x_high] if plot.log_x else xs
        FIGURE.ruler("x").ticks(xs, [tick(10**x if plot.log_x else x) for x in xs])
        FIGURE.ruler("y").ticks(ys, [tick(10**y if plot.log_y else y) for y in ys])
        draw([x_low], [y_low], " ", "neutral")  # without data it would draw no axes
        # A character has one colour, so solid lines go last, and nothing covers them.
        for series in sorted(plot.series, key=lambda s: (s.mark != "cells", s.mark in POINTS, s.mark == "line")):
            self._draw(series)
        lines = Text.from_ansi(FIGURE.build().string()).split("\n")
        axis_row = next((index for index, line in enumerate(lines) if "└" in line.plain), 0)
        self._left = lines[axis_row].plain.find("└") + 1
        self._lines = fit([row(line, width) for line in (*heading, *lines)], width, height)
        self._rows = range(len(heading), len(heading) + axis_row)

    def _heading(self, usual_lines: int, most_lines: int) -> list[Text]:
        """The legend may take more lines than usual, and the axes' titles may not."""
        plot = self._plot
        parts = []
        for series in (series for series in plot.series if series.in_legend):
            sample = marker_of(series, plot).replace("braille", "⠄⠄" if series.mark == "dashed" else "⠤⠤")
            parts.append(Text(f"  {sample} {series.name}", COLOURS[series.role]))
        if any(series.mark == "cells" for series in plot.series):
            parts.insert(0, Text(f"  {tick(plot.cell_range[0])} [{SHADES}] {tick(plot.cell_range[1])}"))
        lines = [Text.assemble((plot.title, "bold"))]
        for part in parts:
            if len(lines[-1]) + len(part) > self._width:
                lines.append(Text())
            lines[-1] += part
        axes = Text(f"  {plot.y_title or 'seeds'} by {plot.x_title}", "dim")
        if len(lines[-1]) + len(axes) <= self._width:
            lines[-1] += axes
        elif len(lines) < usual_lines:
            lines.append(axes)
        if len(lines) > most_lines:
            lines[most_lines - 1] += Text(" …")
        return lines[:most_lines]

    def _draw(self, series: Series) -> None:
        x, y = np.asarray(series.x, float), np.asarray(series.y, float)
        y = np.log10(np.maximum(y, 1e-30)) if self._plot.log_y else y
        x, marker = np.log10(x) if self._plot.log_x else x, marker_of(series, self._plot)
        if series.mark == "cells":
            self._shade(np.asarray(series.values, float).reshape(int(len(x) ** 0.5), -1))
        elif len(x) and (series.mark in POINTS or (series.mark == "specks" and series.legend)):
            draw(x.tolist(), y.tolist(), marker, series.role)
        for xs, ys in self._strokes(series, x, y):
            if series.mark != "dashed":
                draw(xs, ys, marker, series.role, joined=True)
            elif (dashes := self._dashes(xs, ys))[0]:
                draw(*dashes, marker, series.role)

    def _strokes(self, series: Series, x: np.ndarray, y: np.ndarray) -> list[tuple[list[float], list[float]]]:
        """The lines that draw a series, with no more points than the width can show."""
        x_low, x_high, y_low, y_high = self._limits
        if series.mark == "vertical":
            return [([at, at], [y_low, y_high]) for at in x[: self._width // 4]]
        if series.mark == "horizontal":
            return [([x_low, x_high], [at, at]) for at in y]
        if series.mark in ("bars", "columns"):
            bars = list(zip(x, *series.ends, strict=True))[:: len(x) // self._width + 1]
            return [([at, at], [max(y_low, bottom), top]) for at, bottom, top in bars if top != bottom]
        if series.mark not in ("line", "dashed", "faint", "halo"):
            return []
        slack = (y_high - y_low) / 10 if series.mark == "dashed" else 0  # so that a diverging line leaves the chart
        y = np.nan_to_num(y).clip(y_low - slack, y_high + slack)
        breaks = np.flatnonzero(np.diff(np.asarray(series.line, float))) + 1
        stride = len(x) // (4 * self._width * (len(breaks) + 1)) + 1
        return [(x[a:b:stride].tolist(), y[a:b:stride].tolist()) for a, b in pairwise([0, *breaks, len(x)]) if b > a]

    def _dashes(self, xs: Sequence[float], ys: Sequence[float]) -> tuple[list[float], list[float]]:
        """Points a dot apart along a line, with two of every five left out."""
        x_low, x_high, y_low, y_high = self._limits
        across = np.diff(xs) * 2 * self._cells[0] / (x_high - x_low)
        up = np.diff(ys) * 4 * self._cells[1] / (y_high - y_low)
        travelled = np.concatenate([[0], np.cumsum(np.hypot(across, up))])
        dots = np.arange(0, travelled[-1] + 1)
        dots = dots[(dots % 5 < 3) & (np.abs(np.interp(dots, travelled, ys) * 2 - y_low - y_high) <= y_high - y_low)]
        return np.interp(dots, travelled, xs).tolist(), np.interp(dots, travelled, ys).tolist()

    def _shade(self, grid: np.ndarray) -> None:
        """One shade for each character cell, from the nearest cell of the grid."""
        x_low, x_high, y_low, y_high = self._limits
        across, up = (axis.ravel() for axis in np.meshgrid(*(np.linspace(0, 1, count) for count in self._cells)))
        low, high = self._plot.cell_range
        if self._plot.log_cells:
            grid, low, high = np.log(np.maximum(grid, low)), np.log(low), np.log(high)
        values = grid[(up * (len(grid) - 0.01)).astype(int), (across * (len(grid) - 0.01)).astype(int)]
        levels = np.floor((values - low) / (high - low) * len(SHADES)).clip(0, len(SHADES) - 1)
        for level, shade in enumerate(SHADES):
            if (here := levels == level).any():
                xs, ys = x_low + across[here] * (x_high - x_low), y_low + up[here] * (y_high - y_low)
                draw(xs.tolist(), ys.tolist(), shade, "agent")

    def at(self, step: int) -> Block:
        cursor, (low, high) = step if self._plot.cursor == "step" else self._plot.cursor, self._plot.ranges[0]
        if cursor is None or not low <= cursor <= high:
            return self._lines
        column = self._left + round((cursor - low) / (high - low) * (self._width - self._left - 1))
        return [
            Strip.join([line.crop(0, column), CURSOR, line.crop(column + 1)]) if index in self._rows else line
            for index, line in enumerate(self._lines)
        ]
