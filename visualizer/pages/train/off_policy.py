"""The two phases that only MBPO has: branching rollouts into the model buffer, and learning from a mix of both."""

from typing import NamedTuple

import numpy as np

from core.algorithms.recorded import agent_at
from core.recording.phases import RecordedPhase
from core.run import Run
from visualizer.pages.train.policy import policy_slice
from visualizer.views.playback import Player
from visualizer.views.plot import Plot, Series
from visualizer.views.view import Meter, View
from visualizer.views.wording import counted

NOTES = (
    "The agent is soft actor-critic (SAC). It learns Q, the value of an action, from single transitions. "
    "So it can use old ones and imagined ones, which A2C cannot.",
    "Q is trained towards the next few rewards, plus the value of the state that they lead to. "
    "The actor is trained to prefer actions with a high Q, and to stay a little undecided.",
    "The critic in the diagram only follows the values that Q implies.",
)


class Buffers(NamedTuple):
    """Their sizes, and which of their rows were in the last batch."""

    real: int
    imagined: int
    real_rows: list[int]
    imagined_rows: list[int]

    @staticmethod
    def at(run: Run, moment: int) -> Buffers:
        phase, real = run.phases[moment], run.tallies[moment].real_steps
        filled = [each for each in run.phases[max(moment - 3, 0) : moment + 1] if each.kind == "branch"]
        imagined = int(filled[-1].kept) if filled and run.stage_at(moment).settings.n else 0
        rows = phase.batch if phase.kind == "mix" else np.zeros(0, int)
        return Buffers(real, imagined, rows[rows < real].tolist(), (rows[rows >= real] - real).tolist())

    @property
    def meters(self) -> list[Meter]:
        most = max(self.real, self.imagined)
        return [
            Meter("Replay buffer", self.real / most, f"{self.real:,} real", "real"),
            Meter("Model buffer", self.imagined / most, f"{self.imagined:,} imagined", "imagined"),
        ]

    @property
    def batch_text(self) -> str:
        return f"{len(self.real_rows)} real and {len(self.imagined_rows)} imagined"


def branch_words(run: Run, moment: int) -> str:
    phase, horizon = run.phases[moment], run.stage_at(moment).settings.horizon or run.task.time_limit
    return (
        f"The model imagined {counted(phase.imagined_episodes, 'rollout')} of at most {counted(horizon, 'step')}, "
        f"each from a real state. Each was cut at its first doubtful step, and {phase.kept:,} of the "
        f"{phase.imagined_steps:,} steps refill the model buffer."
    )


def mix(run: Run, moment: int, phase: RecordedPhase, latest_episode: Player) -> View:
    buffers, updates = Buffers.at(run, moment), phase.agent_updates
    ends = np.linspace(0, updates, len(phase.q_losses) + 1)[1:]
    losses = [Series("loss", "line", "agent", ends, phase.q_losses, legend=False)]
    made_of = f"{buffers.batch_text} transitions" if buffers.imagined_rows else "transitions from the replay buffer"
    share = len(buffers.imagined_rows) / len(phase.batch)
    return View(
        "train",
        player=latest_episode,
        meters=[*buffers.meters, Meter("A batch", share, buffers.batch_text, "imagined")] if buffers.imagined else (),
        plots=[
            policy_slice(run.task, run.transitions_at(moment), agent_at(run, moment - 1), agent_at(run, moment)),
            Plot("Q's loss", "update", "squared error", losses, log_y=True, name="losses"),
        ],
        sentence=f"The agent had {counted(updates, 'update')}, each on a batch of {made_of}. It took no new real step.",
        notes=NOTES,
    )
