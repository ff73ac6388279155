"""Compare: does imagination really save data?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.experiments.methods import Method, by_method
from core.experiments.paper import CONTROLS, FAST, MPC, PACED, SLOW_CONTROLS, SLOW_TABLE, TABLE
from core.experiments.results import Cost, Result, band, cost_to_solve, quantiles
from core.experiments.sweep import sweep_of
from core.recording.status import Status
from visualizer import bundled
from visualizer.pages.compare.colours import colours
from visualizer.pages.compare.pace import pace
from visualizer.pages.compare.sweep import sweep_plot
from visualizer.views.actions import Action, Command, Dialog
from visualizer.views.controls import BACKWARD, FORWARD, button, choice
from visualizer.views.place import Group, Place
from visualizer.views.plot import Mark, Plot, Series
from visualizer.views.table import COSTS, UPDATES, comparison_table, episodes, verdict
from visualizer.views.view import Option, View
from visualizer.views.wording import number

GROUPS = (
    Option("recipes", "Recipes"),
    Option("pace", "Pace", "What a model saves depends on how quickly the agent learns."),
    Option("table", "The paper's table", "Its five rows, with our agent."),
    Option("slow", "Slowed", "Its five rows and two controls, with the agent slowed to the paper's pace."),
    Option("controls", "Controls"),
    Option("planning", "MPC", "Choosing each action by imagining, beside two ways to train a policy."),
    Option("yours", "Yours"),
)
BUNDLED_ROWS = {
    "recipes": (*TABLE[:2], FAST),
    "pace": tuple(row for rows in PACED.values() for row in rows),
    "table": TABLE,
    "slow": (*SLOW_TABLE, *SLOW_CONTROLS),
    "controls": (*TABLE[:2], *CONTROLS),
    "planning": (TABLE[0], FAST, MPC),
}
OUTCOMES: dict[Status, tuple[Mark, str]] = {
    Status.SOLVED: ("points", ""),
    Status.GAVE_UP: ("crosses", "gave up"),
    Status.DIVERGED: ("triangles", "diverged"),
}
SLOWED = "A slowed agent has its learning rates cut until plain A2C needs about the paper's 261 episodes."
EMPTY = {
    "yours": "Choose recipes, settings and seeds under New comparison. Results fill in here as they finish.",
    "class": "Nobody has posted a result yet. Train a run with a seed of your own, then post it here.",
}


def bundled_group(group: Group) -> list[Result]:
    return [result for row in BUNDLED_ROWS[group] for result in bundled.results_of(row.method)]


def plots(methods: Sequence[Method], cost: Cost) -> list[Plot]:
    line, window = methods[0].runs[0].rule
    goal = [] if line is None else [line]
    curves, points, spent, right = [Series("solve line", "horizontal", "neutral", y=goal, legend=False)], [], [0.0], 0.0
    for row, (method, role) in enumerate(zip(methods, colours(m.runs[0].method for m in methods), strict=True)):
        if not (results := [result for result in method.results if result.returns]):
            continue
        x, (low, median, high) = band(results, cost, results[0].rule[1])
        curves.append(Series(f"{method.title}, middle half", "band", role, x, low, upper=high, legend=False))
        curves.append(Series(method.title, "line", role, x, median))
        costs = np.array([result.cost(cost)[(result.solved_at or 0) - 1] for result in results])
        heights = np.linspace(-0.28, 0.28, len(results) + 2)[1:-1] - row
        for status, (mark, word) in OUTCOMES.items():
            seeds = np.array([(Status.SOLVED if result.solved else result.status) is status for result in results])
            name = f"{method.title}, {word}" if word else method.title
            points.append(Series(name, mark, role, costs[seeds], heights[seeds], legend=len(methods) <= 3 and not word))
        totals = [result.cost(cost)[-1] for result in results]
        # The curves are flat beyond this point, and the other chart shows the slowest seeds.
        spent, right = spent + totals, max(right, 1.15 * quantiles(totals)[2])
    if not points:
        return []
    x_range, y_title = (0, 1.03 * max(spent) or 1), f"mean return of the last {window}"
    signs = {"×: gave up": "crosses", "▲: diverged": "triangles"}
    key = ", ".join(sign for sign, mark in signs.items() if any(s.mark == mark and np.size(s.x) for s in points))
    title = f"Where each seed solved ({key})" if key else "Where each seed solved"
    return [
        Plot("Median and middle half", COSTS[cost], y_title, curves, (0, min(right or 1, x_range[1])), name="curves"),
        sweep_plot(sweep, cost)
        if (sweep := sweep_of(methods))
        else Plot(title, COSTS[cost], "", points, x_range, (0.5 - len(methods), 0.5), name="seeds"),
    ]


def facts_of(methods: Sequence[Method]) -> dict[str, str]:
    """Numbers by a method's position: `median_1` is the first row's."""
    facts: dict[str, str] = {}
    for position, method in enumerate((method for method in methods if method.results), 1):
        needed = cost_to_solve(method.results)
        figures = {
            "seeds": str(len(needed)),
            "median": episodes(quantiles(needed)[1]),
            "best": episodes(min(needed)),
            "worst": episodes(max(needed)),
            "updates": f"{method.median(*UPDATES):,.0f}",
            "seconds": number(method.median("seconds"), 2),
        }
        facts |= {f"{name}_{position}": value for name, value in figures.items()}
    return facts


def compare(results: Sequence[Result], place: Place, classroom: bool = False, training: bool = False) -> View:
    groups = [*GROUPS, Option("class", "Class")] if classroom else GROUPS
    new = button("comparison", "New comparison…", Action(dialog=Dialog.COMPARISON), "c")
    if place.group == "pace":
        tabs = choice("group", "Methods", "pace", groups, "g", *FORWARD, *BACKWARD)
        return replace(pace(results), toolbars=[[tabs, new]])

    costs = {cost: title.capitalize() for cost, title in COSTS.items()}
    toolbar = [
        choice("group", "Methods", place.group, groups, "g"),
        choice("cost", "Against", place.cost, costs, "a", *FORWARD, *BACKWARD),
        new,
    ]
    if training:
        toolbar.append(button("stop", "Stop", Action(command=Command.STOP), "x"))
    elif not all(result.status.final for result in results):
        toolbar.append(button("finish", "Run the rest", Action(command=Command.RESUME), "end"))
    if not (methods := by_method(results)):
        return View("blank", toolbars=[toolbar], sentence=EMPTY.get(place.group, ""))
    slowed = any(result.recipe.endswith("-slow") for result in results)
    return View(
        "compare",
        toolbars=[toolbar],
        plots=plots(methods, place.cost),
        table=comparison_table(methods),
        sentence=verdict(methods, place.cost),
        caveats=[SLOWED] if slowed else [],
        notes=[
            "Real episodes are counted to the end of the solving window. Failures count in every median.",
            "“vs A2C” is the ratio of median episodes to plain A2C's on the same task and physics, at the same pace.",
            "A lead is clear if a rank test at 5%, with failures last, tells apart both the pair and the whole group.",
            "“Final return”, the mean of the last ten episodes, ranks methods that do not solve.",
            "Real steps and the numbers after them are medians. Updates are the agent's and the model's together.",
            "A run that has ended keeps its last value in the band.",
        ],
        facts=facts_of(methods),
    )
