"""Rectangles of characters, and ways to put them together."""

from collections.abc import Sequence

from rich.console import Console, RenderableType
from rich.text import Text
from textual.strip import Strip

from visualizer.views.theme import COLOURS, Role
from visualizer.views.view import Meter, Table

Block = list[Strip]

_console = Console(color_system="truecolor", markup=False, emoji=False, highlight=False, no_color=False)

# For tables that are too wide.
SHORT = {
    "the paper reports": "paper",
    "interquartile range": "quartiles",
    "median episodes": "median ep.",
    "seeds solved": "solved",
    "imagined episodes": "imag. ep.",
}


def block(content: RenderableType, width: int, height: int | None = None) -> Block:
    options = _console.options.update(width=max(width, 1), height=height)
    return [Strip(line, options.max_width) for line in _console.render_lines(content, options)]


def row(text: Text, width: int) -> Strip:
    """One line, cut short if need be."""
    text = text.copy()
    text.truncate(max(width, 1), overflow="ellipsis", pad=True)
    return Strip(text.render(_console), max(width, 1)).apply_style(_console.get_style(text.style))


def fit(lines: Block, width: int, height: int) -> Block:
    return (lines + [Strip.blank(width)] * height)[: max(height, 0)]


def beside(blocks: Sequence[Block], gap: int = 1) -> Block:
    blocks = [lines for lines in blocks if lines]
    height = max(map(len, blocks), default=0)
    padded = [fit(lines, lines[0].cell_length, height) for lines in blocks]
    rows = zip(*padded, strict=True)
    return [Strip.join([part for line in lines for part in (Strip.blank(gap), line)][1:]) for lines in rows]


def bar(share: float, width: int, role: Role) -> Text:
    filled = round(share * max(width, 0))
    return Text.assemble(("█" * filled, COLOURS[role]), ("·" * (width - filled), "dim"))


def meter(described: Meter, width: int) -> Strip:
    label, share, text, role = described
    room = min(width - len(label) - len(text) - 2, 12)
    return row(Text.assemble((f"{label} ", "dim"), bar(share, room, role), f" {text}"), width)


def table(described: Table, width: int) -> Block:
    """Columns that do not fit go on in another table beneath."""
    lines = [described.header, *described.rows]
    if sum(max(map(len, column)) + 1 for column in zip(*lines, strict=True)) > width:
        lines[0] = [described.header[0], *(SHORT.get(title, title) for title in described.header[1:])]
    first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
    while others and min(first, 21) + sum(others) + len(others) > width:
        others.pop()
    gap = 2 if first + sum(others) + 2 * len(others) <= width else 1
    first = min(first, width - sum(others) - gap * len(others))

    def line(cells: Sequence[str]) -> str:
        rest = (cell.rjust(room) for cell, room in zip(cells[1:], others, strict=False))
        return (" " * gap).join([cells[0][:first].ljust(first), *rest])

    shown = [row(Text(line(cells), "" if index else "dim underline"), width) for index, cells in enumerate(lines)]
    header, *rest = ([cells[0], *cells[1 + len(others) :]] for cells in lines)
    return shown + (table(Table(header, rest), width) if others and header[1:] else [])
