"""The mazes of Sutton and Barto's chapter 8, and mazes of one's own."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from .maze_layout import LONGEST_SIDE, MOVES, WALLS, Layout, layout_from, parse_layout, read_layout
from .shapes import Physics, Scene, Shape, circle, label, line, polygon
from .task import MAX_TIME_LIMIT, Constant, Task, Variable

NEAR_SHORTEST = 1.5  # an episode solves a maze if it takes at most this multiple of the shortest path
LARGE_FROM = 200  # cells

DYNA = parse_layout("""
    .......#G
    ..#....#.
    S.#....#.
    ..#......
    .....#...
    .........
""")
EMPTY = replace(DYNA, walls=frozenset())


def _with_barrier(row: str) -> Layout:
    return parse_layout("\n".join(["........G", ".........", ".........", row, ".........", "...S....."]))


@dataclass(frozen=True)
class Maze:
    """What its physical constants mean. Any argument called `physics` holds all of them."""

    usual: Layout
    later: Layout | None = None  # it has these walls from the first episode that begins after `change_after` steps

    def has_changed(self, physics: Physics, steps: int) -> bool:
        return bool(0 < physics.get("change_after", 0) <= steps)

    def layout(self, physics: Physics, steps: int = 0) -> Layout:
        """For an episode that begins after this many real steps."""
        size = int(physics.get("rows", self.usual.rows)), int(physics.get("columns", self.usual.columns))
        first = layout_from(physics, *size)
        return replace(first, walls=self.later.walls) if self.later and self.has_changed(physics, steps) else first

    def check(self, physics: Physics) -> None:
        for name in (name for name, value in physics.items() if value % 1):
            raise InputError(f"{name} must be a whole number.")
        for steps in (0, int(physics.get("change_after", 0))):
            self.layout(physics, steps).checked()

    def solving_length(self, physics: Physics, steps: int) -> int:
        """The longest episode that solves it. None does while a change is still to come."""
        waiting = physics.get("change_after") and not self.has_changed(physics, steps)
        return 0 if waiting else int(NEAR_SHORTEST * (self.layout(physics, steps).shortest_path or 0))

    def backdrop(self, physics: Physics) -> list[Shape]:
        """For the neural recipes, which draw every task with plain shapes. A cell's centre is at (column, -row)."""
        layout, corners = self.layout(physics), ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
        right, bottom = layout.columns - 0.5, 0.5 - layout.rows
        return [
            *(polygon("ground", *((column + x, y - row) for x, y in corners)) for row, column in sorted(layout.walls)),
            line("ground", (-0.5, 0.5), (right, 0.5), (right, bottom), (-0.5, bottom), (-0.5, 0.5)),
            *(label((column, -row), letter) for letter, (row, column) in (("S", layout.start), ("G", layout.goal))),
        ]


def _task(name: str, maze: Maze, rows: int, columns: int, more: dict[str, Constant]) -> Task:
    usual = maze.usual.physics()
    places = {
        f"{what}_{axis}": Constant(usual[f"{what}_{axis}"], 0, size - 1, f"the {what}'s {axis}, counted from 0")
        for what in ("goal", "start")
        for axis, size in (("row", rows), ("column", columns))
    }
    # These are set by drawing or from a file. With no meaning given, no form lists them.
    walls = {f"{WALLS}{row}": Constant(usual.get(f"{WALLS}{row}", 0), 0, 2**columns - 1, "") for row in range(rows)}
    scene = Scene(
        view=lambda physics: (-0.6, 0.4 - maze.layout(physics).rows, maze.layout(physics).columns - 0.4, 1.2),
        backdrop=maze.backdrop,
        draw=lambda cell, _action, _physics: [circle("body", (cell[1], -cell[0]), 0.35)],
    )
    return Task(
        name=name,
        gym_id=f"{__package__}.maze_environment:DreampoleMaze-v0",
        variables=[
            Variable(axis, "", 0, size - 1, 0.5, whole=True) for axis, size in (("row", rows), ("column", columns))
        ],
        actions=tuple(MOVES),
        time_limit=MAX_TIME_LIMIT,
        solve_return=None,
        solve_window=1,
        scene=scene,
        ending="goal",
        steps_per_second=12,
        constants=more | places | walls,
        derive=lambda env: env.build(
            maze, {name: constant.default for name, constant in MAZES[name].constants.items()}
        ),
        goal="The agent must find a short way from S to G. Reaching G gives a reward of 1, and nothing else does.",
        maze=maze,
    )


def _changing(name: str, before: str, after: str, steps: int) -> Task:
    when = Constant(steps, 0, 10**7, "real steps after which the walls change; 0 for never")
    return _task(name, Maze(_with_barrier(before), _with_barrier(after)), 6, 9, {"change_after": when})


def _own(name: str) -> Task:
    sizes = {"rows": Constant(EMPTY.rows, 1, LONGEST_SIDE, ""), "columns": Constant(EMPTY.columns, 1, LONGEST_SIDE, "")}
    return _task(name, Maze(EMPTY), LONGEST_SIDE, LONGEST_SIDE, sizes)


MAZE = _task("maze", Maze(DYNA), 6, 9, {})
BLOCKING_MAZE = _changing("blocking-maze", "########.", ".########", 1000)
SHORTCUT_MAZE = _changing("shortcut-maze", ".########", ".#######.", 3000)
OWN_MAZE, LARGE_MAZE = _own("own-maze"), _own("large-maze")
MAZES = {task.name: task for task in (MAZE, BLOCKING_MAZE, SHORTCUT_MAZE, OWN_MAZE, LARGE_MAZE)}


def maze_from_file(name: str) -> Task:
    """A run of it is a run of a built-in task with the file's layout as its physics, so it needs the file no more."""
    layout = read_layout(Path(name).expanduser())
    task = LARGE_MAZE if layout.rows * layout.columns >= LARGE_FROM else OWN_MAZE
    physics = {"rows": layout.rows, "columns": layout.columns, **layout.physics()}
    return replace(task, name=name, stands_for=(task, physics))
