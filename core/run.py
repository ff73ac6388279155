"""The one recording. Training appends to it; everything else reads it at some moment."""

from bisect import bisect_right
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from core.agent import Agent
from core.buffer import Memory
from core.episode import Episodes
from core.errors import InputError
from core.phases import Act, Fit, Learn, Phase, Plan, Start
from core.settings import Value
from core.spec import Spec, Stage
from core.tasks.task import Task
from core.world_model import WorldModel

MAX_RUN_BYTES = 200 * 10**6

SomePhase = TypeVar("SomePhase", bound=Phase)


@dataclass
class Tally:
    """Totals up to and including one phase."""

    real_episodes: int = 0
    real_steps: int = 0
    imagined_episodes: int = 0
    imagined_steps: int = 0
    true_steps: int = 0  # steps of planning that asked the real physics
    agent_updates: int = 0
    model_updates: int = 0
    seconds: float = 0
    size: int = 0  # bytes recorded


def arrays_of(record: Phase | Episodes) -> dict[str, Any]:
    """Every array in a phase, by dotted name."""
    found: dict[str, Any] = {}
    for name, value in vars(record).items():
        if isinstance(value, Episodes):
            found |= {f"{name}.{inner}": array for inner, array in arrays_of(value).items()}
        elif isinstance(value, np.ndarray):
            found[name] = value
    return found


class Run:
    """A moment is an index into `phases`, and means the time just after that phase."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.phases: list[Phase] = []
        self.tallies: list[Tally] = []
        self.acts: list[Act] = []
        self.returns: list[float] = []
        self.solved_at: int | None = None
        self.ending = ""  # why training stopped; empty until it has

    @property
    def task(self) -> Task:
        return self.spec.task

    @property
    def tally(self) -> Tally:
        return self.tallies[-1] if self.tallies else Tally()

    @property
    def finished(self) -> bool:
        """Whether training came to its own end, and was not merely stopped."""
        return self.ending.startswith(("Solved", "Not solved", "Diverged"))

    def append(self, phase: Phase) -> None:
        tally = copy(self.tally)
        tally.seconds += phase.seconds
        tally.size += sum(array.nbytes for array in arrays_of(phase).values())
        if isinstance(phase, Act):
            tally.real_episodes += 1
            tally.real_steps += phase.real.steps
            self.acts.append(phase)
            self.returns.append(float(phase.real.returns[0]))
            if not self.solved_at and self.spec.solved_by(self.returns):
                self.solved_at = phase.episode
        elif isinstance(phase, Learn):
            tally.agent_updates += 1
        elif isinstance(phase, Fit):
            tally.model_updates += len(phase.losses)
        elif isinstance(phase, Plan):
            settings = self.spec.stage(phase.episode).settings
            tally.agent_updates += phase.updates
            if not settings.replay:
                tally.imagined_episodes += phase.episodes
                tally.imagined_steps += phase.steps
                tally.true_steps += phase.steps if settings.truths else 0
        self.tallies.append(tally)
        self.phases.append(phase)  # last, so that a reader on another thread never sees half a phase

    def moment_after(self, episode: int | None = None) -> int:
        """The last phase of a real episode; 0 is the untrained start, and None the end."""
        if episode is None:
            return len(self.phases) - 1
        if not 0 <= episode <= len(self.acts):
            raise InputError(f"This run has real episodes 0 to {len(self.acts)}, not {episode}.")
        return bisect_right(self.phases, episode, key=lambda phase: phase.episode) - 1

    def moments(self, kind: type[SomePhase]) -> dict[int, SomePhase]:
        return {moment: phase for moment, phase in enumerate(self.phases) if isinstance(phase, kind)}

    def stage_at(self, moment: int) -> Stage:
        return self.spec.stage(self.phases[moment].episode)

    def agent_at(self, moment: int) -> Agent:
        start = self.phases[0]
        assert isinstance(start, Start)
        agent = Agent(self.task, self.spec.stages[0].settings, start.bounds)
        agent.restore(next(p.agent for p in self.phases[moment::-1] if isinstance(p, Start | Learn | Plan)))
        return agent

    def model_at(self, moment: int) -> WorldModel:
        model = WorldModel(self.task, self.spec.stages[0].settings)
        fitted = next(phase for phase in self.phases[moment::-1] if isinstance(phase, Start | Fit))
        model.restore(fitted.model, fitted.scales)
        return model

    def memory_at(self, moment: int) -> Memory:
        memory = Memory()
        for act in self.acts[: self.phases[moment].episode]:
            memory.add(act.real)
        return memory

    def fork(
        self, after: int, settings: Mapping[str, Value] | None = None, physics: Mapping[str, Value] | None = None
    ) -> "Run":
        """A new run that shares this one's past up to real episode `after`. Train it to see its future."""
        return self.past_of(self.spec.fork(after, settings, physics))

    def past_of(self, fork: Spec) -> "Run":
        run = Run(fork)
        for phase in self.phases[: self.moment_after(fork.stages[-1].after) + 1]:
            run.append(phase)
        return run
