"""Listens to the loop in `core.rl`, and turns its events into phases."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from .episodes import one_of, side_by_side
from .errors import DivergedError
from .parts.fitting import fit_parts
from .recording.layers import Networks, weight_count
from .recording.modules import Mirror
from .recording.phases import (
    Act,
    Fit,
    Learn,
    Phase,
    Plan,
    Start,
    packed,
    packed_units,
    rng_of,
    scales_of,
    unpacked_units,
)
from .recording.soundness import ABSURD
from .recording.speed import LeanAdam
from .rl import events
from .rl.a2c import A2C
from .rl.agent import bounds_of
from .rl.dyna import build
from .rl.extras import DynaWithExtras
from .rl.model_fitting import SupervisedTrainer
from .rl.rollout import Episodes, Floats
from .rl.world_model import WorldModel
from .run import own_network
from .spec import Spec, Stage
from .tasks.environment import real_world
from .tasks.truth import Swapped, trusted_truth

SAMPLE_SIZE = 16  # imagined episodes kept from each planning round
EARLY_SHARES = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2)  # of the first fit, at which the model is kept
BLOWN_UP = 1e4


class Replaying(DynaWithExtras):
    """A control: the same extra updates, on remembered real episodes in place of imagined ones."""

    def imagine(self, count: int) -> Episodes:
        remembered = self.buffer.episodes
        return side_by_side([remembered[i] for i in self.plan_rng.integers(len(remembered), size=count)])


class Recorder:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.episode = spec, 0
        self._build(spec.stages[0])

    def phases(self) -> Iterator[Phase]:
        """Each must be passed to `restore`, or another in its place, before the next is asked for."""
        stream = self._events()
        for event in stream:
            match event:
                case events.Initialised():
                    yield self._start()
                case events.Acted(real, explored, episodes, steps):
                    yield Act(
                        episode=self.episode, real=one_of(real, 0), explored=explored, episodes=episodes, steps=steps
                    )
                case events.Learned():
                    units = self._a2c.agent.units
                    measured = packed_units(units) if units.measured else None
                    yield Learn(episode=self.episode, agent=self._agent_weights(), units=measured)
                case events.ModelUpdated():
                    yield self._fit(event, stream)
                case events.Imagined():
                    yield self._plan(event, stream)

    def restore(self, phase: Phase) -> None:
        """Go on from exactly what a phase recorded, so that the recording is the run and not a likeness."""
        if isinstance(phase, Act):
            self._dyna.buffer.episodes[-1] = phase.real
        if isinstance(phase, Start | Learn | Plan):
            self._restore_agent(phase.agent)
        if isinstance(phase, Learn) and phase.units is not None:
            self._a2c.agent.units = unpacked_units(phase.units)
        if isinstance(phase, Start | Fit):
            self._model.restore(phase.model)
            self._fitter.model.scales = scales_of(phase)

    def _events(self) -> Iterator[events.Event]:
        """The loop's events, with each episode given its own seeds, and the settings of any fork before it."""
        yield next(stream := self._dyna.run())
        while event := next(stream):
            if isinstance(event, events.EpisodeBegins):
                self.episode = event.episode
                if (stage := self.spec.stage(event.episode)) is not self._stage:
                    self._fork(stage)
                    next(stream := self._dyna.run())  # it is not really starting from random weights
                    continue
                self._dyna.act_rng, self._dyna.fit_rng, self._dyna.plan_rng = map(self._rng, (Act, Fit, Plan))
            yield event

    def _rng(self, phase: type[Phase]) -> np.random.Generator:
        return rng_of(self.spec.seed, self.episode, phase)

    def _build(self, stage: Stage) -> None:
        task, settings = self.spec.task, stage.settings
        own = own_network(self.spec)
        parts = build(
            real_world(task, stage.physics),
            settings.config(task.solve_return),
            self._rng(Start),
            adam=cast(Any, LeanAdam),
            function=lambda network: (own if own and network is own else Mirror(network)).function,
            own_network=own,
        )
        cast(WorldModel, parts.imagination).make_valid = task.make_valid
        dyna = (Replaying if settings.replay else DynaWithExtras)(**vars(parts))
        fit_parts(dyna, self.spec.parts)
        if settings.truths:
            dyna.imagination = Swapped(dyna.imagination, trusted_truth(task, stage.physics), settings.truths)
        self._stage, self._dyna = stage, dyna
        self._a2c, self._fitter = cast(A2C, dyna.agent_trainer), cast(SupervisedTrainer, dyna.model_trainer)
        self._actor, self._critic = Mirror(self._a2c.actor), Mirror(self._a2c.critic)
        self._model = own or Mirror(self._fitter.network)

    def _fork(self, stage: Stage) -> None:
        """New parts for the new settings, restored to where the old ones had got to."""
        was, now = self._stage.settings, stage.settings
        old, optimizers = self._dyna, (self._a2c.optimizer, self._fitter.optimizer)
        agent, model, scales = self._agent_weights(), self._model.weights(), self._fitter.model.scales
        units = self._a2c.agent.units
        self._build(stage)
        self._restore_agent(agent)
        self._a2c.agent.units = units
        self._model.restore(model)
        self._fitter.model.scales, self._dyna.buffer, self._dyna.fitted = scales, old.buffer, old.fitted
        for new, before in zip((self._a2c.optimizer, self._fitter.optimizer), optimizers, strict=True):
            cast(LeanAdam, new).averages = cast(LeanAdam, before).averages
        if now.settle_after:  # the rates have settled as far as they had
            for group in (*self._a2c.optimizer.param_groups, *self._fitter.optimizer.param_groups):
                group["lr"] *= optimizers[0].param_groups[0]["lr"] / was.actor_rate

    def _restore_agent(self, weights: Floats) -> None:
        split = weight_count(self._actor.layers)
        self._actor.restore(weights[:split])
        self._critic.restore(weights[split:])

    def _agent_weights(self) -> Floats:
        weights = np.concatenate([self._actor.weights(), self._critic.weights()])
        if not np.abs(weights).max() < BLOWN_UP:
            raise DivergedError("The agent's weights blew up. Lower actor_rate or critic_rate.")
        return weights

    def _model_weights(self) -> Floats:
        """The stock model's are at half precision, which halves a run's size. Another's may hold counts."""
        weights, stock = self._model.weights(), isinstance(self._model, Mirror)
        if not np.abs(weights).max() < (BLOWN_UP if stock else ABSURD):
            raise DivergedError("The world model's weights blew up. Lower model_rate.")
        return weights.astype(np.float16) if stock else weights

    def _start(self) -> Start:
        return Start(
            episode=0,
            networks=Networks(self._actor.layers, self._critic.layers, self._model.layers),
            bounds=bounds_of(self._dyna.reality.env.observation_space),
            agent=self._agent_weights(),
            model=self._model_weights(),
            scales=packed(self._fitter.model.scales),
        )

    def _fit(self, event: events.Event, stream: Iterator[events.Event]) -> Fit:
        config = self._dyna.config
        total = 0 if self._dyna.fitted else config.first_fit_updates or config.fit_updates
        wanted = {int(total * share) for share in EARLY_SHARES}
        losses, early = [], {}
        while isinstance(event, events.ModelUpdated):
            losses.append(event.losses)
            if len(losses) in wanted:
                early[len(losses)] = self._model_weights()
            rows, event = np.atleast_2d(event.rows)[0], next(stream)  # of an ensemble's batches, the first member's
        if not np.isfinite(losses).all():
            raise DivergedError("The world model's losses blew up. Lower model_rate.")
        return Fit(
            episode=self.episode,
            model=self._model_weights(),
            scales=packed(self._fitter.model.scales),
            losses=np.array(losses, np.float32),
            batch_terminals=int(self._dyna.buffer.transitions.terminal[rows].sum()),
            example=int(self._dyna.fit_rng.choice(rows)),
            reward_bounds=self._fitter.model.scales.reward_bounds,
            batch=rows.astype(np.int32),
            early_models=np.stack(list(early.values())) if early else None,
            early_updates=np.array(list(early), np.int32) if early else None,
        )

    def _plan(self, event: events.Event, stream: Iterator[events.Event]) -> Plan:
        n = self._dyna.config.n
        kept = np.unique(np.linspace(0, n - 1, SAMPLE_SIZE).astype(int)).tolist()
        sample: list[Episodes] = []
        done, steps, updates, total_return = 0, 0, 0, 0.0
        while isinstance(event, events.Imagined):
            if updates % 16 == 0:
                self._agent_weights()  # a long round need not go on after a divergence
            episodes = event.episodes
            sample += [one_of(episodes, index - done) for index in kept if done <= index < done + len(episodes)]
            done += len(episodes)
            steps += episodes.steps
            total_return += episodes.returns.sum()
            updates += 1
            event = next(stream)
        return Plan(
            episode=self.episode,
            agent=self._agent_weights(),
            sample=side_by_side(sample),
            episodes=n,
            steps=steps,
            updates=updates,
            mean_return=float(total_return / n),
        )
