"""A search tree as plain numbers: as it ends up, and after each of its simulations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...rl.extensions.mcts import MCTS, Node, Option, Tree
from ...rl.rollout import ENDS_ABOVE, Array


class Choice(NamedTuple):
    """The selection rule's numbers at one node, for each action."""

    visits: Sequence[int]
    priors: Sequence[float]
    options: Sequence[Option]
    total: int  # the node's own visits

    @staticmethod
    def at(node: Node, tree: Tree, exploration: float) -> Choice:
        visits = [node.children[action].visits if action in node.children else 0 for action in range(len(node.priors))]
        return Choice(visits, node.priors, tree.options(node, exploration), node.visits)


@dataclass(frozen=True)
class Snapshot:
    """Each node of the finished tree has a place here, after its parent. Those yet to come have no visits."""

    parents: Array
    depths: Array
    ended: Array
    visits: Array
    values: Array  # from 0 to 1, as the selection rule scales them
    choice: Choice  # at the root


class Decision(NamedTuple):
    action: int
    tree: Snapshot
    cost: int  # imagined steps


class Simulation(NamedTuple):
    path: Sequence[int]  # of nodes, from the root
    choices: Sequence[Choice]  # the one that led to each later node of the path
    expanded: bool  # or else its path came to a node where nothing follows


@dataclass(frozen=True)
class Growth:
    nodes: Sequence[Node]
    actions: Sequence[int]  # that leads to each
    trees: Sequence[Snapshot]  # before the first simulation, and after each
    simulations: Sequence[Simulation]

    def path_to(self, node: int) -> list[int]:
        path = [node]
        while path[0]:
            path.insert(0, int(self.trees[0].parents[path[0]]))
        return path


def in_order(root: Node) -> tuple[list[Node], list[int], list[int], list[int]]:
    """Depth first: the nodes, and each one's action, parent and depth."""
    found: list[tuple[Node, int, int, int]] = []
    waiting = [(root, 0, 0, 0)]
    while waiting:
        node, _, _, depth = entry = waiting.pop()
        waiting += [(node.children[action], action, len(found), depth + 1) for action in sorted(node.children)[::-1]]
        found.append(entry)
    nodes, actions, parents, depths = map(list, zip(*found, strict=True))
    return nodes, actions, parents, depths


def _scaled(values: Array, low: float, high: float) -> Array:
    return np.asarray(np.clip((values - low) / (high - low or 1), 0, 1), np.float16)


def snapshot(tree: Tree, exploration: float) -> Snapshot:
    nodes, _, parents, depths = in_order(tree.root)
    ended, visits, values = np.array([(node.terminal > ENDS_ABOVE, node.visits, node.q) for node in nodes]).T
    shape = np.array(parents, np.int16), np.array(depths, np.int16), ended > 0
    choice = Choice.at(tree.root, tree, exploration)
    return Snapshot(*shape, visits.astype(np.int16), _scaled(values, tree.low, tree.high), choice)


def growth(search: MCTS, state: Array, seed: int, t: int) -> Growth:
    """What `search.grow` does, with a look at the tree between its simulations."""
    rng, exploration = np.random.default_rng([seed, t]), search.exploration
    (tree,) = search.plant(state[None], rng)

    def look(path: list[Node]) -> tuple[dict[Node, tuple[int, float]], float, float, Choice]:
        changed = {node: (node.visits, node.q) for node in path}
        return changed, tree.low, tree.high, Choice.at(tree.root, tree, exploration)

    looks, made = [look([tree.root])], []
    for _ in range(search.simulations):
        selected, action = tree.select(exploration, search.deepest)
        choices = [Choice.at(node, tree, exploration) for node in (selected[:-1] if action is None else selected)]
        (path,) = search.simulate([tree], rng)
        looks.append(look(path))
        made.append((path, (choices, action is not None)))

    (nodes, actions, _, _), last = in_order(tree.root), snapshot(tree, exploration)
    index, totals, trees = {node: at for at, node in enumerate(nodes)}, np.zeros((len(nodes), 2)), []
    for changed, low, high, choice in looks:
        totals[[index[node] for node in changed]] = list(changed.values())
        visits, values = totals[:, 0].astype(np.int16), _scaled(totals[:, 1], low, high)
        trees.append(Snapshot(last.parents, last.depths, last.ended, visits, values, choice))
    return Growth(nodes, actions, trees, [Simulation([index[node] for node in path], *rest) for path, rest in made])
