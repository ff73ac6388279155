"""The agent: an actor that chooses actions and a critic that values states. `a2c.py` trains both."""

import numpy as np

from core.arrays import Floats, Ints
from core.network import Network
from core.rollout import Policy
from core.settings import Settings
from core.tasks.task import Task


class Agent:
    def __init__(self, task: Task, settings: Settings, bounds: Floats) -> None:
        """`bounds` is the observation space's (low, high); zeros where it gives none."""
        self.actor = Network(task.state_size, settings.agent_width, len(task.actions), "tanh")
        self.critic = Network(task.state_size, settings.agent_width, 1, "tanh")
        self.value_scale = settings.value_scale
        self._action_count = len(task.actions)
        low, high = bounds
        self._centre = (low + high) / 2
        self._scale = np.where(high > low, (high - low) / 4, 1).astype(np.float32)

    def initialise(self, rng: np.random.Generator) -> None:
        self.actor.initialise(rng, output_gain=0.1)  # start undecided
        self.critic.initialise(rng, output_gain=0.1)

    def inputs(self, states: Floats) -> Floats:
        """States on a common scale, so that a small angle counts as much as a large position."""
        return np.asarray((states - self._centre) / self._scale, np.float32)

    def probabilities(self, states: Floats) -> Floats:
        logits = self.actor(self.inputs(states))
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

    def values(self, states: Floats) -> Floats:
        return self.critic(self.inputs(states))[..., 0] * self.value_scale

    def policy(self, rng: np.random.Generator, horizon: int, count: int = 1) -> Policy:
        """Samples actions for `count` episodes. The dice are rolled once, so two worlds can share them."""
        # The largest of logit + Gumbel noise is a draw from the softmax.
        dice = rng.gumbel(size=(horizon, count, self._action_count)).astype(np.float32)

        def choose(step: int, rows: Ints | slice, states: Floats) -> Ints:
            actions: Ints = (self.actor(self.inputs(states)) + dice[step, rows]).argmax(axis=1)
            return actions

        return choose

    def snapshot(self) -> Floats:
        return np.concatenate([self.actor.weights, self.critic.weights])

    def restore(self, snapshot: Floats) -> None:
        self.actor.weights[:], self.critic.weights[:] = np.split(snapshot, [len(self.actor.weights)])
