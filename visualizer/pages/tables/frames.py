"""Train's frames. The tables change as updates are applied to them, and a frame keeps what then looks different."""

from collections.abc import Sequence
from typing import NamedTuple

from core.analysis.tables.moves import Move, Update
from core.rl.tabular import State
from visualizer.pages.tables import cell
from visualizer.pages.tables.board import Board
from visualizer.pages.tables.narration import described, planning_summary
from visualizer.views.grid import Cell, Mark
from visualizer.views.playback import Player, picture_player
from visualizer.views.wording import counted

MOST_FRAMES = 300
FADING = 8  # imagined moves that stay in sight behind the latest
MOST_FLASHES = 12  # in one frame of a whole episode
BONUSES_EVERY = 5  # frames


class Frame(NamedTuple):
    caption: str
    status: str
    sentence: str
    made: int  # real moves so far
    changes: dict[int, Cell]
    real_marks: list[Mark]
    model_marks: list[Mark]
    title: str  # this and the next two are about one cell
    numbers: list[list[str]]
    details: list[str]


class Applied(NamedTuple):
    update: Update
    kind: str  # "real" or "imagined"


class Frames:
    """It plays the moves of the board's episode into the board's agent."""

    def __init__(self, board: Board, moves: Sequence[Move], chosen: State | None) -> None:
        self.board, self.moves, self.chosen = board, moves, chosen
        self._frames: list[Frame] = []
        self._cells: dict[int, Cell] = {}  # as last shown
        self._stale: set[State] = set(board.geometry.states)
        self._made = 0
        self._latest: Applied | None = None
        self._chosen_change: Applied | None = None
        self._earlier_change: list[str] = []

    def one_move(self, count: int) -> Player:
        """A frame before the real move, one for it, one for each imagined move, and one with them all."""
        for earlier in self.moves[: count - 1]:
            self._play(earlier)
        board, move, caption = self.board, self.moves[count - 1], f"move {count:,} of {len(self.moves):,}"
        (state, action), (real, *imagined) = move.pair, move.updates
        self._add(caption, "", f"The agent is at {board.name(state)}, and chooses {board.actions[action]}.")
        self._act(move)
        self._add(caption, "real move", words := f"Real move: {described(board, real)}", move)
        for shown, update in enumerate(imagined, 1):
            self._apply(update, "imagined")
            flashes = self._flashes(imagined[max(shown - FADING, 0) : shown], fading=True)
            status = f"imagined {shown} of {len(imagined)}"
            self._add(caption, status, f"Imagined move: {described(board, update)}", move, flashes)
        summary = planning_summary(board, imagined, "Then")
        self._add(caption, f"{len(imagined)} imagined", f"{words} {summary}", move, self._flashes(imagined))
        return self._player(count, max(6, len(imagined) / 1.2))

    def whole_episode(self) -> Player:
        """A frame for each real move, or for several if there are many."""
        total, stride = len(self.moves), -(-len(self.moves) // MOST_FRAMES)
        imagined = [update for move in self.moves for update in move.updates[1:]]
        words = f"Episode {self.board.episode} takes {counted(total, 'real move')}. "
        words += planning_summary(self.board, imagined, "Between them") if self.moves[0].updates else ""
        self._add(f"move 0 of {total:,}", "", words)
        for first in range(0, total, stride):
            for move in self.moves[first : first + stride]:
                self._play(move)
            flashes = self._flashes(move.updates[1:][-MOST_FLASHES:]) if self._made < total else []
            self._add(f"move {self._made:,} of {total:,}", self.board.actions[move.pair[1]], words, move, flashes)
        return self._player(0, max(8, total / stride / 5))

    def _play(self, move: Move) -> None:
        self._act(move)
        for update in move.updates[1:]:
            self._apply(update, "imagined")

    def _act(self, move: Move) -> None:
        model = self.board.agent.model
        believed = model.predictions.get(move.pair) if move.pair in model.last_tried else None
        self.board.agent.remember(move.pair, move.outcome)
        self._made += 1
        if self._frames and believed != model.predictions[move.pair]:
            self._stale |= self.board.around(move.pair, move.outcome)
        for update in move.updates[:1]:
            self._apply(update, "real")

    def _apply(self, update: Update, kind: str) -> None:
        if self._frames:
            self._latest = Applied(update, kind)
        if update.after != update.before:
            state, action = update.pair
            self.board.agent.values[state][action] = update.after
            self._stale.add(state)
            self._chosen_change = Applied(update, kind) if state == self.chosen else self._chosen_change

    def _flashes(self, updates: Sequence[Update], fading: bool = False) -> list[Mark]:
        """One that changed a value is bold, and so is the latest of a fading trail."""
        marks: list[Mark] = []
        for age, update in enumerate(reversed(updates)):
            strength = 1 if update.after != update.before or (fading and not age) else 0.45
            strength *= 1 - age / (FADING + 1) if fading else 1
            marks[:0] = self.board.arrow(update.pair, max(update.outcomes), "imagined", round(strength, 2))
        return marks

    def _badges(self) -> list[Mark]:
        """Each cell's first place in sweeping's queue."""
        queued, cells = (
            [pair[0] for pair, _ in self._latest.update.front] if self._latest else [],
            self.board.geometry.cells,
        )
        return [
            Mark("badge", "pink", cells[s], text=str(queued.index(s) + 1)) for s in dict.fromkeys(queued) if s in cells
        ]

    def _details(self) -> list[str]:
        board, latest, change = self.board, self._latest, self._chosen_change
        if change:
            lines = cell.formula(board, change.update, f"Last change ({change.kind})")
        elif self.chosen:
            self._earlier_change = self._earlier_change or cell.earlier_formula(board, self.chosen, board.episode - 1)
            lines = self._earlier_change
        else:
            lines = cell.formula(board, latest.update, f"This update ({latest.kind})") if latest else [cell.CHOOSE]
        return lines + cell.queue_lines(board, latest.update if latest else None)

    def _add(
        self, caption: str, status: str, sentence: str, move: Move | None = None, flashes: Sequence[Mark] = ()
    ) -> None:
        board = self.board
        bonuses_grow = board.agent.config.kappa and not len(self._frames) % BONUSES_EVERY
        looks = board.known_cells(board.geometry.states if bonuses_grow else self._stale)
        changes = {index: look for index, look in looks.items() if look != self._cells.get(index)}
        self._cells |= changes
        self._stale = set()

        marks = [*(board.arrow(move.pair, move.outcome, "real") if move else ()), *board.outline(self.chosen)]
        state = self.chosen or (self._latest.update if self._latest else move or self.moves[self._made]).pair[0]
        about = board.name(state), cell.value_rows(board, state), self._details()
        model_marks = [*marks, *flashes, *self._badges()]
        self._frames.append(Frame(caption, status, sentence, self._made, changes, marks, model_marks, *about))

    def _player(self, move: int, rate: float) -> Player:
        board, (first, *later), frames = self.board, self._frames, self._frames
        states = [self.moves[0].pair[0], *(each.outcome.next_state for each in self.moves[: self._made])]
        progress = [frame.made for frame in frames]
        real = board.real_panel(
            states, [f"episode {board.episode}"], marks=[f.real_marks for f in frames], progress=progress
        )
        model = board.model_panel(
            [look for _, look in sorted(first.changes.items())],
            states,
            [frame.status for frame in frames],
            marks=[frame.model_marks for frame in frames],
            changes=[{}, *(frame.changes for frame in later)],
            progress=progress,
            trail=0,
        )
        return picture_player(
            repr((move, board.episode, len(self.moves), hash(tuple(states)))),
            len(later),
            rate,
            [real, model],
            loops=False,
            captions=[frame.caption for frame in frames],
            sentences=[frame.sentence for frame in frames],
            header=cell.header(board),
            titles=[frame.title for frame in frames],
            numbers=[frame.numbers for frame in frames],
            details=[frame.details for frame in frames],
        )
