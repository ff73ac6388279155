"""The one recording. Training appends to it; everything else reads it at some moment."""

from bisect import bisect_right
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from .errors import InputError, one_line
from .parts import arrays
from .parts.kinds import shortened
from .parts.loading import own
from .recipes import recipe_settings
from .recording.header import MAX_LINE
from .recording.joining import Recorded, joined
from .recording.layers import recorded, weight_count
from .recording.phases import Act, Fit, Learn, Phase, Plan, Start, arrays_of, reset_seed, scales_of, unpacked_units
from .recording.status import Status
from .rl.agent import Agent, Units
from .rl.buffer import ReplayBuffer
from .rl.rollout import Floats
from .rl.units import blind, keeping_values
from .rl.world_model import WorldModel
from .settings import Value
from .spec import Spec, Stage
from .tasks import BUILT_IN_TASKS, versions_of
from .tasks.task import Task

if TYPE_CHECKING:
    from .parts.network import OwnNetwork

MAX_RUN_BYTES = 200 * 10**6
QUICK_EPISODES, QUICK_STEPS = 5, 200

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


@dataclass(frozen=True)
class Origin:
    """What a fork remembers of the run that it left."""

    spec: Spec
    returns: list[float]  # that run's own list, so it grows if that run is still training


def own_network(spec: Spec) -> "OwnNetwork | None":
    """A new one, with the run's first random weights. Only a run that has its own model waits for torch."""
    if not (part := own(spec.parts, "model")):
        return None
    from .parts.network import OwnNetwork, takes_width

    settings, task = spec.stages[0].settings, spec.task
    if settings.model_width != recipe_settings(spec.recipe).model_width and not takes_width(part):
        raise InputError("model_width would do nothing to your Model. Give it a third argument, called width.")
    return OwnNetwork(
        part, task.state_size, task.action_space, settings.config(), spec.seed, "model_loss" in spec.parts
    )


class Run:
    """A moment is an index into `phases`, and means the time just after that phase."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.phases: list[Phase] = []
        self.tallies: list[Tally] = []
        self.acts: list[Act] = []
        self.returns: list[float] = []
        self.solved_at: int | None = None
        self.status = Status.UNFINISHED
        self.ending = ""  # why training stopped, in words; empty until it has
        self.origin: Origin | None = None
        self._network: OwnNetwork | None = None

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

    def join(self, quickly: bool = False) -> None:
        """Give the run its environment if that reproduces its real episodes, and otherwise only a description.

        A data file can change at any time, so a view first checks `quickly` an environment that is already joined.
        """
        spec, task = self.spec, self.task
        if task.name in BUILT_IN_TASKS or (quickly and not task.gym_id):
            return
        episodes = [
            Recorded(act.episode, reset_seed(spec.seed, act.episode), spec.stage(act.episode).physics, act.real)
            for act in self.acts
        ]
        if not quickly or joined(task, [task], episodes[:QUICK_EPISODES], QUICK_STEPS).gym_id is None:
            self.spec = replace(spec, task=joined(task, versions_of(task), episodes, task.step_budget))

    def end(self, status: Status, words: str) -> None:
        self.ending, self.status = one_line(words, MAX_LINE), status

    def append(self, phase: Phase) -> None:
        """Whole or not at all, since Ctrl-C can come between any two lines."""
        count, episodes, solved_at = len(self.phases), len(self.acts), self.solved_at
        try:
            self._append(phase)
        except BaseException:
            del self.phases[count:], self.tallies[count:], self.acts[episodes:], self.returns[episodes:]
            self.solved_at = solved_at
            raise

    def _append(self, phase: Phase) -> None:
        tally = copy(self.tally)
        tally.seconds += phase.seconds
        tally.size += sum(array.nbytes for array in arrays_of(phase).values())
        if isinstance(phase, Act):
            tally.real_episodes += 1
            tally.real_steps += phase.real.steps
            tally.imagined_episodes += phase.episodes
            tally.imagined_steps += phase.steps
            self.acts.append(phase)
            self.returns.append(float(phase.real.returns[0]))
            if not self.solved_at and self.spec.solved_by(self.returns):
                self.solved_at = phase.episode
        elif isinstance(phase, Learn):
            tally.agent_updates += self.spec.stage(phase.episode).settings.trains_agent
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

    @property
    def start(self) -> Start:
        assert isinstance(self.phases[0], Start)
        return self.phases[0]

    def agent_at(self, moment: int) -> Agent:
        weights = next(phase.agent for phase in self.phases[moment::-1] if isinstance(phase, Start | Learn | Plan))
        actor, critic, _ = self.start.networks
        split = weight_count(actor)
        functions = recorded(actor, weights[:split]), recorded(critic, weights[split:])
        return Agent(*functions, self.task.action_space, self._units_at(moment))

    def agent_before(self, moment: int) -> Agent:
        """The agent as the update at `moment` found it: the earlier weights, in any units newly measured for it."""
        agent, new = self.agent_at(moment - 1), self._units_at(moment)
        factor, shift = keeping_values(agent.units, new)
        centre, scale = new.value_centre + shift * new.value_scale, factor * new.value_scale
        return replace(agent, units=new._replace(value_centre=centre, value_scale=scale))

    def _units_at(self, moment: int) -> Units:
        settings = self.spec.stages[0].settings
        if not settings.measure_units:
            return Units.declared(self.start.bounds, settings.value_scale)
        measured = (phase.units for phase in self.phases[moment::-1] if isinstance(phase, Learn))
        return blind(self.task.state_size) if (units := next(measured, None)) is None else unpacked_units(units)

    def last_fit(self, moment: int) -> Start | Fit:
        """The phase that left the model as it is at `moment`."""
        return next(phase for phase in self.phases[moment::-1] if isinstance(phase, Start | Fit))

    def model_at(self, moment: int, weights: Floats | None = None) -> WorldModel:
        """`weights` replace that moment's own: they are for a fit's `early_models`."""
        fitted = self.last_fit(moment)
        weights = fitted.model if weights is None else weights
        network = self._own_network()
        function = partial(network.recorded, weights) if network else recorded(self.start.networks.model, weights)
        model = WorldModel(
            function, self.task.state_size, self.task.action_space, self.spec.stages[0].settings.config()
        )
        model.scales, model.make_valid = scales_of(fitted), self.task.make_valid
        if part := own(self.spec.parts, "model_step"):
            model.model_step = partial(arrays.model_step, part)
        return model

    def _own_network(self) -> "OwnNetwork | None":
        if not self._network or self._network.part is not own(self.spec.parts, "model"):
            self._network = own_network(self.spec)
        return self._network

    def hidden_units(self, weights: Floats, inputs: Floats) -> list[Floats]:
        """What each hidden layer of the model, or of an ensemble's first member, makes of these inputs."""
        if network := self._own_network():
            return network.hidden(weights, inputs)
        layers = self.start.networks.model
        shape = layers[0].members, len(inputs), -1
        return [recorded(layers[:depth], weights)(inputs).reshape(shape)[0] for depth in range(1, len(layers))]

    def buffer_at(self, moment: int) -> ReplayBuffer:
        buffer = ReplayBuffer()
        buffer.episodes = [act.real for act in self.acts[: self.phases[moment].episode]]
        return buffer

    def fork(
        self, after: int, settings: Mapping[str, Value] | None = None, physics: Mapping[str, Value] | None = None
    ) -> "Run":
        """A new run that shares this one's past up to real episode `after`. Train it to see its future."""
        fork = self.branch(self.spec.fork(after, settings, physics), self.moment_after(after))
        fork.origin = Origin(self.spec, self.returns)
        return fork

    def branch(self, spec: Spec, moment: int) -> "Run":
        """A run of `spec` that begins with this one's phases up to `moment`."""
        run = Run(spec)
        for phase in self.phases[: moment + 1]:
            run.append(phase)
        return run
