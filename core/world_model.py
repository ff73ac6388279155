"""The world model: from a state and an action, the next state, the reward and the chance of ending."""

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.buffer import Transitions
from core.network import Network
from core.rollout import Outcome
from core.settings import Settings
from core.tasks.task import Task

RUNAWAY = 1e6  # a state this large has stopped meaning anything


class WorldModel:
    def __init__(self, task: Task, settings: Settings) -> None:
        size, actions = task.state_size, len(task.actions)
        # Outputs: the state's columns, then the reward, then the terminal's logit.
        self.network = Network(size + actions, settings.model_width, size + 2, "relu")
        self._one_hot = np.eye(actions, dtype=np.float32)
        self._predicts_change = settings.target == "change"
        # What the memory says about sizes: a column for each state column, and one for the reward.
        self.scales = np.tile(np.array([[0], [1], [0], [1], [-RUNAWAY], [RUNAWAY]], np.float32), size + 1)
        self._state_mean, self._state_spread = self.scales[:2, :-1]
        self._target_mean, self._target_spread, self.low, self.high = self.scales[2:]

    def inputs(self, states: Floats, actions: Ints) -> Floats:
        standard = (states - self._state_mean) / self._state_spread
        return np.concatenate([standard, self._one_hot[actions]], axis=-1, dtype=np.float32)

    def targets(self, seen: Transitions) -> Floats:
        """What the network should output for the state and the reward."""
        return np.asarray((self._raw_targets(seen) - self._target_mean) / self._target_spread)

    def _raw_targets(self, seen: Transitions) -> Floats:
        # A state barely changes in one step. Asked for the next state, a network spends itself on copying.
        state = seen.next_states - seen.states if self._predicts_change else seen.next_states
        return np.concatenate([state, seen.rewards[..., None]], axis=-1)

    def rescale(self, seen: Transitions) -> None:
        """Take the size of inputs and outputs from what has been seen."""
        self._state_mean[:], self._state_spread[:] = mean_and_spread(seen.states)
        if self._predicts_change:
            self._target_mean[:], self._target_spread[:] = mean_and_spread(self._raw_targets(seen))
        outcomes = np.vstack([seen.next_states.T, seen.rewards])
        self.low[:], self.high[:] = outcomes.min(axis=1), outcomes.max(axis=1)

    def step(self, states: Floats, actions: Ints) -> Outcome:
        outputs = self.network(self.inputs(states, actions))
        predicted = outputs[:, :-1] * self._target_spread + self._target_mean
        next_states = states + predicted[:, :-1] if self._predicts_change else predicted[:, :-1]
        # Far from its data a network predicts anything, so rewards stay within those it has seen.
        rewards = np.fmin(np.fmax(predicted[:, -1], self.low[-1]), self.high[-1])
        terminal = 0.5 + 0.5 * np.tanh(0.5 * outputs[:, -1])  # the sigmoid, in a form that cannot overflow
        if np.abs(next_states).max() < RUNAWAY:
            return Outcome(next_states, rewards, terminal)
        next_states = np.nan_to_num(next_states, nan=RUNAWAY).clip(-RUNAWAY, RUNAWAY)
        return Outcome(next_states, rewards, np.nan_to_num(terminal), ~meaningful(next_states))

    def snapshot(self) -> tuple[Floats, Floats]:
        """Weights, at half precision to halve a run's size, and scales."""
        return self.network.weights.astype(np.float16), self.scales.copy()

    def restore(self, weights: Floats, scales: Floats) -> None:
        self.network.weights[:], self.scales[:] = weights, scales


def meaningful(states: Floats) -> Flags:
    """Which rows are finite and have not run away."""
    return np.asarray((np.abs(states) < RUNAWAY).all(axis=1))


def mean_and_spread(rows: Floats) -> tuple[Floats, Floats]:
    columns = np.ascontiguousarray(rows.T)  # NumPy sums along a row far faster
    spread = columns.std(axis=1)
    return columns.mean(axis=1), np.where(spread > 1e-6, spread, 1)  # a constant has no spread to divide by
