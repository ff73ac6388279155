"""Where to draw each state of a finite task: on its map if it has one, and otherwise as a tile in a row."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from ...rl.tabular import State
from ...run import Run
from ...tasks.maze_layout import LONGEST_SIDE, MOVES, Cell, Layout

Terrain = Literal["open", "wall", "start", "goal", "hole"]
LAKE: dict[str, Terrain] = {"S": "start", "G": "goal", "H": "hole"}
MOST_TILES = LONGEST_SIDE**2
EPISODES_READ = 20  # enough to tell which way each action goes
MOSTLY = 0.8


@dataclass(frozen=True)
class Geometry:
    rows: int
    columns: int
    states: Sequence[State]  # cell by cell, along each row in turn
    is_map: bool  # whether neighbouring cells are neighbouring places
    directions: Sequence[Cell] = ()  # which way each action goes, if each has a way of its own
    terrain: Mapping[State, Terrain] = field(default_factory=dict)  # of the real world, as far as we know it

    @cached_property
    def cells(self) -> dict[State, Cell]:
        return {state: divmod(index, self.columns) for index, state in enumerate(self.states)}

    def state_in(self, cell: Cell) -> State | None:
        row, column = cell
        index = row * self.columns + column
        return self.states[index] if 0 <= column < self.columns and 0 <= index < len(self.states) else None


def layout_before(run: Run, episode: int) -> Layout | None:
    """The maze in which this real episode is played."""
    if not run.task.maze:
        return None
    return run.task.maze.layout(run.task.physics(run.spec.stage(episode).physics), sum(run.lengths[: episode - 1]))


def geometry_of(run: Run, episode: int) -> Geometry:
    """As it is in this real episode, which may be the one after the last."""
    if layout := layout_before(run, episode):
        terrain: dict[State, Terrain] = dict.fromkeys(layout.walls, "wall")
        terrain |= {layout.start: "start", layout.goal: "goal"}
        states = list(np.ndindex(layout.rows, layout.columns))
        return Geometry(layout.rows, layout.columns, states, True, list(MOVES.values()), terrain)
    return _of_gymnasium(run) or _inferred(run) or _tiles(run)


def _of_gymnasium(run: Run) -> Geometry | None:
    if not run.task.gym_id:
        return None
    from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv

    from ...tasks.environment import Environment

    env = Environment(run.task, {}).wrapped.unwrapped
    terrain: dict[State, Terrain]
    if isinstance(env, FrozenLakeEnv):
        (rows, columns), ways = (env.nrow, env.ncol), ("left", "down", "right", "up")
        terrain = {
            (index,): LAKE[letter] for index, letter in enumerate(np.array(env.desc, str).flat) if letter in LAKE
        }
    elif isinstance(env, CliffWalkingEnv):
        (rows, columns), ways = env.shape, ("up", "right", "down", "left")
        start, goal = (rows - 1) * columns, rows * columns - 1
        terrain = {(index,): "hole" for index in range(start, goal)}
        terrain |= {(start,): "start", (goal,): "goal"}
    else:
        return None
    (variable, *others), states = run.task.variables, [(index,) for index in range(rows * columns)]
    if others or (variable.low, variable.high + 1, len(run.task.actions)) != (0, len(states), len(ways)):
        return None  # a wrapper has changed what it observes or takes
    return Geometry(rows, columns, states, True, [MOVES[way] for way in ways], terrain)


def _inferred(run: Run) -> Geometry | None:
    """A map, if most real moves go to a neighbour: in (row, column), or in cells that are numbered row by row."""
    task, reals = run.task, [act.real for act in run.acts[:EPISODES_READ]]
    sizes = [variable.high - variable.low + 1 for variable in task.variables]
    if not reals or len(sizes) > 2 or math.prod(sizes) > MOST_TILES:
        return None
    lows, shape = [int(variable.low) for variable in task.variables], [int(size) for size in sizes]
    places = [task.read(real.states[:, 0]).astype(int) - lows for real in reals]
    if len(shape) == 1:
        jumps = Counter(abs(int(jump)) for path in places for jump in np.diff(path[:, 0]) if abs(jump) > 1)
        columns = jumps.most_common(1)[0][0] if jumps else shape[0]
        places, size = [np.hstack(np.divmod(path, columns)) for path in places], (-(-shape[0] // columns), columns)
    else:
        size = shape[0], shape[1]
    moves = np.concatenate([np.diff(path, axis=0) for path in places])
    distances, actions = np.abs(moves).sum(axis=1), np.concatenate([real.actions[:, 0] for real in reals])
    if max(size) > LONGEST_SIDE or (distances == 1).sum() <= MOSTLY * (distances > 0).sum():
        return None
    drifts = [moves[(actions == action) & (distances == 1)].sum(axis=0) for action in range(len(task.actions))]
    ways = [max(MOVES.values(), key=lambda way: int(drift @ way)) for drift in drifts if drift.any()]
    states = [tuple(np.add(index, lows).tolist()) for index in np.ndindex(*shape)]
    return Geometry(*size, states, True, ways if len(set(ways)) == len(drifts) else ())


def _tiles(run: Run) -> Geometry:
    """The states that the whole run visits, in order. If there are too many, those that it visits most."""
    visits = Counter(
        tuple(state) for act in run.acts for state in run.task.read(act.real.states[:, 0]).astype(int).tolist()
    )
    states = sorted(state for state, _ in visits.most_common(MOST_TILES))
    columns = max(math.ceil(math.sqrt(1.2 * len(states))), 1)
    return Geometry(max(-(-len(states) // columns), 1), columns, states, is_map=False)
