"""What is left of a run without its weights, and statistics over many such results."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, repeat
from math import ceil, comb, floor
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..errors import InputError, quoted
from ..recipes import RECIPES
from ..recording.header import PRINTABLE, Count, Line, Return
from ..recording.status import Status
from ..rl.rollout import Array
from ..run import Run
from ..settings import MAX_EPISODES
from ..spec import MAX_TEXT
from ..tasks import DEFAULT_WINDOW, known_tasks

Cost = Literal["episodes", "steps", "updates", "seconds"]
Spent = Annotated[float, Field(ge=0, le=1e15)]
FINAL_EPISODES = 10
RESAMPLES = 2000
MAX_NAME = 100
LOGGED = "monitor.csv"  # stands for the recipe of a run that another library logged
UNLOGGED = ("imagined_episodes", "imagined_steps", "agent_updates", "model_updates")


class Result(BaseModel):
    """A result may come from a file, so every field has limits."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)  # built on first use, to start sooner

    task: Line
    recipe: Line
    seed: Count
    changes: list[Line]
    method: Annotated[str, Field(max_length=MAX_TEXT, pattern=PRINTABLE)]  # its label in a comparison
    status: Status
    solved: bool
    solved_at: Count | None  # the last episode of the first solving window
    ending: Line
    real_episodes: Count
    real_steps: Count
    imagined_episodes: Count | None = None  # None is not known, as for a log, or a saved result that was cut short
    imagined_steps: Count | None = None
    true_steps: Count
    agent_updates: Count | None = None
    model_updates: Count | None = None
    returns: list[Return] = Field(max_length=MAX_EPISODES)
    seconds: Spent
    spent: dict[Cost, list[Spent]]  # totals at the end of each real episode
    solve_rule: tuple[Return | None, Annotated[int, Field(ge=1, le=MAX_EPISODES)]] | None = None  # return and window
    name: Annotated[str, Field(max_length=MAX_NAME, pattern=PRINTABLE)] = ""  # the user's own, for its method
    budget: Count | None = None  # it holds only the episodes that ended within this many real steps

    @model_validator(mode="after")
    def _adds_up(self) -> Result:
        count = len(self.returns)
        if self.recipe not in (*RECIPES, LOGGED):
            raise ValueError(f"it names an unknown recipe, {quoted(self.recipe)}")
        costs = {"steps", "seconds"} | (set() if self.recipe == LOGGED else {"updates"})
        whole = set(self.spent) == costs and {len(totals) for totals in self.spent.values()} == {count}
        if not whole or self.solved != bool(self.solved_at) or (self.solved_at or 0) > count:
            raise ValueError("its counts of episodes do not agree with each other")
        return self

    def __repr__(self) -> str:
        return f"<Result of {self.name or self.method}, seed {self.seed}: {self.ending or self.status}>"

    @property
    def rule(self) -> tuple[float | None, int]:
        """The task's solving return and window. The first release did not save them."""
        task = known_tasks().get(self.task)
        return self.solve_rule or ((task.solve_return, task.solve_window) if task else (None, DEFAULT_WINDOW))

    def record(self) -> dict[str, object]:
        """What `--json` prints."""
        unset = {name for name in ("name", "budget") if not getattr(self, name)}
        return self.model_dump(mode="json", exclude={"spent", "solve_rule", *unset}) | {"lengths": self.lengths}

    @staticmethod
    def of(run: Run, method: str = "") -> Result:
        tallies = [run.tallies[moment] for moment in run.moments("act")]
        totals = {name: value for name, value in vars(run.tally).items() if name != "size"}
        return Result(
            task=run.task.name,
            recipe=run.spec.recipe,
            seed=run.spec.seed,
            changes=run.spec.changes(),
            method=method or " ".join([run.spec.recipe, *run.spec.changes()]),
            status=run.status,
            solved=run.solved_at is not None,
            solved_at=run.solved_at,
            ending=run.ending,
            returns=[float(f"{value:.7g}") for value in run.returns],
            spent={
                "steps": [tally.real_steps for tally in tallies],
                "updates": [tally.agent_updates + tally.model_updates for tally in tallies],
                "seconds": [round(tally.seconds, 3) for tally in tallies],
            },
            solve_rule=(run.task.solve_return, run.task.solve_window),
            **totals,
        )

    def within(self, budget: int | None, run: Run | None = None) -> Result:
        """Only the episodes that ended within that many real steps. Only its `run` knows all the totals until then."""
        if not budget:
            return self
        count, budget = episodes_within(self.spent["steps"], budget), min(budget, self.budget or budget)
        if count == len(self.returns):
            return self.model_copy(update={"budget": budget})
        spent = {cost: totals[:count] for cost, totals in self.spent.items()}
        totals = {**dict.fromkeys(UNLOGGED), "real_episodes": count, "real_steps": int(spent["steps"][-1])}
        totals = vars(run.tallies[run.moment_after(count)]) if run else totals | {"seconds": spent["seconds"][-1]}
        solved_at = self.solved_at if (self.solved_at or 0) <= count else None
        ending = f"Solved in {solved_at} real episodes." if solved_at else f"Not solved within {budget:,} real steps."
        outcome = {"solved": bool(solved_at), "solved_at": solved_at, "ending": ending}
        changes = {"returns": self.returns[:count], "spent": spent, "budget": budget, **outcome, **totals}
        return Result.model_validate(dict(self) | changes | {"status": Status.SOLVED if solved_at else Status.GAVE_UP})

    @property
    def lengths(self) -> list[int]:
        """The steps of each real episode."""
        return [int(length) for length in np.diff(self.spent["steps"], prepend=0)]

    @property
    def total_reward(self) -> float:
        return sum(self.returns)

    @property
    def final_return(self) -> float:
        return float(np.mean(self.returns[-FINAL_EPISODES:])) if self.returns else -np.inf

    def episodes(self) -> Iterator[tuple[float, int, int | None, float]]:
        """Each one's return, and the real steps, updates and seconds until its end."""
        updates = map(int, self.spent["updates"]) if "updates" in self.spent else repeat(None)
        return zip(self.returns, map(int, self.spent["steps"]), updates, self.spent["seconds"], strict=False)

    def cost(self, of: Cost) -> Array:
        return np.array(range(1, len(self.returns) + 1) if of == "episodes" else self.spent[of], dtype=float)


def episodes_within(steps: Sequence[float], budget: int | None) -> int:
    """`steps` are the totals at the end of each episode."""
    if budget and steps and steps[0] > budget:
        raise InputError(f"A budget of {budget:,} real steps ends within a first episode, of {steps[0]:,.0f} steps.")
    return bisect_right(steps, budget or np.inf)


def running_mean(values: Sequence[float], window: int) -> Array:
    """The mean of the last `window` values, or of all of them while there are fewer."""
    totals = np.cumsum(values, dtype=float)
    totals[window:] -= totals[:-window].copy()
    means: Array = totals / np.arange(1, len(values) + 1).clip(max=window)
    return means


def quantiles(values: Sequence[float] | Array, shares: Sequence[float] = (0.25, 0.5, 0.75)) -> list[float]:
    """By linear interpolation, in which a failure is an infinite cost and stays one."""
    ordered, positions = np.sort(values), [share * (len(values) - 1) for share in shares]
    ends = [(ordered[floor(at)], ordered[ceil(at)], at % 1) for at in positions]
    return [float(above if np.isinf(above) else below + (above - below) * part) for below, above, part in ends]


def cost_to_solve(results: Sequence[Result], cost: Cost = "episodes") -> list[float]:
    return [float(result.cost(cost)[result.solved_at - 1]) if result.solved_at else np.inf for result in results]


def ratio_of_medians(
    method: Sequence[Result], baseline: Sequence[Result], cost: Cost = "episodes"
) -> tuple[float, float, float]:
    """The cost of solving, as a share of the baseline's: (ratio, low, high) of a 95% bootstrap interval."""
    rng = np.random.default_rng(0)
    top, bottom = (np.sort(cost_to_solve(side, cost)) for side in (method, baseline))
    tops, bottoms = (np.median(rng.choice(side, (RESAMPLES, len(side))), axis=1) for side in (top, bottom))
    with np.errstate(invalid="ignore", divide="ignore"):
        low, high = quantiles(np.nan_to_num(tops / bottoms, nan=np.inf, posinf=np.inf), (0.025, 0.975))
        return float(np.median(top) / np.median(bottom)), low, high


@lru_cache(256)
def rank_test(*groups: tuple[float, ...]) -> float:
    """The chance of ranks as uneven as these, were all the groups alike. Failures, being infinite, tie for last.

    It is a permutation test of the most extreme rank sum. For two groups that is the two-sided Mann-Whitney test.
    """
    pooled = np.concatenate(by_size := sorted(groups, key=len))
    ordered, sizes, count = np.sort(pooled), np.array([len(group) for group in by_size]), len(pooled)
    ranks = ordered.searchsorted(pooled) + ordered.searchsorted(pooled, "right") - count  # doubled, and centred on 0
    if len(groups) == 2 and comb(count, smaller := len(by_size[0])) <= 2 * RESAMPLES:  # few enough to try every split
        splits = np.array(list(combinations(ranks.tolist(), smaller))).sum(axis=1)
        return float(np.mean(abs(splits) >= abs(ranks[:smaller].sum())))
    shuffled = np.random.default_rng(0).permuted(np.tile(np.sort(ranks), (RESAMPLES, 1)), axis=1)
    sums = np.add.reduceat(np.vstack([ranks, shuffled]), sizes.cumsum() - sizes, axis=1)
    extremes = (sums**2 / (sizes * (count - sizes))).max(axis=1)
    return float(np.mean(extremes >= extremes[0]))


def band(results: Sequence[Result], cost: Cost, window: int, points: int = 240) -> tuple[Array, Array]:
    """The running mean return against a cost: x (points,) and its quartiles over seeds (3, points).

    A run that has ended keeps its last value. Otherwise the band would fall as the best runs ended.
    """
    costs = [result.cost(cost) for result in results]
    x = np.linspace(min(spent[0] for spent in costs), max(spent[-1] for spent in costs), points)
    curves = [np.interp(x, spent, running_mean(r.returns, window)) for r, spent in zip(results, costs, strict=True)]
    return x, np.percentile(curves, [25, 50, 75], axis=0)
