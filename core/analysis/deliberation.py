"""A planner on a run's model, whose decisions are recomputed from their seed and cached for showing.

Each view has a planner of its own. Views share only the cache, and a decision is the same whoever works it out.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ..algorithms.recorded import agent_at, model_at
from ..parts.loading import NotLoadedError, Part, own
from ..rl.extensions.mpc import MPC, Decision, Round, elites_of
from ..rl.rollout import Array
from ..run import Run
from ..settings import MAX_ROUNDS
from ..tasks.truth import Swapped
from .instalments import InInstalments
from .reality import Reality
from .remember import Cache, per_run

MOST_SHOWN, MOST_POINTS = 28, 17  # candidates of a round, and states along each
MOST_DECISIONS = 4000  # cached for a run, beyond two episodes' worth
STEPS_CHECKED = 6  # of a learner's own planner, against the recording
INSTALMENT = 2400  # calls of the model, on 64 candidates, that one view may wait for


@dataclass(frozen=True)
class Changes:
    """To the planner's settings. None leaves the run's own."""

    candidates: int | None = None
    lookahead: int | None = None
    cem_rounds: int | None = None
    critic_at_horizon: bool | None = None


@dataclass(kw_only=True)
class CachedPlanner(InInstalments, MPC):
    """It acts just as `MPC` does, but its rounds are thinned to what can be drawn."""

    cache: Cache[Any]
    name: Hashable  # of all that its decisions depend on, other than their own arguments
    slowness: float = 1  # of a step of its world, against a step of the model

    @property
    def steps_shown(self) -> list[int]:
        return np.unique(np.linspace(0, self.lookahead, MOST_POINTS).round().astype(int)).tolist()  # type: ignore[no-any-return]

    @property
    def shown(self) -> int:
        return min(self.candidates, MOST_SHOWN)

    @property
    def elites_shown(self) -> int:
        ranks = np.linspace(0, self.candidates - 1, self.shown).astype(int)
        return int((ranks < len(elites_of(np.zeros(self.candidates)))).sum())

    @property
    def affordable(self) -> int:
        calls = self.rounds * self.lookahead * (0.6 + self.candidates / 160)
        return max(int(INSTALMENT / (calls * self.slowness)), 2)

    def decide(self, state: Array, seed: int, t: int) -> Decision:
        return self.with_cost(state, seed, t)[0]

    def with_cost(self, state: Array, seed: int, t: int) -> tuple[Decision, int]:
        """A decision, and how many steps were imagined in making it."""
        state = state.astype(np.float32)
        decision, cost = self.cache.get((self.name, state.tobytes(), seed, t), lambda: self._work_out(state, seed, t))
        return decision, cost

    def choose_together(self, t: int, _going: Array, states: Array) -> Array:
        """CEM from several states in one batch, which is far quicker than one by one but keeps nothing to draw."""

        def search() -> Array:
            rng = np.random.default_rng(t)
            drawn = [self.actions.random(rng, -(-self.lookahead // self.hold), self.candidates) for _ in states]
            for _ in range(self.rounds):
                scores = self.evaluate(states.repeat(self.candidates, axis=0), np.concatenate(drawn, axis=1)).scores
                elites = [
                    each[:, elites_of(its)] for each, its in zip(drawn, np.split(scores, len(states)), strict=True)
                ]
                drawn = [self.around(rng, each) for each in elites]
            return np.array([each[0, 0] for each in elites])

        return np.asarray(self.cache.get((self.name, states.tobytes(), t), search))

    def _work_out(self, state: Array, seed: int, t: int) -> tuple[Decision, int]:
        chosen, rounds = super().decide(state, seed, t)
        cost = self.lookahead * sum(len(found.scores) for found in rounds)
        *earlier, last = self._gathered(rounds)[-MAX_ROUNDS:] or [self.evaluate(state, chosen[:, None])]
        if not _matching(last, chosen).any():  # A learner's planner may blend candidates, or keep an earlier one.
            last = _joined([last, self.evaluate(state, chosen[:, None])])
        return Decision(chosen, [*map(self._thinned, earlier), self._thinned(last, chosen)]), cost

    def _gathered(self, rounds: list[Round]) -> list[Round]:
        """Candidates that were scored a few at a time count as one round."""
        groups: list[list[Round]] = []
        count = self.candidates
        for found in rounds:
            if count >= self.candidates:
                groups.append([])
                count = 0
            groups[-1].append(found)
            count += len(found.scores)
        return [_joined(group) if group[1:] else group[0] for group in groups]

    def _thinned(self, whole: Round, chosen: Array | None = None) -> Round:
        """Candidates at evenly spaced ranks: the chosen one or else the best, and then the rest from best to worst."""
        order, steps = np.argsort(-whole.scores), self.steps_shown
        if chosen is not None:
            first = _matching(whole, chosen)[order].argmax()
            order = np.concatenate([order[[first]], np.delete(order, first)])
        kept = order[np.linspace(0, len(order) - 1, self.shown).astype(int)]
        return Round(
            whole.sequences[:1, kept], whole.states[steps][:, kept], whole.survival[steps][:, kept], whole.scores[kept]
        )


def _matching(found: Round, sequence: Array) -> Array:
    return np.asarray(
        (found.sequences == sequence[:, None]).reshape(len(sequence), len(found.scores), -1).all(axis=(0, 2))
    )


def _joined(rounds: list[Round]) -> Round:
    *columns, scores = zip(*rounds, strict=True)
    sequences, states, survival = (np.concatenate(column, axis=1) for column in columns)
    return Round(sequences, states, survival, np.concatenate(scores))


@per_run
def _cache(run: Run, _key: None) -> Cache[Any]:
    return Cache(MOST_DECISIONS + 2 * run.task.time_limit)


def planner_at(
    run: Run, moment: int, changes: Changes = Changes(), truths: frozenset[str] = frozenset()
) -> CachedPlanner:
    """The planner that would act next, or at an Act phase the one that did. `truths` replace outputs of its model."""
    given = {name: value for name, value in vars(changes).items() if value is not None}
    usual, own_search = run.stage_at(moment).settings, own(run.spec.parts, "planner")
    # Actions are held for longer over a longer horizon, so that there are as many choices to search among.
    hold = max(round(usual.hold * given.get("lookahead", usual.lookahead) / usual.lookahead), 1)
    settings = usual.model_copy(update={"hold": hold, **given})
    controller = model_at(run, moment).controller(settings, agent_at(run, moment).values, own_search)
    name = moment, changes, truths, own_search and id(own_search)
    planner = CachedPlanner(**vars(controller), cache=_cache(run, None), name=name)
    if truths:
        planner.world = Swapped(planner.world, Reality.at(run, moment).truth, truths)
        planner.slowness = 2 if run.task.many_at_once else 30
    if own_search:
        _require_the_recorded_actions(run, own_search)
    return planner


def _require_the_recorded_actions(run: Run, part: Part) -> None:
    """A learner's own planner is shown only if it chooses what the run's did, in its first planned episode."""
    for moment, act in islice(((at, act) for at, act in run.moments("act").items() if "search" in act.seeds), 1):
        controller = model_at(run, moment).controller(run.stage_at(moment).settings, agent_at(run, moment).values, part)
        for t, taken in enumerate(act.real.actions[:STEPS_CHECKED, 0]):
            chosen = controller.decide(act.real.states[t, 0], act.seeds["search"], t).sequence[0]
            if not np.allclose(chosen, taken, atol=1e-4):
                raise NotLoadedError(
                    f"Your planner does not reproduce this run. At step {t} of episode {act.episode} it takes the "
                    f"action {chosen}, where the run recorded {taken}. "
                    "Start a new run, or go back to the code and data that trained this one."
                )
