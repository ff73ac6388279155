"""A planner on a run's model, with its decisions kept for showing. They are recomputed from their seed."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..parts import arrays
from ..parts.loading import own
from ..recording.phases import Act, Learn, rng_of
from ..rl.pessimism import world_to_plan_in
from ..rl.planning import Decision, Planner, Round, draw_luck, elites_of
from ..rl.rollout import Actions, Flags, Floats
from ..rl.units import returns_to_go
from ..run import Run
from ..settings import MAX_ROUNDS
from ..tasks.task import MAX_TIME_LIMIT
from .remember import per_run

MOST_SHOWN, MOST_POINTS = 28, 17  # candidates of a round, and states along each
MOST_DECISIONS, MOST_PLANNERS = 1200, 4  # kept for a planner, and for a run
INSTALMENT = 2400  # calls of the model, on 64 candidates, that one view may wait for


@dataclass(frozen=True)
class Changes:
    """To the planner's settings. None leaves the run's own."""

    candidates: int | None = None
    lookahead: int | None = None
    cem_rounds: int | None = None
    critic_at_horizon: bool | None = None


@dataclass
class Remembering(Planner):
    """Its rounds are thinned to what can be drawn. It acts just the same."""

    steps_a_decision: int = 0  # imagined in the latest one worked out
    _decisions: dict[tuple[bytes, int, int], Decision] = field(default_factory=dict)
    _reached: dict[int, int] = field(default_factory=dict)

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
        return max(int(INSTALMENT / (config.cem_rounds * config.lookahead * (0.6 + config.candidates / 160))), 2)

    def next_instalment(self, luck: int, wanted: int = 0) -> int:
        """How many steps of an episode to work out this time. Each call reaches further, so a picture can start."""
        further = self._reached.get(luck, 0) + self.affordable * (2 if luck in self._reached else 1)
        self._reached[luck] = min(max(further, min(wanted + 1, 6 * self.affordable)), MAX_TIME_LIMIT)
        return self._reached[luck]

    def deliberate(self, state: Floats, luck: int, t: int) -> Decision:
        state = state.astype(np.float32)
        key = (state.tobytes(), luck, t)
        if (decision := self._decisions.get(key)) is None:
            before = self.imagined_steps
            plan, rounds = super().deliberate(state, luck, t)
            self.steps_a_decision = self.imagined_steps - before
            *earlier, last = self._gathered(rounds)[-MAX_ROUNDS:] or [self.evaluate(state, plan[:, None])]
            if not _matching(last, plan).any():  # a planner of one's own may blend plans, or keep an earlier one
                last = _joined([last, self.evaluate(state, plan[:, None])])
            decision = Decision(plan, [*map(self._thinned, earlier), self._thinned(last, plan)])
            if len(self._decisions) >= MOST_DECISIONS + 2 * max(self._reached.values(), default=0):
                self._decisions.clear()
            self._decisions[key] = decision
        return decision

    def _gathered(self, rounds: list[Round]) -> list[Round]:
        """Plans that were scored a few at a time count as one round."""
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
        """Candidates at evenly spaced ranks: the chosen plan or else the best, and then the rest from best to worst."""
        order, steps = np.argsort(-whole.scores), self.steps_shown
        if chosen is not None:
            first = _matching(whole, chosen)[order].argmax()
            order = np.concatenate([order[[first]], np.delete(order, first)])
        kept = order[np.linspace(0, len(order) - 1, self.shown).astype(int)]
        return Round(
            whole.plans[:1, kept], whole.states[steps][:, kept], whole.survival[steps][:, kept], whole.scores[kept]
        )


def _matching(found: Round, plan: Actions) -> Flags:
    return np.asarray((found.plans == plan[:, None]).reshape(len(plan), len(found.scores), -1).all(axis=(0, 2)))


def _joined(rounds: list[Round]) -> Round:
    *columns, scores = zip(*rounds, strict=True)
    plans, states, survival = (np.concatenate(column, axis=1) for column in columns)
    return Round(plans, states, survival, np.concatenate(scores))


@per_run
def _planners(_run: Run, _key: None) -> dict[tuple[int, Changes], Remembering]:
    return {}


def planner_at(run: Run, moment: int, changes: Changes = Changes()) -> Remembering:
    """The planner that would act next, or at an Act phase the one that did."""
    known = _planners(run, None)
    if (planner := known.pop((moment, changes), None)) is None:
        given = {name: value for name, value in vars(changes).items() if value is not None}
        usual = run.stage_at(moment).settings.config()
        hold = max(round(usual.hold * given.get("lookahead", usual.lookahead) / usual.lookahead), 1)  # as many choices
        config = replace(usual, hold=hold, **given)
        learned = [run.acts[phase.episode - 1].real for at, phase in run.moments(Learn).items() if at <= moment]
        worst = min((returns_to_go(real, config.discount).min() for real in learned if config.trust_margin), default=0)
        model = run.model_at(moment)
        value = run.agent_at(moment).values if config.critic_at_horizon else None
        planner = Remembering(world_to_plan_in(model, config, float(worst)), model.actions, config, value)
        if part := own(run.spec.parts, "planner"):
            planner.search = arrays.planner(part, model.actions)
    for stale in list(known)[: 1 - MOST_PLANNERS]:
        known.pop(stale, None)
    known[moment, changes] = planner
    return planner


def luck_of(run: Run, episode: int) -> int:
    """What the planner was given in a real episode: the second draw of `Dyna.act`, after the reset's seed."""
    rng = rng_of(run.spec.seed, episode, Act)
    rng.integers(2**32)
    return draw_luck(rng)
