"""Puts the loop together with an off-policy agent, for recipes `mbpo` and `sac`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from ..errors import DivergedError
from ..recording.learner import Learner, Tracked
from ..rl.a2c import Agent
from ..rl.dyna import Dyna, Phase
from ..rl.extensions.batches import one_of, side_by_side
from ..rl.extensions.bounds import MeasuringRanges
from ..rl.extensions.mbpo import MBPO
from ..rl.extensions.sac import SAC, ActionValues
from ..settings import Settings
from ..spec import Spec, Stage
from ..tasks.environment import real_world
from ..tasks.task import Task
from . import dyna
from .networks import NumpyAgent, action_space_of
from .observer import SAMPLE_SIZE, Observer
from .speed import CachedBuffer, LeanAdam

TEMPERATURE_RATE = 3e-3
LOSSES_KEPT = 50  # means, over equal stretches of one episode's updates


def learner(spec: Spec, stage: Stage, own: dyna.Parts) -> Learner:
    task, settings, rng = spec.task, stage.settings, np.random.default_rng([spec.seed, 0, 0])
    sac = _sac(task, settings, rng)
    agent = sac.agent
    policy = NumpyAgent.of(agent.state_dict(), sac.actions, agent.input_normaliser, agent.value_normaliser)
    model, fitter = dyna.world_model(spec, settings, own, rng)
    trainers = sac, MeasuringRanges(fitter, model.ranges), dyna.sampler(settings, own)
    loop = Dyna(settings, spec.seed, real_world(task, stage.physics), model, policy, *trainers, buffer=CachedBuffer())
    # An old discrete action is often the one that the policy would still take. A continuous one never is.
    amounts = 1 if task.action_bounds else settings.return_steps, settings.real_share, settings.updates_per_step
    mbpo = MBPO(sac, model.sampling_members, model.outputs, settings.horizon or task.time_limit, *amounts)

    # A run is long, so it keeps its agent in half precision, and of its Q networks only the latest.
    parts = dyna.tracked(agent, sac.agent_optimizer, model, fitter)
    parts["agent"].dtype = np.float16
    latest: dict[str, Any] = {"q": sac.values, "q_optimizer": sac.q_optimizer}
    parts |= {name: Tracked("agent", part, history=False) for name, part in latest.items()}
    observer = Observer(loop, lambda *arguments: _thinned(mbpo(*arguments)), agent, parts["model"], model, own)
    return Learner(observer.start(), observer.iterate, parts, partial(dyna.remember, loop), last_kind="mix")


def _sac(task: Task, settings: Settings, rng: np.random.Generator) -> SAC:
    actions: Any = action_space_of(task, off_policy=True)
    agent = Agent(Box(-np.inf, np.inf, (task.state_size,)), actions.actor_outputs, settings, rng)
    values = ActionValues(task.state_size, actions, settings.q_width, rng)
    rates = [
        {"params": agent.parameters(), "lr": settings.actor_rate},
        {"params": [values.log_temperature], "lr": TEMPERATURE_RATE},
    ]
    optimizers: tuple[Any, Any] = LeanAdam(values.q.parameters(), settings.critic_rate), LeanAdam(rates)
    return SAC(agent, values, actions, *optimizers, settings.discount)


def _thinned(phases: Iterator[Phase]) -> Iterator[Phase]:
    """With only as much as the screens show."""
    for phase in phases:
        if branches := phase.arrays.get("branches"):
            count = len(branches.lengths)
            sample = side_by_side([one_of(branches, index) for index in range(min(count, SAMPLE_SIZE))])
            totals = {"imagined_episodes": count, "imagined_steps": branches.steps}
            yield replace(phase, arrays={"sample": sample}, measures=phase.measures | totals)
        elif phase.kind == "mix":
            if not np.isfinite(losses := phase.arrays["q_losses"]).all():
                raise DivergedError("The Q networks' losses became huge. Lower critic_rate.")
            means = [stretch.mean() for stretch in np.array_split(losses, min(len(losses), LOSSES_KEPT))]
            yield replace(phase, arrays=phase.arrays | {"q_losses": np.array(means)})
        else:
            yield phase
