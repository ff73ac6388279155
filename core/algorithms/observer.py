"""Adds to the phases of `Dyna` what the screens show and the loop itself has no use for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from inspect import isroutine
from typing import Any

import numpy as np

from ..errors import DivergedError
from ..parts.loading import Part
from ..recording.learner import Tracked
from ..rl.a2c import A2C, Agent
from ..rl.buffer import Transitions
from ..rl.dyna import Dyna, Phase
from ..rl.extensions.batches import one_of, side_by_side
from ..rl.extensions.loops import Loop
from ..rl.extensions.sac import SAC
from ..rl.rollout import Array, Episodes, rollout
from ..worlds import replaying
from .learned_model import LearnedModel
from .networks import NumpyAgent

SAMPLE_SIZE = 16  # imagined episodes kept from each planning round
EARLY_SHARES = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2)  # of the first fit, at which the model is kept
PROBES = 8  # predictions kept from each fit of a learner's own model, by which its code is recognised later


class Observer:
    def __init__(
        self, dyna: Dyna, loop: Loop, agent: Agent, weights: Tracked, model: LearnedModel, own: Mapping[str, Part]
    ) -> None:
        self._dyna, self._loop, self._agent = dyna, loop, agent
        self._weights, self._model, self._own = weights, model, own
        self._observed = replace(dyna, imagine=self.imagine, model_trainer=self)
        self._arrays: dict[str, Any] = {}  # for the phase that is under way
        self._measures: dict[str, float] = {}

    def start(self) -> Phase:
        return self._completed(next(self._dyna.run()))

    def iterate(self, episode: int) -> Iterator[Phase]:
        return map(self._completed, self._loop(self._observed, episode))

    def fit(self, seen: Transitions, batches: Array) -> Iterator[tuple[float, ...]]:
        wanted = set() if self._dyna.fitted_episodes else {int(len(batches) * share) for share in EARLY_SHARES}
        early, rows = {}, np.atleast_2d(batches[-1])[0]  # of an ensemble's batches, the first member's
        for done, losses in enumerate(self._dyna.model_trainer.fit(seen, batches), 1):
            if not sum(losses) < np.inf:
                raise DivergedError("The world model's losses became huge. Lower model_rate.")
            if done in wanted:
                early[done] = self._weights.saved()
            yield losses
        self._arrays["batch"] = rows
        self._measures |= {"batch_terminals": int(seen.terminal[rows].sum()), "example": int(rows[-1])}
        if early and np.isfinite(stages := np.stack(list(early.values()))).all():
            self._arrays |= {"early_models": stages, "early_updates": np.array(list(early))}
        if {"model", "model_step"} & set(self._own):
            self._weights.load(self._weights.saved())  # rounded, as they will be recorded
            probed = seen.rows(np.linspace(0, len(seen.states) - 1, PROBES).astype(int))
            self._arrays["probe"] = rollout(self._model, replaying(probed.actions[None]), probed.states, 1)

    def imagine(self, dyna: Dyna, rng: np.random.Generator) -> Iterator[Episodes]:
        kept = np.unique(np.linspace(0, dyna.config.n - 1, SAMPLE_SIZE).astype(int)).tolist()
        sample, done, steps, updates, total_return = [], 0, 0, 0, 0.0
        for episodes in self._dyna.imagine(dyna, rng):
            sample += [one_of(episodes, index - done) for index in kept if done <= index < done + len(episodes.lengths)]
            done, steps, updates = done + len(episodes.lengths), steps + episodes.steps, updates + 1
            total_return += float(episodes.returns.sum())
            yield episodes
        self._arrays["sample"] = side_by_side(sample)
        self._measures |= {"agent_updates": updates, "imagined_episodes": done, "imagined_steps": steps}
        self._measures |= {"mean_return": total_return / done}
        if getattr(dyna.config, "truths", None):
            self._measures["true_steps"] = steps

    def noting_advantages(self, estimate: Any, *arguments: Any) -> Array:
        advantages: Array = estimate(*arguments)
        self._arrays["advantages"] = advantages
        return advantages

    def _completed(self, phase: Phase) -> Phase:
        if phase.kind != "learn":
            self._arrays.pop("advantages", None)
        phase.arrays |= self._arrays
        phase.measures |= self._measures
        self._arrays, self._measures = {}, {}
        called = [inner for function in phase.functions for inner in self._with_those_it_calls(function)]
        imagines = phase.kind in ("start", "fit") or "imagined_steps" in phase.measures
        phase.functions = called + ["own:model"] * (imagines and "model" in self._own)
        return phase

    def _with_those_it_calls(self, function: Any) -> list[Any]:
        """A function of `core.rl`, and then those of the parts that it wraps or was given."""
        if isinstance(function, Part):
            return [f"own:{function.kind}"]
        if isinstance(function, partial):
            given = [value for value in function.args if isinstance(value, Part | partial) or isroutine(value)]
            return [inner for value in [function.func, *given] for inner in self._with_those_it_calls(value)]
        function = function if hasattr(function, "__qualname__") else function.__call__
        owner, name, called = getattr(function, "__self__", None), function.__name__, []
        if owner is self:
            called = {"imagine": [self._dyna.imagine], "fit": [self._dyna.model_trainer.fit]}.get(name, [])
        elif isinstance(owner, NumpyAgent):  # it only does more quickly what these define
            called = [Agent.chooser, type(self._agent).policy]
        elif isinstance(owner, A2C) and name == "update":
            called = [type(owner).total_loss, A2C.total_loss, owner.advantage, owner.loss]
        elif isinstance(owner, SAC) and name == "update":
            called = [owner.value_and_entropy]
        elif owner is not None and not isinstance(owner, Dyna):
            wrapped = [getattr(owner, field, None) for field in ("trainer", "world")]
            called = [getattr(part, name) for part in wrapped if hasattr(part, name)]
            called += [owner.world.step] if name in ("evaluate", "furthest") else []
            called += [
                getattr(owner, field) for field in ("imagine", "loss", "model_step", "search") if hasattr(owner, field)
            ]
        ours = [function] if ".rl." in function.__module__ else []
        return ours + [inner for value in called for inner in self._with_those_it_calls(value)]
