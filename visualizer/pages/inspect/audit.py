"""Inspect's audit: does the policy earn in reality what it earns in the model?"""

from typing import Any

import numpy as np

from core.analysis.audit import FRESH_EPISODES, Audit, Replay, audited, imagined_rounds
from core.analysis.pairing import Pair
from core.analysis.remember import thinned
from core.rl.extensions.batches import one_of
from core.run import Run
from visualizer.pages.caveats import model_caveats, reality_caveats
from visualizer.pages.watch.page import pair_player
from visualizer.views.actions import Action, go, jump
from visualizer.views.controls import button
from visualizer.views.place import Place
from visualizer.views.plot import Plot, Series, extent
from visualizer.views.view import Control, View
from visualizer.views.wording import number

STEP_BUDGET = 2400  # steps of rollout, one after another, that the chart over training may take


def exploitation(run: Run, rounds: list[int], chosen: int, subject: Audit) -> Plot:
    vectorised = run.task.many_at_once and not subject.checkpoint.reality.obstacle
    each = FRESH_EPISODES if subject.checkpoint.reality.obstacle else 4  # episodes' worth of time for one round
    most = STEP_BUDGET // (2 * subject.horizon) if vectorised else run.task.step_budget // (each * subject.horizon)
    shown = sorted({*thinned(rounds, max(most, 4)), chosen})
    episodes = [run.phases[moment].episode for moment in shown]
    imagined, true = zip(*(audited(run, moment) for moment in shown), strict=True)
    series = [
        Series("true", "line", "real", episodes, true),
        Series("true", "points", "real", episodes, true, legend=False),
        Series("imagined", "dashed", "imagined", episodes, imagined),
        Series("imagined", "crosses", "imagined", episodes, imagined, legend=False),
    ]
    some = f" ({len(set(shown) & set(rounds))} of {len(rounds)} rounds)" if set(rounds) - set(shown) else ""
    return Plot(
        f"One {'planner' if subject.checkpoint.planner else 'policy'} in both worlds{some}",
        "real episode",
        "mean return",
        series,
        (0, episodes[-1] * 1.05 + 0.5),
        extent([imagined, true, [0]]),
        cursor=run.phases[chosen].episode,
        click="round" if rounds else "",
        name="returns",
    )


def replays(replayed: Replay, ending: str, playing: int | None) -> Plot:
    numbers, earned = np.arange(len(replayed.imagined.lengths)) + 1, replayed.imagined.returns - replayed.unearned
    series = [
        Series(f"before the real {ending}", "columns", "imagined", numbers, earned),
        Series(f"after the real {ending}", "columns", "danger", numbers, replayed.unearned, base=earned),
    ]
    cursor, x_range = None if playing is None else playing + 1, (0.3, len(numbers) + 0.7)
    title, x_title = "Imagined episodes, replayed in reality", "sampled episode"
    return Plot(title, x_title, "imagined reward", series, x_range, cursor=cursor, click="dream", name="replays")


def audit(run: Run, moment: int, place: Place) -> View:
    task, rounds = run.task, imagined_rounds(run)
    chosen = max((at for at in rounds if at <= moment), default=moment)
    subject, episode = Audit.at(run, chosen), run.phases[chosen].episode
    replayed = subject.replay()
    playing = None if place.dream is None else min(place.dream, len(replayed.imagined.lengths) - 1)

    def to_round(point: Any, _: int) -> Action:
        return jump(moment=min(rounds, key=lambda at: abs(run.phases[at].episode - point[0])), dream=None)

    def to_dream(point: Any, _: int) -> Action:
        return jump(dream=min(max(round(point[0]) - 1, 0), len(replayed.imagined.lengths) - 1))

    imagined, true = audited(run, chosen)
    facts = {
        "episode": str(episode),
        "horizon": str(subject.horizon),
        "imagined_return": number(imagined),
        "true_return": number(true),
        "unearned": number(float(replayed.unearned.sum())),
        "imagined_reward": number(float(replayed.imagined.returns.sum())),
    }
    when = "After planning at episode {episode}" if chosen in rounds else "At episode {episode}, before any planning"
    who, when = ("planner", "At episode {episode}") if subject.checkpoint.planner else ("policy", when)
    worst, chart = playing == replayed.worst, exploitation(run, rounds, chosen, subject)
    view = View(
        "inspect",
        toolbars=[
            [
                button("worst", "Play the worst case", go(dream=None if worst else replayed.worst), "w", value=worst),
                Control("round", "hidden", "Go to a planning round", to_round),
                Control("dream", "hidden", "Play an episode", to_dream),
            ]
        ],
        plots=[chart, replays(replayed, task.ending, playing)],
        sentence=(
            f"{when}, the {who}'s " + "return is {imagined_return} in imagination and {true_return} in reality, "
            "over up to {horizon} steps from the same starts. The imagined rewards add up to {imagined_reward}. When "
            "those actions are replayed in reality, {unearned} of that comes after the real episode has already ended."
        ).format(**facts),
        caveats=model_caveats(run, chosen) + reality_caveats(subject.checkpoint.reality, recorded=False),
        notes=[
            "Replayed actions cannot react, so they let an unstable system fall even if the model is good.",
            "The left chart is the fairer test. There the policy reacts in both worlds, with the same random numbers "
            "and the same horizon. The penalty of trust_margin is left out, so that only the model is judged.",
        ],
        facts=facts,
        before=lambda: View("evidence", plots=[chart.showing(s for s in chart.series if s.role == "imagined")]),
    )
    if playing is not None:
        pair = Pair(task, "same-actions", one_of(replayed.real, playing), one_of(replayed.imagined, playing))
        view.player = pair_player(run, chosen, pair, f"{place.run} audit {chosen} {playing}", task.featured, place)
        view.player.sentences = view.player.numbers = ()
    return view
