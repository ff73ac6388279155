"""A panel's shapes as braille: eight dots to a character."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from core.tasks.shapes import Box, Point, Shape
from visualizer.terminal.blocks import Block, bar, row
from visualizer.terminal.frames import frame_block
from visualizer.terminal.grid import grid_block
from visualizer.views.playback import Chart, Panel, Player, Track, now
from visualizer.views.theme import COLOURS

STRETCH = 2  # a close-up is drawn this much wider than tall, or one degree of lean would be less than a dot
LABEL_ROOM = (0.0775, 0.0493)  # the shares of a close-up, below and above, whose labels braille leaves out
EM = 5  # dots
DOT_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])

# A character has one colour: that of its highest ink.
GUIDE, FUTURE, LIMIT, GHOST, REAL, IMAGINED, ACTION = range(1, 8)
STYLES = [
    Style(),
    Style(color=COLOURS["neutral"]),
    Style(color=COLOURS["imagined"], dim=True),
    Style(color=COLOURS["danger"], dim=True),
    Style(color=COLOURS["real"], dim=True),
    Style(color=COLOURS["real"]),
    Style(color=COLOURS["imagined"]),
    Style(bold=True),
]
INKS = {"action": ACTION, "limit": LIMIT, "future": FUTURE, "elite": IMAGINED, "plan": ACTION}


def dots(
    layers: Sequence[tuple[Sequence[Shape], int]], box: Box, width: int, height: int, stretch: float | None = 1
) -> np.ndarray:
    """(height, width) inks. Real is solid, imagined is an outline and a ghost is speckled, so colour is optional."""
    left, bottom, right, top = box
    filled = stretch is None  # then the box is stretched over all the room
    stretch = width * (top - bottom) / (height * (right - left)) if stretch is None else stretch
    if stretch > 1 and not filled:
        bottom, top = bottom + LABEL_ROOM[0] * (top - bottom), top - LABEL_ROOM[1] * (top - bottom)
    scale = height / (top - bottom) if stretch > 1 or filled else min(width / (right - left), height / (top - bottom))

    def at(point: Point) -> Point:
        x = width / 2 + (point[0] - (left + right) / 2) * scale * stretch
        y = height / 2 - (point[1] - (bottom + top) / 2) * scale
        return min(max(x, -3e4), 3e4), min(max(y, -3e4), 3e4)

    image = Image.new("L", (width, height))
    pen = ImageDraw.Draw(image)
    for shapes, world in layers:
        for shape in shapes:
            solid = shape.part in ("body", "limb")
            if shape.kind == "text" or (world == GHOST and not solid):
                continue
            ink = world if solid else INKS.get(shape.part, GUIDE)
            points, fill = [at(point) for point in shape.points], None if ink == IMAGINED else ink
            if shape.kind == "line":
                pen.line(points, ink, max(round(EM * shape.width), 1))
            elif shape.kind == "polygon":
                pen.polygon(points, fill, ink)
            else:
                pen.circle(points[0], shape.radius * scale, fill, ink)
    inks = np.array(image)
    rows, columns = np.indices(inks.shape)
    inks[(np.isin(inks, (GHOST, FUTURE)) & ((rows + columns) % 2 == 1)) | ((inks == LIMIT) & (rows % 3 > 0))] = 0
    return inks


def characters(inks: np.ndarray) -> Block:
    cells = inks.reshape(len(inks) // 4, 4, -1, 2).swapaxes(1, 2)
    codes, colours = ((cells > 0) * DOT_BITS).sum(axis=(2, 3)), cells.max(axis=(2, 3))
    lines = []
    for code_row, colour_row in zip(np.where(codes, 0x2800 + codes, 32).tolist(), colours, strict=True):
        text, edges = "".join(map(chr, code_row)), [0, *(np.flatnonzero(np.diff(colour_row)) + 1), len(code_row)]
        lines.append(Strip([Segment(text[a:b], STYLES[colour_row[a]]) for a, b in pairwise(edges)], len(text)))
    return lines


def chart_block(chart: Chart, panel: Panel, step: int, width: int, height: int) -> Block:
    heading = Text.assemble((panel.title.upper(), f"bold {COLOURS[panel.role]}"), f" {now(chart.status, step)}")
    layers = [(chart.backdrop, GUIDE), (now(chart.frames, step), REAL if panel.role == "real" else IMAGINED)]
    inks = dots(layers, chart.box, 2 * width, 4 * max(height - 2, 1), stretch=None)
    return [row(heading, width), *characters(inks), row(Text(chart.summary, "dim"), width)]


def panel_block(player: Player, panel: Panel, step: int, width: int, height: int) -> Block:
    if panel.grid:
        return grid_block(panel, panel.grid, step, width, height)
    if chart := panel.chart:
        return chart_block(chart, panel, step, width, height)
    own = panel.images or player.tracks[panel.role]
    title = Text.assemble((panel.title.upper(), f"bold {COLOURS[panel.role]}"), f" {now(own.status, step)}")
    if len(title) > width:
        title = Text(now(own.status, step), f"bold {COLOURS[panel.role]}") if len(panel.title) < 10 else title
    foot = Text()
    if panel.gauge:
        chance, reading = now(panel.gauge, step)
        foot = Text.assemble(("ends ", "dim"), bar(chance, width - 12, "imagined"), f" {reading:>6}")
    elif panel.note:
        foot = Text(panel.note, "dim")
    elif isinstance(own, Track) and own.close_ups and player.box:
        # The close-up follows the cart, so this line says where on the track it is.
        left, _, right, _ = player.box
        centre = (now(own.close_ups, step)[0] + now(own.close_ups, step)[2]) / 2
        spot = min(max(round((centre - left) / (right - left) * (width - 3)), 0), width - 3)
        before, after = f"├{'─' * spot}", f"{'─' * (width - 3 - spot)}┤"
        foot = Text.assemble((before, "dim"), ("■", COLOURS[panel.role]), (after, "dim"))
    if not player.box or height < 3:
        return [row(title, width), row(foot, width)]

    if panel.images:
        return [row(title, width), *frame_block(panel.images.frames, step, width, height - 2), row(foot, width)]
    layers = [(player.backdrop, GUIDE)]
    layers += [(now(futures, step), FUTURE) for role, _ in panel.layers if (futures := player.tracks[role].futures)]
    layers += [
        (now(player.tracks[role].frames, step), GHOST if ghost else REAL if role == "real" else IMAGINED)
        for role, ghost in panel.layers
    ]
    followed = player.tracks[panel.followed].close_ups
    box, stretch = (now(followed, step), STRETCH) if followed else (player.box, 1)
    return [row(title, width), *characters(dots(layers, box, 2 * width, 4 * (height - 2), stretch)), row(foot, width)]
