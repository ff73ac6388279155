"""Dyna-Q: the loop of `dyna.py`, with tables in place of networks (Sutton and Barto, 2018, chapter 8).

Start at `DynaQ.play`. The tables are plain lists and dictionaries, because NumPy is slow for one number at a time.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

State = tuple[int, ...]  # an observation, such as (row, column)
Pair = tuple[State, int]  # a state, and an action taken in it

SMALLEST_PRIORITY = 1e-4  # the book's theta: sweeping does not queue a smaller error


@dataclass
class TabularConfig:
    """The defaults are those of the book's example 8.1."""

    n: int = 50  # Planning updates after each real step. With 0, this is plain Q-learning.
    discount: float = 0.95  # What a reward one step later is worth.
    step_size: float = 0.1  # The share of the way that an update moves a value towards its target (alpha).
    epsilon: float = 0.1  # The chance of taking a random action, instead of the best one.
    epsilon_decay: float = 1  # Epsilon is multiplied by this after each episode.
    initial_value: float = 0  # What every action is worth before it is tried. A high value makes the agent explore.
    kappa: float = 0  # Dyna-Q+: the weight of a bonus in planning, for actions that were last tried long ago.
    sweeping: bool = False  # Prioritised sweeping: plan first where a value is most wrong, instead of at random.
    expected: bool = False  # Plan with all of an action's outcomes at once, instead of with a sample of one.


class Outcome(NamedTuple):
    chance: float  # 1 for an outcome that happened, or that was drawn from the model
    reward: float
    next_state: State
    terminal: bool  # whether it ends the episode


def q_update(
    value: float, outcomes: Sequence[Outcome], values: Mapping[State, list[float]], step_size: float, discount: float
) -> float:
    """An action's new value: Q + alpha (r + gamma max Q' - Q). With several outcomes, the target is their mean."""
    target = 0.0
    for chance, reward, next_state, terminal in outcomes:
        target += chance * (reward if terminal else reward + discount * max(values[next_state]))
    return value + step_size * (target - value)


@dataclass
class History:
    """What one action in one state has led to."""

    counts: Counter[Outcome] = field(default_factory=Counter)
    latest: Outcome | None = None
    streak: int = 0  # how many times in a row it has had the latest outcome
    switches: int = 0  # how often an outcome has differed from the one before

    def add(self, outcome: Outcome) -> list[Outcome]:
        """Count a real outcome, and return what to predict from now on."""
        if self.latest not in (None, outcome):
            self.streak, self.switches = 0, self.switches + 1
        self.counts[outcome] += 1
        self.latest, self.streak = outcome, self.streak + 1
        # On slippery ground the outcome switches all the time. When a wall moves, it switches once and then stays.
        if self.streak >= self.switches:
            return [outcome]
        return [seen._replace(chance=count / self.counts.total()) for seen, count in self.counts.items()]


class TableModel:
    def __init__(self) -> None:
        self.histories: dict[Pair, History] = defaultdict(History)
        self.predictions: dict[Pair, list[Outcome]] = {}
        self.pairs: list[Pair] = []  # those that have a prediction, as a list to draw from
        self.leading_to: dict[State, dict[Pair, None]] = defaultdict(dict)  # ordered sets, for sweeping backwards
        self.time = 0  # real steps so far, over all episodes
        self.last_tried: dict[Pair, int] = {}

    def record(self, pair: Pair, outcome: Outcome) -> None:
        self.time += 1
        self.last_tried[pair] = self.time
        self.predict(pair, self.histories[pair].add(outcome))
        self.leading_to[outcome.next_state][pair] = None

    def predict(self, pair: Pair, outcomes: list[Outcome]) -> None:
        if pair not in self.predictions:
            self.pairs.append(pair)
        self.predictions[pair] = outcomes


class PriorityQueue:
    """Each pair waits in it at most once, with the highest priority that it was given."""

    def __init__(self) -> None:
        self.priorities: dict[Pair, float] = {}
        self._heap: list[tuple[float, Pair]] = []  # it also holds entries that have since been outbid

    def push(self, pair: Pair, priority: float) -> None:
        if priority > self.priorities.get(pair, SMALLEST_PRIORITY):
            self.priorities[pair] = priority
            heapq.heappush(self._heap, (-priority, pair))

    def pop(self) -> Pair:
        while True:
            negated, pair = heapq.heappop(self._heap)
            if self.priorities.get(pair) == -negated:
                del self.priorities[pair]
                return pair


class DynaQ:
    def __init__(self, actions: int, config: TabularConfig) -> None:
        self.actions, self.config = actions, config
        self.values: dict[State, list[float]] = defaultdict(lambda: [config.initial_value] * actions)  # the book's Q
        self.model, self.queue = TableModel(), PriorityQueue()
        self.planning_update = q_update  # the rule that real steps use too
        self.imagined_steps = 0

    def play(
        self, episode: int, state: State, step: Callable[[int], tuple[Outcome, bool]], acting: Random, planning: Random
    ) -> None:
        """One real episode from `state`. `step` takes an action, and also says whether the episode is over."""
        epsilon, over = self.config.epsilon * self.config.epsilon_decay ** (episode - 1), False
        while not over:
            # (b, c) Choose an action, take it, and see what it leads to.
            action = self.choose(state, epsilon, acting)
            outcome, over = step(action)
            self.learn((state, action), outcome, planning)
            state = outcome.next_state

    def choose(self, state: State, epsilon: float, rng: Random) -> int:
        """Epsilon-greedy. Ties are broken at random, or a new agent would walk into the same wall for ever."""
        values, explores = self.values[state], rng.random() < epsilon
        choices = [action for action, value in enumerate(values) if explores or value == max(values)]
        return choices[int(rng.random() * len(choices))]

    def learn(self, pair: Pair, outcome: Outcome, rng: Random) -> None:
        # (d) Q-learning, from the real step.
        self.update(q_update, pair, [outcome], self.config.step_size)
        # (e) The model remembers that step.
        self.remember(pair, outcome)
        # (f) Planning: n more updates, from steps that the model imagines.
        if self.config.sweeping:
            self.sweep(pair, rng)
        else:
            self.plan(rng)

    def update(self, rule: Callable[..., float], pair: Pair, outcomes: Sequence[Outcome], step_size: float) -> None:
        state, action = pair
        values = self.values[state]
        values[action] = rule(values[action], outcomes, self.values, step_size, self.config.discount)

    def remember(self, pair: Pair, outcome: Outcome) -> None:
        self.model.record(pair, outcome)
        if self.config.kappa:  # Dyna-Q+ plans untried actions too, as leading nowhere, so that they earn its bonus.
            state, _ = pair
            for action in range(self.actions):
                if (state, action) not in self.model.predictions:
                    self.model.predict((state, action), [Outcome(1, 0, state, terminal=False)])

    def plan(self, rng: Random) -> None:
        """Imagine n steps, each from a random state and action that the model knows."""
        pairs = self.model.pairs
        for _ in range(self.config.n):
            self.imagine(pairs[int(rng.random() * len(pairs))], rng)

    def sweep(self, pair: Pair, rng: Random) -> None:
        """Imagine at most n steps, working backwards from the values that have changed."""
        self.queue_around(pair)
        for _ in range(self.config.n):
            if not self.queue.priorities:
                break
            pair = self.queue.pop()
            self.imagine(pair, rng)
            self.queue_around(pair)

    def queue_around(self, updated: Pair) -> None:
        """Queue this pair and those that lead to its state, each by how far its value is from its target."""
        for pair in (updated, *self.model.leading_to[updated[0]]):
            value = self.values[pair[0]][pair[1]]
            target = q_update(value, self.model.predictions[pair], self.values, 1, self.config.discount)
            self.queue.push(pair, abs(target - value))

    def imagine(self, pair: Pair, rng: Random) -> None:
        outcomes, config = self.model.predictions[pair], self.config
        if len(outcomes) > 1 and not config.expected:
            (drawn,) = rng.choices(outcomes, [outcome.chance for outcome in outcomes])
            outcomes = [drawn._replace(chance=1)]
        if config.kappa:
            bonus = self.bonus(pair)
            outcomes = [Outcome(each.chance, each.reward + bonus, each.next_state, each.terminal) for each in outcomes]
        # An expected update has no sampling noise to average out, so it goes all the way to its target.
        self.update(self.planning_update, pair, outcomes, 1 if config.expected else config.step_size)
        self.imagined_steps += 1

    def bonus(self, pair: Pair) -> float:
        """Dyna-Q+: the longer an action has gone untried, the more likely it is that its outcome has changed."""
        return self.config.kappa * math.sqrt(self.model.time - self.model.last_tried.get(pair, 0))
