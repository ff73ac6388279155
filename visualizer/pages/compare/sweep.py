"""Compare's chart of the result against the one setting that varies."""

from itertools import cycle

import numpy as np

from core.experiments.methods import Method, goes_by_return
from core.experiments.results import Cost, cost_to_solve, quantiles
from core.experiments.sweep import Sweep
from visualizer.pages.compare.colours import colours
from visualizer.views.plot import Plot, Series, extent
from visualizer.views.table import COSTS
from visualizer.views.theme import Role

LINE_COLOURS: tuple[Role, ...] = ("real", "imagined", "agent", "pink", "brown", "indigo")
SPREAD_OUT = 8  # values that differ by this factor go on a log scale


def sweep_plot(sweep: Sweep, cost: Cost) -> Plot:
    """The cost of solving, or if some method mostly fails, the final return."""
    methods = [method for line in sweep.lines.values() for method in line.values() if method.played]
    solving, series = all(method.usually_solves for method in methods) and not goes_by_return(methods), []
    spread = "interquartile range" if solving else "95% interval"

    def middle(method: Method) -> list[float]:
        mean, low, high = method.final_return
        return quantiles(cost_to_solve(method.results, cost)) if solving else [low, mean, high]

    # Lines of one recipe have no colours of their own.
    alike = len({name.split()[0] for name in sweep.lines}) < len(sweep.lines)
    for (label, line), role in zip(
        sweep.lines.items(), cycle(LINE_COLOURS) if alike else colours(sweep.lines), strict=False
    ):
        titles = {method.title.partition(",")[0] for method in line.values() if method.row}
        name = titles.pop() if len(titles) == 1 and alike else label
        seeds = {
            value: cost_to_solve(method.results, cost) if solving else [r.final_return for r in method.played]
            for value, method in line.items()
            if method.played
        }
        x = list(seeds)
        low, median, high = np.reshape([middle(line[value]) for value in x], (-1, 3)).T
        dots = np.array([(value, y) for value, found in seeds.items() for y in found if np.isfinite(y)]).reshape(-1, 2)
        upper = np.minimum(high, dots[:, 1].max(initial=-np.inf)) if solving else high
        series += [
            Series(f"{name}, {spread}", "band", role, x, low, upper=upper, legend=False),
            Series(f"{name}, each seed", "specks", role, *dots.T, legend=False),
            Series(name, "line", role, x, median, legend=len(sweep.lines) > 1),
            Series(name, "points", role, x, median, legend=False),
        ]
    values = [value for line in sweep.lines.values() for value in line]
    log_x = 0 < SPREAD_OUT * min(values) <= max(values)
    x_range = (min(values) / 1.2, max(values) * 1.2) if log_x else extent([values])
    y_title = f"{COSTS[cost]} to solve" if solving else "final return"
    title = f"Against {sweep.setting}: {'median' if solving else 'mean'}, {spread} and seeds"
    return Plot(title, sweep.setting, y_title, series, x_range, log_x=log_x, name="sweep")
