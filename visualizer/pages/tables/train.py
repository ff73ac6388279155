"""Train: one real move at a time, each followed by its imagined ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from core.algorithms.recorded_tables import agent_after, changed_values, real_steps
from core.analysis.tables.moves import Move, moves_of
from core.errors import InputError
from core.run import Run
from visualizer.pages.tables import watch
from visualizer.pages.tables.board import Board
from visualizer.pages.tables.drawing import cell_controls, selected
from visualizer.pages.tables.frames import Frames
from visualizer.pages.tables.narration import changed
from visualizer.pages.train.code import listings
from visualizer.pages.train.page import episode_strip, other_controls
from visualizer.pages.train.returns import learning_curve, outcomes
from visualizer.views.actions import Action, Command
from visualizer.views.controls import BACKWARD, FORWARD, button
from visualizer.views.diagram import Listing, Schedule
from visualizer.views.place import Place
from visualizer.views.playback import Player, now, picture_player
from visualizer.views.view import Control, View
from visualizer.views.wording import counted, number

NOTES = (
    "A blue arrow is a real move, and an orange dashed one is imagined. It is bold if it changed a value.",
    "In the formula, α is step_size, γ is discount, r is the reward, and max Q′ is the best value in the next state. "
    "After a move that ends the episode, max Q′ is 0. An expected update weights each outcome by its chance, p.",
    *watch.NOTES[:2],
    *watch.NOTES[3:],
)
SWEEPING = "A numbered dot marks a cell's place in the queue. An action's priority is how wrong its value is."
BONUS = "The bonus is kappa times the square root of the real steps since an action was last tried."
ACTING = ("DynaQ.learn", "q_update")


def to_move(moment: int, move: int | None) -> Action:
    return Action({"moment": moment, "move": move, "step": 0}, Command.PLAY)


def main_controls(run: Run, episode: int, move: int | None, player: Player, presenting: bool) -> list[Control]:
    lengths, grid = [0, *run.lengths], player.panels[0].grid
    assert grid

    def onward(_: Any, step: int) -> Action:
        made = now(grid.progress, step) if move is None else move
        if made >= lengths[episode] and episode < len(run.acts):
            return to_move(episode + 1, 1)
        return to_move(episode, min(made + 1, lengths[episode]))

    back = to_move(episode, move - 1) if move and move > 1 else to_move(episode - 1, lengths[episode - 1] or None)
    keys = (*FORWARD, "space") if presenting else FORWARD
    at_the_end = episode == len(run.acts) and move == (lengths[episode] or None)
    controls = [
        button("previous", "Previous", back, *BACKWARD, disabled=not episode),
        Control("next", "button", "Next move", onward, keys, weight="primary", disabled=at_the_end),
        episode_strip(run, episode, _schedule(run, episode)),
    ]
    if episode:
        controls.append(button("whole", "Whole episode", to_move(episode, None), "o", value=move is None))
        last = to_move(episode, lengths[episode])
        controls.append(button("last-move", "Last move", last, "m", disabled=move == lengths[episode]))
    return controls


def _schedule(run: Run, episode: int) -> Schedule:
    settings = run.spec.stage(episode).settings
    words = f"Imagines {'up to ' * settings.sweeping}n = {settings.n} moves after each real one"
    return Schedule(len(run.acts), 0, [], "", words if settings.n else "There is no planning (n = 0)")


def _still(board: Board, place: Place, sentence: str) -> Player:
    marks = [board.outline(selected(board, place))]
    start = [state for state, kind in board.geometry.terrain.items() if kind == "start"]
    known = board.still_cells()
    panels = [board.real_panel(start, [""], marks=marks, progress=[0]), board.model_panel(known, [], [""], marks=marks)]
    return picture_player("", 0, 1, panels, sentences=[sentence])


def _moves(run: Run, episode: int, board: Board) -> tuple[Sequence[Move], list[str]]:
    """If its updates cannot be worked out again, only its real moves, over the values that it ended with."""
    try:
        return moves_of(run, episode), []
    except InputError as error:
        act = run.acts[episode - 1]
        board.agent.values.update(changed_values(act, board.agent.actions))
        moves = [Move(pair, outcome, ()) for pair, outcome in real_steps(run.task, act.real)]
        return moves, [f"{str(error).rstrip('.')}. These are the values at the end of the episode."]


def _code(run: Run, moment: int, acting: bool | None) -> list[Listing]:
    """`DynaQ.learn`, lit for the real step or for planning or with None for both, and then what those lines call."""
    phase = run.phases[moment]
    functions = [name for name in phase.functions if not acting or name.endswith(ACTING)]
    found = listings(replace(phase, functions=functions), run.spec.parts, in_dyna=False)
    for index, (file, lines) in enumerate(found):
        if (planning := next((at for at, text, _ in lines if "# (f)" in text), 0)) and acting is not None:
            found[index] = Listing(file, [(at, text, (at < planning) == acting) for at, text, _ in lines])
    return found


def _update_rows(board: Board, moves: Sequence[Move], first: int) -> list[list[Any]]:
    rows: list[list[Any]] = [["move", "update", "state", "action", "value_before", "value_after"]]
    for count, move in enumerate(moves, first):
        for index, ((state, action), before, after, *_) in enumerate(move.updates):
            rows.append(
                [count, "imagined" if index else "real", board.name(state), board.actions[action], before, after]
            )
    return rows


def _episode(run: Run, episode: int, place: Place) -> tuple[Board, int | None, View]:
    """Its board, the move that is shown if it is only one, and the picture."""
    board = Board(run, episode, agent_after(run, episode - 1))
    moves, caveats = _moves(run, episode, board)
    move = min(place.move, len(moves)) if place.move and not caveats else None
    frames, done = Frames(board, moves, selected(board, place)), moves[:move]
    player = frames.one_move(move) if move else frames.whole_episode()

    updates, before, config = (
        [u for each in done for u in each.updates[1:]],
        run.tallies[episode - 1],
        board.agent.config,
    )
    real = before.real_steps + len(done)
    imagined = before.imagined_steps + len(updates) if move else run.tallies[episode].imagined_steps
    when = f"By the end of this {'move' if move else 'episode'}"
    view = View(
        "grid",
        player=player,
        code=_code(run, episode, acting=True if move else None) if place.code else (),
        later_code=(2, _code(run, episode, acting=False)) if place.code and move and config.n else None,
        counts=[(when, f"{counted(real, 'real move')}, {imagined:,} imagined")],
        caveats=caveats,
        data=lambda: _update_rows(board, done[-1:] if move else done, move or 1),
        facts={
            "n": str(config.n),
            "moves": f"{len(moves):,}",
            "first_moves": f"{run.lengths[0]:,}",
            "imagined_moves": f"{len(updates):,}",
            "changed": f"{changed(updates):,}",
            "valued_cells": str(sum(max(row) != config.initial_value for row in board.agent.values.values())),
            "setup": f"move {move}" if move else "",
        },
    )
    return board, move, view


def train(run: Run, moment: int, place: Place, training: bool, autoplay: bool) -> View:
    """Each phase is one episode, so a moment is also the number of an episode."""
    awaited = training and (place.moment or 0) > moment  # as just after a stroke
    if moment and not awaited:
        board, move, view = _episode(run, moment, place)
    else:
        board, move = Board.after(run, moment), None
        empty = f"The model is empty, and every value is {number(board.agent.config.initial_value)}. Press Next move."
        player = _still(board, place, f"The agent is about to play episode {moment + 1}…" if awaited else empty)
        view = View("grid", player=player, code=_code(run, 0, None) if place.code else ())
    assert view.player
    others = [c for c in other_controls(run, moment, place, training, autoplay) if c.id not in ("round", "fit")]
    return replace(
        view,
        toolbars=[main_controls(run, moment, move, view.player, place.present), others + cell_controls(board, place)],
        plots=[learning_curve(run, moment)],
        outcomes=outcomes(run),
        notes=[*NOTES, *[SWEEPING] * board.agent.config.sweeping, *[BONUS] * bool(board.agent.config.kappa)],
        advance="next" if autoplay else "",
    )
