"""The chart of return by real episode, and how a run and the run that it was forked from came out."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from core.analysis.tables.geometry import layout_before
from core.experiments.results import FINAL_EPISODES, running_mean
from core.recording.status import Status
from core.run import Run
from core.spec import Spec
from visualizer.views.plot import Plot, Series, extent
from visualizer.views.wording import fork_names, number


def steps_curve(run: Run, episode: int) -> Plot:
    """In a maze every return is 1, so it is the length of an episode that shows progress."""
    lengths = run.lengths.copy()
    episodes = np.arange(len(lengths)) + 1
    layouts = [layout_before(run, int(at)) for at in episodes]
    changes = [at + 1.5 for at, (one, other) in enumerate(pairwise(layouts)) if one != other]
    shortest = [layout.shortest_path or 0 for layout in layouts if layout]
    series = [
        Series("shortest path", "faint", "agent", episodes, shortest),
        Series("each episode", "line", "real", episodes, lengths, legend=False),
        Series("each episode", "specks", "real", episodes, lengths, legend=False),
        Series("the maze changes", "vertical", "danger", changes),
    ]
    x_range = 0, 10 * math.ceil((len(lengths) + 1) / 10)
    y_range = 0.8 * min([*shortest, 10]), 1.2 * max([*lengths, 20])
    title, details = "Steps per episode", {"cursor": episode, "click": "curve", "name": "curve"}
    return Plot(title, "real episode", "real steps", series, x_range, y_range, log_y=True, **details)  # type: ignore[arg-type]


def learning_curve(run: Run, episode: int) -> Plot:
    if run.task.maze:
        return steps_curve(run, episode)
    task, spec, returns = run.task, run.spec, run.returns.copy()
    others = run.origin.returns.copy() if run.origin else []
    episodes, goal = np.arange(len(returns)) + 1, [] if task.solve_return is None else [task.solve_return]
    forked = len(spec.stages) > 1
    own, other = fork_names(spec, run.origin.spec if run.origin else None) if forked else ("each episode", "")

    # The mean starts again where the solve rule does.
    restart = min(spec.last_physics_change, len(returns))
    means = np.concatenate([running_mean(part, task.solve_window) for part in (returns[:restart], returns[restart:])])
    plans = list(run.moments("plan").values())
    # A short rollout's return is not on the scale of a whole episode's, so only its round is marked.
    whole = [plan for plan in plans if spec.stage(plan.episode).settings.horizon in (0, task.time_limit)]
    series = [
        # Wide and pale, so that it still shows where the fork's line lies on top of it.
        Series(other, "halo", "neutral", np.arange(len(others)) + 1, others),
        Series(own, "line", "real", episodes, returns),
        Series(own, "specks", "real", episodes, returns, legend=False),
        Series("planning", "vertical", "imagined", [plan.episode + 0.5 for plan in plans]),
        Series(
            "imagined return", "points", "imagined", [p.episode + 0.5 for p in whole], [p.mean_return for p in whole]
        ),
        Series(f"mean of the last {task.solve_window}", "faint", "agent", episodes, means, line=episodes > restart),
        Series("reward threshold", "horizontal", "agent", y=goal),
        Series("fork", "vertical", "danger", [spec.stages[-1].after + 0.5] if forked else []),
    ]
    longest = max(len(returns), len(others))
    stride = 10 if longest < 30 else 20
    width = stride * math.ceil((longest + 1) / stride)  # grows in strides, not jitters
    y_range = extent([returns, others, goal, [0]])
    return Plot(
        "Return", "real episode", "return", series, (0, width), y_range, cursor=episode, click="curve", name="curve"
    )


def outcomes(run: Run) -> list[tuple[str, str]]:
    ending = "Failed." if run.status is Status.FAILED else run.ending  # the page's message has the cause
    if not run.origin or run.task.maze:  # a fork keeps its original's returns, which say nothing about a maze
        return [("Outcome of the whole run", ending)] if ending else []
    (own, other), gave_up = fork_names(run.spec, run.origin.spec), run.status is Status.GAVE_UP
    return [
        *(
            [("Outcome", f"With {own}: {_standing(run.spec, run.returns) if gave_up else ending}")]
            if run.ending
            else []
        ),
        ("Original", f"With {other}: {_standing(run.origin.spec, run.origin.returns.copy())}"),
    ]


def _standing(spec: Spec, returns: Sequence[float]) -> str:
    window = spec.task.solve_window
    ends = range(spec.last_physics_change + window, len(returns) + 1)
    solved = next((end for end in ends if spec.task.solved_by(returns[end - window : end])), None)
    if solved:
        return f"Solved in {solved} real episodes."
    recent = returns[-FINAL_EPISODES:]
    lately = f" (its last {len(recent)} returns average {number(float(np.mean(recent)))})" if recent else ""
    return f"Not solved by episode {len(returns)}{lately}."


def restart_caveats(run: Run) -> list[str]:
    after = run.spec.last_physics_change
    return (
        [f"The physics changed after episode {after}, so only later episodes count towards solving."] if after else []
    )
