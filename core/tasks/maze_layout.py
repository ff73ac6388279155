"""A maze's walls, start and goal: from text, and as the physical constants that a run and a link carry."""

from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from ..errors import InputError, quoted
from .shapes import Physics

Cell = tuple[int, int]  # (row, column), from the top left

MOVES: dict[str, Cell] = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
LONGEST_SIDE = 53  # a row's walls are the binary digits of one number, and a float holds 53
WALLS = "walls_"
MAX_MAZE_BYTES = 50_000
NO_SPACES = "A space is not a cell: write . for each open one."


@dataclass(frozen=True)
class Layout:
    rows: int
    columns: int
    walls: frozenset[Cell]
    start: Cell
    goal: Cell

    def is_open(self, cell: Cell) -> bool:
        return 0 <= cell[0] < self.rows and 0 <= cell[1] < self.columns and cell not in self.walls

    def after(self, cell: Cell, move: Cell) -> Cell:
        """A move into a wall, or off the edge, goes nowhere."""
        target = cell[0] + move[0], cell[1] + move[1]
        return target if self.is_open(target) else cell

    @cached_property
    def shortest_path(self) -> int | None:
        """In steps. It is for screens and the solve rule, and never for the learner."""
        steps, waiting = {self.start: 0}, deque([self.start])
        while waiting:
            cell = waiting.popleft()
            for move in MOVES.values():
                if (neighbour := self.after(cell, move)) not in steps:
                    steps[neighbour] = steps[cell] + 1
                    waiting.append(neighbour)
        return steps.get(self.goal)

    def checked(self) -> Layout:
        if not (self.is_open(self.start) and self.is_open(self.goal)) or self.start == self.goal:
            raise InputError("The start and the goal must be two different cells of the maze, with no wall on them.")
        if self.shortest_path is None:
            raise InputError("The walls would leave no way from the start to the goal. Open another way first.")
        return self

    def drawn_on(self, stroke: list[Cell]) -> Layout:
        """A stroke from the goal moves it. One from a wall erases walls, and any other draws them."""
        if stroke[0] == self.goal:
            return replace(self, goal=stroke[-1])
        cells = set(stroke) - {self.start, self.goal}
        return replace(self, walls=self.walls - cells if stroke[0] in self.walls else self.walls | cells)

    def physics(self) -> dict[str, float]:
        walls = dict.fromkeys((f"{WALLS}{row}" for row in range(self.rows)), 0)
        for row, column in self.walls:
            walls[f"{WALLS}{row}"] += 2**column
        places = zip(("start_row", "start_column", "goal_row", "goal_column"), (*self.start, *self.goal), strict=True)
        return {name: float(value) for name, value in (dict(places) | walls).items()}


def layout_from(physics: Physics, rows: int, columns: int) -> Layout:
    """The inverse of `Layout.physics`."""
    start, goal = ((int(physics[f"{name}_row"]), int(physics[f"{name}_column"])) for name in ("start", "goal"))
    return _layout(tuple(int(physics[f"{WALLS}{row}"]) for row in range(rows)), columns, start, goal)


@lru_cache(maxsize=64)
def _layout(digits: tuple[int, ...], columns: int, start: Cell, goal: Cell) -> Layout:
    walls = ((row, column) for row, number in enumerate(digits) for column in range(columns) if number >> column & 1)
    return Layout(len(digits), columns, frozenset(walls), start, goal)


def parse_layout(text: str) -> Layout:
    """Rows of `#`, `.`, `S` and `G`. Case, blank lines, indents, and spaces or commas between cells do not matter."""
    lines = enumerate(text.upper().replace("…", "...").splitlines(), 1)  # a word processor joins three dots
    rows = {number: cells for number, line in lines if (cells := "".join(line.replace(",", " ").split()))}
    for number, cells in rows.items():
        for odd in sorted(set(cells) - set("#.SG")):
            raise InputError(f"Line {number} has {quoted(odd)}. Write # for a wall, . for an open cell, S and G.")
    for letter, name in (("S", "start"), ("G", "goal")):
        if (count := "".join(rows.values()).count(letter)) != 1:
            raise InputError(f"A maze needs exactly one {letter} for its {name}, and this has {count}.")
    first, *_ = rows
    width = len(rows[first])
    # Spaces may stand between all the cells, or none. Between only some, they were meant as open cells.
    for number, line in enumerate(text.splitlines(), 1):
        if 1 < len(words := line.replace(",", " ").split()) < len(rows.get(number, "")):
            raise InputError(f"Line {number} has a space after {quoted(words[0])}. {NO_SPACES}")
    for number, cells in rows.items():
        if len(cells) != width:
            raise InputError(f"Line {number} has {len(cells)} cells, and line {first} has {width}. {NO_SPACES}")
    if max(len(rows), width) > LONGEST_SIDE:
        raise InputError(f"This maze is {len(rows)} by {width}. The limit is {LONGEST_SIDE} by {LONGEST_SIDE}.")
    marks = {(row, column): mark for row, cells in enumerate(rows.values()) for column, mark in enumerate(cells)}
    start, goal = (next(cell for cell, mark in marks.items() if mark == letter) for letter in "SG")
    layout = Layout(len(rows), width, frozenset(cell for cell, mark in marks.items() if mark == "#"), start, goal)
    if layout.shortest_path is None:
        raise InputError("Its walls leave no way from S to G. Moves are up, down, left and right.")
    return layout


def read_layout(path: Path) -> Layout:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_MAZE_BYTES + 1)
        if len(data) > MAX_MAZE_BYTES:
            raise InputError(f"It is too large. A maze is at most {LONGEST_SIDE} by {LONGEST_SIDE}.")
        # Windows's editor and shell can save UTF-16, which then begins with a mark that says so.
        return parse_layout(data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the maze {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not a maze: it is not plain text.") from None
    except InputError as error:
        raise InputError(f"{path} is not a maze that can be used. {error}") from None
