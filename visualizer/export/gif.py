"""The player's panels as an animated GIF, painted with pygame. No window is ever opened."""

import base64
import io
import math
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import lru_cache
from itertools import pairwise
from threading import Lock
from typing import Literal

from PIL import Image

from core.tasks.shapes import Box, Point, Shape
from visualizer.export.gif_grid import paint_grid
from visualizer.views.playback import Panel, Player, now
from visualizer.views.theme import COLOURS, INK, PAPER, RULE, SCORE_COLOURS

with redirect_stdout(None):  # importing pygame prints a banner
    import pygame

Style = Literal["solid", "ghost", "pale", "hollow"]
WIDTH, MARGIN, PANEL_HEIGHT, STEP_WIDTH = 1120, 16, 330, 200
OVERSAMPLE = 2  # drawn large and shrunk, for smooth edges
MOST_FRAMES, DASH, EM = 200, 14, 26
FUTURE_WIDTHS = {"future": 3, "elite": 5, "plan": 7}
PANEL = "#f3f5f9"
_painting = Lock()  # pygame's fonts are not safe across threads


def paint_shapes(
    surface: pygame.Surface, shapes: Sequence[Shape], box: Box, colour: str, style: Style = "solid", wide: bool = False
) -> None:
    """Fit `box` in the middle of the surface, keeping its proportions unless it is to be `wide`."""
    left, bottom, right, top = box
    width, height = surface.get_size()
    scale = min(width / (right - left), height / (top - bottom))
    across = width / (right - left) if wide else scale

    def at(point: Point) -> Point:
        x = width / 2 + (point[0] - (left + right) / 2) * across
        y = height / 2 - (point[1] - (bottom + top) / 2) * scale
        return min(max(x, -3e4), 3e4), min(max(y, -3e4), 3e4)

    fill = pygame.Color(colour).lerp(PANEL, {"ghost": 0.6, "pale": 0.55}.get(style, 0))
    for shape in shapes:
        solid, points = shape.part in ("body", "limb"), [at(point) for point in shape.points]
        if style == "ghost" and not solid:
            continue
        guide = {"action": INK, "limit": COLOURS["danger"]}.get(shape.part, COLOURS["neutral"])
        ink = fill if solid else guide
        if shape.part in FUTURE_WIDTHS:
            scored = pygame.Color(SCORE_COLOURS[round(shape.radius * (len(SCORE_COLOURS) - 1))])
            tone = INK if shape.part == "plan" else scored.lerp(PANEL, 0.4 * (1 - shape.radius))
            thickness = round(EM * shape.width) or FUTURE_WIDTHS[shape.part]
            pygame.draw.lines(surface, tone, False, [points[0], *points], thickness)
        elif shape.kind == "text":
            # A label that would be cut off is left out.
            if 8 * len(shape.text) < points[0][0] < width - 8 * len(shape.text):
                write(surface, shape.text, 20 * OVERSAMPLE, guide, center=points[0])
        elif shape.kind == "line":
            pygame.draw.lines(surface, ink, False, points, 2 if shape.part == "limit" else 4)
        elif shape.kind == "circle":
            pygame.draw.circle(surface, ink, points[0], shape.radius * scale, 4 if solid and style == "hollow" else 0)
        else:
            if not (solid and style == "hollow"):
                pygame.draw.polygon(surface, ink, points)
            if solid and style in ("pale", "hollow"):
                dashed_outline(surface, colour, points)


def dashed_outline(surface: pygame.Surface, colour: str, points: Sequence[Point]) -> None:
    for start, end in pairwise(map(pygame.Vector2, [*points, points[0]])):
        dashes = min(math.ceil(start.distance_to(end) / (1.5 * DASH)), 100)
        for dash in range(dashes):
            first, last = start.lerp(end, dash / dashes), start.lerp(end, (dash + 0.67) / dashes)
            pygame.draw.line(surface, colour, first, last, 5)


@lru_cache(maxsize=256)
def lettering(text: str, size: int, colour: str, width: int = 0) -> pygame.Surface:
    """Set large and shrunk, because at small sizes the built-in font is spaced unevenly. It wraps at `width`."""
    large = pygame.font.Font(None, 3 * size).render(text or " ", True, colour, wraplength=3 * width)
    return pygame.transform.smoothscale_by(large, 1 / 3)


def write(surface: pygame.Surface, text: str, size: int, colour: str, **anchor: Point) -> pygame.Rect:
    image = lettering(text, size, colour)
    return surface.blit(image, image.get_rect(**anchor))


def paint_world(
    player: Player, panel: Panel, step: int, box: Box, size: tuple[int, int], small: bool = False
) -> pygame.Surface:
    large = pygame.Surface((size[0] * OVERSAMPLE, size[1] * OVERSAMPLE))
    large.fill(PAPER if small else PANEL)
    if panel.grid:
        paint_grid(large, panel.grid, step, write)
        return pygame.transform.smoothscale_by(large, 1 / OVERSAMPLE)
    if panel.images:
        side, picture = min(size), pygame.surfarray.make_surface(panel.images.frames.rgb(step).swapaxes(0, 1))
        plain = pygame.transform.scale(large, size)
        plain.blit(pygame.transform.scale(picture, (side, side)), ((size[0] - side) // 2, (size[1] - side) // 2))
        return plain
    if chart := panel.chart:
        paint_shapes(large, [*chart.backdrop, *now(chart.frames, step)], chart.box, COLOURS[panel.role], wide=True)
        return pygame.transform.smoothscale_by(large, 1 / OVERSAMPLE)
    paint_shapes(large, [shape for shape in player.backdrop if not (small and shape.kind == "text")], box, INK)
    over_real = ("real", False) in panel.layers
    for role, ghost in panel.layers:
        style: Style = "ghost" if ghost else "solid" if role == "real" or small else "hollow" if over_real else "pale"
        if (futures := player.tracks[role].futures) and not small:
            paint_shapes(large, now(futures, step), box, INK)
        shapes = [s for s in now(player.tracks[role].frames, step) if not small or s.part in ("body", "limb")]
        paint_shapes(large, shapes, box, COLOURS[role], style)
    return pygame.transform.smoothscale_by(large, 1 / OVERSAMPLE)


def paint_panel(player: Player, panel: Panel, step: int, width: int) -> pygame.Surface:
    assert player.box
    surface = pygame.Surface((width, PANEL_HEIGHT))
    close_ups = () if panel.grid or panel.images or panel.chart else player.tracks[panel.followed].close_ups
    surface.fill(PANEL)
    box = now(close_ups, step) if close_ups else player.box
    room = pygame.Rect(0, 32, width, PANEL_HEIGHT - 62)
    if player.film and not panel.chart and list(panel.layers) == [("real", False)]:
        frame = player.film.at(step, len(panel.grid.path if panel.grid else player.tracks["real"].frames) - 1)
        picture = pygame.image.load(io.BytesIO(base64.b64decode(frame)))
        fitted = picture.get_rect().fit(room.inflate(0, 12).move(0, 12))
        surface.blit(pygame.transform.smoothscale(picture, fitted.size), fitted)
    else:
        surface.blit(paint_world(player, panel, step, box, room.size), room)
    if close_ups:
        surface.blit(paint_world(player, panel, step, player.box, (140, 46), small=True), (12, 38))
    words = now((panel.chart or panel.grid or panel.images or player.tracks[panel.role]).status, step)
    status = write(surface, words, 22, INK, topright=(width - 12, 12))
    title = lettering(panel.title, 28 if len(panel.title) < 24 else 20, COLOURS[panel.role], status.left - 24)
    surface.blit(title, (12, 10))
    if panel.note and not (panel.grid and (panel.grid.drags or (player.film and panel.role == "real"))):
        write(surface, panel.note, 20, COLOURS["neutral"], midleft=(12, PANEL_HEIGHT - 16))
    if panel.gauge:
        (chance, reading), middle = now(panel.gauge, step), PANEL_HEIGHT - 16
        write(surface, panel.gauge_label, 22, INK, midleft=(12, middle))
        for colour, share in ((RULE, 1), (COLOURS["imagined"], chance)):
            pygame.draw.rect(surface, colour, (175, middle - 5, (width - 250) * share, 10))
        write(surface, reading, 22, INK, midright=(width - 12, middle))
    return surface


def sentence_of(player: Player, step: int) -> pygame.Surface:
    text = now(player.sentences, step) if player.sentences else ""
    return lettering(text, 24, INK, WIDTH - 2 * MARGIN - STEP_WIDTH)


def paint_frame(player: Player, step: int, caption: str, sentence_height: int) -> Image.Image:
    source = lettering(caption, 20, COLOURS["neutral"], WIDTH - 2 * MARGIN)
    beneath = MARGIN + PANEL_HEIGHT + 12
    size = WIDTH, beneath + sentence_height + 8 + source.get_height() + 10
    surface = pygame.Surface(size)
    surface.fill(PAPER)
    width = (WIDTH - MARGIN) // len(player.panels) - MARGIN
    for index, panel in enumerate(player.panels):
        surface.blit(paint_panel(player, panel, step, width), (MARGIN + index * (width + MARGIN), MARGIN))
    write(
        surface,
        now(player.captions, step).capitalize() if player.captions else f"Step {step} of {player.steps}",
        24,
        INK,
        topleft=(MARGIN, beneath),
    )
    surface.blit(sentence_of(player, step), (MARGIN + STEP_WIDTH, beneath))
    surface.blit(source, (MARGIN, beneath + sentence_height + 8))
    return Image.frombytes("RGB", size, pygame.image.tobytes(surface, "RGB"))


def gif(player: Player, caption: str) -> bytes:
    every = player.film.stride if player.film else 1  # only steps that the film has
    stride = every * -(-player.steps // (every * MOST_FRAMES))
    steps = [*range(0, player.steps, stride), player.steps]
    with _painting:
        pygame.font.init()
        longest = sorted(steps, key=lambda step: len(now(player.sentences, step)) if player.sentences else 0)[-5:]
        height = max(sentence_of(player, step).get_height() for step in longest)
        # One palette for all frames: no flicker, and only what moves is stored.
        palette = paint_frame(player, player.steps // 2, caption, height).quantize(128, Image.Quantize.MAXCOVERAGE)
        painted = (paint_frame(player, step, caption, height) for step in steps)
        frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in painted]
    milliseconds = max(1000 / player.steps_per_second, 60 if player.steps < 100 else 40) * stride
    durations = [600, *[milliseconds] * (len(frames) - 2), 1800]
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0, optimize=False)
    return file.getvalue()
