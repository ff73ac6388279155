"""The world model with the extensions that a run's settings ask for. Training and the screens both use this."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..parts import arrays
from ..parts.loading import Part
from ..rl.extensions.bounds import Bounded, Ranges
from ..rl.extensions.disagreement import DisagreementPenalty
from ..rl.extensions.gaussian import sampled
from ..rl.extensions.literal_target import LiteralModel, Unmeasured
from ..rl.extensions.mcts import MCTS
from ..rl.extensions.mpc import MPC
from ..rl.extensions.pessimism import Pessimistic
from ..rl.rollout import Array, Step, World
from ..rl.world_model import Normaliser, WorldModel
from ..settings import Settings
from ..tasks.task import Task
from .networks import Function, NumpyAgent


def output_count(task: Task, settings: Settings) -> int:
    return task.state_size + 2 + (task.state_size if settings.gaussian else 0)


class LearnedModel:
    """As a `World`, it gives the mean prediction. `sampling` gives a world that draws from the predicted noise."""

    def __init__(self, task: Task, settings: Settings, network: Function, own_step: Part | None = None) -> None:
        self.task, self.network, self.members, self.gaussian = task, network, settings.ensemble, settings.gaussian
        size, literal = task.state_size, settings.target == "state"
        zeros, ones = np.zeros(size + 1, np.float32), np.ones(size + 1, np.float32)
        normalisers = Normaliser(zeros[:-1], ones[:-1]), (Unmeasured if literal else Normaliser)(zeros, ones)
        self.plain = (LiteralModel if literal else WorldModel)(self._mean, task.action_space.encode, *normalisers)
        if own_step:
            self.plain.model_step = partial(arrays.model_step, own_step)
        self.ranges = Ranges.unknown(size)
        self.world = Bounded(self.plain, self.ranges, task.make_valid)

    def step(self, states: Array, actions: Array) -> Step:
        return self.world.step(states, actions)

    def outputs(self, states: Array, actions: Array) -> Array:
        """(members, B, outputs)."""
        return self.network(self.plain.inputs(states, actions)).reshape(self.members, len(states), -1)

    def each_member(self) -> World:
        """A world whose answers have a first axis for the members."""
        return self._with(lambda inputs: self._usual(self.network(inputs)).reshape(self.members, inputs.shape[-2], -1))

    def sampling(self, rng: np.random.Generator) -> World:
        if not self.gaussian:
            return self.world
        return self._with(lambda inputs: sampled(self.network(inputs).reshape(self.members, len(inputs), -1), rng))

    def sampling_members(self, rng: np.random.Generator) -> World:
        """A world in which a random member predicts each step, with any noise that it expects."""

        def outputs(inputs: Array) -> Array:
            count = len(inputs)
            every = self.network(inputs).reshape(self.members, count, -1)
            drawn = every[rng.integers(self.members, size=count), np.arange(count)]
            return sampled(drawn[None], rng) if self.gaussian else drawn

        return self._with(outputs)

    def for_planning(self, world: World, settings: Settings) -> World:
        """One of this model's worlds, with the pessimism or curiosity that the settings ask for."""
        if weight := settings.pessimism - settings.curiosity:
            world = DisagreementPenalty(world, self.outputs, self.ranges, weight)
        if settings.trust_margin:
            world = Pessimistic(world, self.ranges, settings.trust_margin, settings.discount)
        return world

    def controller(self, settings: Settings, value: Callable[[Array], Array], own_search: Part | None = None) -> MPC:
        """MPC scores its candidates by the mean prediction, so that they do not differ by chance."""
        search = settings.discount, settings.lookahead, settings.hold, settings.candidates, settings.cem_rounds
        controller = MPC(self.for_planning(self.world, settings), self.task.action_space, *search)
        controller.value = value if settings.critic_at_horizon else None
        if own_search:
            controller.search = arrays.planner(own_search, self.task.action_space)
        return controller

    def tree_search(self, settings: Settings, agent: NumpyAgent) -> MCTS:
        return MCTS.of(self.for_planning(self.world, settings), self.task.action_space.size, settings, agent)

    def _mean(self, inputs: Array) -> Array:
        outputs = self.network(inputs)
        return self._usual(outputs.sum(axis=0) / self.members if self.members > 1 else outputs)

    def _usual(self, outputs: Array) -> Array:
        """The S + 2 outputs that every model has. Any spreads come before them."""
        return outputs[..., -2 - self.task.state_size :]

    def _with(self, network: Function) -> World:
        return replace(self.world, world=replace(self.plain, network=network))
