"""The player's panels as an animated GIF, painted with pygame. No window is ever opened."""

import io
import os
from collections.abc import Sequence
from functools import lru_cache
from threading import Lock

from PIL import Image

from core.tasks.shapes import Box, Point, Shape
from visualizer.theme import COLOURS, INK, PAPER, RULE
from visualizer.view import Panel, Player
from visualizer.wording import percent

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

WIDTH, HEIGHT, MARGIN = 1120, 330, 16
PANEL_HEIGHT = 250
OVERSAMPLE = 2  # drawn large and shrunk, for smooth edges
MOST_FRAMES = 200
PANEL = "#f3f5f9"

_painting = Lock()  # pygame's fonts are not safe across threads


def paint_shapes(surface: pygame.Surface, shapes: Sequence[Shape], box: Box, colour: str, faint: bool = False) -> None:
    """Fit `box` in the middle of the surface, keeping its proportions."""
    left, bottom, right, top = box
    width, height = surface.get_size()
    scale = min(width / (right - left), height / (top - bottom))

    def at(point: Point) -> Point:
        x, y = width / 2 + (point[0] - (left + right) / 2) * scale, height / 2 - (point[1] - (bottom + top) / 2) * scale
        return min(max(x, -3e4), 3e4), min(max(y, -3e4), 3e4)

    own = pygame.Color(colour).lerp(PANEL, 0.7 if faint else 0)
    colours: dict[str, pygame.Color | str] = {
        "limb": own,
        "body": own.lerp(PANEL if faint else INK, 0.3),
        "action": INK,
        "limit": COLOURS["danger"],
    }
    for shape in shapes:
        if faint and shape.part not in ("body", "limb"):
            continue
        ink, points = colours.get(shape.part, COLOURS["neutral"]), [at(point) for point in shape.points]
        if shape.kind == "polygon":
            pygame.draw.polygon(surface, ink, points)
        elif shape.kind == "line":
            pygame.draw.lines(surface, ink, False, points, 2 if shape.part == "limit" else 4)
        elif shape.kind == "circle":
            pygame.draw.circle(surface, ink, points[0], shape.radius * scale)
        else:
            write(surface, shape.text, 18 * OVERSAMPLE, ink, center=points[0])


@lru_cache(maxsize=64)
def lettering(text: str, size: int, colour: tuple[int, ...]) -> pygame.Surface:
    """Set large and shrunk, because at small sizes the built-in font is spaced unevenly."""
    return pygame.transform.smoothscale_by(pygame.font.Font(None, 3 * size).render(text or " ", True, colour), 1 / 3)


def write(surface: pygame.Surface, text: str, size: int, colour: pygame.Color | str, **anchor: Point) -> None:
    image = lettering(text, size, tuple(pygame.Color(colour)))
    surface.blit(image, image.get_rect(**anchor))


def paint_panel(player: Player, panel: Panel, step: int, width: int) -> pygame.Surface:
    assert player.box
    large = pygame.Surface((width * OVERSAMPLE, (PANEL_HEIGHT - 60) * OVERSAMPLE))
    large.fill(PANEL)
    paint_shapes(large, player.backdrop, player.box, INK)
    for role, ghost in panel.layers:
        frames = player.tracks[role].frames
        paint_shapes(large, frames[min(step, len(frames) - 1)], player.box, COLOURS[role], ghost)

    surface = pygame.Surface((width, PANEL_HEIGHT))
    surface.fill(PANEL)
    surface.blit(pygame.transform.smoothscale_by(large, 1 / OVERSAMPLE), (0, 30))
    status = player.tracks[panel.role].status
    write(surface, panel.title, 28, COLOURS[panel.role], topleft=(12, 10))
    write(surface, status[min(step, len(status) - 1)], 22, INK, topright=(width - 12, 12))
    if panel.gauge:
        chance, middle = panel.gauge[min(step, len(panel.gauge) - 1)], PANEL_HEIGHT - 16
        write(surface, panel.gauge_label, 22, INK, midleft=(12, middle))
        for colour, share in ((RULE, 1), (COLOURS["imagined"], chance)):
            pygame.draw.rect(surface, colour, (175, middle - 5, (width - 250) * share, 10))
        write(surface, percent(chance), 22, INK, midright=(width - 12, middle))
    return surface


def paint_frame(player: Player, step: int, caption: str) -> Image.Image:
    surface = pygame.Surface((WIDTH, HEIGHT))
    surface.fill(PAPER)
    width = (WIDTH - MARGIN) // len(player.panels) - MARGIN
    for index, panel in enumerate(player.panels):
        surface.blit(paint_panel(player, panel, step, width), (MARGIN + index * (width + MARGIN), MARGIN))
    sentence = player.sentences[step] if player.sentences else ""
    write(surface, f"Step {step} of {player.steps}", 24, INK, topleft=(MARGIN, HEIGHT - 54))
    write(surface, sentence, 24, INK, topleft=(MARGIN + 140, HEIGHT - 54))
    write(surface, caption, 20, COLOURS["neutral"], topleft=(MARGIN, HEIGHT - 26))
    return Image.frombytes("RGB", (WIDTH, HEIGHT), pygame.image.tobytes(surface, "RGB"))


def gif(player: Player, caption: str) -> bytes:
    stride = -(-player.steps // MOST_FRAMES)
    steps = [*range(0, player.steps, stride), player.steps]
    with _painting:
        pygame.font.init()
        # One palette for all frames: no flicker, and only what moves is stored.
        palette = paint_frame(player, player.steps - 1, caption).quantize(128, Image.Quantize.MAXCOVERAGE)
        frames = [
            paint_frame(player, step, caption).quantize(palette=palette, dither=Image.Dither.NONE) for step in steps
        ]
    milliseconds = max(1000 / player.steps_per_second, 60 if player.steps < 100 else 40) * stride
    durations = [600, *[milliseconds] * (len(frames) - 2), 1800]
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0, optimize=False)
    return file.getvalue()
