"""The controls of the tree search."""

from collections.abc import Sequence
from typing import Any

from core.analysis.search.searching import CachedSearch
from core.run import Run
from visualizer.pages.search.scenes import Frame
from visualizer.pages.watch.planner_controls import methods, switch
from visualizer.views.actions import Action, Command, go
from visualizer.views.controls import another_start, button, choice, episode_slider
from visualizer.views.place import Place
from visualizer.views.playback import now
from visualizer.views.view import Control, Option

SIMULATIONS, EXPLORATIONS = (4, 8, 16, 48, 100, 200), (0, 0.5, 1.25, 2.5, 5, 20)
ZOOMS = (
    Option("episode", "Episode", "See the finished tree at each real step."),
    Option("tree", "One tree", "Watch the tree of this step grow."),
    Option("simulation", "One simulation", "Step through select, expand, evaluate and back up."),
)


def toolbars(run: Run, moment: int, place: Place, search: CachedSearch, frames: Sequence[Frame]) -> list[list[Control]]:
    def menu(name: str, label: str, key: str, usual: Sequence[float]) -> Control:
        options = {f"{value:g}": f"{value:g}" for value in sorted({*usual, getattr(search, name)})}
        return choice(name, label, f"{getattr(search, name):g}", options, key, kind="menu", also={"node": None})

    def toggle(name: str, label: str, key: str, hint: str) -> Control:
        on = bool(getattr(search, name))
        return button(name, label, Action({name: not on, "node": None}), key, hint=hint, value=on)

    return [
        [switch(True), *methods(run, True), episode_slider(run, moment), another_start(place.seed)],
        [
            *_moves(place, search.simulations, frames),
            menu("simulations", "Simulations", "c", SIMULATIONS),
            menu("exploration", "Exploration", "e", EXPLORATIONS),
            toggle("prior", "Prior", "i", "Let the policy say which actions to try first."),
            toggle(
                "critic", "Critic", "k", "Evaluate each leaf by the critic, and not by a rollout of random actions."
            ),
        ],
    ]


def _moves(place: Place, simulations: int, frames: Sequence[Frame]) -> list[Control]:
    """Each keeps to the real step and the simulation that are in view."""
    zoom = "episode" if place.decision is None else "tree" if place.simulation is None else "simulation"
    count = min(place.simulation or simulations, simulations)

    def decision(step: int) -> int:
        return min(step, len(frames) - 2) if place.decision is None else place.decision

    def to_zoom(chosen: Any, step: int) -> Action:
        if chosen == "episode":
            return go(decision=None, simulation=None, node=None, step=decision(step))
        if chosen == "tree":
            return Action({"decision": decision(step), "simulation": None, "node": None, "step": 0}, Command.PLAY)
        # The first few simulations have hardly any choices to make.
        at = count if zoom == "simulation" else step if zoom == "tree" and step else max(simulations // 3, 1)
        return go(decision=decision(step), simulation=at, node=None, step=0)

    def to_node(node: int, step: int) -> Action:
        grown = step if zoom == "tree" else count
        return go(decision=decision(step), simulation=None, node=None if node == place.node else node, step=grown)

    def click(point: Any, step: int) -> Action:
        frame = now(frames, step)
        return to_node(frame.layout.nearest(point, frame.tree), step)

    def next_node(_: Any, step: int) -> Action:
        grown = now(frames, step).tree.visits.nonzero()[0].tolist()
        return to_node(next((node for node in grown if node > (place.node or 0)), 0), step)

    controls = [
        Control("zoom", "tabs", "How closely to look", to_zoom, ["g"], value=zoom, options=ZOOMS),
        Control("node", "hidden", "Choose a node", click),
        Control("next-node", "button", "Choose the next node", next_node, ["o"], weight="spare"),
    ]
    following = button("simulation", "Next simulation", go(simulation=count % simulations + 1, step=0), "m")
    return controls + [following] * (zoom == "simulation")
