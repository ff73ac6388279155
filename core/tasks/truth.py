"""The real environment, started from any state. For analysis, and for runs labelled as using the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from gymnasium import Wrapper
from gymnasium.wrappers import TimeLimit

from ..errors import InputError
from ..rl.buffer import Transitions
from ..rl.extensions.batches import side_by_side
from ..rl.rollout import Array, Choose, Episodes, Step, World, rollout
from ..worlds import replaying
from .environment import Environment, real_world
from .faults import TaskError, their_code
from .shapes import Physics
from .task import Task

LARGE_BATCH = 6  # from here a vectorised environment beats a loop
MOST_EPISODES_CHECKED = 30
UNBOUNDED = 1e6


class Truth:
    """Use it only once `obstacle` has found none: setting a state does not always set all of it."""

    def __init__(self, task: Task, physics: Physics) -> None:
        assert task.set_state
        self._task, self._set_state, self._env = task, task.set_state, Environment(task, physics)
        self._step_many = task.many_at_once(physics) if task.many_at_once else None
        self._inner = self._env.wrapped.unwrapped
        layer = self._env.wrapped
        while isinstance(layer, Wrapper):  # a time limit within would count the steps from all states together
            if isinstance(layer, TimeLimit) and layer._max_episode_steps >= task.time_limit:
                layer._max_episode_steps = 2**62
            layer = layer.env
        self._env.reset(seed=0)

        space = self._env.observation_space
        ranges = np.array(
            [(0, 1) if v.one_hot else (v.low, v.high) for v in task.variables for _ in range(v.columns)]
        ).T
        wide = (ranges + np.diff(ranges, axis=0) * [[-10], [10]]).clip(-UNBOUNDED, UNBOUNDED)
        bounds = np.array([space.low, space.high], np.float64)
        self._low, self._high = np.where((np.abs(bounds) < UNBOUNDED) & (not task.sound_anywhere), bounds, wide)

    def start(self, seed: int) -> Array:
        """Where `reset(seed=seed)` begins, at full precision."""
        self._env.reset(seed=seed)
        return self._task.observe(np.asarray(self._task.get_state(self._inner), np.float64))

    def step(self, states: Array, actions: Array) -> Step:
        if self._step_many and len(states) >= LARGE_BATCH:
            next_states, rewards, terminated = self._step_many(self._possible(states), actions)
            return Step(next_states, rewards, terminated.astype(np.float32))
        return self.step_singly(states, actions)

    def step_singly(self, states: Array, actions: Array) -> Step:
        values = self._task.read(self._possible(states)).astype(np.float64)
        rewards, terminal, truncated = np.zeros((3, len(states)), np.float32)
        for row, action in enumerate(actions):
            self._set_state(self._inner, values[row].copy())
            _, rewards[row], terminal[row], truncated[row], _ = self._env.step(action)
            values[row] = self._task.get_state(self._inner)
            if terminal[row] or truncated[row]:
                self._env.reset(seed=0)  # Gymnasium needs a reset after an ending.
        return Step(self._task.observe(values), rewards, terminal, truncated > 0)

    def _possible(self, states: Array) -> Array:
        """A model or a file can give a state that hangs an environment. It gets the nearest that it was written for."""
        if ((states < self._low) | (states > self._high) | np.isnan(states)).any():
            return self._task.observe(self._task.read(np.nan_to_num(states))).clip(self._low, self._high)
        return states


def random_actions(task: Task, seed: int) -> Choose:
    return replaying(task.action_space.random(np.random.default_rng(seed), task.time_limit, 1))


def obstacle(task: Task, physics: Physics, recorded: Sequence[Episodes] = ()) -> str:
    """Why the task's state cannot be set, or nothing if real steps replay from a set state as they happened.

    They are replayed as the views use the truth, out of order and with no reset until an ending. The endings
    come last, after at least an episode's worth of other steps, which exposes any clock that was not set.
    Without recorded episodes, fresh ones serve.
    """
    world = real_world(task, physics)
    if task.source:
        return "a state with memory cannot be put into the environment" if task.memory else "a frame is not its state"
    if task.set_state is None:
        return "the task does not say how to set its state"
    limit = task.time_limit
    fresh = (rollout(world, random_actions(task, seed), world.reset(seed), limit) for seed in range(3))
    episodes = side_by_side(recorded[:: -(-len(recorded) // MOST_EPISODES_CHECKED)] if recorded else list(fresh))
    seen, steps = Transitions.of(episodes), np.arange(len(episodes.actions))[:, None] + 1
    last = (steps == episodes.lengths)[episodes.taken]
    at_limit = np.broadcast_to(steps == limit, episodes.taken.shape)[episodes.taken]
    # Rare random events show only in many steps. A task with a vectorised environment promises to have none.
    others, count = np.flatnonzero(~last), max(limit, 0 if task.many_at_once else task.step_budget // 5)
    rows = np.append(np.random.default_rng(0).choice(others, count if len(others) else 0), np.flatnonzero(last))
    asked = seen.rows(rows)
    try:
        with their_code("setting its state failed"):
            truth = Truth(task, physics)
            truth.start(0)
            found = truth.step_singly(asked.states, asked.actions)
    except TaskError as error:
        return str(error).rstrip(".")

    margin = 0.01 * np.abs(seen.next_states - seen.states).mean(axis=0) + 1e-5 * np.abs(seen.next_states).max(axis=0)
    truncated = found.truncated
    differences = {
        "next states": ~(np.abs(found.next_states - asked.next_states) <= margin),
        "rewards": ~(np.abs(found.rewards - asked.rewards) <= 1e-3 * np.abs(seen.rewards).max()),
        "endings": (found.terminal != asked.terminal)
        | ((truncated != last[rows]) & (asked.terminal == 0) & ~at_limit[rows]),
    }
    differing = [what for what, flags in differences.items() if flags.any()]
    return f"replaying real steps after setting the state gives different {differing[0]}" if differing else ""


def trusted_truth(task: Task, physics: Physics) -> Truth:
    if cause := obstacle(task, physics):
        raise refusal(cause)
    return Truth(task, physics)


def refusal(cause: str) -> InputError:
    return InputError(f"This needs to put the real environment in a chosen state, but {cause}.")


@dataclass
class Swapped:
    """A model with some of its outputs replaced by the true ones."""

    model: World
    truth: World
    outputs: frozenset[str]

    def step(self, states: Array, actions: Array, *hidden: Array) -> Step:
        imagined, true = self.model.step(states, actions, *hidden), self.truth.step(states, actions)
        dynamics = true if "dynamics" in self.outputs else imagined
        return Step(
            dynamics.next_states,
            (true if "reward" in self.outputs else imagined).rewards,
            (true if "termination" in self.outputs else imagined).terminal,
            dynamics.truncated,
            imagined.hidden,
        )
