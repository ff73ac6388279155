"""A panel's grid, for a GIF."""

import math
from collections.abc import Callable
from contextlib import redirect_stdout
from itertools import pairwise, product

from visualizer.views.grid import FILLS, STRONGEST_SHADE, Cell, Grid, Mark, Point
from visualizer.views.theme import COLOURS, INK, PAPER, RULE

with redirect_stdout(None):  # importing pygame prints a banner
    import pygame

Write = Callable[..., object]  # (surface, text, size, colour, center=...)
NUMBERED_FROM = 60  # pixels in a cell


def _head(surface: pygame.Surface, colour: object, tip: pygame.Vector2, way: pygame.Vector2, size: float) -> None:
    corners = [tip - size * way.normalize().rotate(turn) for turn in (-29, 29)]
    pygame.draw.polygon(surface, colour, [tip, *corners])  # type: ignore[arg-type]


def _paint_cell(surface: pygame.Surface, box: pygame.Rect, cell: Cell, grid: Grid, write: Write) -> None:
    role, share = (grid.shade_role, cell.shade * STRONGEST_SHADE) if cell.shade else FILLS[cell.kind]
    side, centre = box.width, pygame.Vector2(box.center)
    surface.fill(pygame.Color(PAPER).lerp(INK if role == "ink" else COLOURS[role], share), box)
    pygame.draw.rect(surface, RULE, box, 1 if side > 20 and cell.kind != "wall" else -1)
    for down, right in cell.edges:
        surface.fill(INK, box.move(right * side * 0.93, down * side * 0.93).clip(box))
    pygame.draw.circle(surface, COLOURS["pink"], centre - pygame.Vector2(0.3 * side), 0.18 * side * cell.dot)
    if cell.text and side >= NUMBERED_FROM:
        write(surface, cell.text, int(0.4 * side), INK, center=(centre.x, centre.y + 0.28 * side))
        centre.y -= 0.12 * side
    for down, right in cell.arrows:
        reach, size = (0.27, 0.14) if cell.arrows[1:] else (0.15, 0.28)
        _head(
            surface, INK, centre + pygame.Vector2(right, down) * reach * side, pygame.Vector2(right, down), size * side
        )
    if cell.letter:
        write(surface, cell.letter, int(0.7 * side), INK, center=centre)


def _paint_mark(
    surface: pygame.Surface, mark: Mark, at: Callable[[Point], pygame.Vector2], side: int, write: Write
) -> None:
    colour, start = pygame.Color(PAPER).lerp(COLOURS[mark.role], 0.3 + 0.7 * mark.strength), at(mark.at)
    width = math.ceil(side * (0.03 + 0.06 * mark.strength))
    if mark.kind == "arrow":
        way = (at(mark.to) - start).normalize() * side
        pygame.draw.line(surface, colour, start + 0.15 * way, at(mark.to) - 0.35 * way, width)
        _head(surface, colour, at(mark.to) - 0.1 * way, way, 0.3 * side)
    elif mark.kind == "outline":
        pygame.draw.rect(surface, colour, (start.x - side / 2, start.y - side / 2, side, side), width)
    else:
        pygame.draw.circle(surface, colour, spot := start + pygame.Vector2(0.32, -0.32) * side, 0.2 * side)
        write(surface, mark.text, int(0.4 * side), INK, center=spot)


def paint_grid(surface: pygame.Surface, grid: Grid, step: int, write: Write) -> None:
    side = min(surface.get_width() // grid.columns, surface.get_height() // grid.rows)
    corner = (pygame.Vector2(surface.get_size()) - (side * grid.columns, side * grid.rows)) // 2

    def at(point: Point) -> pygame.Vector2:
        return corner + pygame.Vector2(point[1] + 0.5, point[0] + 0.5) * side

    for index, cell in enumerate(grid.cells_at(step)):
        row, column = divmod(index, grid.columns)
        if cell.kind != "none":
            _paint_cell(
                surface, pygame.Rect(corner + pygame.Vector2(column, row) * side, (side, side)), cell, grid, write
            )
    if trail := [at(point) for point in grid.trail_at(step)]:
        colour, width = COLOURS[grid.path_role], max(side // 14, 3)
        dashes = ((0.1, 0.4), (0.6, 0.9)) if grid.path_role == "imagined" else ((0, 1),)
        for (start, end), (first, last) in product(pairwise(trail), dashes):
            pygame.draw.line(surface, colour, start.lerp(end, first), start.lerp(end, last), width)
        hollow = any(cell.text for cell in grid.cells) and side >= NUMBERED_FROM
        pygame.draw.circle(surface, colour, trail[-1], max((0.43 if hollow else 0.3) * side, 7), width * hollow)
    for mark in grid.marks_at(step):
        _paint_mark(surface, mark, at, side, write)
