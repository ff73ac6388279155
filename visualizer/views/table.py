"""Methods over many seeds, in the table and the sentences that the page and the command line both print."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

from core.experiments.intervals import Estimate, difference_of
from core.experiments.methods import FEWEST_SEEDS, Method, baseline_of, baselines, goes_by_return
from core.experiments.results import Cost, Result, cost_to_solve, quantiles, ratio_of_medians
from core.recipes import DYNA_Q
from core.recording.status import STOPPED, Status
from visualizer.views.view import Table
from visualizer.views.wording import counted, number

COSTS: dict[Cost, str] = {
    "episodes": "real episodes",
    "steps": "real steps",
    "updates": "updates",
    "seconds": "seconds",
}
TOO_FEW = f"With fewer than {FEWEST_SEEDS} seeds of a method, a lead could be chance, so no winner is named."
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


def interval(estimate: Estimate) -> str:
    return f"[{number(estimate.low)}, {number(estimate.high)}]" if math.isfinite(estimate.low) else ""


def comparison_table(methods: Sequence[Method], reported: bool = False) -> Table:
    """With `reported`, it ends with the paper's own figures. A column that would be blank is left out."""
    plain, by_return = baselines(methods), goes_by_return(methods)
    against = "".join((m.runs[0].name * (len(plain) == 1)) or m.kind_of_baseline.upper() for m in plain[:1])
    figures = _by_return if by_return else _by_solving
    cells = [figures(m, methods, f"vs {against}") | _costs(m) if m.played else {} for m in methods]
    columns = {"method": [_title(method) for method in methods]}
    columns |= {title: [row.get(title, "") if row else "–" for row in cells] for title in max(cells, key=len)}

    def add(title: str, figure: Callable[[Method], float]) -> None:
        columns[title] = [number(figure(method)) if method.played else "–" for method in methods]

    if all(run.recipe == DYNA_Q for method in methods for run in method.runs):
        columns.pop("imagined episodes", None)  # it imagines single steps, and each is one of its updates
    if any(method.walls_change for method in methods):
        add("total reward", lambda method: method.median("total_reward"))
    elif not by_return and not all(method.is_on_a_maze or method.usually_solves for method in methods if method.played):
        add("final return", lambda method: method.final_return.mean)
    columns["seeds that"] = [_odd_outcomes(method.runs) for method in methods]
    columns["the paper reports"] = [str((reported and m.row and m.row.reported) or "") for m in methods]
    shown = {title: cells for title, cells in columns.items() if set(cells) - {"", "–"}}
    return Table(list(shown), [list(row) for row in zip(*shown.values(), strict=True)])


def _title(method: Method) -> str:
    truthful = any(result.true_steps for result in method.results) and "truth" not in method.title
    return f"{method.title} (uses the truth)" if truthful else method.title


def _seeds_solved(method: Method) -> str:
    return f"{sum(result.solved for result in method.results)}/{len(method.results)}"


def _by_solving(method: Method, among: Sequence[Method], versus: str) -> dict[str, str]:
    baseline, (low, median, high) = baseline_of(method, among), map(episodes, quantiles(cost_to_solve(method.results)))
    return {
        "median episodes": median,
        "interquartile range": f"{low}–{high}",
        "seeds solved": _seeds_solved(method),
        f"{versus} (95%)": ratio_text(method, baseline, among) if baseline else "",
    }


def _by_return(method: Method, among: Sequence[Method], versus: str) -> dict[str, str]:
    baseline, lead = baseline_of(method, among), ("", "")
    if baseline and baseline.played:
        gap = difference_of(*([result.final_return for result in each.played] for each in (method, baseline)))
        lead = "+" * (gap.mean > 0) + number(gap.mean), interval(gap)
    any_solved = any(result.solved for each in among for result in each.results)
    return {
        "final return": number(method.final_return.mean),
        "95% interval": interval(method.final_return),
        versus: lead[0],
        "its 95% interval": lead[1],
        **({"seeds solved": _seeds_solved(method)} if any_solved else {"seeds": str(len(method.results))}),
        "real episodes": episodes(method.median("real_episodes")),
    }


def _costs(method: Method) -> dict[str, str]:
    fields = {"real steps": ["real_steps"], "imagined episodes": ["imagined_episodes"], "updates": UPDATES}
    counts = {title: method.median(*names) for title, names in fields.items()}
    cells = {title: "–" if math.isnan(count) else f"{count:,.0f}" for title, count in counts.items()}
    return cells | {"seconds": f"{method.median('seconds'):.1f}"}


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
    groups: dict[tuple[object, ...], list[Method]] = {}
    for method in sorted(methods, key=lambda method: method.title):
        groups.setdefault(method.conditions, []).append(method)
    fair = [rivals for rivals in groups.values() if len(rivals) > 1]
    sentences = [_highest(rivals) if goes_by_return(rivals) else _winner(rivals, cost) for rivals in fair]
    if len(groups) > 1:
        sentences.append(
            "Methods are not ranked against each other if their task, physics, budget or agent's speed differs."
        )
    elif not fair and goes_by_return(methods):
        sentences.append(f"The final return of “{methods[0].title}” is {_with_interval(methods[0].final_return)}.")
    elif not fair:
        needed = [count for count in cost_to_solve(methods[0].results) if math.isfinite(count)]
        span = " to ".join(map(episodes, sorted({min(needed, default=0), max(needed, default=0)})))
        solved = f"“{methods[0].title}” solved on {len(needed)} of {counted(len(methods[0].results), 'seed')}"
        sentences.append(f"{solved}, in {span} real episodes." if needed else f"{solved}.")
    return " ".join(dict.fromkeys(sentences))


def _with_interval(estimate: Estimate) -> str:
    mean, low, high = map(number, estimate)
    return f"{mean} (95% interval {low} to {high})" if math.isfinite(estimate.low) else mean


def _highest(rivals: Sequence[Method]) -> str:
    best = max((method for method in rivals if method.played), key=lambda method: method.final_return.mean)
    tied = [method for method in rivals if method.final_return.mean == best.final_return.mean]
    figure = number(best.final_return.mean) if tied[1:] else _with_interval(best.final_return)
    lead = f"The highest final return is {figure}, by {_listed(tied)}"
    if min(len(method.results) for method in rivals) < FEWEST_SEEDS:
        return f"{lead}. {TOO_FEW}"
    return lead + _tested(tied, rivals, "return", "higher")


def _tested(winners: Sequence[Method], rivals: Sequence[Method], cost: Cost | Literal["return"], better: str) -> str:
    """The rest of a sentence about their lead."""
    others = [method for method in rivals if method not in winners]
    if not (beaten := [method for method in others if all(winner.beats(method, rivals, cost) for winner in winners)]):
        return ", but by a rank test that lead could be chance." if others else "."
    many = "the rest" if beaten == others else f"{len(beaten)} of the others"
    return f". A rank test shows that this is clearly {better} than {many if beaten[2:] else _listed(beaten)}."


def _winner(rivals: Sequence[Method], cost: Cost) -> str:
    if min(len(method.results) for method in rivals) < FEWEST_SEEDS:
        return TOO_FEW
    # Before the walls change, a better agent plays more episodes, so only real steps are a fair cost.
    cost = "steps" if cost == "episodes" and rivals[0].walls_change else cost
    medians = {method: quantiles(cost_to_solve(method.results, cost))[1] for method in rivals}
    if math.isinf(least := min(medians.values())):
        return "No method solved on most of its seeds."
    shown = episodes(least) if cost == "episodes" else number(least, 2)
    tied = [method for method in rivals if medians[method] == least]
    lead = f"{_listed(tied)} {'solve' if tied[1:] else 'solves'} in the fewest {COSTS[cost]} (median {shown})"
    lead += _tested(tied, rivals, cost, "fewer")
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
