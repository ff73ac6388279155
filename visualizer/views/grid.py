"""A picture made of cells, as plain data. A frame holds only the cells that it changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from visualizer.views.theme import Role

Point = tuple[float, float]  # (row, column), where whole numbers are the centres of cells
Kind = Literal["none", "fog", "open", "wall", "goal", "hole"]

# Each kind's colour, as a share of a role's or of the ink, with the rest being paper.
FILLS: dict[Kind, tuple[Role | Literal["ink"], float]] = {
    "fog": ("neutral", 0.3),
    "open": ("ink", 0),
    "wall": ("ink", 0.78),
    "goal": ("olive", 0.6),
    "hole": ("danger", 0.4),
}
STRONGEST_SHADE = 0.8
LONGEST_TRAIL = 80


class Cell(NamedTuple):
    kind: Kind
    letter: str = ""
    shade: float = 0  # from 0 to 1, of the grid's role
    text: str = ""  # the number that the shade stands for
    arrows: Sequence[Point] = ()  # directions
    edges: Sequence[Point] = ()  # the directions in which it is closed
    dot: float = 0  # the size of one in its corner, from 0 to 1


class Mark(NamedTuple):
    kind: Literal["arrow", "outline", "badge"]
    role: Role
    at: Point
    to: Point = (0, 0)  # of an arrow
    strength: float = 1
    text: str = ""  # of a badge


@dataclass
class Grid:
    rows: int
    columns: int
    cells: Sequence[Cell]  # along each row in turn
    status: Sequence[str]  # this and the next three have an item for each frame, and hold their last
    changes: Sequence[Mapping[int, Cell]] = ()
    marks: Sequence[Sequence[Mark]] = ()
    progress: Sequence[int] = ()  # how far along the path the agent is
    path: Sequence[Point | None] = ()
    path_role: Role = "real"
    trail: int = LONGEST_TRAIL  # how many steps of the path stay drawn behind the agent
    shade_role: Role = "agent"
    click: str = ""  # the control that gets the indices of the cells under a click or a stroke
    drags: bool = False  # whether it takes strokes

    def cells_at(self, step: int) -> list[Cell]:
        cells = list(self.cells)
        for changes in self.changes[: step + 1]:
            for index, cell in changes.items():
                cells[index] = cell
        return cells

    def marks_at(self, step: int) -> Sequence[Mark]:
        return self.marks[min(step, len(self.marks) - 1)] if self.marks else ()

    def trail_at(self, step: int) -> list[Point]:
        """It ends where the agent is."""
        end = self.progress[min(step, len(self.progress) - 1)] + 1 if self.progress else 0
        return [point for point in self.path[max(end - 1 - self.trail, 0) : end] if point]
