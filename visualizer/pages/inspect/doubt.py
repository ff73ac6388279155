"""Inspect's two views of uncertainty: where the models disagree, and which kind more data removes."""

from dataclasses import replace

import numpy as np

from core.algorithms.recorded import model_at
from core.analysis.checkpoint import Checkpoint
from core.analysis.doubt import INTERVAL, SPREADS_WIDE, Doubt, rank_correlation
from core.analysis.remember import per_run, thinned
from core.analysis.trust_map import Grid
from core.errors import InputError
from core.rl.buffer import Transitions
from core.run import Run
from visualizer.pages.caveats import model_caveats, reality_caveats
from visualizer.pages.inspect.maps import Map, brightness_range, remembered_states
from visualizer.views.controls import axes, axis_menus, variable_index, variable_menu
from visualizer.views.place import Place
from visualizer.views.plot import Plot, Series
from visualizer.views.view import View
from visualizer.views.wording import amount, counted, number, percent

MOST_STEPS, MOST_FITS = 2000, 40
INTERVAL_NOTE = (
    f"A {INTERVAL:.0%} interval is the models' mean ± {SPREADS_WIDE} standard deviations. "
    "Its variance is that of the disagreement plus that of any predicted noise."
)


def _fresh(checkpoint: Checkpoint) -> Transitions:
    seen = Transitions.of(checkpoint.whole_episodes(20))
    return seen.rows(slice(None, None, -(-len(seen.rewards) // MOST_STEPS)))


def doubt_map(run: Run, moment: int, place: Place) -> View:
    task, checkpoint, model = run.task, Checkpoint.at(run, moment), model_at(run, moment)
    if model.members < 2 or len(task.variables) < 2:
        raise InputError("This needs two state variables and several models. Train a run with ensemble=5.")
    across, up = axes(task, place.across, place.up)
    second, fresh = task.variables[up], _fresh(checkpoint)
    tested = Doubt.about(task, model, fresh)
    if checkpoint.reality.obstacle or not task.has_ranges:
        cells, specks = Map.around(task, (across, up), fresh.states), []
        disagreement, error = (
            cells.means(fresh.states, column[:, up]) for column in (tested.disagreement, tested.error)
        )
    else:
        grid = Grid.over(checkpoint, across, up, seed=place.seed)
        cells, (actions, _, true) = Map.over(grid, (across, up)), grid.first_step()
        mapped = Doubt.on(task, model, grid.states, actions, true.next_states)
        disagreement, error = mapped.disagreement[:, up], mapped.error[:, up]
        specks = [cells.specks(remembered_states(run, moment))]
    scale = brightness_range(np.concatenate([disagreement, error]) * second.shown)
    plots = [
        cells.plot(title, name, values * second.shown, specks, cell_range=scale, log_cells=True, name=name)
        for name, title, values in (
            ("disagreement", f"Disagreement in {second.title}", disagreement),
            ("error", "True error", error),
        )
    ]
    known = np.isfinite(error)
    facts = {
        "variable": second.name,
        "members": str(model.members),
        "correlation": f"{rank_correlation(disagreement[known], error[known]):z.2f}",
        "coverage": percent(float(tested.coverage[up])),
    }
    return View(
        "inspect",
        toolbars=[[], [*axis_menus(task, across, up), *cells.launcher(moment, up)]],
        plots=plots,
        sentence=(
            f"The two maps have a rank correlation of {facts['correlation']}, where 1 would be a perfect match. "
            f"On {counted(len(fresh.rewards), 'new real step')}, "
            f"the models' {INTERVAL:.0%} intervals contain the true value {facts['coverage']} of the time."
        ),
        caveats=model_caveats(run, moment) + reality_caveats(checkpoint.reality),
        notes=[
            "Disagreement is the standard deviation of the models' one-step predictions. It needs no true physics.",
            "Both maps share one colour scale. A rank correlation of 1 means that they order all cells alike.",
            INTERVAL_NOTE,
            "Models that agree can still be wrong. They learn from the same data, so they can share a mistake.",
        ],
        facts=facts,
        before=lambda: View("evidence", plots=[replace(plots[0], click="")]),
    )


@per_run
def _test_steps(run: Run, moment: int) -> Transitions:
    return _fresh(Checkpoint.at(run, moment))


def two_kinds(run: Run, moment: int, place: Place) -> View:
    task, fits = run.task, list(run.moments("fit"))
    index = axes(task, None, None)[1] if place.variable is None else variable_index(task, place.variable)
    variable, settings = task.variables[index], run.spec.stages[0].settings
    if not fits or not (settings.gaussian or settings.ensemble > 1):
        raise InputError("This needs a fitted model with ensemble=5, gaussian=true, or both.")
    now = max((at for at in fits if at <= moment), default=fits[0])
    shown, fresh = sorted({*thinned(fits, MOST_FITS), now, fits[-1]}), _test_steps(run, fits[-1])
    doubts = [Doubt.about(task, model_at(run, at), fresh) for at in shown]
    disagreement, noise, error = (
        np.array([np.sqrt(np.mean(getattr(doubt, name)[:, index].astype(float) ** 2)) for doubt in doubts])
        for name in ("disagreement", "noise", "error")
    )
    steps, at = [run.tallies[fit].real_steps for fit in shown], shown.index(now)
    series, clauses = [Series("true error", "line", "real", steps, error * variable.shown)], []
    facts = {"variable": variable.name, "first_steps": f"{steps[0]:,}", "steps": f"{steps[at]:,}"}
    for name, title, values, role in (
        ("disagreement", "disagreement", disagreement, "imagined"),
        ("noise", "predicted noise", noise, "pink"),
    ):
        if settings.gaussian if name == "noise" else settings.ensemble > 1:
            series.append(Series(title, "dashed", role, steps, values * variable.shown))  # type: ignore[arg-type]
            facts |= {f"first_{name}": amount(variable, values[0]), name: amount(variable, values[at])}
            facts[f"{name}_share"] = number(values[at] / max(values[0], 1e-30), 2)
            change = f"goes from {facts[f'first_{name}']} to" if at else "is"
            clauses.append(f"the {title} {change} {facts[name]}")
    facts |= {"error": amount(variable, error[at]), "coverage": percent(float(doubts[at].coverage[index]))}
    y_title, title = f"spread ({variable.unit_in_words})", f"Uncertainty about the next {variable.name}"
    x_title, x_range = "real steps trained on", (0, 1.03 * steps[-1])
    plot = Plot(title, x_title, y_title, series, x_range, log_y=True, cursor=steps[at], name="kinds")
    opening = f"As the data grows from {facts['first_steps']} to {facts['steps']} real steps,"
    opening = opening if at else f"After the first fit, on {facts['steps']} real steps,"
    first = [replace(one.until(steps[0]), mark="points") for one in series]
    return View(
        "inspect",
        toolbars=[[], [variable_menu(task, index)]],
        plots=[plot],
        sentence=(
            f"{opening} {' and '.join(clauses)}. "
            f"The true error is {facts['error']}, "
            f"and the {INTERVAL:.0%} intervals contain the true value {facts['coverage']} of the time."
        ),
        notes=[
            f"Each line is a root mean square over the same {len(fresh.rewards):,} real steps, all new to the models.",
            "Disagreement measures epistemic uncertainty, which comes from too little data.",
            "Predicted noise measures aleatoric uncertainty, which comes from chance. "
            "A model also counts as noise anything that it cannot yet fit.",
            INTERVAL_NOTE,
        ],
        facts=facts,
        before=lambda: View("evidence", plots=[replace(plot.showing(first), cursor=None)]),
    )
