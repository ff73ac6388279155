"""Inspect's audit of the episodes that the agent planned on."""

from typing import Any

import numpy as np

from core.analysis.audit import Replay, audit_round, imagined_rounds, replay
from core.analysis.pairing import Pair
from core.errors import InputError
from core.phases import Plan
from core.reality import Truth
from core.run import Run
from visualizer.controls import button
from visualizer.pages.watch import pair_player
from visualizer.place import Place
from visualizer.plot import Plot, Series
from visualizer.remember import per_run, thinned
from visualizer.view import Action, Control, View
from visualizer.wording import number

STEP_BUDGET = 2400  # steps of rollout, one after another, that the chart over training may take

audited = per_run(audit_round)


def exploitation(run: Run, rounds: list[int], chosen: int) -> Plot:
    horizon = run.stage_at(chosen).settings.horizon or run.task.time_limit
    most = STEP_BUDGET // (2 * horizon) if run.task.many_at_once else run.task.step_budget // (4 * horizon)
    shown = sorted({*thinned(rounds, max(most, 4)), chosen})
    episodes = [run.phases[moment].episode for moment in shown]
    imagined, true = zip(*(audited(run, moment) for moment in shown), strict=True)
    series = [
        Series("imagined", "dashed", "imagined", episodes, imagined),
        Series("", "points", "imagined", episodes, imagined),
        Series("true", "line", "real", episodes, true),
        Series("", "points", "real", episodes, true),
    ]
    title = "One policy in both worlds" + (
        f" ({len(shown)} of {len(rounds)} rounds)" if len(shown) < len(rounds) else ""
    )
    x_range = (0, episodes[-1] * 1.05 + 0.5)
    return Plot(
        title,
        "planning round, by real episode",
        "mean return",
        series,
        x_range,
        cursor=run.phases[chosen].episode,
        click="round",
    )


def replays(replayed: Replay, ending: str, playing: int | None) -> Plot:
    numbers, imagined = np.arange(len(replayed.imagined)) + 1, replayed.imagined.returns
    earned = imagined - replayed.unearned
    series = [
        Series(f"after the real {ending}", "columns", "danger", numbers, imagined),
        Series("before it", "columns", "imagined", numbers, earned),
    ]
    cursor = None if playing is None else playing + 1
    x_range = (0.3, len(numbers) + 0.7)
    return Plot(
        "Its episodes, replayed", "sampled episode", "imagined reward", series, x_range, cursor=cursor, click="dream"
    )


def audit(run: Run, moment: int, place: Place) -> View:
    task, rounds = run.task, imagined_rounds(run)
    if not rounds:
        raise InputError("This run has not planned in imagination, so there is nothing to audit.")
    if moment < rounds[0]:
        first = run.phases[rounds[0]].episode
        raise InputError(f"Nothing has been imagined yet. Slide on to episode {first}, the first planning round.")
    chosen = max(at for at in rounds if at <= moment)
    plan = run.phases[chosen]
    assert isinstance(plan, Plan)
    replayed = replay(plan.sample, Truth(task, run.stage_at(chosen).physics))
    playing = None if place.dream is None else min(place.dream, len(plan.sample) - 1)

    def to_round(point: Any, _: int) -> Action:
        return {"moment": min(rounds, key=lambda at: abs(run.phases[at].episode - point[0])), "dream": None}

    def to_dream(point: Any, _: int) -> Action:
        return {"dream": min(max(round(point[0]) - 1, 0), len(plan.sample) - 1)}

    imagined, true = audited(run, chosen)
    facts = {
        "episode": str(plan.episode),
        "horizon": str(run.stage_at(chosen).settings.horizon or task.time_limit),
        "imagined_return": number(imagined),
        "true_return": number(true),
        "unearned": number(float(replayed.unearned.sum())),
        "imagined_reward": number(float(replayed.imagined.returns.sum())),
    }
    view = View(
        "inspect",
        toolbars=[
            [
                button(
                    "worst",
                    "Play the worst case",
                    {"dream": None if playing == replayed.worst else replayed.worst},
                    "w",
                    value=playing == replayed.worst,
                ),
                Control("round", "hidden", "Go to a planning round", to_round),
                Control("dream", "hidden", "Play an episode", to_dream),
            ]
        ],
        plots=[exploitation(run, rounds, chosen), replays(replayed, task.ending, playing)],
        sentence=(
            "After planning at episode {episode}, the policy earns {imagined_return} in imagination and {true_return} "
            "in reality, over up to {horizon} steps from the same starts. Replayed in reality, "
            "{unearned} of the sample's {imagined_reward} imagined reward came after the real episode had ended."
        ).format(**facts),
        notes=[
            "Replayed actions topple an unstable system even under a good model, so replay overstates the fault.",
            "The fair test is on the left: the policy reacts in both worlds, with the same dice and horizon.",
        ],
        facts=facts,
    )
    if playing is not None:
        pair = Pair(task, "same-actions", replayed.real.one(playing), replayed.imagined.one(playing))
        view.player = pair_player(run, chosen, pair, f"{place.run} audit {chosen} {playing}", task.featured)
        view.player.sentences = view.player.numbers = ()
    return view
