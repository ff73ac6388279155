"""Dyna-Q's two tables, in the form of a `World` and an agent, so that a planner can use them."""

from dataclasses import dataclass, field

import numpy as np

from ...rl.rollout import Array, Choose, Step
from ...rl.tabular import DynaQ, Outcome, State
from ...tasks.task import Task

GREEDY_SHARE = 0.5  # of a prior. The rest is spread over all the actions.


@dataclass
class Tables:
    task: Task
    agent: DynaQ
    _observations: dict[State, Array] = field(default_factory=dict)

    def step(self, states: Array, actions: Array) -> Step:
        pairs = zip(map(self.task.state_of, states), actions.tolist(), strict=True)
        _, rewards, next_states, terminal = zip(*(self._likeliest(*pair) for pair in pairs), strict=True)
        return Step(np.array(list(map(self._observe, next_states))), np.array(rewards), np.array(terminal, float))

    def values(self, states: Array) -> Array:
        return np.asarray(self._action_values(states).max(axis=1))

    def probabilities(self, states: Array) -> Array:
        best = self._are_best(states)
        return np.asarray(GREEDY_SHARE * best / best.sum(axis=1, keepdims=True) + (1 - GREEDY_SHARE) / best.shape[1])

    def chooser(self, rng: np.random.Generator, horizon: int, count: int = 1) -> Choose:
        """The best action, with ties broken at random."""
        noise = rng.random((horizon, count, self.agent.actions))
        return lambda t, going, states: np.argmax(self._are_best(states) + noise[t, going], axis=1)

    def _likeliest(self, state: State, action: int) -> Outcome:
        """A move that was never tried has no prediction. Imagination stops there, with the value that Q gives it."""
        if (state, action) not in self.agent.model.last_tried:
            return Outcome(1, self.agent.values[state][action], state, terminal=True)
        return max(self.agent.model.predictions[state, action])

    def _observe(self, state: State) -> Array:
        if state not in self._observations:
            self._observations[state] = self.task.observe(np.array(state, np.float32))
        return self._observations[state]

    def _action_values(self, states: Array) -> Array:
        return np.array([self.agent.values[self.task.state_of(state)] for state in states])

    def _are_best(self, states: Array) -> Array:
        values = self._action_values(states)
        return np.asarray(values == values.max(axis=1, keepdims=True))
