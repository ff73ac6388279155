"""Compare's chart of episodes against the agent's pace: when does a model save data?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.experiments.methods import by_method
from core.experiments.paper import A2C, PACED, PACES, PAPER
from core.experiments.results import Result, cost_to_solve, quantiles
from core.recipes import SLOW_PACE
from visualizer.pages.compare.colours import colours
from visualizer.views.plot import Plot, Series
from visualizer.views.table import episodes, ratio_text
from visualizer.views.view import Table, View
from visualizer.views.wording import percent


def pace(results: Sequence[Result]) -> View:
    found = {method.runs[0].method: method for method in by_method(results)}
    methods = {name: [found[row.method] for row in rows] for name, rows in PACED.items()}
    quartiles = {name: np.array([quantiles(cost_to_solve(m.results)) for m in methods[name]]).T for name in PACED}
    top = 1.08 * max(table[np.isfinite(table)].max() for table in quartiles.values())
    series = [Series("as slow as the paper's", "vertical", "neutral", [SLOW_PACE])]
    a2c_colour, _, paper_colour = roles = colours(rows[PACES.index(1)].method for rows in PACED.values())
    for (name, (low, median, high)), role in zip(quartiles.items(), roles, strict=True):
        series += [
            Series(f"{name}, interquartile range", "band", role, PACES, low, upper=np.minimum(high, top), legend=False),
            Series(name, "line", role, PACES, median),
            Series(name, "points", role, PACES, median, legend=False),
        ]
    series += [
        Series("the paper's own A2C", "crosses", a2c_colour, [SLOW_PACE], [A2C.reported or 0]),
        Series("the paper's own method", "crosses", paper_colour, [SLOW_PACE], [PAPER.reported or 0]),
    ]
    plot = Plot(
        "Real episodes to solve: median and interquartile range",
        "the agent's learning rates, as a multiple of our usual ones",
        "real episodes", series, (PACES[0] / 1.15, PACES[-1] * 1.15), (0, top), log_x=True, name="pace",
    )  # fmt: skip

    plain, replayed, planned = (table[1] for table in quartiles.values())
    facts: dict[str, str] = {}
    for name, index in (("slow", PACES.index(SLOW_PACE)), ("usual", PACES.index(1))):
        figures = {"a2c": plain, "replay": replayed, "model": planned}
        facts |= {f"{name}_{method}": episodes(medians[index]) for method, medians in figures.items()}
        facts[f"{name}_saving"] = percent(round(1 - planned[index] / plain[index], 2)).replace(".0%", "%")
    a2c, _, model = methods.values()
    facts["seeds"] = str(len(a2c[0].results))
    rows = [[name, *map(episodes, table[1])] for name, table in quartiles.items()]
    rows.append(["its share of A2C's (95%)", *(ratio_text(*both, both) for both in zip(model, a2c, strict=True))])
    asked = [s for s in series if s.name == "A2C" or s.mark == "vertical"]
    asked.append(Series("the paper's method", "points", paper_colour, [1], [planned[PACES.index(1)]]))
    return View(
        "compare",
        plots=[plot],
        table=Table(["median episodes, with the rates times", *(f"{value:g}" for value in PACES)], rows),
        sentence=(
            "For an agent as slow as the paper's, the model saves {slow_saving} of the real episodes: {slow_model} "
            "against {slow_a2c}. For our usual agent it saves {usual_saving}: {usual_model} against {usual_a2c}."
        ).format(**facts),
        notes=[
            f"Each point is {facts['seeds']} seeds of the paper's first experiment. A failure counts as the worst.",
            "Replay makes as many extra updates as planning does, on remembered real episodes, with no model.",
            f"The paper gives no learning rates. We draw its results at {SLOW_PACE:g}, where our A2C is as slow.",
        ],
        facts=facts,
        before=lambda: View("evidence", plots=[replace(plot.showing(asked), title="Real episodes to solve")]),
    )
