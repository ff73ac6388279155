"""Methods over many seeds, in the table and the sentences that the page and the command line both print."""

import math
from collections.abc import Sequence

from core.experiments.methods import FEWEST_SEEDS, Method, baseline_of
from core.experiments.results import Cost, Result, cost_to_solve, quantiles, ratio_of_medians
from core.recipes import DYNA_Q
from core.recording.status import STOPPED, Status
from visualizer.views.view import Table
from visualizer.views.wording import counted, number

HEADER = (
    "method",
    "median episodes",
    "interquartile range",
    "seeds solved",
    "vs A2C (95%)",
    "real steps",
    "imagined episodes",
    "updates",
    "seconds",
)
COSTS: dict[Cost, str] = {
    "episodes": "real episodes",
    "steps": "real steps",
    "updates": "updates",
    "seconds": "seconds",
}
UPDATES = ("agent_updates", "model_updates")
ODD_OUTCOMES = {
    Status.DIVERGED: "blew up",
    Status.FAILED: "crashed",
    Status.STOPPED: "stopped",
    Status.UNFINISHED: "to come",
}


def episodes(count: float) -> str:
    return f"{count:.1f}".removesuffix(".0") if math.isfinite(count) else "never"


def ratio_text(method: Method, baseline: Method, among: Sequence[Method]) -> str:
    """Failures can leave the ratio or its interval without bounds. The rank test's result is then shown instead."""
    ratio, low, high = ratio_of_medians(method.results, baseline.results)
    if low > 0 and high < math.inf:
        return f"{ratio:.2f} ({low:.2f}–{high:.2f})"
    fewer, more = method.beats(baseline, among), baseline.beats(method, among)
    words = "clearly fewer" if fewer else "clearly more" if more else "not clear"
    return f"{ratio:.2f} ({words})" if 0 < ratio < math.inf else words


def comparison_table(methods: Sequence[Method], reported: bool = False) -> Table:
    """With `reported`, it ends with the paper's own figures. A column that would be blank is left out."""
    rows = []
    for method in methods:
        truthful = any(result.true_steps for result in method.results) and "truth" not in method.title
        row = [f"{method.title} (uses the truth)" if truthful else method.title]
        if method.results:
            baseline, needed = baseline_of(method, methods), cost_to_solve(method.results)
            low, median, high = map(episodes, quantiles(needed))
            row += [median, f"{low}–{high}", f"{sum(map(math.isfinite, needed))}/{len(needed)}"]
            row += [ratio_text(method, baseline, methods) if baseline else ""]
            row += [f"{method.median(*fields):,.0f}" for fields in (["real_steps"], ["imagined_episodes"], UPDATES)]
            row += [f"{method.median('seconds'):.1f}"]
        rows.append([*row, *["–"] * (len(HEADER) - len(row))])

    columns = dict(zip(HEADER, zip(*rows, strict=True), strict=True))
    if all(run.recipe == DYNA_Q for method in methods for run in method.runs):
        del columns["imagined episodes"]  # it imagines single steps, and each is one of its updates
    if any(method.walls_change for method in methods):
        columns["total reward"] = tuple(number(m.median("total_reward")) if m.results else "–" for m in methods)
    elif not all(method.is_on_a_maze or method.usually_solves for method in methods if method.results):
        columns["final return"] = tuple(number(m.median("final_return")) if m.results else "–" for m in methods)
    columns["seeds that"] = tuple(_odd_outcomes(method.runs) for method in methods)
    columns["the paper reports"] = tuple(str((reported and m.row and m.row.reported) or "") for m in methods)
    shown = {title: cells for title, cells in columns.items() if any(cells)}
    return Table(list(shown), [list(row) for row in zip(*shown.values(), strict=True)])


def _odd_outcomes(runs: Sequence[Result]) -> str:
    statuses = [run.status for run in runs]
    return ", ".join(f"{statuses.count(status)} {word}" for status, word in ODD_OUTCOMES.items() if status in statuses)


def incomplete(methods: Sequence[Method]) -> str:
    """Empty if every run finished."""
    runs = [run for method in methods for run in method.runs]
    if not (missing := [run for run in runs if not run.status.final]):
        return ""
    causes = [run.ending for run in missing if run.ending not in ("", STOPPED)]
    return (
        f"Incomplete: {len(runs) - len(missing)} of {counted(len(runs), 'run')} finished "
        f"({_odd_outcomes(missing)}). "
        "The figures leave out the other runs, so no winner is named. " + "".join(causes[:1])
    ).strip()


def verdict(methods: Sequence[Method], cost: Cost = "episodes") -> str:
    """Names a winner only where the comparison is fair and the seeds can tell, whatever the order of the methods."""
    if unfinished := incomplete(methods):
        return unfinished
    groups: dict[tuple[str, ...], list[Method]] = {}
    for method in sorted(methods, key=lambda method: method.title):
        groups.setdefault(method.conditions, []).append(method)
    fair = [rivals for rivals in groups.values() if len(rivals) > 1]
    sentences = [_winner(rivals, cost) for rivals in fair]
    if len(groups) > 1:
        sentences.append("Methods are not ranked against each other if their task, physics or agent's speed differs.")
    elif not fair:
        needed = [count for count in cost_to_solve(methods[0].results) if math.isfinite(count)]
        span = " to ".join(map(episodes, sorted({min(needed, default=0), max(needed, default=0)})))
        solved = f"“{methods[0].title}” solved on {len(needed)} of {counted(len(methods[0].results), 'seed')}"
        sentences.append(f"{solved}, in {span} real episodes." if needed else f"{solved}.")
    return " ".join(dict.fromkeys(sentences))


def _winner(rivals: Sequence[Method], cost: Cost) -> str:
    if min(len(method.results) for method in rivals) < FEWEST_SEEDS:
        return f"With fewer than {FEWEST_SEEDS} seeds of a method, a lead could be chance, so no winner is named."
    # Before the walls change, a better agent plays more episodes, so only real steps are a fair cost.
    cost = "steps" if cost == "episodes" and rivals[0].walls_change else cost
    medians = {method: quantiles(cost_to_solve(method.results, cost))[1] for method in rivals}
    if math.isinf(least := min(medians.values())) and rivals[0].is_on_a_maze:
        return "No method solved on most of its seeds."
    if math.isinf(least):
        highest = max(method.median("final_return") for method in rivals)
        top = _listed([method for method in rivals if method.median("final_return") == highest])
        return f"No method solved on most of its seeds. The highest median final return is {number(highest)}, by {top}."
    shown = episodes(least) if cost == "episodes" else number(least, 2)
    tied = [method for method in rivals if medians[method] == least]
    others = [method for method in rivals if method not in tied]
    lead = f"{_listed(tied)} {'solve' if tied[1:] else 'solves'} in the fewest {COSTS[cost]} (median {shown})"
    beaten = [method for method in others if all(winner.beats(method, rivals, cost) for winner in tied)]
    many = "the rest" if beaten == others else f"{len(beaten)} of the others"
    if beaten:
        lead += f". A rank test shows that this is clearly fewer than {many if beaten[2:] else _listed(beaten)}."
    else:
        lead += ", but by a rank test that lead could be chance."
    disputed = [method for method in rivals if cost == "episodes" and _interval_disagrees(method, tied, rivals)]
    return f"{lead} For {_listed(disputed)}, trust this test more than the table's interval." if disputed else lead


def _interval_disagrees(method: Method, winners: Sequence[Method], rivals: Sequence[Method]) -> bool:
    """Whether its cell in the table contradicts the rank test about a winner's lead."""
    baseline = baseline_of(method, rivals)
    if not baseline or (method in winners) == (baseline in winners):
        return False
    _, low, high = ratio_of_medians(method.results, baseline.results)
    clear = method.beats(baseline, rivals) or baseline.beats(method, rivals)
    return low > 0 and high < math.inf and clear == (low <= 1 <= high)


def _listed(methods: Sequence[Method]) -> str:
    *first, last = (f"“{method.title}”" for method in methods)
    return f"{', '.join(first)} and {last}" if first else last
