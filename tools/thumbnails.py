"""Draw the pictures on the contents page again, each from its lesson's own evidence."""

from collections.abc import Iterator, Sequence

import numpy as np

from visualizer.pages.lessons.evidence import bundled_view, evidence
from visualizer.pages.lessons.files import lesson_files, read_lesson
from visualizer.views.frames import Frames
from visualizer.views.grid import FILLS
from visualizer.views.playback import Player, now
from visualizer.views.plot import Plot, Series
from visualizer.views.theme import COLOURS
from visualizer.views.view import Meter

WIDTH, HEIGHT, MARGIN = 240, 64, 4
CELLS, MOST_POINTS = 16, 90
STEP_SHOWN = {
    "0-why": 100,
    "1-supervised": 3,
    "12-planner": 12,
    "12.1-search": 8,
    "13-latent": 0,
    "14-memory": 9,
    "15-dream": 30,
}


def _points(x: Sequence[float] | np.ndarray, y: Sequence[float] | np.ndarray) -> str:
    return " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True) if np.isfinite(a + b))


def _scaled(values: object, ends: tuple[float, float], log: bool, length: float) -> np.ndarray:
    numbers, (low, high) = np.asarray(values, float).clip(*ends), ends
    shares = np.log(numbers / low) / np.log(high / low) if log else (numbers - low) / (high - low)
    return np.asarray(MARGIN + shares * (length - 2 * MARGIN))


def _cells(plot: Plot, series: Series, left: float, width: float) -> Iterator[str]:
    shares = (_scaled(series.values, plot.cell_range, plot.log_cells, 1 + 2 * MARGIN) - MARGIN).reshape(CELLS, 4, -1, 4)
    for (row, column), share in np.ndenumerate(shares.mean(axis=(1, 3))):
        corner = f'x="{left + column * width / CELLS:.1f}" y="{HEIGHT - (row + 1) * HEIGHT / CELLS:g}"'
        size = f'width="{width / CELLS:.1f}" height="{HEIGHT / CELLS:g}"'
        yield f'<rect {corner} {size} fill="{COLOURS["imagined"]}" opacity="{share:.2f}"/>'


def chart(plot: Plot, left: float, width: float) -> Iterator[str]:
    for series in plot.series:
        if series.mark == "cells":
            yield from _cells(plot, series, left, width)
        if series.mark not in ("line", "dashed", "points", "band") or not np.size(series.x):
            continue
        stride, colour = -(-np.size(series.x) // MOST_POINTS), COLOURS[series.role]
        x = left + _scaled(series.x, plot.ranges[0], plot.log_x, width)[::stride]
        y, upper = (HEIGHT - _scaled(v, plot.ranges[1], plot.log_y, HEIGHT)[::stride] for v in (series.y, series.upper))
        if series.mark == "band":
            yield f'<polygon points="{_points([*x, *x[::-1]], [*y, *upper[::-1]])}" fill="{colour}" opacity="0.18"/>'
        elif series.mark == "points":
            yield from (f'<circle cx="{a:.1f}" cy="{b:.1f}" r="2" fill="{colour}"/>' for a, b in zip(x, y, strict=True))
        else:
            dashes = ' stroke-dasharray="5 3"' * (series.mark == "dashed")
            yield f'<polyline points="{_points(x, y)}" fill="none" stroke="{colour}" stroke-width="2"{dashes}/>'


def cart(player: Player, step: int) -> Iterator[str]:
    left, bottom, right, top = now(player.tracks["real"].close_ups, step)
    scale = HEIGHT / (top - bottom)
    for role, track in player.tracks.items():
        for shape in [*(now(track.futures, step) if track.futures else ()), *now(track.frames, step)]:
            x, y = np.transpose(shape.points)
            points = _points(HEIGHT / 2 + (x - (left + right) / 2) * scale, (top - y) * scale)
            if shape.part in ("future", "elite"):
                yield f'<polyline points="{points}" stroke="{COLOURS["imagined"]}" opacity="0.5"/>'
            elif shape.kind == "polygon" and shape.part in ("body", "limb"):
                yield f'<polygon points="{points}" fill="{COLOURS[role]}" opacity="{1 if role == "real" else 0.7}"/>'


def tree(player: Player, step: int) -> Iterator[str]:
    chart = player.panels[-1].chart
    assert chart
    lines = [shape for shape in now(chart.frames, step) if shape.kind == "line"]
    low, high = (end(np.vstack([shape.points for shape in lines]), axis=0) for end in (np.min, np.max))
    for shape in lines:
        x, y = ((shape.points - low) / (high - low) * (WIDTH - HEIGHT - 6 * MARGIN, HEIGHT - 2 * MARGIN)).T
        points = _points(HEIGHT + 4 * MARGIN + x, HEIGHT - MARGIN - y)
        yield f'<polyline points="{points}" fill="none" stroke="{COLOURS["imagined"]}" stroke-width="1.5"/>'


def maze(player: Player, step: int) -> Iterator[str]:
    for left, panel in zip((16, 128), player.panels, strict=True):
        grid = panel.grid
        assert grid
        side = HEIGHT / grid.rows
        for index, cell in enumerate(grid.cells_at(step)):
            (row, column), (role, share) = divmod(index, grid.columns), FILLS[cell.kind]
            colour = COLOURS[grid.shade_role if cell.shade else "neutral" if role == "ink" else role]
            size = f"{side - 0.6:.1f}"
            box = f'x="{left + column * side:.1f}" y="{row * side:.1f}" width="{size}" height="{size}"'
            yield f'<rect {box} fill="{colour}" opacity="{cell.shade or share or 0.1:g}"/>'
        y, x = (np.transpose(grid.trail_at(step)) + 0.5) * side
        colour = COLOURS[grid.path_role]
        yield f'<polyline points="{_points(left + x, y)}" fill="none" stroke="{colour}" stroke-width="2"/>'


def frames(player: Player, step: int) -> Iterator[str]:
    for index, panel in enumerate(player.panels):
        assert panel.images
        pictures = panel.images.frames
        address = Frames(pictures.pixels[: step + 1][-1:], pictures.tint).sheet()["address"]
        box = f'x="{index * (HEIGHT + MARGIN)}" width="{HEIGHT}" height="{HEIGHT}"'
        yield f'<image {box} href="{address}" style="image-rendering: pixelated"/>'


def bars(meters: Sequence[Meter]) -> Iterator[str]:
    each = HEIGHT / len(meters)
    for row, (_, share, _, role) in enumerate(meters):
        size = f'width="{share * (WIDTH - 2 * MARGIN):.1f}" height="{each - 2 * MARGIN:.1f}"'
        yield f'<rect x="{MARGIN}" y="{row * each + MARGIN:.1f}" {size} rx="3" fill="{COLOURS[role]}"/>'


def main() -> None:
    for name, path in lesson_files().items():
        lesson = read_lesson(path)
        view = evidence(bundled_view(lesson.place), lesson.show)
        if view.player and view.player.has_images:
            shapes = list(frames(view.player, STEP_SHOWN[name]))
        elif name == "12.1-search" and view.player:
            shapes = [*cart(view.player, STEP_SHOWN[name]), *tree(view.player, STEP_SHOWN[name])]
        elif view.player:
            shapes = list(
                maze(view.player, view.player.steps) if view.player.has_grids else cart(view.player, STEP_SHOWN[name])
            )
        else:
            shapes = list(bars(view.meters)) if view.meters else []
        plots = [] if view.meters else view.plots[:2] if name == "10-doubt" else view.plots[:1]
        left = HEIGHT + MARGIN if view.player else 0
        plots = [] if name in ("12.1-search", "13-latent") else plots  # their pictures fill the card
        for index, plot in enumerate(plots):
            width = (WIDTH - left) / len(plots)
            shapes += chart(plot, left + index * width, width - MARGIN)
        opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}">'
        path.with_suffix(".svg").write_text(f"{opening}{''.join(shapes)}</svg>\n", encoding="utf-8")


if __name__ == "__main__":
    main()
