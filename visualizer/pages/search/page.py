"""The page: how does a tree search choose an action, and does it beat CEM and the policy?"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from core.algorithms.recorded_tables import has_tables
from core.analysis.pairing import recorded_episode
from core.analysis.search.searching import OTHER_STARTS, CachedSearch, Changes, search_at
from core.analysis.search.trees import Decision
from core.rl.extensions.mcts import ROLLOUT_HORIZON
from core.run import Run
from visualizer.pages.caveats import model_caveats
from visualizer.pages.search.controls import toolbars
from visualizer.pages.search.scenes import Scenes
from visualizer.pages.search.worlds import action_names
from visualizer.pages.watch.planner import NEXT_INSTALMENT
from visualizer.views import scene
from visualizer.views.place import Place
from visualizer.views.plot import Mark, Plot, Series, extent
from visualizer.views.theme import Role
from visualizer.views.view import Meter, View
from visualizer.views.wording import number

NOTES = (
    "This is Monte Carlo tree search. At each real step it grows a new tree in the model, one simulation at a time. "
    "It then takes the action that it visited most.",
    "A simulation starts at the root. At each node it selects the action with the highest sum of value and bonus. "
    "The bonus favours actions that the prior likes, and that have had few visits. Exploration multiplies it.",
    "An action that has not been tried yet gets the mean value of its node.",
    f"With Critic off, a leaf is evaluated by taking random actions until {ROLLOUT_HORIZON} steps from now.",
    "Click a node, or press O, to see the state that it imagines.",
    "In the chart, CEM has the same model and critic as the search, and may imagine as many steps for each action.",
)
TABLE_NOTE = (
    "Here the critic is a cell's best Q, and the prior gives half its weight to the best action. A move that the agent "
    "has never tried cannot be imagined, so its branch ends with a red dot. A random move has its likeliest outcome."
)
RIVALS: dict[str, tuple[Mark, Role]] = {
    "search": ("points", "real"),
    "CEM": ("triangles", "pink"),
    "policy": ("crosses", "agent"),
}


def searching(run: Run, moment: int, place: Place, whole: bool = False) -> View:
    """Unless `whole` is asked for, the episode and then the other starts come in instalments."""
    patience = math.inf if whole else (place.step or 0) if place.decision is None else place.decision
    changes = Changes(place.simulations, place.exploration, place.prior, place.critic)
    search = search_at(run, moment, changes, patience)
    phase, caveats = run.phases[moment], [] if has_tables(run) else model_caveats(run, moment)
    acted = "search" in phase.seeds and run.stage_at(moment).settings.simulations and changes == Changes()
    if (acted and not place.seed) or not run.task.gym_id:
        act = recorded_episode(search.run, moment, back=place.seed)
        seed = act.seeds.get("search", 0)
        real = search.follow(act.real, search.deciding(seed))
        how = "Its trees are grown again from their seed" if acted else "This search did not choose its actions"
        caveats.append(f"This is recorded episode {act.episode}. {how}.")
    else:
        seed = place.seed
        real = search.play(partial(search.real_episodes, [seed]), search.deciding(seed))

    decisions = [search.decide(state, seed, t) for t, state in enumerate(real.states[:-1, 0])]
    cost, scenes = (
        float(np.mean([each.cost for each in decisions])),
        Scenes(run, moment, search, action_names(run, moment)),
    )
    guides = ["prior"] * bool(search.prior) + ["critic"] * bool(search.critic)
    setup = [f"tree search, simulations {search.simulations}, exploration {search.exploration:g}", *guides]
    facts = {
        "simulations": str(search.simulations),
        "imagined_steps": f"{cost:,.0f}",
        "return": number(real.returns[0]),
    }
    facts |= {"episode": str(phase.episode), "setup": f"{', '.join(setup)} · start {place.seed}"}
    if place.decision is None:
        outcome = f"The return is {facts['return']}." if run.task.gym_id and not search.unfinished else ""
        player, frames = scenes.episode(real, decisions, outcome)
    else:
        t = min(place.decision, real.steps - 1)
        growth, facts["setup"] = search.growth(real.states[t, 0], seed, t), f"{facts['setup']} · real step {t}"
        if place.simulation:
            player, frames = scenes.simulation(growth, min(place.simulation, search.simulations))
        else:
            player, frames = scenes.growing(growth, place.node if (place.node or 0) < len(growth.nodes) else None)

    player.identity = repr((place.run, moment, facts["setup"], place.simulation))
    plot, means = _other_starts(search, cost) if run.task.gym_id else (None, {})
    finished = "cem_mean" in means if plot else not search.unfinished
    costs = [
        Meter("Steps that the search imagines for each action", 1, facts["imagined_steps"], "imagined"),
        Meter("Steps that the policy imagines for each action", 0, "0", "agent"),
    ]
    return View(
        "grid",
        toolbars=toolbars(run, moment, place, search, frames),
        player=player,
        plots=[plot or _shares([max(each.tree.choice.visits) / search.simulations for each in decisions])],
        caveats=caveats,
        notes=[*NOTES, TABLE_NOTE] if has_tables(run) else NOTES,
        facts=facts | means,
        data=lambda: _rows(scenes.names, decisions),
        refresh=0 if finished else NEXT_INSTALMENT,
        whole=None if finished else lambda: searching(run, moment, place, whole=True),
        before=lambda: View("evidence", player=scene.first_frame(player), meters=costs),
    )


def _rows(names: Sequence[str], decisions: Sequence[Decision]) -> list[list[object]]:
    """The root of each real step's tree."""
    rows: list[list[object]] = [["step", "action", "chosen", "visits", "prior", "value", "bonus"]]
    for step, (chosen, tree, _) in enumerate(decisions):
        for action, (visits, prior, option) in enumerate(zip(*tree.choice[:3], strict=True)):
            rows.append([step, names[action], action == chosen, visits, prior, *option])
    return rows


def _shares(shares: list[float]) -> Plot:
    """For a run without its environment, in which nothing else can be played."""
    series = [Series("share", "line", "imagined", np.arange(len(shares)), shares, legend=False)]
    return Plot("Visits of the best action", "real step", "share", series, y_range=(0, 1), name="shares")


def _other_starts(search: CachedSearch, budget: float) -> tuple[Plot, dict[str, str]]:
    """One episode can flatter any of them, so all three play the same fresh starts. Also gives their means."""
    rival, in_steps = search.cem(budget), bool(search.run.task.maze)  # in a maze, every success has the same return
    played = search.from_other_starts(rival)
    scores = {name: episodes.lengths if in_steps else episodes.returns for name, episodes in played.items()}
    facts = {f"{name.lower()}_mean": number(found.mean()) for name, found in scores.items()}
    series = [
        Series(
            f"{name} {facts.get(f'{name.lower()}_mean', '…')}",
            *style,
            np.arange(OTHER_STARTS) + 0.8 + 0.2 * index,
            scores.get(name, np.full(OTHER_STARTS, np.nan)),
        )
        for index, (name, style) in enumerate(RIVALS.items())
    ]
    steps = rival.rounds * rival.candidates * rival.lookahead
    what, tries = ("steps", "tries") if in_steps else ("return", "starts")
    title, y_range = f"Mean {what} over {OTHER_STARTS} {tries}", extent([*scores.values(), [0]])
    plot = Plot(title, "try" if in_steps else "start", what, series, (0.5, OTHER_STARTS + 0.5), y_range, name="starts")
    meaning = f"For each action, the search imagines {budget:,.0f} steps and CEM {steps:,}"
    return replace(plot, meaning=meaning), facts | {"starts": str(OTHER_STARTS), "cem_steps": f"{steps:,}"}
