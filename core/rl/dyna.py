"""The loop: act, learn, fit a model of the world, and plan in it. This is Dyna (Sutton, 1990).

"Planning" here means training the agent on imagined episodes, by the same update as on real ones.
"""

import runpy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
import torch

from .a2c import A2C, Agent
from .buffer import ReplayBuffer, balanced_sample
from .config import Config
from .model_fitting import SupervisedTrainer, mlp
from .rollout import Array, Episodes, RealWorld, World, rollout
from .world_model import Normaliser, WorldModel


@dataclass
class Phase:
    """A report of one step of the loop, for whoever prints or records it. Nothing in it affects learning."""

    kind: str
    functions: list[Callable[..., Any]]  # the ones that did the work, so that a screen can show their code
    trained: tuple[str, ...] = ()  # whose weights changed
    arrays: dict[str, Any] = field(default_factory=dict)
    measures: dict[str, float] = field(default_factory=dict)
    seeds: dict[str, int] = field(default_factory=dict)


def imagine_episodes(dyna: Dyna, rng: np.random.Generator) -> Iterator[Episodes]:
    """n episodes in the model, each from a real episode's first state until a predicted terminal or the time limit."""
    remembered, limit = dyna.buffer.episodes, dyna.reality.time_limit
    for _ in range(dyna.config.n):
        start = remembered[rng.integers(len(remembered))].states[0]  # (1, S)
        yield rollout(dyna.imagination, dyna.policy.chooser(rng, limit, 1), start, limit)


@dataclass
class Dyna:
    """The loop and its parts. `build` makes the usual ones, and anything with the same method can replace each."""

    config: Config
    seed: int
    reality: RealWorld
    imagination: World  # the world model
    policy: Any  # its `chooser(rng, steps, episodes)` gives the function that picks actions, as `Agent` does
    agent_trainer: Any  # its `update` improves the policy, as `A2C` does
    model_trainer: Any  # its `fit` improves the world model, as `SupervisedTrainer` does
    sample: Callable[..., Array] = balanced_sample
    imagine: Callable[[Dyna, np.random.Generator], Iterator[Episodes]] = imagine_episodes
    buffer: ReplayBuffer = field(default_factory=ReplayBuffer)
    fitted_episodes: set[int] = field(default_factory=set)  # the episodes after which the model has been trained

    def run(self) -> Iterator[Phase]:
        # 1. The agent and the world model start with random weights.
        yield Phase("start", [Agent.__init__, mlp], trained=("agent", "model"))

        # Repeat steps 2 to 4, for as long as the caller asks for more.
        for episode in count(1):
            yield from self.iterate(episode)

    def iterate(self, episode: int) -> Iterator[Phase]:
        # 2. Run the policy in the real environment, and remember each transition.
        yield self.act(episode)

        # 3. Train on that experience: first the agent, then, after a warm-up of k episodes, the world model.
        yield self.learn()
        if episode > self.config.k:
            yield from self.fit(episode)

            # 4. Plan: every d real episodes, train the agent on n imagined ones.
            if episode % self.config.d == 0 and self.config.n > 0:
                yield self.plan(episode)

    def rng(self, episode: int, stream: int) -> np.random.Generator:
        """Each phase has its own stream of random numbers, so that changing one phase leaves the others alone."""
        return np.random.default_rng([self.seed, episode, stream])

    def act(self, episode: int) -> Phase:
        rng, limit = self.rng(episode, 1), self.reality.time_limit
        seed = int(rng.integers(2**32))
        real = rollout(self.reality, self.policy.chooser(rng, limit, 1), self.reality.reset(seed), limit)
        self.buffer.episodes.append(real)
        return Phase("act", [self.act, self.policy.chooser], arrays={"real": real}, seeds={"reset": seed})

    def learn(self) -> Phase:
        self.agent_trainer.update(self.buffer.episodes[-1])
        return Phase("learn", [self.agent_trainer.update], ("agent",), measures={"agent_updates": 1})

    def fit(self, episode: int) -> Iterator[Phase]:
        config = self.config
        updates = config.fit_updates if self.fitted_episodes else (config.first_fit_updates or config.fit_updates)
        if updates:
            seen = self.buffer.transitions
            batches = self.sample(self.rng(episode, 3), seen.terminal, updates, config.batch_size)
            losses = list(self.model_trainer.fit(seen, batches))
            self.fitted_episodes.add(episode)
            arrays = {"losses": np.array(losses), "batch": batches[-1]}
            yield Phase("fit", [self.model_trainer.fit, self.sample], ("model",), arrays, {"model_updates": updates})

    def plan(self, episode: int) -> Phase:
        for imagined in self.imagine(self, self.rng(episode, 4)):
            self.agent_trainer.update(imagined)
        return Phase("plan", [self.plan, self.imagine, self.imagination.step, self.agent_trainer.update], ("agent",))


def build(reality: RealWorld, config: Config, rng: np.random.Generator) -> Dyna:
    """The paper's parts, for an environment with a vector of observations and a choice of actions."""
    size, actions = reality.env.observation_space.shape[0], int(reality.env.action_space.n)
    agent = Agent(reality.env.observation_space, actions, config, rng)
    rates = [
        {"params": agent.actor.parameters(), "lr": config.actor_rate},
        {"params": agent.critic.parameters(), "lr": config.critic_rate},
    ]
    network = mlp(size + actions, config.model_width, size + 2, torch.nn.ReLU, rng)  # state change, reward, terminal
    model = WorldModel(
        network=lambda inputs: network(torch.from_numpy(inputs)).detach().numpy(),
        encode=lambda chosen: np.eye(actions, dtype=np.float32)[chosen],
        input_normaliser=Normaliser(np.zeros(size), np.ones(size)),
        target_normaliser=Normaliser(np.zeros(size + 1), np.ones(size + 1)),
    )
    model_trainer = SupervisedTrainer(model, network, torch.optim.Adam(network.parameters(), config.model_rate))
    agent_trainer = A2C(agent, torch.optim.Adam(rates), config)
    return Dyna(config, int(rng.integers(2**32)), reality, model, agent, agent_trainer, model_trainer)


if __name__ == "__main__":
    runpy.run_module(f"{__package__}.example", run_name="__main__")
