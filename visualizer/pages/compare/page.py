"""Compare: does imagination really save data?"""

from collections.abc import Sequence
from dataclasses import replace

from core.experiments import book
from core.experiments.methods import Method, by_method, goes_by_return
from core.experiments.paper import CONTROLS, FAST, MPC, PACED, ROLLOUTS, SLOW_CONTROLS, SLOW_TABLE, TABLE
from core.experiments.results import FINAL_EPISODES, LOGGED, Cost, Result, cost_to_solve, quantiles
from core.experiments.sweep import sweep_of
from visualizer import bundled
from visualizer.pages.compare import mazes
from visualizer.pages.compare.curves import learning_curves, light_window, window_menu
from visualizer.pages.compare.outcomes import final_returns, when_solved
from visualizer.pages.compare.pace import pace
from visualizer.pages.compare.sweep import sweep_plot
from visualizer.views.actions import Action, Command, Dialog, go
from visualizer.views.controls import BACKWARD, FORWARD, button, choice
from visualizer.views.place import Group, Place
from visualizer.views.plot import Plot
from visualizer.views.table import COSTS, UPDATES, comparison_table, episodes, verdict
from visualizer.views.view import Option, View
from visualizer.views.wording import number

GROUPS = (
    Option("recipes", "Recipes", "Learning with no model, and with two ways of using one."),
    Option("table", "The paper", "How our results compare with those of the paper that Dreampole follows."),
    Option("controls", "Controls", "Experiments that test other explanations of the saving."),
    Option("planning", "Planning", "Decision-time planning, and how long an imagined rollout should be."),
    Option("maze", "Mazes", "Dyna-Q, in the experiments of Sutton and Barto's chapter 8."),
    Option("yours", "Yours", "Comparisons that you have trained."),
)
ABOUT_THE_PAPER = (
    Option("table", "Its table", "The paper's five experiments, with our usual agent."),
    Option("slow", "Slowed agent", "The same experiments, with an agent that learns as slowly as the paper's."),
    Option("pace", "Learning rates", "How the saving from a model depends on how quickly the agent learns."),
)
ABOUT_PLANNING = (
    Option("planning", "MPC", "Decision-time planning, beside two ways of training a policy."),
    Option("rollouts", "Rollout length", "How far to trust a good model, and a poor one."),
)
ABOUT_MAZES = (
    Option("maze", "Planning", "The book's figure 8.2."),
    Option("blocking", "A blocked path", "The book's figure 8.4."),
    Option("shortcut", "A shortcut", "The book's figure 8.5."),
    Option("sweeping", "Sweeping", "The book's example 8.4."),
)
ABOUT = {"About the paper": ABOUT_THE_PAPER, "About planning": ABOUT_PLANNING, "About mazes": ABOUT_MAZES}
BUNDLED_ROWS = {
    "rollouts": ROLLOUTS,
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
EXPLAINED = {
    "rollouts": "This is recipe fast for 15 episodes. The good model has 64 units a layer, and the poor one 4.",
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
NOTES = (
    "A lead is called clear if a rank test at the 5% level finds a difference, both between the two methods "
    "and among all of them.",
    f"A run's final return is the mean of its last {FINAL_EPISODES} episodes. The table gives the mean of those.",
    "Real steps and the columns after it are medians. Updates are the agent's and the model's together.",
    "In the chart, a run that has ended keeps its last value.",
)
BY_RETURN = (
    "The interval is Student's t, over the seeds. It shows how well the mean is known, and not how much seeds differ.",
    "“vs” is a method's final return less the baseline's, with a 95% confidence interval.",
)
BY_SOLVING = (
    "A seed that fails is not left out of a median. It counts as the worst result.",
    "“vs” is a method's median episodes divided by the baseline's, with a 95% confidence interval.",
)
EMPTY = {
    "yours": "Choose recipes, settings and seeds under New comparison. Results fill in here as they finish.",
    "class": "Nobody has posted a result yet. Train a run with a seed of your own, then post it here.",
}


def bundled_group(group: Group) -> list[Result]:
    return [result for row in BUNDLED_ROWS[group] for result in bundled.results_of(row.method, row.task)]


def plots(methods: Sequence[Method], cost: Cost, window: int) -> list[Plot]:
    if not any(method.played for method in methods):
        return []
    on_mazes = all(method.is_on_a_maze for method in methods)
    curves = mazes.maze_curves(methods, cost) if on_mazes else learning_curves(methods, cost, window)
    if (sweep := sweep_of(methods)) and all(method.usually_solves or not method.is_on_a_maze for method in methods):
        return [curves, sweep_plot(sweep, cost)]
    return [curves, final_returns(methods) if goes_by_return(methods) else when_solved(methods, cost)]


def caveats_of(methods: Sequence[Method]) -> list[str]:
    results = [result for method in methods for result in method.played]
    caveats = [SLOWED] * any(result.recipe.endswith("-slow") for result in results)
    if len(budgets := {result.budget for result in results}) == 1 and (budget := budgets.pop()):
        caveats.append(f"Only the episodes that ended within {budget:,} real steps count.")
        longest = max(max(result.lengths) for result in results)
        if short := sum(result.real_steps + 2 * longest < budget for result in results):
            caveats[-1] += f" {short} of the {len(results)} runs had stopped well before that."
    logged = [method.title for method in methods if method.runs[0].recipe == LOGGED]
    return caveats + [
        f"“{title}” is from monitor.csv files, which cannot show that its physics was the same." for title in logged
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
            "final": number(method.final_return.mean),
        }
        facts |= {f"{name}_{position}": value for name, value in figures.items()}
    return facts


def compare(results: Sequence[Result], place: Place, classroom: bool = False, training: bool = False) -> View:
    groups = [*GROUPS, Option("class", "Class")] if classroom else GROUPS
    new = button("comparison", "New comparison…", Action(dialog=Dialog.COMPARISON), "c")
    about = next(((label, tabs) for label, tabs in ABOUT.items() if place.group in [tab.value for tab in tabs]), None)
    label, options = about or ("", ())
    tabs = choice("group", "Methods", options[0].value if options else place.group, groups, "g")
    clicker, paper = (*FORWARD, *BACKWARD), replace(choice("group", label, place.group, options, "p"), id="paper")
    if options is ABOUT_MAZES:  # each experiment is about one cost
        fair = {"maze": "episodes", "blocking": "steps", "shortcut": "steps", "sweeping": "updates"}
        paper = replace(paper, act=lambda group, _: go(group=group, cost=fair[group]))
    if place.group == "pace":
        return replace(pace(results), toolbars=[[tabs, new], [replace(paper, keys=["p", *clicker])]])

    costs, methods = {cost: title.capitalize() for cost, title in COSTS.items()}, by_method(results)
    # Within the same real steps, one agent may play far more episodes than another.
    if any(method.walls_change or method.runs[0].budget for method in methods):
        del costs["episodes"]
    if any(result.recipe == LOGGED for result in results):
        del costs["updates"]
    place, window = (
        place if place.cost in costs else place.changed({"cost": "steps"}),
        place.window or light_window(methods),
    )
    toolbar = [tabs, choice("cost", "Against", place.cost, costs, "a", *clicker), new]
    if training:
        toolbar.append(button("stop", "Stop", Action(command=Command.STOP), "x"))
    elif not all(result.status.final for result in results):
        toolbar.append(button("finish", "Run the rest", Action(command=Command.RESUME), "end"))
    if not methods:
        return View("blank", toolbars=[toolbar], sentence=EMPTY.get(place.group, ""))
    mixed, on_mazes = place.group in ("table", "slow", "controls"), all(method.is_on_a_maze for method in methods)
    if not on_mazes:
        toolbar.insert(2, replace(window_menu(window), weight="spare" if place.present else "usual"))
    view = View(
        "compare",
        toolbars=[toolbar, [paper]] if options else [toolbar],
        plots=plots(methods, place.cost, window),
        table=comparison_table(methods, reported=options is ABOUT_THE_PAPER),
        sentence=f"{EXPLAINED.get(place.group, '')} {verdict(methods, place.cost)}".strip(),
        caveats=caveats_of(methods) + [TWO_MACHINES] * (mixed and place.cost == "seconds"),
        notes=[
            *(mazes.NOTES if on_mazes else [SOLVED]),
            *(BY_RETURN if goes_by_return(methods) else BY_SOLVING),
            *NOTES,
            *[TWO_MACHINES] * mixed,
        ],
        facts=facts_of(methods),
    )
    return replace(view, before=lambda: _first_line(view)) if place.group == "rollouts" else view


def _first_line(view: View) -> View:
    """Of a sweep, for a lesson that asks about the others."""
    sweep = view.plots[-1]
    return View("evidence", plots=[sweep.showing(s for s in sweep.series if s.role == sweep.series[0].role)])
