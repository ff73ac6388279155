"""What stands beside the tree: the real episode, or the state that a node imagines. Each kind of run draws its own."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from core.algorithms.recorded_tables import has_tables
from core.analysis.pixels.latent_run import Latent
from core.analysis.search.trees import Growth
from core.rl.rollout import Episodes
from core.rl.tabular import Outcome
from core.run import Run
from visualizer.pages.pixels import panels
from visualizer.pages.tables.board import Board
from visualizer.views import scene
from visualizer.views.grid import Mark
from visualizer.views.playback import Player, picture_player


def action_names(run: Run, moment: int) -> Sequence[str]:
    return Board.after(run, run.phases[moment].episode).actions if has_tables(run) else run.task.actions


def real_episode(run: Run, moment: int, real: Episodes, unfinished: bool) -> Player:
    task, names = run.task, action_names(run, moment)
    last = "planning…" if unfinished else "the end" if real.terminal[-1, 0] else "stopped"
    status = [*(names[action] for action in real.actions[:, 0].tolist()), last]
    if has_tables(run):
        board, states = Board.after(run, run.phases[moment].episode), list(map(task.state_of, real.states[:, 0]))
        panel = board.real_panel(states, status, progress=list(range(len(states))), trail=real.steps)
        return picture_player("", real.steps, 6, [panel])
    if task.channels:
        panel = panels.real_panel(Latent.at(run, moment).decode(real.states[:, 0]), status, "Real, decoded")
        return picture_player("", real.steps, task.steps_per_second, [panel])
    physics = run.stage_at(moment).physics
    return scene.player(task, physics, "", {"real": real}, [scene.real_panel()], unfinished=unfinished)


def imagined_nodes(run: Run, moment: int, growth: Growth, shown: Sequence[int]) -> Player:
    """A frame for each of the nodes `shown`."""
    task, states = run.task, np.array([growth.nodes[node].state for node in shown])
    status = [f"{depth} ahead" if depth else "now" for depth in growth.trees[0].depths[list(shown)].tolist()]
    if has_tables(run):
        board = Board.after(run, run.phases[moment].episode)
        cells = [task.state_of(node.state) for node in growth.nodes]

        def arrows(node: int) -> list[Mark]:
            moves = (((cells[a], growth.actions[b]), cells[b]) for a, b in pairwise(growth.path_to(node)))
            return [mark for pair, to in moves for mark in board.arrow(pair, Outcome(1, 0, to, False), "imagined")]

        marks = [
            arrows(node) + board.outline(cells[node] if cells[node] in board.geometry.cells else None) for node in shown
        ]
        panel = board.model_panel(board.still_cells(), cells[:1], status, progress=[0], marks=marks)
        return picture_player("", 0, 1, [replace(panel, note="")])
    if task.channels:
        return picture_player("", 0, 1, [panels.decoded_panel(Latent.at(run, moment).decode(states), "Dream", status)])
    player = scene.poses(
        task, run.stage_at(moment).physics, "Imagined over real", growth.nodes[0].state[None], states, ()
    )
    player.tracks["imagined"].status = status
    return player
