"""The actor in charts and words. Discrete actions have chances; continuous ones have a mean and a spread."""

import numpy as np

from core.algorithms.networks import NumpyAgent
from core.analysis.checkpoint import gaussians, leanings
from core.rl.buffer import Transitions
from core.rl.rollout import Array, Episodes
from core.tasks.task import Task
from visualizer.views.plot import Plot, Range, Series, extent
from visualizer.views.theme import CATEGORIES
from visualizer.views.wording import action_amount, number

MOST_CURVES = 3  # of a continuous action's numbers


def _range(task: Task, count: int) -> Range:
    return extent([np.ravel(task.action_bounds[:count])], margin=0.03) if task.action_bounds else (-0.03, 1.03)


def actor_plot(task: Task, agent: NumpyAgent, states: Array) -> Plot:
    """Along one episode."""
    steps, named = np.arange(len(states)), list(enumerate(zip(task.actions, CATEGORIES[1:], strict=False)))
    if not task.action_bounds:
        chances = agent.probabilities(states)
        series = [Series(name, "line", role, steps, chances[:, index]) for index, (name, role) in named]
        series = series[1:] if len(series) == 2 else series  # the other is its mirror image
        return Plot("Actor", "step", "probability", series, y_range=(0, 1), cursor="step", name="actor")
    (means, spreads), series = gaussians(agent, states), []
    for index, (name, role) in named[:MOST_CURVES]:
        mean, spread = means[:, index], spreads[:, index]
        low, high = np.clip([mean - spread, mean + spread], *task.action_bounds[index])
        series += [
            Series(f"{name}, spread", "band", role, steps, low, upper=high, legend=False),
            Series(name, "line", role, steps, mean),
        ]
    return Plot(
        "Actor", "step", "mean ± spread", series, y_range=_range(task, MOST_CURVES), cursor="step", name="actor"
    )


def actions_plot(task: Task, real: Episodes) -> Plot:
    """What was done, for when no actor chose it."""
    steps, taken = np.arange(real.steps), real.actions.reshape(real.steps, -1)
    if not task.action_bounds:
        y_title = f"0 is “{task.actions[0]}”"
        series = [Series("action", "specks", "agent", steps, taken[:, 0], legend=False)]
        return Plot(
            "Actions", "step", y_title, series, y_range=(-0.2, len(task.actions) - 0.8), cursor="step", name="actions"
        )
    named = zip(task.actions, taken.T[:MOST_CURVES], CATEGORIES[1:], strict=False)
    series = [Series(name, "line", role, steps, values) for name, values, role in named]
    return Plot("Actions", "step", "action", series, y_range=_range(task, MOST_CURVES), cursor="step", name="actions")


def policy_slice(task: Task, seen: Transitions, before: NumpyAgent, after: NumpyAgent) -> Plot:
    """What the actor does along the featured variable, the others at their remembered median."""
    variable, remembered = task.variables[task.featured], task.read(seen.states)
    along = remembered[:, task.featured]
    states = np.tile(np.median(remembered, axis=0), (60, 1))
    states[:, task.featured] = x = np.linspace(along.min(), along.max(), 60)
    index, title, y_title = (0, "Mean", "action") if task.action_bounds else (-1, "Chance of", "probability")
    old, new = (leanings(agent, task.observe(states))[:, index] for agent in (before, after))
    x = x * variable.shown
    series = [Series("before", "line", "neutral", x, old), Series("after", "line", "agent", x, new)]
    title = f"{title} “{task.actions[index]}”"
    return Plot(title, variable.title, y_title, series, y_range=_range(task, 1), name="policy")


def largest_move(task: Task, before: NumpyAgent, after: NumpyAgent, real: Episodes) -> str:
    """What one update did to the actor, along the episode that it learned from."""
    old, new = (leanings(agent, real.states[:-1, 0]) for agent in (before, after))
    if task.action_bounds:
        step, index = at = divmod(int(np.abs(new - old).argmax()), new.shape[1])
        was, now = (number(float(means[at]), 4) for means in (old, new))
        return (
            f"The largest change is at step {step}, where the mean of “{task.actions[index]}” goes from {was} to {now}."
        )
    old, new = (chances[np.arange(real.steps), real.actions[:, 0]] for chances in (old, new))
    most = np.abs(new - old).argmax()
    return f"The largest change is at step {most}, whose action goes from {old[most]:.1%} to {new[most]:.1%} likely."


def readings(
    task: Task, agent: NumpyAgent, before: NumpyAgent | None, states: Array, most: int
) -> list[list[tuple[float, str]]]:
    """For each state, a bar's length and words for each action. With `before`, the words give the change."""
    now = leanings(agent, states)[:, :most]
    if task.action_bounds:
        low, high = np.transpose(task.action_bounds[:most])
        bars, spreads = (now - low) / (high - low), gaussians(agent, states)[1].tolist()
    else:
        bars = now
    rows, earlier = now.tolist(), leanings(before, states).tolist() if before else None

    def words(t: int, index: int) -> str:
        new = rows[t][index]
        if not task.action_bounds:
            return f"{earlier[t][index]:.1%} → {new:.1%}" if earlier else f"{new:.0%}"
        if earlier:
            return f"{action_amount(task, index, earlier[t][index])} → {action_amount(task, index, new)}"
        return f"{action_amount(task, index, new)} ± {action_amount(task, index, spreads[t][index], sign='')}"

    return [[(round(bar, 3), words(t, i)) for i, bar in enumerate(row)] for t, row in enumerate(bars.tolist())]
