"""The tree at three speeds: one for each real step, one tree growing, and one simulation stage by stage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from core.analysis.search.searching import CachedSearch
from core.analysis.search.trees import Choice, Decision, Growth, Snapshot
from core.rl.rollout import Episodes
from core.run import Run
from visualizer.pages.search import worlds
from visualizer.views.playback import Panel, Player
from visualizer.views.tree import Layout
from visualizer.views.wording import counted, number, percent

HEADER = ("", "visits", "prior", "value", "bonus", "sum")
KEY = "Thick: many visits. Orange: high value. Red: an ending."
MOST_ROWS, MOST_NAMED = 6, 4


class Frame(NamedTuple):
    """All that follows the player's step."""

    layout: Layout
    tree: Snapshot
    path: Sequence[int]  # outlined
    node: int | None  # marked, and drawn beside the tree
    status: str
    sentence: str
    choice: Choice  # in the table
    where: str  # that choice is made
    action: int | None = None  # which it picks


@dataclass(frozen=True)
class Scenes:
    run: Run
    moment: int
    search: CachedSearch
    names: Sequence[str]  # of the actions

    def episode(self, real: Episodes, decisions: Sequence[Decision], outcome: str) -> tuple[Player, list[Frame]]:
        deepest, frames = max(int(decision.tree.depths.max()) for decision in decisions), []
        for action, tree, _ in decisions:
            share = f"{tree.choice.visits[action]} of the {counted(self.search.simulations, 'simulation')}"
            said = f"{share} began with “{self.names[action]}”. No action has more, so the search chooses it. {outcome}"
            frames.append(Frame(Layout.of(tree, deepest), tree, (), None, "", said.strip(), tree.choice, "now", action))
        frames.append(frames[-1]._replace(sentence=outcome, status="the last tree"))
        return self._player(worlds.real_episode(self.run, self.moment, real, self.search.unfinished), frames), frames

    def growing(self, growth: Growth, chosen: int | None) -> tuple[Player, list[Frame]]:
        layout, first, total = Layout.of(growth.trees[-1]), growth.trees[0], len(growth.simulations)
        said = f"The tree starts from the real state. {self._evaluation(growth, 0)}"
        frames = [Frame(layout, first, (), 0, "", said, first.choice, "now")]
        for count, (tree, (path, _, expanded)) in enumerate(zip(growth.trees[1:], growth.simulations, strict=True), 1):
            said = (
                f"Simulation {count} {'adds a node' if expanded else 'reaches an ending'} {self._place(growth, path)}."
            )
            if count == total:
                visits = tree.choice.visits
                said += f" The search is over, and its most visited action has {max(visits)} of the {total} visits."
            if chosen is not None and tree.visits[chosen]:
                path, said = growth.path_to(chosen), self._about(growth, tree, chosen)
            frames.append(Frame(layout, tree, path, path[-1], "", said, tree.choice, "now"))
        captions = [f"simulation {count} of {total}" for count in range(total + 1)]
        return self._in_the_model(growth, frames, captions, max(total / 6, 4))

    def simulation(self, growth: Growth, count: int) -> tuple[Player, list[Frame]]:
        (path, choices, expanded), (before, after) = growth.simulations[count - 1], growth.trees[count - 1 : count + 1]
        layout, leaf, frames = Layout.of(growth.trees[-1]), path[-1], []
        for depth, choice in enumerate(choices):
            action, where = growth.actions[path[depth + 1]], f"{depth} ahead" if depth else "now"
            value, bonus = choice.options[action]
            said = f"Select. “{self.names[action].capitalize()}” has the highest sum of value and bonus: "
            said += f"{value:z.2f} + {bonus:.2f}. " + ("" if choice.visits[action] else "It has not been tried here.")
            shown = path[: depth + 1 + bool(choice.visits[action])]
            frames.append(Frame(layout, before, shown, path[depth], "select", said.strip(), choice, where, action))

        node, last = growth.nodes[leaf], frames[-1]._replace(path=path, node=leaf)
        predicted = f"a reward of {number(node.reward)} and a terminal probability of {percent(node.terminal)}"
        expansion = f"Expand. The model imagines that action. It predicts a new state, with {predicted}."
        expansion = expansion if expanded else "Expand. Nothing is imagined beyond this node, so none is added."
        backing = (
            "Back up. Each branch of the path gets one more visit, and its value is the mean of its visits' returns."
        )
        frames += [
            last._replace(status="expand", sentence=expansion),
            last._replace(status="evaluate", sentence=f"Evaluate. {self._evaluation(growth, leaf)}"),
            Frame(layout, after, path, leaf, "back up", backing, after.choice, "now", growth.actions[path[1]]),
        ]
        captions = [f"{frame.status}, simulation {count}" for frame in frames]
        player, _ = self._in_the_model(growth, frames, captions, 1)
        return replace(player, loops=False), frames

    def _evaluation(self, growth: Growth, node: int) -> str:
        judge = "The critic values" if self.search.critic else "A rollout of random actions values"
        judge = "The table values" if self.search.critic and not self.run.has("agent") else judge
        return f"{judge} this state at {number(growth.nodes[node].value)}."

    def _place(self, growth: Growth, path: Sequence[int]) -> str:
        actions = [self.names[growth.actions[node]] for node in path[1:]]
        listed = ", ".join(actions[:MOST_NAMED]) + "…" * (len(actions) > MOST_NAMED)
        return f"{counted(len(actions), 'step')} ahead ({listed})"

    def _about(self, growth: Growth, tree: Snapshot, node: int) -> str:
        if not node:
            return f"This is the root, which is the real state. {self._evaluation(growth, 0)}"
        return (
            f"The chosen node is {self._place(growth, growth.path_to(node))}, "
            f"and has {counted(int(tree.visits[node]), 'visit')}. "
            f"Its terminal probability is {percent(growth.nodes[node].terminal)}. {self._evaluation(growth, node)}"
        )

    def _in_the_model(
        self, growth: Growth, frames: list[Frame], captions: Sequence[str], rate: float
    ) -> tuple[Player, list[Frame]]:
        beside = worlds.imagined_nodes(self.run, self.moment, growth, [frame.node or 0 for frame in frames])
        return self._player(beside, frames, captions=captions, steps=len(frames) - 1, steps_per_second=rate), frames

    def _player(self, beside: Player, frames: Sequence[Frame], **details: Any) -> Player:
        total, exploration = self.search.simulations, self.search.exploration
        shapes = [frame.layout.shapes(frame.tree, total, frame.path, frame.node) for frame in frames]
        chart = frames[0].layout.chart(shapes, [frame.status for frame in frames])
        tree = Panel("Search tree", "imagined", [(beside.panels[0].followed, False)], chart=chart, note=KEY)
        rule = "A value runs from 0 to 1, the tree's lowest and highest."
        return replace(
            beside,
            panels=[*beside.panels, tree],
            sentences=[frame.sentence for frame in frames],
            header=HEADER,
            titles=[frame.where for frame in frames],
            numbers=[self._rows(frame.choice, frame.action) for frame in frames],
            details=[
                [rule, f"bonus = {exploration:g} × prior × √{frame.choice.total} ÷ (1 + visits)"] for frame in frames
            ],
            **details,
        )

    def _rows(self, choice: Choice, picked: int | None) -> list[list[str]]:
        """Of many actions, the one that is picked and the most visited."""
        ranks = np.lexsort((choice.priors, choice.visits, np.arange(len(choice.visits)) == picked))
        return [
            [
                "▸ " * (action == picked) + self.names[action],
                str(choice.visits[action]),
                *(
                    f"{figure:z.2f}"
                    for figure in (choice.priors[action], *choice.options[action], sum(choice.options[action]))
                ),
            ]
            for action in sorted(ranks[-MOST_ROWS:].tolist())
        ]
