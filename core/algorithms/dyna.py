"""Puts the loop of `core.rl.dyna` together, with the extensions that a run's settings ask for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
from gymnasium.spaces import Box
from torch import nn

from ..parts import arrays, tensors
from ..parts.loading import Part
from ..recording.learner import Fields, Learner, Tracked
from ..recording.phases import RecordedPhase
from ..rl.a2c import A2C, Agent
from ..rl.buffer import balanced_sample, uniform_sample
from ..rl.dyna import Dyna
from ..rl.extensions import normalising
from ..rl.extensions.actions import Continuous
from ..rl.extensions.bonuses import A2CWithBonuses
from ..rl.extensions.bounds import MeasuringRanges
from ..rl.extensions.branching import Branching
from ..rl.extensions.continuous import ContinuousAgent
from ..rl.extensions.effort import GrowingEffort
from ..rl.extensions.ensemble import ensemble, sample_for_each
from ..rl.extensions.expert_iteration import ExpertIteration
from ..rl.extensions.exploration import Explorer, Exploring
from ..rl.extensions.gaussian import gaussian_loss
from ..rl.extensions.loops import Loop
from ..rl.extensions.mpc import ActingByMPC, critic_only
from ..rl.extensions.replay import Replaying
from ..rl.extensions.resting import Resting
from ..rl.extensions.robust_loss import robust_model_loss
from ..rl.extensions.settling import Settling
from ..rl.model_fitting import SupervisedTrainer, mlp
from ..rl.rollout import Array, Episodes, RealWorld, World
from ..settings import Settings
from ..spec import Spec, Stage
from ..tasks.environment import real_world
from ..tasks.task import Task
from ..tasks.truth import Swapped, trusted_truth
from .learned_model import LearnedModel, output_count
from .networks import NumpyAgent, evaluator, layers_of, relu
from .observer import Observer
from .own_network import OwnNetwork
from .speed import CachedBuffer, LeanAdam

BLOWN_UP = 1e4  # no weight of a network that is still learning comes near this
Parts = Mapping[str, Part]


def learner(
    spec: Spec, stage: Stage, own: Parts, reality: RealWorld | None = None, innermost: Loop = Dyna.iterate
) -> Learner:
    task, settings, rng = spec.task, stage.settings, np.random.default_rng([spec.seed, 0, 0])
    reality = reality or real_world(task, stage.physics)
    observed = Box(-np.inf, np.inf, (task.state_size,)) if task.source else reality.env.observation_space
    a2c = _a2c(task, observed, settings, own, rng)
    agent = a2c.agent
    policy = NumpyAgent.of(agent.state_dict(), task.action_space, agent.input_normaliser, agent.value_normaliser)
    model, fitter = world_model(spec, settings, own, rng)

    buffer, model_trainer = CachedBuffer(), MeasuringRanges(fitter, model.ranges)
    dyna = Dyna(settings, spec.seed, reality, model, policy, a2c, model_trainer, sampler(settings, own), buffer=buffer)
    _add_planning(dyna, model, stage)
    if settings.normalise:
        # New scales would disturb an actor that A2C does not then train again.
        plans = settings.n > 0 and not (settings.replay or settings.simulations)
        dyna.agent_trainer = normalising.Normalising(a2c, agent, buffer, settings.discount, plans)
    if settings.normalise and not settings.simulations:
        dyna.imagine = normalising.Restandardising(dyna.imagine, agent)
    imitating = cast(Any, LeanAdam(agent.actor.parameters(), settings.actor_rate))
    loop, replaying = _loop(innermost, dyna, a2c, model, settings, own, imitating), None
    if settings.replay:
        loop = replaying = Replaying(loop, a2c, settings.episodes_per_update)

    def remember_behaviour(phase: RecordedPhase) -> None:
        remember(dyna, phase)
        if replaying and "behaviour" in phase.arrays:
            replaying.behaviour[phase.episode] = phase.behaviour

    parts = tracked(agent, a2c.optimizer, model, fitter)
    if settings.simulations:
        parts["actor_optimizer"] = replace(parts["agent_optimizer"], part=imitating)
    observer = Observer(dyna, loop, agent, parts["model"], model, own)
    a2c.advantage = partial(observer.noting_advantages, a2c.advantage)
    return Learner(observer.start(), observer.iterate, parts, remember_behaviour, last_kind="learn")


def remember(dyna: Dyna, phase: RecordedPhase) -> None:
    if "real" in phase.arrays:
        dyna.buffer.episodes[phase.episode - 1 :] = [phase.real]
    if phase.kind == "fit":
        dyna.fitted_episodes.add(phase.episode)


def _a2c(task: Task, observed: Any, settings: Settings, own: Parts, rng: np.random.Generator) -> A2C:
    if isinstance(space := task.action_space, Continuous):
        agent: Agent = ContinuousAgent(observed, space, settings, rng)
    else:
        agent = Agent(observed, space.size, settings, rng)
    rates = [
        {"params": agent.actor.parameters(), "lr": settings.actor_rate},
        {"params": agent.critic.parameters(), "lr": settings.critic_rate},
    ]
    a2c = A2C(agent, cast(Any, LeanAdam(rates)), settings)
    if "advantage" in own:
        a2c.advantage = partial(arrays.advantage, own["advantage"])
    if "a2c_loss" in own:
        a2c.loss = partial(tensors.a2c_loss, own["a2c_loss"])
    if settings.normalise:
        normalising.start_undecided(agent)
        a2c.loss = partial(normalising.scale_free_loss, a2c.loss, agent.value_normaliser)
    if settings.simulations:
        a2c.loss = partial(critic_only, a2c.loss)
    if settings.entropy or settings.openness:
        a2c = A2CWithBonuses(**vars(a2c), entropy=settings.entropy, openness=settings.openness)
    return a2c


def world_model(
    spec: Spec, settings: Settings, own: Parts, rng: np.random.Generator
) -> tuple[LearnedModel, SupervisedTrainer]:
    task = spec.task
    sizes = task.state_size + task.action_space.size, settings.model_width, output_count(task, settings)
    network: nn.Module
    if "model" in own:
        network = OwnNetwork(own["model"], spec, sizes[-1])
    else:
        network = mlp(*sizes, nn.ReLU, rng) if settings.ensemble == 1 else ensemble(settings.ensemble, *sizes, rng)
    optimizer = cast(Any, LeanAdam(network.parameters(), settings.model_rate))
    function = network.function if isinstance(network, OwnNetwork) else evaluator(layers_of(network.state_dict()), relu)
    model = LearnedModel(task, settings, function, own.get("model_step"))

    fitter = SupervisedTrainer(model.plain, network, optimizer)
    if settings.robust_beyond:
        fitter.loss = partial(robust_model_loss, settings.robust_beyond)
    if settings.gaussian:
        fitter.loss = partial(gaussian_loss, fitter.loss)
    if "model_loss" in own:
        fitter.loss = partial(tensors.model_loss, own["model_loss"])
    return model, fitter


def sampler(settings: Settings, own: Parts) -> Callable[..., Array]:
    sample: Callable[..., Array] = uniform_sample
    if "sampler" in own:
        sample = partial(arrays.sampler, own["sampler"], share=settings.terminal_share if settings.balance else None)
    elif settings.balance:
        sample = partial(balanced_sample, share=settings.terminal_share)
    return sample if settings.ensemble == 1 else partial(sample_for_each, sample, settings.ensemble)


def _add_planning(dyna: Dyna, model: LearnedModel, stage: Stage) -> None:
    settings = stage.settings
    truth = trusted_truth(model.task, stage.physics) if settings.truths else None

    def planned_in(world: World) -> World:
        world = model.for_planning(world, settings)
        return Swapped(world, truth, settings.truths) if truth else world

    dyna.imagination = planned_in(model.world)
    if settings.horizon or settings.episodes_per_update > 1 or settings.start_anywhere or settings.soft_endings:
        horizon = settings.horizon or model.task.time_limit
        dyna.imagine = Branching(horizon, settings.episodes_per_update, settings.start_anywhere, settings.soft_endings)
    if settings.gaussian:
        dyna.imagine = partial(_with_noise, dyna.imagine, lambda rng: planned_in(model.sampling(rng)))


def _with_noise(
    imagine: Callable[..., Iterator[Episodes]], world: Callable[..., World], dyna: Dyna, rng: np.random.Generator
) -> Iterator[Episodes]:
    return imagine(replace(dyna, imagination=world(rng)), rng)


def _loop(
    loop: Loop, dyna: Dyna, a2c: A2C, model: LearnedModel, settings: Settings, own: Parts, imitating: Any
) -> Loop:
    explorer = partial(Explorer, model.world, model.plain.input_normaliser, model.task.action_space)
    if settings.explore_hold:
        loop = Exploring(loop, explorer(settings.explore_hold, settings.explore_plans))
    if settings.planner:
        critic_trainer: Any = A2C(a2c.agent, a2c.optimizer, settings, a2c.advantage, partial(critic_only, a2c.loss))
        if settings.normalise:
            critic_trainer = replace(dyna.agent_trainer, trainer=critic_trainer)
        controller = model.controller(settings, dyna.policy.values, own.get("planner"))
        loop = ActingByMPC(loop, controller, explorer(1, 0), critic_trainer if settings.critic_at_horizon else None)
    if settings.simulations:
        loop = ExpertIteration(loop, model.tree_search(settings, dyna.policy), a2c.agent, imitating)
    if settings.most_effort > 1:
        loop = GrowingEffort(loop, settings.most_effort, settings.episodes_per_update)
    if settings.settle_after:
        loop = Settling(loop, settings.settle_after, a2c.optimizer.param_groups)
    return Resting(loop) if settings.rest else loop


def tracked(agent: Agent, optimizer: Any, model: LearnedModel, fitter: SupervisedTrainer) -> dict[str, Tracked]:
    agent_part = partial(Tracked, "agent", advice="Lower actor_rate or critic_rate.")
    model_part = partial(Tracked, "model", advice="Lower model_rate.")
    # Half precision halves the size of a run. A learner's own model may hold counts, so it is kept in full.
    weights = model_part(fitter.network, dtype=np.float16, largest=BLOWN_UP)
    weights = model_part(fitter.network.flat) if isinstance(fitter.network, OwnNetwork) else weights
    return {
        "agent": agent_part(agent, largest=BLOWN_UP),
        "agent_inputs": agent_part(Fields(agent.input_normaliser)),
        "agent_values": agent_part(Fields(agent.value_normaliser)),
        "agent_optimizer": agent_part(optimizer, history=False),
        "model": weights,
        "model_inputs": model_part(Fields(model.plain.input_normaliser)),
        "model_targets": model_part(Fields(model.plain.target_normaliser)),
        "model_ranges": model_part(Fields(model.ranges)),
        "model_optimizer": model_part(fitter.optimizer, history=False),
    }
