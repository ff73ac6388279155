"""A planner on a run's model, whose decisions are recomputed from their seed and cached for showing.

Each view has a planner of its own. Views share only the cache, and a decision is the same whoever works it out.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..episodes import first_steps
from ..parts import arrays
from ..parts.loading import own
from ..recording.phases import Act, Learn, rng_of
from ..rl.pessimism import world_to_plan_in
from ..rl.planning import Decision, Planner, Round, draw_luck, elites_of
from ..rl.rollout import Actions, Choose, Episodes, Flags, Floats, Ints
from ..rl.units import returns_to_go
from ..run import Run
from ..settings import MAX_ROUNDS
from ..tasks.truth import Swapped
from .reality import Reality
from .remember import Cache, per_run

MOST_SHOWN, MOST_POINTS = 28, 17  # candidates of a round, and states along each
MOST_DECISIONS = 4000  # cached for a run, beyond two episodes' worth
INSTALMENT = 2400  # calls of the model, on 64 candidates, that one view may wait for


@dataclass(frozen=True)
class Changes:
    """To the planner's settings. None leaves the run's own."""

    candidates: int | None = None
    lookahead: int | None = None
    cem_rounds: int | None = None
    critic_at_horizon: bool | None = None


@dataclass(kw_only=True)
class CachedPlanner(Planner):
    """It acts just as a `Planner` does, but its rounds are thinned to what can be drawn."""

    cache: Cache[Any]
    name: Hashable  # of all that its decisions depend on, other than their own arguments
    slowness: float = 1  # of a step of its world, against a step of the model
    patience: float = math.inf  # from this step on, `play` stops once it has worked out an instalment
    unfinished: bool = field(default=False, init=False)  # whether `play` has stopped an episode early

    @property
    def steps_shown(self) -> list[int]:
        return np.unique(np.linspace(0, self.config.lookahead, MOST_POINTS).round().astype(int)).tolist()  # type: ignore[no-any-return]

    @property
    def shown(self) -> int:
        return min(self.config.candidates, MOST_SHOWN)

    @property
    def elites_shown(self) -> int:
        ranks = np.linspace(0, self.config.candidates - 1, self.shown).astype(int)
        return int((ranks < len(elites_of(np.zeros(self.config.candidates)))).sum())

    @property
    def affordable(self) -> int:
        """Decisions that one view may wait for."""
        config = self.config
        calls = config.cem_rounds * config.lookahead * (0.6 + config.candidates / 160)
        return max(int(INSTALMENT / (calls * self.slowness)), 2)

    def play(self, episode: Callable[[Choose], Episodes], choose: Choose) -> Episodes:
        """`episode(choose)`, or as much of it as a view may wait for.

        Cached decisions cost nothing, so each call reaches further than the one before.
        """
        taken: list[Actions] = []
        allowed = self.affordable

        def while_affordable(t: int, going: Ints, states: Floats) -> Actions:
            nonlocal allowed
            if allowed > 0 or t <= self.patience:
                before = self.imagined_steps
                taken.append(choose(t, going, states))
                allowed -= self.imagined_steps > before
            return taken[-1][: len(states)]  # A rollout cannot be left midway, so it runs out and is then cut.

        played = episode(while_affordable)
        self.unfinished |= len(played.actions) > len(taken)
        return first_steps(played, len(taken))

    def deliberate(self, state: Floats, seed: int, t: int) -> Decision:
        return self.with_cost(state, seed, t)[0]

    def with_cost(self, state: Floats, seed: int, t: int) -> tuple[Decision, int]:
        """A decision, and how many steps were imagined in making it."""
        state = state.astype(np.float32)
        decision, cost = self.cache.get((self.name, state.tobytes(), seed, t), lambda: self._work_out(state, seed, t))
        return decision, cost

    def choose_together(self, t: int, _going: Ints, states: Floats) -> Actions:
        """CEM from several states in one batch, which is far quicker than one by one but keeps nothing to draw."""

        def search() -> Actions:
            config, rng = self.config, np.random.default_rng(t)
            drawn = [self.actions.random(rng, -(-config.lookahead // config.hold), config.candidates) for _ in states]
            for _ in range(config.cem_rounds):
                scores = self.evaluate(states.repeat(config.candidates, axis=0), np.concatenate(drawn, axis=1)).scores
                elites = [
                    each[:, elites_of(its)] for each, its in zip(drawn, np.split(scores, len(states)), strict=True)
                ]
                drawn = [self.around(rng, each) for each in elites]
            return np.array([each[0, 0] for each in elites])

        return np.asarray(self.cache.get((self.name, states.tobytes(), t), search))

    def _work_out(self, state: Floats, seed: int, t: int) -> tuple[Decision, int]:
        chosen, rounds = super().deliberate(state, seed, t)
        cost = self.config.lookahead * sum(len(found.scores) for found in rounds)
        *earlier, last = self._gathered(rounds)[-MAX_ROUNDS:] or [self.evaluate(state, chosen[:, None])]
        if not _matching(last, chosen).any():  # A learner's planner may blend candidates, or keep an earlier one.
            last = _joined([last, self.evaluate(state, chosen[:, None])])
        return Decision(chosen, [*map(self._thinned, earlier), self._thinned(last, chosen)]), cost

    def _gathered(self, rounds: list[Round]) -> list[Round]:
        """Candidates that were scored a few at a time count as one round."""
        groups: list[list[Round]] = []
        count = self.config.candidates
        for found in rounds:
            if count >= self.config.candidates:
                groups.append([])
                count = 0
            groups[-1].append(found)
            count += len(found.scores)
        return [_joined(group) if group[1:] else group[0] for group in groups]

    def _thinned(self, whole: Round, chosen: Actions | None = None) -> Round:
        """Candidates at evenly spaced ranks: the chosen one or else the best, and then the rest from best to worst."""
        order, steps = np.argsort(-whole.scores), self.steps_shown
        if chosen is not None:
            first = _matching(whole, chosen)[order].argmax()
            order = np.concatenate([order[[first]], np.delete(order, first)])
        kept = order[np.linspace(0, len(order) - 1, self.shown).astype(int)]
        return Round(
            whole.plans[:1, kept], whole.states[steps][:, kept], whole.survival[steps][:, kept], whole.scores[kept]
        )


def _matching(found: Round, sequence: Actions) -> Flags:
    return np.asarray((found.plans == sequence[:, None]).reshape(len(sequence), len(found.scores), -1).all(axis=(0, 2)))


def _joined(rounds: list[Round]) -> Round:
    *columns, scores = zip(*rounds, strict=True)
    sequences, states, survival = (np.concatenate(column, axis=1) for column in columns)
    return Round(sequences, states, survival, np.concatenate(scores))


@per_run
def _cache(run: Run, _key: None) -> Cache[Any]:
    return Cache(MOST_DECISIONS + 2 * run.task.time_limit)


@per_run
def _worst_return(run: Run, moment: int) -> float:
    learned = [run.acts[phase.episode - 1].real for at, phase in run.moments(Learn).items() if at <= moment]
    return float(
        min((returns_to_go(real, run.stage_at(moment).settings.discount).min() for real in learned), default=0)
    )


def planner_at(
    run: Run, moment: int, changes: Changes = Changes(), truths: frozenset[str] = frozenset()
) -> CachedPlanner:
    """The planner that would act next, or at an Act phase the one that did. `truths` replace outputs of its model."""
    given = {name: value for name, value in vars(changes).items() if value is not None}
    usual, model = run.stage_at(moment).settings.config(), run.model_at(moment)
    # Actions are held for longer over a longer horizon, so that there are as many choices to search among.
    hold = max(round(usual.hold * given.get("lookahead", usual.lookahead) / usual.lookahead), 1)
    config = replace(usual, hold=hold, **given)
    world = world_to_plan_in(model, config, _worst_return(run, moment) if config.trust_margin else 0)
    value = run.agent_at(moment).values if config.critic_at_horizon else None
    planner = CachedPlanner(
        world, model.actions, config, value, cache=_cache(run, None), name=(moment, changes, truths)
    )
    if truths:
        planner.world = Swapped(world, Reality.at(run, moment).truth, truths)
        planner.slowness = 2 if run.task.many_at_once else 30
    if part := own(run.spec.parts, "planner"):
        planner.search = arrays.planner(part, model.actions)
    return planner


def planner_seed(run: Run, episode: int) -> int:
    """What the planner was given in a real episode: the second draw of `Dyna.act`, after the reset's seed."""
    rng = rng_of(run.spec.seed, episode, Act)
    rng.integers(2**32)
    return draw_luck(rng)
