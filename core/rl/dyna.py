"""The loop: act, learn, fit a model of the world, and plan in it. This is Dyna (Sutton, 1990).

"Planning" here means training the agent on imagined episodes, by the same update as on real ones.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from statistics import fmean

import gymnasium
import numpy as np
import torch
from torch import nn

from .a2c import A2C, AgentTrainer
from .actions import actions_of
from .agent import Agent, Policy, Units, bounds_of
from .buffer import ReplayBuffer, Sampler, balanced_sample, uniform_sample
from .config import Config
from .events import Acted, EpisodeBegins, Event, Fitted, Imagined, Initialised, Learned, ModelUpdated, Planned
from .losses import model_loss
from .model_fitting import ModelTrainer, SupervisedTrainer
from .networks import MLP, as_function, ensemble, initialise
from .rollout import Episodes, Floats, RealWorld, World, rollout
from .world_model import WorldModel, output_count


@dataclass
class Dyna:
    """The loop and its parts. `build`, below, makes the usual ones; replace any of them with your own."""

    config: Config
    reality: RealWorld  # the Gymnasium environment
    imagination: World  # the world model, which is stepped just as reality is
    policy: Policy  # chooses actions
    agent_trainer: AgentTrainer  # improves the policy, from episodes
    model_trainer: ModelTrainer  # improves the world model, from batches of remembered steps
    sample: Sampler  # picks those batches
    act_rng: np.random.Generator  # one generator for each phase, so that changing one leaves the others' luck alone
    fit_rng: np.random.Generator
    plan_rng: np.random.Generator
    buffer: ReplayBuffer = field(default_factory=ReplayBuffer)
    fitted: bool = False

    def run(self) -> Iterator[Event]:
        """Trains for as long as you keep asking for events."""
        config = self.config

        # 1. The agent and the world model start with random weights.
        yield Initialised()

        for episode in count(len(self.buffer.episodes) + 1):
            yield EpisodeBegins(episode)

            # 2. Run the policy in the real environment, and remember each transition.
            yield self.act()

            # 3. Train on that experience: first the agent, then, after a warm-up of k episodes, the world model.
            yield self.learn()
            if episode > config.k:
                yield from self.fit()

                # 4. Plan: every d real episodes, train the agent on n imagined ones.
                if episode % config.d == 0 and config.n > 0:
                    yield from self.plan()

            # 5. Repeat.

    def act(self) -> Acted:
        limit = self.reality.time_limit
        start = self.reality.reset(seed=int(self.act_rng.integers(2**32)))
        real = rollout(self.reality, self.policy.chooser(self.act_rng, limit), start, limit)
        self.buffer.episodes.append(real)
        return Acted(real)

    def learn(self) -> Learned:
        self.agent_trainer.update(self.buffer.episodes[-1])
        return Learned()

    def fit(self) -> Iterator[Event]:
        config = self.config
        updates = config.fit_updates
        if not self.fitted and config.first_fit_updates:
            updates = config.first_fit_updates  # from random weights there is more to learn
        if updates:
            seen = self.buffer.transitions
            batches = self.sample(
                self.fit_rng, seen.terminal, updates * config.ensemble, config.batch_size
            )  # row numbers
            if config.ensemble > 1:  # Extra: each member has batches of its own
                batches = batches.reshape(updates, config.ensemble, -1)
            for update, losses in enumerate(self.model_trainer.fit(seen, batches)):
                yield ModelUpdated(batches[update], losses)
            self.fitted = True
            yield Fitted()

    def plan(self) -> Iterator[Event]:
        n, together = self.config.n, self.config.episodes_per_update
        for done in range(0, n, together):
            episodes = self.imagine(min(together, n - done))
            self.agent_trainer.update(episodes)
            yield Imagined(episodes)
        yield Planned()

    def imagine(self, count: int) -> Episodes:
        """The same `rollout` and the same policy as in `act`. Only the world differs."""
        starts = self.buffer.starts(self.plan_rng, count, self.config.start_anywhere)
        horizon = self.config.horizon or self.reality.time_limit
        choose = self.policy.chooser(self.plan_rng, horizon, count)
        return rollout(self.imagination, choose, starts, horizon, self.config.soft_endings)


def build(
    reality: RealWorld,
    config: Config,
    rng: np.random.Generator,
    adam: Callable[..., torch.optim.Optimizer] = torch.optim.Adam,
    function: Callable[[nn.Module], Callable[[Floats], Floats]] = as_function,
    own_network: nn.Module | None = None,
) -> Dyna:
    """The usual parts, for an environment whose states are vectors.

    `own_network` replaces the world model's.
    Ignore `adam` and `function`: through them the app passes quicker equivalents.
    """
    bounds, actions = bounds_of(reality.env.observation_space), actions_of(reality.env.action_space)
    state_size = bounds.shape[1]

    actor = MLP(state_size, config.agent_width, actions.actor_outputs, nn.Tanh)
    critic = MLP(state_size, config.agent_width, 1, nn.Tanh)
    model_sizes = state_size + actions.size, config.model_width, output_count(state_size, config)
    network: nn.Module = MLP(*model_sizes, nn.ReLU)
    initialise(actor, rng, output_scale=0.1)  # start undecided
    initialise(critic, rng, output_scale=0.1)
    initialise(network, rng)
    if config.ensemble > 1:  # Extra
        network = ensemble(config.ensemble, *model_sizes, rng)
    next(network.parameters()).detach().mul_(config.first_layer_scale)  # Extra
    if own_network is not None:
        network = own_network

    agent = Agent(function(actor), function(critic), actions, Units.declared(bounds, config.value_scale))
    model = WorldModel(function(network), state_size, actions, config)
    groups = [
        {"params": actor.parameters(), "lr": config.actor_rate},
        {"params": critic.parameters(), "lr": config.critic_rate},
    ]
    loss = partial(model_loss, robust_beyond=config.robust_beyond, gaussian=config.gaussian)
    act_rng, fit_rng, plan_rng = rng.spawn(3)
    return Dyna(
        config=config,
        reality=reality,
        imagination=model,
        policy=agent,
        agent_trainer=A2C(agent, actor, critic, adam(groups), config),
        model_trainer=SupervisedTrainer(model, network, adam(network.parameters(), lr=config.model_rate), loss),
        sample=partial(balanced_sample, share=config.terminal_share) if config.balance else uniform_sample,
        act_rng=act_rng,
        fit_rng=fit_rng,
        plan_rng=plan_rng,
    )


def main() -> None:
    """Solve CartPole: a mean return of 195 over 50 episodes in a row, of at most 200 steps each.

    This agent learns so quickly that planning adds little. Divide both of its rates by 7, then compare with n=0.
    """
    torch.set_num_threads(1)  # the networks are tiny, and more threads only wait for one another
    reality = RealWorld(gymnasium.make("CartPole-v1"), time_limit=200)
    returns: list[float] = []
    for event in build(reality, Config(), np.random.default_rng(0)).run():
        if isinstance(event, Planned):
            print("             planned in imagination")
        if isinstance(event, Acted):
            returns.append(event.real.returns[0])
            print(
                f"episode {len(returns):3}  return {returns[-1]:3.0f}  mean of the last 50 {fmean(returns[-50:]):5.1f}"
            )
            if len(returns) >= 50 and fmean(returns[-50:]) >= 195:
                print(f"Solved in {len(returns)} real episodes.")
                break
            if len(returns) == 600:
                print("Not solved.")
                break


if __name__ == "__main__":
    main()
