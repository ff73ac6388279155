"""A chart as plain data. `player/charts.py` turns one into Altair; the terminal plots it itself."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from visualizer.views.theme import Role

Mark = Literal[
    "line",
    "dashed",
    "faint",
    "halo",
    "points",
    "crosses",
    "triangles",
    "specks",
    "band",
    "bars",
    "columns",
    "vertical",
    "horizontal",
    "cells",
]
Range = tuple[float, float]


@dataclass(frozen=True)
class Series:
    name: str
    mark: Mark
    role: Role
    x: ArrayLike = ()
    y: ArrayLike = ()
    _: KW_ONLY
    legend: bool = True  # an empty series stays out of it anyway
    upper: ArrayLike = ()  # of a band, whose lower edge is y
    base: ArrayLike = ()  # of columns that stand on others; y is still their own height
    values: ArrayLike = ()  # of cells
    line: ArrayLike = ()  # which of several lines each point is on

    @property
    def in_legend(self) -> bool:
        return self.legend and bool(np.size(self.x) or np.size(self.y))

    @property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The bottom and top of each bar or column."""
        heights = np.asarray(self.y, float)
        base = np.asarray(self.base, float) if np.size(self.base) else np.zeros_like(heights)
        return base, base + heights

    def until(self, last: float) -> Series:
        """Without the points beyond x = `last`."""
        if not np.size(self.x):
            return self
        kept = np.asarray(self.x) <= last
        columns: dict[str, Any] = {name: getattr(self, name) for name in ("x", "y", "upper", "base", "values", "line")}
        columns = {name: np.asarray(column)[kept] for name, column in columns.items() if np.size(column)}
        return replace(self, **columns)


@dataclass
class Plot:
    title: str
    x_title: str
    y_title: str  # empty for a strip whose height means nothing
    series: Sequence[Series]
    x_range: Range | None = None  # by default, that of the data
    y_range: Range | None = None
    log_y: bool = False
    log_x: bool = False
    cell_range: Range = (0, 1)
    log_cells: bool = False
    cursor: Literal["step"] | float | None = None  # "step" follows the player, and a click seeks
    click: str = ""  # the control that a click's (x, y) goes to
    name: str = ""  # by which a lesson asks for it
    meaning: str = ""  # a few words under the title
    ranges: tuple[Range, Range] = field(init=False)

    def __post_init__(self) -> None:
        ys: list[ArrayLike] = []
        for series in self.series:
            ys += series.ends if series.mark in ("bars", "columns") else (series.y, series.upper)
        self.ranges = (
            self.x_range or extent([series.x for series in self.series], margin=0),
            self.y_range or (decades(ys) if self.log_y else extent(ys)),
        )

    def showing(self, series: Iterable[Series]) -> Plot:
        """Other series on the very same axes, to look at and not to click."""
        return replace(self, series=list(series), x_range=self.ranges[0], y_range=self.ranges[1], click="")


def _finite(columns: Sequence[ArrayLike | None]) -> np.ndarray:
    flat: list[np.ndarray] = [np.ravel(column) for column in columns if column is not None]
    values: np.ndarray = np.concatenate(flat or [np.empty(0)])
    return values[np.isfinite(values)]


def extent(columns: Sequence[ArrayLike | None], margin: float = 0.06) -> Range:
    values = _finite(columns)
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
    pad = (high - low) * margin if high > low else max(abs(high) * 0.1, 0.5)
    return low - pad, high + pad


def round_ticks(low: float, high: float, most: int) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten: as many as fit, and never fewer than two."""
    if not high > low:
        return [low]
    power = 10.0 ** np.floor(np.log10(high - low) - 1)
    spacings = (step * power for step in (1, 2, 5, 10, 20, 50))
    choices = [np.arange(np.ceil(low / gap - 1e-9), np.floor(high / gap + 1e-9) + 1) * gap for gap in spacings]
    usable = [ticks for ticks in choices if len(ticks) >= 2]
    return [float(value) for value in next((ticks for ticks in usable if len(ticks) <= most), usable[-1])]


def decades(columns: Sequence[ArrayLike | None]) -> Range:
    """Whole powers of ten around the data, and at most eight of them."""
    values = _finite(columns)
    values = values[values > 0]
    if not len(values):
        return 0.1, 1
    top = math.ceil(math.log10(values.max()))
    return 10.0 ** max(top - 8, min(top - 1, math.floor(math.log10(values.min())))), 10.0**top
