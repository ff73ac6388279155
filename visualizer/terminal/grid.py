"""A panel's grid as characters. One that is too large shows the part around the agent."""

from rich.color import Color, blend_rgb
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from visualizer.terminal.blocks import Block, fit, row
from visualizer.views.grid import Cell, Grid
from visualizer.views.playback import Panel, now
from visualizer.views.theme import COLOURS, INK, PAPER

ARROWS = {(-1, 0): "↑", (0, 1): "→", (1, 0): "↓", (0, -1): "←"}
PLAIN = {"none": " ", "fog": "░", "wall": "█", "hole": "×"}
NUMBERED_FROM = 6  # characters in a cell


def _look(cell: Cell, grid: Grid, width: int) -> tuple[str, Style]:
    if cell.kind in PLAIN:
        return PLAIN[cell.kind] * width, Style(color=COLOURS["danger" if cell.kind == "hole" else "neutral"])
    sign = cell.letter or "".join(ARROWS[int(down), int(right)] for down, right in cell.arrows)[: width - 1] or "·"
    text = f"{sign[0]}{cell.text}" if width >= NUMBERED_FROM and cell.text else sign
    text += "+" * (cell.dot > 0.5)
    colour, shade = (COLOURS["olive"], 0.7) if cell.kind == "goal" else (COLOURS[grid.shade_role], cell.shade)
    if not shade:
        return text[:width].center(width), Style()
    ground = blend_rgb(Color.parse(PAPER).get_truecolor(), Color.parse(colour).get_truecolor(), shade)
    return text[:width].center(width), Style(color=INK, bgcolor=Color.from_triplet(ground))


def grid_block(panel: Panel, grid: Grid, step: int, width: int, height: int) -> Block:
    side = min(max(width // grid.columns, 2), NUMBERED_FROM + 1)
    tall = 2 if side >= 4 and height - 2 >= 2 * grid.rows else 1
    rows, columns = min(grid.rows, max(height - 2, 1)), min(grid.columns, width // side)
    looks = [_look(cell, grid, side) for cell in grid.cells_at(step)]
    beneath = [cell.text if tall > 1 and side < NUMBERED_FROM else "" for cell in grid.cells_at(step)]
    trail, marks = grid.trail_at(step), grid.marks_at(step)

    def sign(point: tuple[float, float], left: str, right: str, role: str) -> None:
        text, style = looks[index := round(point[0]) * grid.columns + round(point[1])]
        looks[index] = (left or text[0]) + text[1:-1] + (right or text[-1]), style + Style(color=role, bold=True)

    for point in trail:
        sign(point, "∙", "", COLOURS[grid.path_role])
    for mark in marks:
        if mark.kind == "badge":
            sign(mark.at, "", mark.text, COLOURS["pink"])
        elif mark.role == "imagined" and mark.strength > 0.4:
            sign(mark.at, "*", "", COLOURS["imagined"])
        elif mark.kind == "outline":
            sign(mark.at, "[", "]", COLOURS[mark.role])
    for point in trail[-1:]:
        sign(point, "●" if grid.path_role == "real" else "○", "", COLOURS[grid.path_role])

    centre = next((mark.at for mark in marks if mark.role == "indigo"), trail[-1] if trail else (0, 0))
    top = min(max(round(centre[0]) - rows // 2, 0), grid.rows - rows)
    left = min(max(round(centre[1]) - columns // 2, 0), grid.columns - columns)
    lines = []
    for first in range((top * grid.columns) + left, (top + rows) * grid.columns, grid.columns):
        shown = range(first, first + columns)
        lines.append(Strip([Segment(*looks[index]) for index in shown]))
        fills = [
            looks[i][0][1] * side
            if looks[i][0][1] in PLAIN.values() and not beneath[i]
            else beneath[i][:side].center(side)
            for i in shown
        ]
        lines += [Strip([Segment(text, looks[i][1]) for i, text in zip(shown, fills, strict=True)])] * (tall - 1)
    title = Text.assemble((panel.title.upper(), f"bold {COLOURS[panel.role]}"), f" {now(grid.status, step)}")
    note = "i j k l choose a cell" if panel.role == "real" else panel.note
    return fit(
        [row(title, width), *(line.adjust_cell_length(width) for line in lines), row(Text(note, "dim"), width)],
        width,
        height,
    )
