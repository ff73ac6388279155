"""The phase in which the visit counts of a tree search train the actor."""

import numpy as np

from core.algorithms.recorded import agent_at
from core.recording.phases import RecordedPhase
from core.run import Run
from visualizer.views.playback import Player
from visualizer.views.plot import Plot, Series
from visualizer.views.view import View
from visualizer.views.wording import counted, percent


def imitate(run: Run, moment: int, phase: RecordedPhase, latest_episode: Player) -> View:
    task, states, rows = run.task, phase.searched, np.arange(len(phase.searched))
    shares = phase.visits / phase.visits.sum(axis=1, keepdims=True)
    before, after = (agent_at(run, at).probabilities(states) for at in (moment - 1, moment))
    agreeing = [percent(chances[rows, shares.argmax(axis=1)].mean()) for chances in (before, after)]
    series = [
        Series("equal", "faint", "neutral", [0, 1], [0, 1], legend=False),
        Series("before", "crosses", "neutral", shares[:, -1], before[:, -1]),
        Series("after", "points", "agent", shares[:, -1], after[:, -1]),
    ]
    title, whole = f"Chance of “{task.actions[-1]}”", (-0.03, 1.03)
    return View(
        "train",
        player=latest_episode,
        plots=[Plot(title, "its share of the visits", "probability", series, whole, whole, name="visits")],
        sentence=(
            f"The search grew a tree from each of {counted(len(states), 'remembered state')}, and the actor learned "
            f"its visit counts. The actor's chance of taking the most visited action went from {' to '.join(agreeing)}."
        ),
        notes=[
            "The loss is the cross-entropy between each action's share of the visits and the actor's probabilities.",
            "Search improves on the policy that guides it, and a better policy then guides a better search.",
        ],
    )
