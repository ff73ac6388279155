"""Tree search in the model of any run, beside CEM and the bare policy."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...algorithms.networks import NumpyAgent
from ...algorithms.recorded import agent_at, model_at
from ...algorithms.recorded_tables import agent_after, has_tables
from ...recipes import MCTS as RECIPE
from ...recipes import RECIPES
from ...rl.extensions.mcts import MCTS, ROLLOUT_HORIZON
from ...rl.rollout import Array, Choose, Episodes, RealWorld, Step, rollout
from ...run import Run
from ...tasks.environment import real_world
from ..checkpoint import fresh_seeds
from ..deliberation import CachedPlanner
from ..instalments import InInstalments
from ..pixels.latent_run import as_numbers
from ..remember import Cache, per_run
from ..tables.paths import MOST_STEPS
from ..tables.world import Tables
from .trees import Decision, Growth, growth, snapshot

INSTALMENT = 600  # simulations that one view may wait for
MOST_DECISIONS = 6000  # cached for a run
OTHER_STARTS, CEM_ROUNDS = 8, 2


@dataclass(frozen=True)
class Changes:
    """To the search's settings. None leaves the run's own."""

    simulations: int | None = None
    exploration: float | None = None
    prior: bool | None = None
    critic_at_leaves: bool | None = None


@dataclass
class SideBySide:
    """Real environments as one `World`. Its hidden state says which of them are still going."""

    worlds: Sequence[RealWorld]

    def step(self, states: Array, actions: Array, going: Array | None = None) -> Step:
        going = np.arange(len(states)) if going is None else going
        steps = [self.worlds[index].step(states[[row]], actions[[row]]) for row, index in enumerate(going.tolist())]
        next_states, rewards, terminal, truncated, _ = zip(*steps, strict=True)
        return Step(np.vstack(next_states), np.hstack(rewards), np.hstack(terminal), np.hstack(truncated), (going,))


@dataclass(kw_only=True)
class CachedSearch(InInstalments, MCTS):
    """It acts just as `MCTS` does. Its states are latent, if the run observes frames."""

    run: Run
    moment: int
    policy: NumpyAgent | Tables
    cache: Cache[Any]
    name: Hashable  # of all that its decisions depend on, other than their own arguments

    @property
    def affordable(self) -> int:
        return max(INSTALMENT // (self.simulations * (1 if self.critic else ROLLOUT_HORIZON // 3)), 1)

    @property
    def time_limit(self) -> int:
        """A large maze allows very long episodes, which a search that is lost would take minutes to play."""
        limit = self.run.task.time_limit
        return min(limit, MOST_STEPS) if isinstance(self.policy, Tables) else limit

    def decide(self, state: Array, seed: int, t: int) -> Decision:
        def work_out() -> Decision:
            before = self.measures["imagined_steps"]
            (tree,) = self.grow(state[None], seed, t)
            cost = self.measures["imagined_steps"] - before
            return Decision(tree.best_action(), snapshot(tree, self.exploration), cost)

        decision: Decision = self.cache.get((self.name, state.tobytes(), seed, t), work_out)
        return decision

    def growth(self, state: Array, seed: int, t: int) -> Growth:
        return growth(replace(self, measures=self.measures.copy()), state, seed, t)

    def deciding(self, seed: int) -> Choose:
        return lambda t, _going, states: np.array([self.decide(states[0], seed, t).action])

    def real_episodes(self, seeds: Sequence[int], choose: Choose) -> Episodes:
        """One from each `reset(seed)`."""
        tables = self.policy if isinstance(self.policy, Tables) else None
        stage = self.run.spec.stage(self.run.phases[self.moment].episode + bool(tables))
        worlds = [real_world(self.run.task, stage.physics) for _ in seeds]
        for world in worlds if tables and self.run.task.maze else ():
            world.env.wrapped.unwrapped.steps = tables and tables.agent.model.time  # its walls may depend on the time
        starts = np.vstack([world.reset(seed) for world, seed in zip(worlds, seeds, strict=True)])
        return rollout(SideBySide(worlds), choose, starts, self.time_limit)

    def cem(self, budget: float) -> CachedPlanner:
        """CEM with the same model and critic, which imagines at most `budget` steps for each action if it can."""
        lookahead = max(round(math.sqrt(budget / 3)), 1)
        sizes = lookahead, 1, max(int(budget / (CEM_ROUNDS * lookahead)), 2), CEM_ROUNDS
        task, name = self.run.task, (self.name, sizes)
        return CachedPlanner(
            self.world, task.action_space, self.discount, *sizes, self.critic, cache=self.cache, name=name
        )

    def from_other_starts(self, rival: CachedPlanner) -> dict[str, Episodes]:
        """The policy's episodes, and those of the search and then CEM once they have been worked out."""
        playing = partial(self.real_episodes, fresh_seeds(OTHER_STARTS))

        def together(t: int, _going: Array, states: Array) -> Array:
            key = self.name, "together", states.tobytes(), t
            return np.array(self.cache.get(key, lambda: [tree.best_action() for tree in self.grow(states, 0, t)]))

        def policy() -> Episodes:
            return playing(self.policy.chooser(np.random.default_rng(0), self.time_limit, OTHER_STARTS))

        found = {"policy": self.cache.get((self.moment, "policy"), policy)}
        patience = 0 if self.patience < math.inf else math.inf
        # The episode in the picture comes first, in instalments of its own.
        busy = patience == 0 and self.measures["imagined_steps"] > 0
        planners: dict[str, tuple[CachedSearch | CachedPlanner, Choose]]
        planners = {"search": (self, together), "CEM": (rival, rival.choose_together)}
        for label, (planner, choose) in () if busy else planners.items():
            planner.patience = patience
            played = self.cache.get((planner.name, label), partial(planner.play, playing, choose), planner.has_finished)
            if planner.unfinished:
                break
            found[label] = played
        return found


@per_run
def _cache(_run: Run, _key: None) -> Cache[Any]:
    return Cache(MOST_DECISIONS)


def search_at(run: Run, moment: int, changes: Changes, patience: float = math.inf) -> CachedSearch:
    usual, numbers = run.stage_at(moment).settings, as_numbers(run, moment)
    # A run that plans by CEM has trained no actor, and perhaps no critic.
    settings = usual.model_copy(
        update={
            "simulations": usual.simulations or RECIPES[RECIPE]["simulations"],
            "prior": usual.prior and not usual.planner,
            "critic_at_leaves": usual.critic_at_leaves and usual.trains_agent,
        }
        | {name: value for name, value in vars(changes).items() if value is not None}
    )
    policy: NumpyAgent | Tables
    if has_tables(run):
        policy = Tables(run.task, agent_after(run, run.phases[moment].episode))
        search = MCTS.of(policy, len(run.task.actions), settings, policy)
    else:
        policy = agent_at(numbers, moment)
        search = model_at(numbers, moment).tree_search(settings, policy)
    name = moment, settings.simulations, settings.exploration, settings.prior, settings.critic_at_leaves
    details: dict[str, Any] = {
        "run": numbers,
        "moment": moment,
        "policy": policy,
        "cache": _cache(run, None),
        "name": name,
    }
    return CachedSearch(**vars(search) | details, patience=patience)
