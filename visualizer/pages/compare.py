"""Compare: does imagination really save data?"""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from core.paper import CONTROLS, FAST, TABLE
from core.results import Cost, Result, band, episodes_to_solve, quantile, ratio_of_medians, summarise
from core.tasks import find_task
from visualizer.controls import button, choice
from visualizer.place import Group, Place
from visualizer.plot import Plot, Series
from visualizer.table import Methods, by_method, comparison_table, episodes
from visualizer.theme import CATEGORIES
from visualizer.view import View
from visualizer.wording import counted, number

GROUPS: dict[Group, str] = {
    "recipes": "Recipes",
    "table": "The paper's table",
    "controls": "Controls",
    "yours": "Yours",
}
BUNDLED_ROWS = {"recipes": (*TABLE[:2], FAST), "table": TABLE, "controls": (*TABLE[:2], *CONTROLS)}
COSTS: dict[Cost, str] = {
    "episodes": "Real episodes",
    "steps": "Real steps",
    "updates": "Updates",
    "seconds": "Seconds",
}
FEWEST_SEEDS = 5  # with fewer, a bootstrap interval means little
EMPTY = {
    "yours": "Choose recipes, settings and seeds under New comparison. Results fill in here as they finish.",
    "class": "Nobody has posted a result yet. Train a run with a seed of your own, then post it here.",
}


def bundled_group(results: Sequence[Result], group: Group) -> list[Result]:
    return [
        result
        for row in BUNDLED_ROWS[group]
        for method in [row.method]
        for result in results
        if result.method == method
    ]


def plots(methods: Methods, cost: Cost) -> list[Plot]:
    task = find_task(next(iter(methods.values()))[0].task)
    curves = [Series("", "horizontal", "neutral", y=[] if task.solve_return is None else [task.solve_return])]
    points = []
    for row, ((title, results), role) in enumerate(zip(methods.items(), cycle(CATEGORIES), strict=False)):
        x, (low, median, high) = band(results, cost, find_task(results[0].task).solve_window)
        curves += [Series("", "band", role, x, low, high), Series(title, "line", role, x, median)]
        spent = np.array([result.cost(cost)[(result.solved_at or 0) - 1] for result in results])
        heights = np.linspace(-0.28, 0.28, len(results) + 2)[1:-1] - row
        solved = np.array([result.solved for result in results])
        points += [
            Series("", "points", role, spent[solved], heights[solved]),
            Series("", "crosses", role, spent[~solved], heights[~solved]),
        ]
    x_title, x_range = (
        COSTS[cost].lower(),
        (0, 1.03 * max(r.cost(cost)[-1] for rs in methods.values() for r in rs) or 1),
    )
    # Beyond this the curves are flat; the stragglers are in the other chart.
    busy = 1.15 * max(quantile([r.cost(cost)[-1] for r in results], 0.75) for results in methods.values())
    y_title = f"mean return of the last {task.solve_window}"
    return [
        Plot("Median and middle half", x_title, y_title, curves, (0, min(busy or 1, x_range[1]))),
        Plot("Where each seed solved (×: gave up)", x_title, "", points, x_range, (0.5 - len(methods), 0.5)),
    ]


def verdict(methods: Methods) -> str:
    """Names a winner only where the seeds can tell."""
    (first, baseline), *others = methods.items()
    needed = episodes_to_solve(baseline)
    solved = [count for count in needed if np.isfinite(count)]
    spread = f"“{first}” solved on {len(solved)} of {counted(len(needed), 'seed')}"
    if solved:
        fewest, most = episodes(min(solved)), episodes(max(solved))
        spread += f", in {fewest if fewest == most else f'{fewest} to {most}'} real episodes"
    spread += "."
    rivals = [(title, results) for title, results in others if results[0].task == baseline[0].task]
    if min(map(len, methods.values())) < FEWEST_SEEDS:
        return f"{spread} So few seeds prove nothing."
    if not rivals:
        return spread
    better = [f"“{title}”" for title, results in rivals if ratio_of_medians(results, baseline)[2] < 1]
    if better:
        return f"{spread} Clearly fewer episodes, by a 95% interval: {', '.join(better)}."
    return f"{spread} No other method here needs clearly fewer episodes, by a 95% interval."


def facts_of(methods: Methods) -> dict[str, str]:
    """Numbers by a method's position: `median_1` is the first row's."""
    facts: dict[str, str] = {}
    for position, results in enumerate(methods.values(), 1):
        summary, needed = summarise(results), episodes_to_solve(results)
        figures = {
            "seeds": str(summary.seeds),
            "median": episodes(summary.episodes[1]),
            "best": episodes(min(needed)),
            "worst": episodes(max(needed)),
            "updates": f"{summary.updates:,.0f}",
            "seconds": number(summary.seconds, 2),
        }
        facts |= {f"{name}_{position}": value for name, value in figures.items()}
    return facts


def compare(results: Sequence[Result], place: Place, classroom: bool = False, training: bool = False) -> View:
    toolbar = [
        choice("group", "Methods", place.group, GROUPS | ({"class": "Class"} if classroom else {}), "g"),
        choice("cost", "Against", place.cost, COSTS, "a", "pagedown", "pageup"),
        button("comparison", "New comparison…", {"command": "comparison"}, "c"),
        *([button("stop", "Stop", {"command": "stop"}, "x")] if training else []),
        *([button("post", "Post my run", {"command": "post", "group": "class"}, "p")] if classroom else []),
    ]
    methods = by_method(result for result in results if result.returns)
    if not methods:
        return View("blank", toolbars=[toolbar], sentence="Training…" if training else EMPTY.get(place.group, ""))
    return View(
        "compare",
        toolbars=[toolbar],
        plots=plots(methods, place.cost),
        table=comparison_table(methods),
        sentence=verdict(methods),
        notes=[
            "Real episodes are counted to the end of the solving window. Failures count in every median.",
            "A run that has ended keeps its last value in the band. Updates are the agent's and the model's together.",
        ],
        facts=facts_of(methods),
    )
