"""Methods over many seeds, as the table that the page and the command line both print."""

import math
from collections.abc import Iterable, Mapping, Sequence

from core.paper import ROWS
from core.results import Result, ratio_of_medians, summarise
from visualizer.view import Table

Methods = Mapping[str, Sequence[Result]]

HEADER = (
    "method",
    "paper",
    "median",
    "quartiles",
    "solved",
    "vs A2C (95%)",
    "real steps",
    "imagined",
    "updates",
    "seconds",
)
KNOWN = {("cartpole", row.method): row for row in ROWS}


def by_method(results: Iterable[Result]) -> dict[str, list[Result]]:
    """Results under a title: that of their row in the paper's table, or else their settings."""
    methods: dict[str, list[Result]] = {}
    for result in results:
        row = KNOWN.get((result.task, result.method))
        title = result.method if result.task == "cartpole" else f"{result.task} {result.method}"
        methods.setdefault(row.title if row else title, []).append(result)
    return methods


def episodes(count: float) -> str:
    return f"{count:.1f}".removesuffix(".0") if math.isfinite(count) else "never"


def comparison_table(methods: Methods) -> Table:
    baseline, rows = methods.get(ROWS[0].title), []
    for title, results in methods.items():
        summary, known = summarise(results), KNOWN.get((results[0].task, results[0].method))
        low, median, high = summary.episodes
        ratio = ""
        if baseline and results is not baseline and results[0].task == "cartpole":
            shares = [f"{x:.2f}" if math.isfinite(x) else "∞" for x in ratio_of_medians(results, baseline)]
            ratio = "{} ({}–{})".format(*shares)
        rows.append([
            title + (" (uses the truth)" if results[0].true_steps and "truth" not in title else ""),
            str(known.reported or "") if known else "",
            episodes(median),
            f"{episodes(low)}–{episodes(high)}",
            f"{summary.solved}/{summary.seeds}",
            ratio,
            *(f"{cost:,.0f}" for cost in (summary.real_steps, summary.imagined_episodes, summary.updates)),
            f"{summary.seconds:.1f}",
        ])  # fmt: skip
    return Table(HEADER, rows)
