"""The two grids: the real world, and the world as the model knows it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from core.algorithms.recorded_tables import agent_after
from core.analysis.remember import Cache, Identity
from core.analysis.tables.geometry import Geometry, geometry_of
from core.rl.tabular import DynaQ, Outcome, Pair, State
from core.run import Run
from core.settings import TABULAR_MEANINGS
from core.tasks.maze_layout import MOVES
from visualizer.views.grid import LONGEST_TRAIL, Cell, Grid, Mark, Point
from visualizer.views.playback import Panel
from visualizer.views.theme import Role
from visualizer.views.wording import number

REAL_CELLS = {
    "open": Cell("open"),
    "wall": Cell("wall"),
    "start": Cell("open", "S"),
    "goal": Cell("goal", "G"),
    "hole": Cell("hole", "×"),
}
DECADES = 6  # of small values that still get a shade
DOT_SIZES = 8
WAYS = {way: name for name, way in MOVES.items()}


def short(value: float) -> str:
    """To fit in a cell."""
    if not 0 < abs(value) < 0.995:
        return number(value, 2)
    if abs(value) < 0.001:
        return "<.001" if value > 0 else ">-.001"
    return f"{value:.{2 if abs(value) >= 0.0095 else 3}f}".replace("0.", ".")


_agents: Cache[DynaQ] = Cache(8)
_cells: Cache[list[Cell]] = Cache(8)


@dataclass
class Board:
    """The agent's tables as cells. It reads them as they are when it is asked."""

    run: Run
    episode: int  # the real one that is being played, or is about to be
    agent: DynaQ

    @staticmethod
    def after(run: Run, episode: int) -> Board:
        """Its agent must only be read. A stroke does not change the past, so the new fork shares it."""
        settings = run.spec.stage(episode + 1).settings
        key = Identity(run.phases[episode]), *(getattr(settings, name) for name in TABULAR_MEANINGS)
        return Board(run, episode + 1, _agents.get(key, lambda: agent_after(run, episode)))

    def still_cells(self) -> list[Cell]:
        """All the model's cells, of a board that `after` made."""
        geometry, scale = self.geometry, (self.value_range, self.agent.config.kappa and self.run.tally.real_steps)
        key = self.agent, scale, tuple(geometry.states), tuple(geometry.directions)
        return _cells.get(key, lambda: [self.known_cell(state) for state in geometry.states])

    @cached_property
    def geometry(self) -> Geometry:
        return geometry_of(self.run, self.episode)

    @cached_property
    def actions(self) -> list[str]:
        unnamed = self.run.task.actions[0] == "action 0" and self.geometry.directions
        return [WAYS[way] for way in self.geometry.directions] if unnamed else list(self.run.task.actions)

    @property
    def world(self) -> str:
        return "maze" if self.run.task.maze else "world"

    def name(self, state: State) -> str:
        if self.geometry.is_map and state in self.geometry.cells:
            return "({}, {})".format(*self.geometry.cells[state])
        return f"state {', '.join(map(str, state))}"

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """Over the whole run, so that a colour means the same at every moment."""
        best = [act.values.max(axis=-1).ravel() for act in self.run.acts if "values" in act.arrays]
        values = np.concatenate([[self.agent.config.initial_value], *best])
        return float(values.min()), max(float(values.max()), 1 if self.run.task.maze else -math.inf)

    def shade(self, value: float) -> float:
        low, high = self.value_range
        share = min(max((value - low) / (high - low or 1), 0), 1)
        if low == 0 and share > 0:  # A reward spreads as very small values at first, and those must show.
            share = 0.1 + 0.6 * share + 0.3 * max(1 + math.log10(share) / DECADES, 0)
        return round(share, 2)

    def predictions(self, state: State) -> dict[int, list[Outcome]]:
        """Of the actions that have really been tried there."""
        model = self.agent.model
        return {a: model.predictions[state, a] for a in range(len(self.actions)) if (state, a) in model.last_tried}

    def neighbour(self, state: State, action: int, sign: int = 1) -> State | None:
        if not self.geometry.directions or state not in self.geometry.cells:
            return None
        (row, column), (down, right) = self.geometry.cells[state], self.geometry.directions[action]
        return self.geometry.state_in((row + sign * down, column + sign * right))

    def around(self, pair: Pair, outcome: Outcome) -> set[State]:
        """The states whose cells may change when the model learns of this move: those within two steps."""
        near = {pair[0]}
        for _ in range(2):
            near |= {found for s in near for a in range(len(self.actions)) if (found := self.neighbour(s, a))}
        return near | {outcome.next_state}

    def _is_blocked(self, state: State | None, action: int) -> bool:
        model = self.agent.model
        if state is None or (state, action) not in model.last_tried:
            return False
        outcomes = model.predictions[state, action]
        return all(each.next_state == state and not each.terminal for each in outcomes)

    def _entering(self, state: State) -> list[Outcome]:
        model = self.agent.model
        from_elsewhere = (pair for pair in model.leading_to.get(state, ()) if pair[0] != state)
        return [each for pair in from_elsewhere for each in model.predictions[pair] if each.next_state == state]

    @cached_property
    def _first_state(self) -> State:
        return self.run.task.state_of(self.run.acts[0].real.states[0, 0])

    def _is_wall(self, state: State) -> bool:
        """It has stopped a move, and no move is known to enter it."""
        actions = range(len(self.geometry.directions))
        stops = any(self._is_blocked(self.neighbour(state, action, -1), action) for action in actions)
        return stops and not self._entering(state) and state != self._first_state

    @cached_property
    def _usual_reward(self) -> float:
        return float(np.median(self.run.acts[0].real.rewards[:-1])) if self.run.lengths[0] > 1 else 0

    def _is_a_trap(self, state: State) -> bool:
        """Like a cliff: a move towards it has always cost more than an ordinary one, and led somewhere else."""
        towards = ((self.neighbour(state, action, -1), action) for action in range(len(self.geometry.directions)))
        known = (self.predictions(start).get(action) for start, action in towards if start)
        return any(
            outcomes and all(each.reward < self._usual_reward and not each.terminal for each in outcomes)
            for outcomes in known
        )

    def _edges(self, state: State) -> list[Point]:
        """Where a move is known to stop, although the cell beyond is not known as a wall."""
        blocked = (action for action in range(len(self.geometry.directions)) if self._is_blocked(state, action))
        beyond = ((self.geometry.directions[action], self.neighbour(state, action)) for action in blocked)
        return [way for way, neighbour in beyond if neighbour and not self._is_wall(neighbour)]

    def known_cell(self, state: State) -> Cell:
        """As the model knows it."""
        entering, directions = self._entering(state), self.geometry.directions
        if entering and all(outcome.terminal for outcome in entering):
            return REAL_CELLS["goal" if self._is_good_ending(entering) else "hole"]
        if not entering and self._is_a_trap(state):
            return REAL_CELLS["hole"]
        if self._is_wall(state):
            return Cell("wall")
        if not (entering or self.predictions(state)):
            return Cell("fog")
        values = self.agent.values[state]
        best = [action for action, value in enumerate(values) if value == max(values)]
        best = best if len(best) < len(values) else []
        return Cell(
            "open",
            str(best[0]) if len(best) == 1 and not directions else "",
            self.shade(max(values)),
            short(max(values)),
            [directions[action] for action in best if directions],
            self._edges(state),
            self._bonus_size(state),
        )

    def _is_good_ending(self, outcomes: Sequence[Outcome]) -> bool:
        """It pays more than an ordinary step, or it stops a run of steps that each cost something."""
        usual, paid = self._usual_reward, max(outcome.reward for outcome in outcomes)
        return paid > usual or paid == usual < 0

    def _bonus_size(self, state: State) -> float:
        """Its largest bonus, as a share of the largest that the whole run could reach."""
        if not self.agent.config.kappa:
            return 0
        model = self.agent.model
        waited = model.time - min(model.last_tried.get((state, action), 0) for action in range(len(self.actions)))
        return round(DOT_SIZES * math.sqrt(waited / max(self.run.tally.real_steps, waited, 1))) / DOT_SIZES

    def known_cells(self, states: Iterable[State]) -> dict[int, Cell]:
        cells, columns = self.geometry.cells, self.geometry.columns
        return {cells[s][0] * columns + cells[s][1]: self.known_cell(s) for s in states if s in cells}

    def arrow(self, pair: Pair, outcome: Outcome, role: Role, strength: float = 1) -> list[Mark]:
        """A move. One that goes nowhere is a stub in its direction, and without a map its tile is outlined."""
        geometry, (state, action) = self.geometry, pair
        start, end = geometry.cells.get(state), geometry.cells.get(outcome.next_state)
        if not start or not end or not geometry.is_map or (start == end and not geometry.directions):
            return [Mark("outline", role, start, strength=strength)] if start else []
        down, right = geometry.directions[action] if start == end else (0, 0)
        return [Mark("arrow", role, start, (end[0] + 0.62 * down, end[1] + 0.62 * right), strength)]

    def outline(self, state: State | None) -> list[Mark]:
        return [Mark("outline", "indigo", self.geometry.cells[state])] if state else []

    def grid(self, cells: Iterable[Cell], states: Sequence[State], status: Sequence[str], **details: Any) -> Grid:
        geometry, listed = self.geometry, list(cells)
        listed += [Cell("none")] * (geometry.rows * geometry.columns - len(listed))
        path: list[Point | None] = [geometry.cells.get(state) for state in states]
        details = {"trail": LONGEST_TRAIL} | details | ({} if geometry.is_map else {"trail": 0})
        return Grid(geometry.rows, geometry.columns, listed, status, path=path, **details)

    def real_panel(self, states: Sequence[State], status: Sequence[str], **details: Any) -> Panel:
        geometry, can_draw = self.geometry, bool(self.run.task.maze)
        cells = (REAL_CELLS[geometry.terrain.get(state, "open")] for state in geometry.states)
        grid = self.grid(cells, states, status, click="draw" if can_draw else "select", drags=can_draw, **details)
        note = "Click or drag to draw walls, or drag G." if can_draw else ""
        note = note if geometry.is_map else "Each tile is a state. Its position means nothing."
        return Panel(f"Real {self.world}", "real", [("real", False)], note=note, grid=grid)

    def model_panel(
        self, cells: Iterable[Cell], states: Sequence[State], status: Sequence[str], **details: Any
    ) -> Panel:
        best = "Arrow" if self.geometry.directions else "Digit"
        last = "Dot: bonus" if self.agent.config.kappa else "Grey: unknown"
        note = f"Green: value. {best}: best action. {last}."
        note = note if self.geometry.is_map else f"A tile for each state. Green: value. {best}: best action."
        grid = self.grid(cells, states, status, click="select", **details)
        return Panel(f"The model's {self.world}", "imagined", [("imagined", False)], note=note, grid=grid)
