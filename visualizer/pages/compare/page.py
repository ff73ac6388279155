"""Compare: does imagination really save data?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.experiments import book
from core.experiments.methods import Method, by_method
from core.experiments.paper import CONTROLS, FAST, MPC, PACED, SLOW_CONTROLS, SLOW_TABLE, TABLE
from core.experiments.results import Cost, Result, band, cost_to_solve, quantiles
from core.experiments.sweep import sweep_of
from core.recording.status import Status
from visualizer import bundled
from visualizer.pages.compare import mazes
from visualizer.pages.compare.colours import colours
from visualizer.pages.compare.pace import pace
from visualizer.pages.compare.sweep import sweep_plot
from visualizer.views.actions import Action, Command, Dialog, go
from visualizer.views.controls import BACKWARD, FORWARD, button, choice
from visualizer.views.place import Group, Place
from visualizer.views.plot import Mark, Plot, Series
from visualizer.views.table import COSTS, UPDATES, comparison_table, episodes, verdict
from visualizer.views.view import Option, View
from visualizer.views.wording import number

GROUPS = (
    Option("recipes", "Recipes", "Learning with no model, and with two ways of using one."),
    Option("table", "The paper", "How our results compare with those of the paper that Dreampole follows."),
    Option("controls", "Controls", "Experiments that test other explanations of the saving."),
    Option("planning", "MPC", "Decision-time planning, beside two ways of training a policy."),
    Option("maze", "Mazes", "Dyna-Q, in the experiments of Sutton and Barto's chapter 8."),
    Option("yours", "Yours", "Comparisons that you have trained."),
)
ABOUT_THE_PAPER = (
    Option("table", "Its table", "The paper's five experiments, with our usual agent."),
    Option("slow", "Slowed agent", "The same experiments, with an agent that learns as slowly as the paper's."),
    Option("pace", "Learning rates", "How the saving from a model depends on how quickly the agent learns."),
)
ABOUT_MAZES = (
    Option("maze", "Planning", "The book's figure 8.2."),
    Option("blocking", "A blocked path", "The book's figure 8.4."),
    Option("shortcut", "A shortcut", "The book's figure 8.5."),
    Option("sweeping", "Sweeping", "The book's example 8.4."),
)
BUNDLED_ROWS = {
    "maze": book.PLANNING,
    "blocking": book.BLOCKING,
    "shortcut": book.SHORTCUT,
    "sweeping": book.SWEEPING,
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
    Status.DIVERGED: ("triangles", "blew up"),
}
EXPLAINED = {
    "maze": "After each real move, Dyna-Q also learns from n imagined ones.",
    "blocking": "The way to the goal is blocked, and a longer one opens.",
    "shortcut": "A shorter way opens, and the old one still works.",
    "sweeping": "Both imagine at most five moves for each real one, and stop once they have solved the maze.",
    "recipes": "Plain A2C uses no model. The other two learn a world model, and also train in it.",
    "table": "Our plain A2C learns much faster than the paper's, which needed 261 episodes, so a model helps it less. "
    "After k real episodes, the paper's method imagines n episodes for every d real ones.",
}
SLOWED = "A slowed agent has its learning rates lowered until plain A2C needs about 261 episodes, as in the paper."
TWO_MACHINES = "These methods were timed on two different machines, so do not compare their seconds."
SOLVED = "A run is solved when its recent returns reach the reward threshold. On CartPole that takes 50 or more."
CURVES = "Median and interquartile range"
EMPTY = {
    "yours": "Choose recipes, settings and seeds under New comparison. Results fill in here as they finish.",
    "class": "Nobody has posted a result yet. Train a run with a seed of your own, then post it here.",
}


def bundled_group(group: Group) -> list[Result]:
    return [result for row in BUNDLED_ROWS[group] for result in bundled.results_of(row.method, row.task)]


def plots(methods: Sequence[Method], cost: Cost) -> list[Plot]:
    line, window = methods[0].runs[0].rule
    goal = [] if line is None else [line]
    curves, points, spent, right = (
        [Series("reward threshold", "horizontal", "neutral", y=goal, legend=False)],
        [],
        [0.0],
        0.0,
    )
    for row, (method, role) in enumerate(zip(methods, colours(m.runs[0].method for m in methods), strict=True)):
        if not (results := [result for result in method.results if result.returns]):
            continue
        x, (low, median, high) = band(results, cost, results[0].rule[1])
        curves.append(Series(f"{method.title}, interquartile range", "band", role, x, low, upper=high, legend=False))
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
    signs = {"×: gave up": "crosses", "▲: blew up": "triangles"}
    key = ", ".join(sign for sign, mark in signs.items() if any(s.mark == mark and np.size(s.x) for s in points))
    title = f"When each seed solved the task ({key})" if key else "When each seed solved the task"
    return [
        mazes.maze_curves(methods, cost)
        if all(method.is_on_a_maze for method in methods)
        else Plot(CURVES, COSTS[cost], y_title, curves, (0, min(right or 1, x_range[1])), name="curves"),
        sweep_plot(sweep, cost)
        if (sweep := sweep_of(methods)) and all(m.usually_solves or not m.is_on_a_maze for m in methods)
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
    on_the_paper = place.group in [option.value for option in ABOUT_THE_PAPER]
    on_mazes = place.group in [option.value for option in ABOUT_MAZES]
    tabs = choice("group", "Methods", "table" if on_the_paper else "maze" if on_mazes else place.group, groups, "g")
    clicker = (*FORWARD, *BACKWARD)
    about = ("About mazes", place.group, ABOUT_MAZES) if on_mazes else ("About the paper", place.group, ABOUT_THE_PAPER)
    paper = replace(choice("group", *about, "p"), id="paper")
    if on_mazes:  # each experiment is about one cost
        fair = {"maze": "episodes", "blocking": "steps", "shortcut": "steps", "sweeping": "updates"}
        paper = replace(paper, act=lambda group, _: go(group=group, cost=fair[group]))
    if place.group == "pace":
        return replace(pace(results), toolbars=[[tabs, new], [replace(paper, keys=["p", *clicker])]])

    costs, methods = {cost: title.capitalize() for cost, title in COSTS.items()}, by_method(results)
    if any(method.walls_change for method in methods):  # a better agent plays more episodes before the change
        del costs["episodes"]
        place = place if place.cost in costs else place.changed({"cost": "steps"})
    toolbar = [tabs, choice("cost", "Against", place.cost, costs, "a", *clicker), new]
    if training:
        toolbar.append(button("stop", "Stop", Action(command=Command.STOP), "x"))
    elif not all(result.status.final for result in results):
        toolbar.append(button("finish", "Run the rest", Action(command=Command.RESUME), "end"))
    if not methods:
        return View("blank", toolbars=[toolbar], sentence=EMPTY.get(place.group, ""))
    slowed = any(result.recipe.endswith("-slow") for result in results)
    mixed = place.group in ("table", "slow", "controls")
    return View(
        "compare",
        toolbars=[toolbar, [paper]] if on_the_paper or on_mazes else [toolbar],
        plots=plots(methods, place.cost),
        table=comparison_table(methods, reported=on_the_paper),
        sentence=f"{EXPLAINED.get(place.group, '')} {verdict(methods, place.cost)}".strip(),
        caveats=[SLOWED] * slowed + [TWO_MACHINES] * (mixed and place.cost == "seconds"),
        notes=[
            *(mazes.NOTES if methods[0].is_on_a_maze else [SOLVED]),
            "A seed that fails is not left out of a median. It counts as the worst result.",
            "“vs A2C” is a method's median episodes divided by plain A2C's, with a 95% confidence interval.",
            "A lead is called clear if a rank test at the 5% level finds a difference, both between the two methods "
            "and among all of them.",
            "“Final return” is the mean of the last ten episodes. It ranks methods that do not solve the task.",
            "Real steps and the columns after it are medians. Updates are the agent's and the model's together.",
            "In the chart, a run that has ended keeps its last value.",
            *[TWO_MACHINES] * mixed,
        ],
        facts=facts_of(methods),
    )
