"""Choosing each action by Monte Carlo tree search (MCTS) in the model, as MuZero does (Schrittwieser et al., 2020).

CEM draws whole sequences of actions. A tree keeps what it has imagined, and spends each new step where it is most use.
One simulation has four stages: select a path, expand its end by one step, evaluate that leaf, and back the value up.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..rollout import ENDS_ABOVE, Array, Choose, World

ROLLOUT_HORIZON = 16  # with no critic, the return is that of this many steps from the root


@dataclass(slots=True, eq=False)
class Node:
    """A state, with the imagined step that led to it."""

    state: Array
    reward: float = 0
    terminal: float = 0
    visits: int = 0
    q: float = 0  # the mean return of the simulations that took that step
    value: float = 0  # of the state, as it was evaluated
    priors: list[float] = field(default_factory=list)  # how promising each action seems before it is tried
    children: dict[int, Node] = field(default_factory=dict)  # by action


class Option(NamedTuple):
    """The selection rule's numbers for one action. The action with the highest sum of the two is selected."""

    value: float  # from 0 to 1, the lowest and highest in the tree
    bonus: float  # for exploring: it grows with the prior, and shrinks with each visit


@dataclass
class Tree:
    root: Node
    low: float  # this and the next scale the values, so that the size of the rewards does not matter
    high: float

    def options(self, node: Node, exploration: float) -> list[Option]:
        """PUCT: Q + c P sqrt(N) / (1 + n). An action that is untried is taken to be as good as the node's average."""
        options, spread, weight = [], self.high - self.low or 1, exploration * math.sqrt(node.visits)
        for action, prior in enumerate(node.priors):
            q, visits = (child.q, child.visits) if (child := node.children.get(action)) else (node.q, 0)
            options.append(Option((q - self.low) / spread, weight * prior / (1 + visits)))
        return options

    def select(self, exploration: float, deepest: float) -> tuple[list[Node], int | None]:
        """A path from the root, and an untried action at its end. There is none if the episode ends there."""
        path = [self.root]
        while path[-1].terminal <= ENDS_ABOVE and len(path) <= deepest:
            scores = list(map(sum, self.options(path[-1], exploration)))
            if (action := scores.index(max(scores))) not in path[-1].children:
                return path, action
            path.append(path[-1].children[action])
        return path, None

    def back_up(self, path: list[Node], discount: float) -> None:
        """From the leaf to the root, each step's mean takes in the return that followed it this time."""
        following = path[-1].value
        for node in reversed(path):
            if node is not self.root:
                following = node.reward + discount * (1 - node.terminal) * following
            node.visits += 1
            node.q += (following - node.q) / node.visits
            self.low, self.high = min(self.low, node.q), max(self.high, node.q)

    def visits(self) -> list[int]:
        children = self.root.children
        return [children[action].visits if action in children else 0 for action in range(len(self.root.priors))]

    def best_action(self) -> int:
        """The most visited. A single lucky value can mislead, but many visits cannot come from one."""
        children = self.root.children
        return max(children, key=lambda action: (children[action].visits, children[action].q))


@dataclass
class MCTS:
    """It grows a tree for each of several states together, so that they share each call of a network."""

    world: World
    actions: int
    discount: float
    simulations: int
    exploration: float  # the constant c
    prior: Callable[[Array], Array] | None  # a policy's probabilities. Without one, all actions start equal.
    critic: Callable[[Array], Array] | None  # without one, a leaf is evaluated by a rollout of random actions
    measures: Counter[str] = field(default_factory=Counter)
    seed: int = 0  # of the latest episode

    @staticmethod
    def of(world: World, actions: int, settings: Any, agent: Any) -> MCTS:
        guides = agent.probabilities if settings.prior else None, agent.values if settings.critic_at_leaves else None
        return MCTS(world, actions, settings.discount, settings.simulations, settings.exploration, *guides)

    @property
    def deepest(self) -> float:
        return math.inf if self.critic else ROLLOUT_HORIZON

    def chooser(self, rng: np.random.Generator, _horizon: int, _count: int = 1) -> Choose:
        self.seed = seed = int(rng.integers(2**32))
        return lambda t, _going, states: np.array([tree.best_action() for tree in self.grow(states, seed, t)])

    def grow(self, states: Array, seed: int, t: int) -> list[Tree]:
        """The trees follow from the arguments alone, so they can be grown again in order to be shown."""
        rng = np.random.default_rng([seed, t])
        trees = self.plant(states, rng)
        for _ in range(self.simulations):
            self.simulate(trees, rng)
        return trees

    def plant(self, states: Array, rng: np.random.Generator) -> list[Tree]:
        roots = [Node(state, visits=1) for state in states]
        self.evaluate(roots, [0] * len(roots), rng)
        for root in roots:
            root.q = root.value
        return [Tree(root, root.value, root.value) for root in roots]

    def simulate(self, trees: list[Tree], rng: np.random.Generator) -> list[list[Node]]:
        """One simulation in each tree. Returns the paths that they took."""
        selected = [tree.select(self.exploration, self.deepest) for tree in trees]
        if growing := [(path, action) for path, action in selected if action is not None]:
            self.evaluate(self.expand(growing), [len(path) - 1 for path, _ in growing], rng)
        for tree, (path, _) in zip(trees, selected, strict=True):
            tree.back_up(path, self.discount)
        return [path for path, _ in selected]

    def expand(self, growing: list[tuple[list[Node], int]]) -> list[Node]:
        """Imagine each path's untried action, and add the new node to the tree and to the path."""
        states, actions = np.array([path[-1].state for path, _ in growing]), np.array([a for _, a in growing])
        step = self.world.step(states, actions)
        self.measures["imagined_steps"] += len(growing)
        leaves = list(map(Node, step.next_states, step.rewards.tolist(), step.terminal.tolist(), strict=False))
        for (path, action), leaf in zip(growing, leaves, strict=True):
            path[-1].children[action] = leaf
            path.append(leaf)
        return leaves

    def evaluate(self, leaves: list[Node], depths: list[int], rng: np.random.Generator) -> None:
        states = np.array([leaf.state for leaf in leaves])
        values = self.critic(states) if self.critic else self.roll_out(states, ROLLOUT_HORIZON - np.array(depths), rng)
        priors = self.prior(states) if self.prior else np.full((len(states), self.actions), 1 / self.actions)
        for leaf, value, chances in zip(leaves, values.tolist(), priors.tolist(), strict=True):
            leaf.value, leaf.priors = value, chances

    def roll_out(self, states: Array, steps: Array, rng: np.random.Generator) -> Array:
        """The discounted return of that many random actions from each state."""
        returns, weights, states = np.zeros(len(states)), np.ones(len(states)), states.copy()
        for t in range(steps.max()):
            going = np.flatnonzero(t < steps)
            states[going], rewards, terminal, *_ = self.world.step(
                states[going], rng.integers(self.actions, size=len(going))
            )
            returns[going] += weights[going] * rewards
            weights[going] *= self.discount * (1 - terminal)
            self.measures["imagined_steps"] += len(going)
        return returns
