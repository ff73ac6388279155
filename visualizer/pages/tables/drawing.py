"""Choosing a cell, and drawing on a maze: by a click or a stroke, or by keys."""

from typing import Any, Literal

from core.analysis.tables.geometry import layout_before
from core.rl.tabular import State
from core.settings import MAX_EPISODES, Value
from core.tasks.maze_layout import MOVES, Cell
from visualizer.pages.tables.board import Board
from visualizer.views.actions import Action, Command, Redrawn
from visualizer.views.place import Place
from visualizer.views.view import Control

KEYS = dict(zip(MOVES, "ilkj", strict=True))
MORE_EPISODES, MORE_STEPS = 50, 3000  # a fork gets at least these, to learn its new maze in


def selected(board: Board, place: Place) -> State | None:
    states = board.geometry.states
    return states[place.cell] if place.cell is not None and place.cell < len(states) else None


def cell_controls(board: Board, place: Place) -> list[Control]:
    geometry, chosen = board.geometry, selected(board, place)

    def select(index: int | None, step: int) -> Action:
        return Action({"cell": index, "step": step})

    def click(cells: Any, step: int) -> Action:
        return select(None if int(cells[0]) == place.cell else int(cells[0]), step)

    def towards(way: Cell) -> Control:
        row, column = geometry.cells[chosen] if chosen else (-way[0], -way[1])
        target = (row + way[0], column + way[1])
        index = target[0] * geometry.columns + target[1] if geometry.state_in(target) else place.cell
        name = next(name for name in MOVES if MOVES[name] == way)
        label = f"Choose the next cell {name}"
        return Control(
            f"cell-{name}", "button", label, lambda _, step: select(index, step), [KEYS[name]], weight="spare"
        )

    controls = [Control("select", "hidden", "Choose a cell", click), *map(towards, MOVES.values())]
    return controls + (_drawing_controls(board, place, chosen) if board.run.task.maze else [])


def _drawing_controls(board: Board, place: Place, chosen: State | None) -> list[Control]:
    """They change the maze from the start of the board's episode."""
    run, after = board.run, board.episode - 1
    layout, settings = layout_before(run, board.episode), run.spec.stage(board.episode).settings
    assert layout

    def drawn(stroke: list[Cell]) -> Action:
        if (new := layout.drawn_on(stroke).checked()) == layout:
            return Action()
        changes: dict[str, Value] = {**new.physics()}
        changes |= {"change_after": 0} if "change_after" in run.task.constants else {}
        if after:
            changes["max_episodes"] = min(max(settings.max_episodes, after + MORE_EPISODES), MAX_EPISODES)
            changes["max_steps"] = settings.max_steps and max(settings.max_steps, sum(run.lengths[:after]) + MORE_STEPS)
        moment = after + (place.page == "train")
        return Action({"moment": moment, "move": None, "step": 0}, Command.PLAY, redrawn=Redrawn(after, changes))

    def stroke(indices: Any, _: int) -> Action:
        return drawn([divmod(int(index) % (layout.rows * layout.columns), layout.columns) for index in indices])

    cell = board.geometry.cells[chosen] if chosen else layout.start
    fixed = cell in (layout.start, layout.goal)
    weight: Literal["quiet", "spare"] = "quiet" if chosen else "spare"
    wall = "Erase this wall" if cell in layout.walls else "Wall here"
    return [
        Control("draw", "hidden", "Draw", stroke),
        Control("wall", "button", wall, lambda *_: drawn([cell]), ["b"], disabled=fixed, weight=weight),
        Control(
            "goal",
            "button",
            "Goal here",
            lambda *_: drawn([layout.goal, cell]),
            ["g"],
            disabled=fixed or cell in layout.walls,
            weight=weight,
        ),
    ]
