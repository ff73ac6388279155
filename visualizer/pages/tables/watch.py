"""Watch: the real world beside the world as the model knows it, with the greedy policy's path through each."""

from itertools import zip_longest
from typing import Any

import numpy as np

from core.analysis.tables.geometry import layout_before
from core.analysis.tables.paths import Path, imagined_path, real_path
from core.run import Run
from visualizer.pages.tables import cell
from visualizer.pages.tables.board import Board
from visualizer.pages.tables.drawing import cell_controls, selected
from visualizer.pages.train.returns import learning_curve
from visualizer.pages.watch.planner_controls import switch
from visualizer.views import controls, scene
from visualizer.views.actions import go, jump
from visualizer.views.place import Place
from visualizer.views.playback import picture_player
from visualizer.views.view import Control, View
from visualizer.views.wording import counted, number

NOTES = (
    "This world model is a table. For each action that the agent has tried in each state, it counts what happened.",
    "An action's value, Q, is the discounted reward that the agent expects from it. A cell shows its best action's.",
    "On this page the agent always takes its best action, breaks ties at random, and learns nothing.",
    "Cells are named (row, column), counted from 0 at the top left.",
    "Drawing on a maze forks the run. The agent is not told, so its model is wrong until it tries the changed cell.",
)


def paths(run: Run, episode: int, seed: int) -> tuple[Board, Path, Path]:
    board = Board.after(run, episode)
    real = real_path(run, episode, board.agent, seed)
    return board, real, imagined_path(run, board.agent, real.states[0], seed)


def diverge_at(real: Path, imagined: Path) -> int | None:
    pairs = enumerate(zip(real.states, imagined.states, strict=False))
    return next((step for step, (one, other) in pairs if one != other), None)


def _ending(board: Board, path: Path) -> str:
    steps, earned = counted(path.steps, "step"), f"with a return of {number(path.total_reward)}"
    return {
        "terminal": f"reaches the goal in {steps}" if board.run.task.maze else f"finishes in {steps}, {earned}",
        "limit": f"is still going after {steps}",
        "loop": f"gets stuck at {board.name(path.states[-1])}",
        "untried": f"comes to a move that it has never tried{f', after {steps}' if path.steps else ' at once'}",
    }[path.end]


def outlook(board: Board, real: Path, imagined: Path) -> str:
    parted, layout = diverge_at(real, imagined), layout_before(board.run, board.episode)
    if not board.agent.model.time:
        return f"The model is empty, so the agent can only wander. In the real {board.world} it {_ending(board, real)}."
    if not parted and (real.steps, real.end) == (imagined.steps, imagined.end):
        words = f"Following its best actions, the agent {_ending(board, real)}, just as its model predicts."
        if real.end == "loop":
            return f"{words} Its values are not right yet. While it learns, a wasted move loses value, so it moves on."
        return words + (f" The shortest path takes {layout.shortest_path}." if layout else "")
    words = f"In its model the agent {_ending(board, imagined)}. In reality it {_ending(board, real)}."
    if not parted:
        return words
    if not layout and any(history.switches for history in board.agent.model.histories.values()):
        return f"{words} Moves here are random, so even a perfect model would imagine another path."
    return f"{words} The model is wrong at step {parted}, and learns that only from a real episode."


def records(run: Run, real: Path, imagined: Path) -> list[dict[str, Any]]:
    """As `dreampole rollout --json` has them."""

    def at(path: Path, step: int) -> tuple[Any, Any, Any, Any]:
        if step >= path.steps:
            return None, None, None, None
        _, reward, state, terminal = path.outcomes[step]
        return path.actions[step], run.task.observe(np.array(state, float)).tolist(), terminal, reward

    listed = []
    for step in range(max(real.steps, imagined.steps)):
        record = dict(zip(("action", "real", "terminated", "reward"), at(real, step), strict=True))
        action, state, terminal, reward = at(imagined, step)
        risk = None if terminal is None else float(terminal)
        listed.append(
            record
            | {"imagined": state, "terminal_probability": risk, "imagined_action": action, "imagined_reward": reward}
        )
    return listed


def rows(board: Board, real: Path, imagined: Path) -> list[list[Any]]:
    """A header, and then each step's state, the action about to be taken, and the reward that led there."""

    def columns(path: Path) -> list[list[Any]]:
        actions, rewards = [board.actions[action] for action in path.actions], [each.reward for each in path.outcomes]
        return [list(map(board.name, path.states)), actions, [None, *rewards]]

    header = ["step", "real_state", "action", "reward", "imagined_state", "imagined_action", "imagined_reward"]
    return [header, *([step, *row] for step, row in enumerate(zip_longest(*columns(real), *columns(imagined))))]


def curve_control(run: Run) -> Control:
    return Control(
        "curve", "hidden", "Go to an episode", lambda at, _: jump(moment=controls.nearest_episode(run, at[0]))
    )


def watch(run: Run, moment: int, place: Place) -> View:
    episode = run.phases[moment].episode
    if not (run.task.gym_id or run.acts):
        return View("blank", sentence="This run has no real episode yet.")
    board, real, imagined = paths(run, episode, place.seed)
    chosen, steps, parted = selected(board, place), max(real.steps, imagined.steps), diverge_at(real, imagined)

    def panel_details(path: Path) -> dict[str, Any]:
        last = {"terminal": "the end", "limit": "stopped", "loop": "stuck", "untried": "never tried"}[path.end]
        status = [*(board.actions[action] for action in path.actions), last]
        return {
            "status": status,
            "progress": list(range(path.steps + 1)),
            "marks": [board.outline(chosen)],
            "trail": path.steps,
        }

    panels = [
        board.real_panel(real.states, **panel_details(real)),
        board.model_panel(board.still_cells(), imagined.states, path_role="imagined", **panel_details(imagined)),
    ]
    shown = [chosen] if chosen else real.states[: -1 if real.end == "terminal" else None]
    details = cell.earlier_formula(board, chosen, episode) if chosen else [cell.CHOOSE]
    player = picture_player(
        repr((run.spec.seed, episode, place.seed, real.states, imagined.states)),
        steps,
        max(12, steps / 6),
        panels,
        marks=[(parted, "they diverge", "danger")] if parted else [],
        parts_at=parted,
        sentences=[outlook(board, real, imagined)],
        header=cell.header(board),
        titles=[board.name(state) for state in shown],
        numbers=[cell.value_rows(board, state) for state in shown],
        details=[details],
    )
    if not board.geometry.is_map:  # tiles say little, so the environment's own pictures take their place
        player.shot = scene.shot(
            run.task, {}, place.seed, real.actions, run.task.observe(np.array(real.states[-1], float))
        )
    later = moment + 1 if moment < len(run.phases) - 1 else None
    toolbar = [
        controls.button(
            "episode", "Learn for one more episode", go(moment=later), "e", weight="primary", disabled=not later
        ),
        controls.episode_slider(run, moment),
        *([] if run.task.maze else [controls.another_start(place.seed)]),
        switch(False),
        *cell_controls(board, place),
        curve_control(run),
    ]
    recorded = f"{run.task.caveat}, so the real side is a recorded episode, in which the agent also explored."
    return View(
        "grid",
        toolbars=[toolbar],
        player=player,
        plots=[learning_curve(run, episode)],
        caveats=[] if run.task.gym_id else [recorded],
        notes=NOTES,
        data=lambda: rows(board, real, imagined),
        facts={
            "real_steps": str(real.steps),
            "imagined_steps": str(imagined.steps),
            "episode": str(episode),
            "shortest": str(layout.shortest_path if (layout := layout_before(run, episode + 1)) else ""),
            "setup": "best actions",
        },
    )
