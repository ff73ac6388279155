"""The world model: from a state and an action, the next state, the reward and the probability of a terminal."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .actions import ActionSpace
from .buffer import Transitions
from .config import Config
from .rollout import Actions, Floats, Step

RUNAWAY = 1e13  # an imagined state this large has stopped meaning anything
HUGE, TINY = 1e14, 1e-18
LOG_SPREADS = (-6, 1)


class Scales(NamedTuple):
    """The sizes of things in the replay buffer. The middle four have S columns, and one more for the reward."""

    state_mean: Floats
    state_std: Floats
    target_mean: Floats
    target_std: Floats
    low: Floats  # the smallest and largest next state and reward seen
    high: Floats
    reward_bounds: Floats | None = None  # (2, 2): the low and high of steps that go on, and of terminal ones


def output_count(state_size: int, config: Config) -> int:
    return state_size + 2 + (state_size if config.gaussian else 0)


def heads(outputs: Any) -> tuple[Any, Any, Any]:
    """The network's S + 2 outputs as the state (B, S), the reward (B,) and the terminal's logit (B,)."""
    return outputs[..., :-2], outputs[..., -2], outputs[..., -1]


def gaussian_heads(outputs: Any, tanh: Callable[[Any], Any] = np.tanh) -> tuple[Any, Any]:
    """Extra: 2S + 2 outputs as the state's log spreads, kept within `LOG_SPREADS`, and the usual S + 2."""
    size, (low, high) = outputs.shape[-1] // 2 - 1, LOG_SPREADS
    return low + (high - low) * (1 + tanh(outputs[..., :size] / 3 + 0.5)) / 2, outputs[..., size:]


def mean_and_std(rows: Floats, if_constant: float) -> tuple[Floats, Floats]:
    """A constant has no spread to divide by. A huge one hides it as an input, and a tiny one fixes it as an output."""
    columns = np.ascontiguousarray(rows.T)
    varies = np.ptp(columns, axis=1) > TINY
    std = np.where(varies, np.maximum(columns.std(axis=1), TINY), np.float32(if_constant))
    return np.where(varies, columns.mean(axis=1), columns[:, 0]), std


def model_step(states: Floats, outputs: Floats, mean: Floats, std: Floats) -> tuple[Floats, Floats, Floats]:
    """The network's outputs (B, S + 2) as next states (B, S), rewards (B,) and terminal probabilities (B,).

    It learned the change of state and the reward standardised by `mean` and `std` (S + 1,), so that is undone.
    """
    change_and_reward = outputs[..., :-1] * std + mean
    terminal = 0.5 + 0.5 * np.tanh(0.5 * outputs[..., -1])  # the sigmoid, in a form that cannot overflow
    return states + change_and_reward[..., :-1], change_and_reward[..., -1], terminal


class WorldModel:
    """A network as a `World`. It learns best from numbers with mean 0 and spread 1, so its inputs are scaled."""

    def __init__(
        self, network: Callable[[Floats], Floats], state_size: int, actions: ActionSpace, config: Config
    ) -> None:
        self.network, self.actions, self.members, self.gaussian = network, actions, config.ensemble, config.gaussian
        self.model_step: Callable[..., tuple[Floats, Floats, Floats]] = model_step
        self.make_valid: Callable[[Floats], None] | None = None  # for states with discrete parts: it rounds them
        # A state barely changes in one step. Asked for the next state, a network spends itself on copying.
        self._predicts_change = config.target == "change"
        zeros, ones = np.zeros(state_size + 1, np.float32), np.ones(state_size + 1, np.float32)
        self.scales = Scales(zeros[:-1], ones[:-1], zeros, ones, low=-RUNAWAY * ones, high=RUNAWAY * ones)  # none yet

    def inputs(self, states: Floats, actions: Actions) -> Floats:
        """(B, S + number of actions): the standardised state, then the action, one-hot if it is discrete."""
        standard = (states - self.scales.state_mean) / self.scales.state_std
        return np.concatenate([standard, self.actions.encode(actions)], axis=-1, dtype=np.float32)

    def targets(self, seen: Transitions) -> Floats:
        """(B, S + 2): what the network should output."""
        standard = (self._state_and_reward(seen) - self.scales.target_mean) / self.scales.target_std
        return np.concatenate([standard, seen.terminal[..., None]], axis=-1)

    def _state_and_reward(self, seen: Transitions) -> Floats:
        state = seen.next_states - seen.states if self._predicts_change else seen.next_states
        return np.concatenate([state, seen.rewards[..., None]], axis=-1)

    def rescale(self, seen: Transitions) -> None:
        """Measure the buffer again. Changes are tiny, so they are scaled up; a literal next state is left as it is."""
        state_mean, state_std = mean_and_std(seen.states, if_constant=HUGE)
        target_mean, target_std = self.scales.target_mean, self.scales.target_std
        if self._predicts_change:
            target_mean, target_std = mean_and_std(self._state_and_reward(seen), if_constant=TINY)
        outcomes = np.vstack([seen.next_states.T, seen.rewards])
        low, high, bounds = outcomes.min(axis=1), outcomes.max(axis=1), None
        if low[-1] < high[-1] and np.ptp(seen.terminal):
            bounds = np.array([(r.min(), r.max()) for r in (seen.rewards[seen.terminal == end] for end in (0, 1))])
        self.scales = Scales(state_mean, state_std, target_mean, target_std, low, high, bounds)

    def step(self, states: Floats, actions: Actions) -> Step:
        """Imagine one step."""
        outputs = self.network(self.inputs(states, actions))
        return self.interpret(states, outputs.sum(axis=0) / self.members if self.members > 1 else outputs)

    def interpret(self, states: Floats, outputs: Floats) -> Step:
        """`model_step`, kept to what is possible."""
        scales, outputs = self.scales, outputs[..., -2 - states.shape[-1] :]  # any spreads come before these
        base = states if self._predicts_change else np.zeros_like(states)
        next_states, rewards, terminal = self.model_step(base, outputs, scales.target_mean, scales.target_std)
        if self.make_valid:
            self.make_valid(next_states)

        # Far from its data a network predicts anything. Rewards stay within those seen, and a runaway is truncated.
        low, high = scales.low[-1], scales.high[-1]
        if scales.reward_bounds is not None:  # a likely ending must not dodge the reward that endings have had
            low, high = (usual + (end - usual) * terminal for usual, end in scales.reward_bounds.T)
        rewards = np.fmin(np.fmax(rewards, low), high)
        if np.abs(next_states).max() < RUNAWAY:
            return Step(next_states, rewards, terminal)
        next_states = np.nan_to_num(next_states, nan=RUNAWAY).clip(-RUNAWAY, RUNAWAY)
        rewards, terminal = np.nan_to_num(rewards), np.nan_to_num(terminal)
        return Step(next_states, rewards, terminal, np.asarray((np.abs(next_states) >= RUNAWAY).any(axis=-1)))
