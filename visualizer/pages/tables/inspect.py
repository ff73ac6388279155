"""Inspect: where a table's model is wrong, and how much experience stands behind each cell."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from core.analysis.tables.errors import Truth, distance, surprises, truth_of
from core.rl.tabular import Pair, State
from core.run import Run
from visualizer.pages.tables import cell, watch
from visualizer.pages.tables.board import Board
from visualizer.pages.tables.drawing import cell_controls, selected
from visualizer.views import controls
from visualizer.views.grid import Cell, Mark
from visualizer.views.place import Place
from visualizer.views.playback import Panel, picture_player
from visualizer.views.plot import Plot, Series
from visualizer.views.theme import Role
from visualizer.views.view import View
from visualizer.views.wording import counted, percent

NOTES = (
    "An action's error is the share of its chance that the model puts on the wrong outcomes. This is called the total "
    "variation distance. A cell shows the largest error of the actions that have been tried there.",
    "Only this page sees the true outcomes. The agent finds a mistake only by making that move in the real world.",
    *watch.NOTES[3:],
)
NO_TRUTH = "This environment has no table of its true outcomes, so its model can be judged only by its surprises."
CHOOSE = "Click a cell of the model to see where its moves lead."
TITLES = {"wrong": "Where it is wrong", "tries": "What it has tried"}


def surprise_plot(run: Run, episode: int) -> Plot:
    new, unexpected = surprises(run)
    episodes = np.arange(len(new)) + 1
    named: list[tuple[str, Role, np.ndarray]] = [
        ("never tried", "neutral", np.array(new)),
        ("not expected", "danger", np.array(unexpected)),
    ]
    series = [Series(name, "points", role, episodes[counts > 0], counts[counts > 0]) for name, role, counts in named]
    ranges = (0, len(new) + 1), (0.8, 1.3 * max([*new, *unexpected, 10]))
    title = "Moves that taught the model"
    return Plot(
        title, "real episode", "moves", series, *ranges, log_y=True, cursor=episode, click="curve", name="surprise"
    )


def errors_of(board: Board, truth: Truth) -> dict[Pair, float]:
    """A cell that has become a wall or the goal can no longer be stood in, so its own actions are left out."""
    model, terrain = board.agent.model, board.geometry.terrain
    reachable = (pair for pair in model.last_tried if terrain.get(pair[0]) not in ("wall", "goal"))
    return {pair: distance(model.predictions[pair], truth(pair)) for pair in reachable}


def error_sentence(board: Board, errors: dict[Pair, float]) -> str:
    wrong, known = [pair for pair, error in errors.items() if error], counted(len(errors), "move")
    if not wrong:
        return f"The model is right about all the {known} that it knows. It knows nothing about the others."
    state, action = worst = max(wrong, key=errors.__getitem__)
    name = f"{board.actions[action]} from {board.name(state)}"
    if board.run.task.maze:
        waited = counted(board.agent.model.time - board.agent.model.last_tried[worst], "real step")
        return f"The model is wrong about {len(wrong)} of the {known} that it knows. It last tried {name} {waited} ago."
    tries = counted(board.agent.model.histories[worst].counts.total(), "time")
    mean = percent(sum(errors.values()) / len(errors))
    return (
        f"On average the model puts {mean} of a move's chance on the wrong outcomes. "
        f"It is worst for {name}, which has been tried {tries}."
    )


def _shaded(board: Board, shades: Mapping[State, tuple[float, str]]) -> list[Cell]:
    """The model's cells, with another shade and number in place of their values."""
    cells = []
    for state, known in zip(board.geometry.states, board.still_cells(), strict=True):
        shade, text = shades.get(state, (0, ""))
        cells.append(
            Cell("open", "", round(0.6 * shade, 2), text, edges=known.edges) if known.kind == "open" else known
        )
    return cells


def wrong_panels(board: Board, truth: Truth, errors: Mapping[Pair, float], outline: list[Mark]) -> list[Panel]:
    """In a maze a move is simply right or wrong, so each wrong one is drawn as it is and as the model has it."""
    worst: dict[State, float] = {}
    for (state, _), error in errors.items():
        worst[state] = max(error, worst.get(state, 0))
    in_a_maze, predictions = bool(board.run.task.maze), board.agent.model.predictions
    cells = _shaded(board, {state: (e, "" if in_a_maze else percent(e)) for state, e in worst.items() if e})
    wrong = [pair for pair, error in errors.items() if error and in_a_maze]
    really = [mark for pair in wrong for mark in board.arrow(pair, max(truth(pair)), "real")]
    believed = [mark for pair in wrong for mark in board.arrow(pair, max(predictions[pair]), "imagined")]
    model = board.model_panel(cells, [], [""], marks=[believed + outline], shade_role="danger")
    model.note = "Red: the model is wrong about a move from here."
    return [board.real_panel([], [""], marks=[really + outline]), model]


def tries_panels(board: Board, tries: Mapping[Pair, int], outline: list[Mark]) -> list[Panel]:
    visits = Counter[State]()
    for (state, _), count in tries.items():
        visits[state] += count
    most = math.log1p(max(visits.values(), default=1))
    cells = _shaded(board, {state: (math.log1p(count) / most, f"{count:,}") for state, count in visits.items()})
    model = board.model_panel(cells, [], [""], marks=[outline], shade_role="real")
    model.note = "Blue: how many real moves began here."
    return [board.real_panel([], [""], marks=[outline]), model]


def tries_sentence(board: Board, tries: Mapping[Pair, int]) -> str:
    untried = len(board.actions) * len({state for state, _ in tries}) - len(tries)
    return (
        f"The agent has tried {counted(len(tries), 'different move')}. "
        f"In the states that it has visited, that leaves {untried:,} untried."
    )


def inspect(run: Run, moment: int, place: Place) -> View:
    board = Board.after(run, moment)
    model, chosen = board.agent.model, selected(board, place)
    tries = {pair: model.histories[pair].counts.total() for pair in model.last_tried}
    truth = truth_of(run, moment, model)
    errors = errors_of(board, truth) if truth else {}
    if truth and place.view != "tries":
        view, sentence = "wrong", error_sentence(board, errors)
        panels = wrong_panels(board, truth, errors, board.outline(chosen))
    else:
        view, sentence = "tries", tries_sentence(board, tries)
        panels = tries_panels(board, tries, board.outline(chosen))

    def row(state: State, action: int) -> list[str]:
        outcomes = [board.predictions(state).get(action, []), *([truth((state, action))] if truth else [])]
        places = [cell.leads_to(board, state, each) for each in outcomes]
        return [board.actions[action], f"{tries.get((state, action), 0):,}", *places]

    header = ["", "tries", "model", *["truth"] * bool(truth)]
    player = picture_player(
        "", 0, 1, panels, sentences=[sentence if tries else "The model is empty."], details=[[CHOOSE]]
    )
    if state := chosen or (max(errors, key=errors.__getitem__)[0] if errors else None):
        rows = [row(state, action) for action in range(min(len(board.actions), cell.MOST_ACTIONS))]
        player = replace(player, header=header, titles=[board.name(state)], numbers=[rows])

    def data() -> list[list[Any]]:
        listed = ([board.name(pair[0]), *row(*pair), errors.get(pair)] for pair in sorted(tries))
        return [["state", "action", *header[1:], "error"], *listed]

    tabs = controls.choice("view", "View", view, TITLES, "v", *controls.FORWARD, *controls.BACKWARD)
    toolbar = [*[tabs] * bool(truth), controls.episode_slider(run, moment), watch.curve_control(run)]
    return View(
        "grid",
        toolbars=[toolbar + cell_controls(board, place)],
        player=player,
        plots=[surprise_plot(run, moment)],
        notes=NOTES if truth else [NO_TRUTH],
        data=data,
        facts={"wrong": str(sum(map(bool, errors.values()))), "known": str(len(errors or tries))},
    )
