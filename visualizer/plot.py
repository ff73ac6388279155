"""A chart as plain data. `charts.py` turns one into Altair; the terminal plots it itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from visualizer.theme import Role

Mark = Literal[
    "line",
    "dashed",
    "faint",
    "points",
    "crosses",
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
    """`extra` is a band's upper edge, a cell's value, or for lines which of several a point is on."""

    name: str  # empty to stay out of the legend
    mark: Mark
    role: Role
    x: ArrayLike = ()
    y: ArrayLike = ()
    extra: ArrayLike | None = None


@dataclass
class Plot:
    title: str
    x_title: str
    y_title: str  # empty for a strip whose height means nothing
    series: Sequence[Series]
    x_range: Range | None = None  # by default, that of the data
    y_range: Range | None = None
    log_y: bool = False
    cell_range: Range = (0, 1)
    cursor: Literal["step"] | float | None = None  # "step" follows the player, and a click seeks
    click: str = ""  # the control that a click's (x, y) goes to
    ranges: tuple[Range, Range] = field(init=False)

    def __post_init__(self) -> None:
        ys = [series.y for series in self.series] + [s.extra for s in self.series if s.mark == "band"]
        ys += [[0] for series in self.series if series.mark in ("bars", "columns")]
        self.ranges = (
            self.x_range or extent([series.x for series in self.series], margin=0),
            self.y_range or (decades(ys) if self.log_y else extent(ys)),
        )


def _finite(columns: Sequence[ArrayLike | None]) -> np.ndarray:
    values = np.concatenate([np.empty(0), *(np.ravel(column) for column in columns if column is not None)])
    return np.asarray(values[np.isfinite(values)])


def extent(columns: Sequence[ArrayLike | None], margin: float = 0.06) -> Range:
    values = _finite(columns)
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
    pad = (high - low) * margin if high > low else max(abs(high) * 0.1, 0.5)
    return low - pad, high + pad


def decades(columns: Sequence[ArrayLike | None]) -> Range:
    """Whole powers of ten around the data, and at most eight of them."""
    values = _finite(columns)
    values = values[values > 0]
    if not len(values):
        return 0.1, 1
    top = math.ceil(math.log10(values.max()))
    return 10.0 ** max(top - 8, min(top - 1, math.floor(math.log10(values.min())))), 10.0**top
