"""The one recording. Training appends to it; everything else reads it at some moment."""

from bisect import bisect_right
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from .errors import InputError, one_line
from .parts.kinds import shortened
from .recording.header import MAX_LINE
from .recording.joining import Recorded, joined
from .recording.phases import RecordedPhase, ResumePoint, arrays_of, unflatten
from .recording.status import Status
from .rl.buffer import ReplayBuffer, Transitions
from .rl.rollout import Array
from .settings import Value
from .spec import Spec, Stage
from .tasks import BUILT_IN_TASKS, versions_of
from .tasks.derived import with_memory
from .tasks.task import Task

if TYPE_CHECKING:
    from torch.nn import ModuleDict

    from .deployment.environments import Env
    from .deployment.policy import Policy

MAX_RUN_BYTES = 200 * 10**6
QUICK_EPISODES, QUICK_STEPS = 5, 200
ADDED_UP = ("imagined_episodes", "imagined_steps", "true_steps", "agent_updates", "model_updates")  # of the measures


class NoSuchPartError(InputError):
    """A picture needs something that this run's algorithm does not have."""


@dataclass
class Tally:
    """Totals up to and including one phase."""

    real_episodes: int = 0
    real_steps: int = 0
    imagined_episodes: int = 0
    imagined_steps: int = 0
    true_steps: int = 0  # imagined steps that asked the real physics
    agent_updates: int = 0
    model_updates: int = 0
    seconds: float = 0
    size: int = 0  # bytes recorded


@dataclass(frozen=True)
class Origin:
    """What a fork remembers of the run that it left."""

    spec: Spec
    returns: list[float]  # that run's own list, so it grows if that run is still training


class Run:
    """A moment is an index into `phases`, and means the time just after that phase."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.phases: list[RecordedPhase] = []
        self.tallies: list[Tally] = []
        self.acts: list[RecordedPhase] = []  # the phases that have a real episode
        self.returns: list[float] = []
        self.lengths: list[int] = []
        self.solved_at: int | None = None
        self.status = Status.UNFINISHED
        self.ending = ""  # why training stopped, in words; empty until it has
        self.origin: Origin | None = None
        self.resume_point: ResumePoint | None = None

    def __repr__(self) -> str:
        name = ",".join(shortened(self.spec.text.split(",")))
        return f"<Run {name}: {self.ending or f'{len(self.acts)} real episodes so far'}>"

    @property
    def task(self) -> Task:
        return self.spec.task

    @property
    def tally(self) -> Tally:
        return self.tallies[-1] if self.tallies else Tally()

    @property
    def finished(self) -> bool:
        """Whether training came to its own end, and was not merely stopped."""
        return self.status.final

    @property
    def has_terminals(self) -> bool:
        return any(act.real.terminal[-1, 0] for act in self.acts)

    def join(self, quickly: bool = False, version: Task | None = None) -> None:
        """Give the run its environment if that reproduces its real episodes, and otherwise only a description.

        A data file can change at any time, so a view first checks `quickly` an environment that is already joined.
        """
        spec, task = self.spec, self.task
        if task.name in BUILT_IN_TASKS or (quickly and not task.gym_id):
            return
        episodes = [
            Recorded(act.episode, act.seeds.get("reset", 0), spec.stage(act.episode).physics, act.real)
            for act in self.acts
        ]
        if not quickly or joined(task, [task], episodes[:QUICK_EPISODES], QUICK_STEPS).gym_id is None:
            versions = [with_memory(version) if task.memory else version] if version else versions_of(task)
            self.spec = replace(spec, task=joined(task, versions, episodes, task.step_budget))

    def end(self, status: Status, words: str) -> None:
        self.ending, self.status = one_line(words, MAX_LINE), status
        if status.final:
            self.resume_point = None

    def append(self, phase: RecordedPhase) -> None:
        """Whole or not at all, since Ctrl-C can come between any two lines."""
        count, episodes, solved_at = len(self.phases), len(self.acts), self.solved_at
        try:
            self._append(phase)
        except BaseException:
            del self.phases[count:], self.tallies[count:], self.acts[episodes:]
            del self.returns[episodes:], self.lengths[episodes:]
            self.solved_at = solved_at
            raise

    def _append(self, phase: RecordedPhase) -> None:
        tally = copy(self.tally)
        tally.seconds += phase.seconds
        tally.size += sum(array.nbytes for array in arrays_of(phase).values())
        for name in ADDED_UP:
            vars(tally)[name] += max(int(phase.measures.get(name, 0)), 0)
        if "real" in phase.arrays:
            tally.real_episodes += 1
            tally.real_steps += phase.real.steps
            self.acts.append(phase)
            self.returns.append(float(phase.real.returns[0]))
            self.lengths.append(phase.real.steps)
            if not self.solved_at and self.spec.solved_by(self.returns, self.lengths):
                self.solved_at = phase.episode
        self.tallies.append(tally)
        self.phases.append(phase)  # last, so that a reader on another thread never sees half a phase

    def moment_after(self, episode: int | None = None) -> int:
        """The last phase of a real episode; 0 is the untrained start, and None the end."""
        if episode is None:
            return len(self.phases) - 1
        if not 0 <= episode <= len(self.acts):
            raise InputError(f"This run has real episodes 0 to {len(self.acts)}, not {episode}.")
        return bisect_right(self.phases, episode, key=lambda phase: phase.episode) - 1

    def moments(self, kind: str) -> dict[int, RecordedPhase]:
        return {moment: phase for moment, phase in enumerate(self.phases) if phase.kind == kind}

    def stage_at(self, moment: int) -> Stage:
        return self.spec.stage(self.phases[moment].episode)

    def has(self, *parts: str) -> bool:
        """Whether its algorithm has parts of these names."""
        return all(part in self.phases[0].layouts for part in parts)

    def latest(self, name: str, moment: int) -> Array | None:
        """An array as the last phase up to `moment` that has it recorded it."""
        return next((phase.arrays[name] for phase in self.phases[moment::-1] if name in phase.arrays), None)

    def state_at(self, part: str, moment: int) -> dict[str, Array]:
        """A part's `state_dict`."""
        if not self.has(part) or (flat := self.latest(part, moment)) is None:
            raise NoSuchPartError(f"This run's method has no {part} network, so this view has nothing to show.")
        return unflatten(self.phases[0].layouts[part], flat)

    def transitions_at(self, moment: int) -> Transitions:
        """Every real step so far."""
        return ReplayBuffer([act.real for act in self.acts[: self.phases[moment].episode]]).transitions

    # Each of these four is as it was after a real episode, by default the last.
    def policy(self, episode: int | None = None, deterministic: bool = False, seed: int = 0) -> Policy:
        """A function from an observation to an action. It draws its actions as in training, unless `deterministic`."""
        from .deployment.policy import Policy

        return Policy(self, episode, deterministic, seed)

    def networks(self, episode: int | None = None) -> ModuleDict:
        """Copies, by name. docs/project.md says what each takes and gives."""
        from .deployment.modules import networks

        return networks(self, episode)

    def imagined_env(self, episode: int | None = None) -> Env:
        """The learned model, as a Gymnasium environment."""
        from .deployment.environments import ImaginedEnv

        return ImaginedEnv(self, episode)

    def real_env(self, episode: int | None = None, physics: Mapping[str, Value] | None = None) -> Env:
        """A new real environment, with the run's physics and time limit, and any further changes."""
        from .deployment.environments import real_env

        return real_env(self, episode, physics or {})

    def fork(
        self, after: int, settings: Mapping[str, Value] | None = None, physics: Mapping[str, Value] | None = None
    ) -> Run:
        """A new run that shares this one's past up to real episode `after`. Train it to see its future."""
        fork = self.branch(self.spec.fork(after, settings, physics), self.moment_after(after))
        fork.origin = Origin(self.spec, self.returns)
        return fork

    def branch(self, spec: Spec, moment: int) -> Run:
        """A run of `spec` that begins with this one's phases up to `moment`."""
        run, point = Run(spec), self.resume_point
        for phase in self.phases[: moment + 1]:
            run.append(phase)
        run.resume_point = point if point and self.moment_after(point.episode) <= moment else None
        return run
