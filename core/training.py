"""Training a run: its algorithm, joined to its recording.

Iterate over `train(Run(Spec.of("paper")))`. To read the method itself, start at `core/rl/dyna.py`.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from time import perf_counter

import numpy as np
import torch

from .algorithms.learners import learners_for
from .algorithms.recorded_tables import has_tables
from .algorithms.speed import one_thread
from .errors import DivergedError, InputError
from .parts.loading import own
from .parts.seeding import seeded
from .recorder import Recorder
from .recording.phases import RecordedPhase, ResumePoint
from .recording.soundness import Inspector, difference
from .recording.status import Status
from .run import MAX_RUN_BYTES, Run
from .tasks.faults import blamed


class NotReproducedError(InputError):
    """The code at hand does not do what the run recorded, so the two are not joined."""


def train(run: Run) -> Iterator[RecordedPhase]:
    """Append each new phase to `run`, and yield it. If the environment or a part fails, the run keeps what it has.

    A run that was stopped goes on from its `resume_point`. A fork has none for its episode, so it first trains through
    its past again, to rebuild the optimisers; the recorded episodes and weights stand. So does a run with parts of a
    learner's own, which must then do what was recorded.
    """
    if not isinstance(run, Run):
        raise TypeError(f"Training takes a Run, not a {type(run).__name__}. For a Spec, pass Run(spec).")
    run.join()
    run.task.require_environment()
    run.spec.check_trainable()
    run.end(Status.UNFINISHED, "")
    try:
        yield from _record(run)
    except DivergedError as error:
        run.end(Status.DIVERGED, f"Training blew up in real episode {max(len(run.acts), 1)}. {error}")
    except InputError as error:
        run.end(Status.FAILED, str(error))
        raise


def _record(run: Run) -> Iterator[RecordedPhase]:
    # Tables have no optimiser, so their phases hold all that is needed to go on.
    point = ResumePoint(len(run.acts), {}) if has_tables(run) and run.acts else run.resume_point
    point = None if run.spec.parts else point
    recorder, inspector = Recorder(run, learners_for(run.spec), point), Inspector(run.task)
    phases = recorder.phases()
    labels = {kind: part.label for kind in run.spec.parts if (part := own(run.spec.parts, kind))}
    for moment in count(run.moment_after(point.episode) + 1 if point else 0):
        began = perf_counter()
        with one_thread(), torch.enable_grad(), np.errstate(over="ignore", invalid="ignore"):
            phase = _with_own_parts(run, phases, moment) if run.spec.parts else next(phases)
        if moment < len(run.phases):
            _compare(run, moment, phase)
            recorder.accept(run.phases[moment], own=False)
        else:
            try:
                inspector.check(phase, run)
            except InputError as unsound:
                raise DivergedError(str(unsound)) from None
            recorder.accept(phase, own=True)
            if labels != run.spec.parts:  # this code has reproduced all the past, so the run is now that code's
                run.spec = replace(run.spec, parts=labels)
            phase.seconds = perf_counter() - began
            run.append(phase)
            run.resume_point = recorder.point if recorder.point.episode and not run.spec.parts else None
            yield phase

        at_the_end = phase.kind == recorder.learner.last_kind and phase.episode == len(run.acts)
        if at_the_end and run.spec.is_over(run.returns, run.lengths):
            if run.solved_at:
                return run.end(Status.SOLVED, f"Solved in {run.solved_at} real episodes.")
            return run.end(Status.GAVE_UP, f"Not solved by real episode {phase.episode}.{_advice(run)}")
        if run.tally.size > MAX_RUN_BYTES:
            return run.end(Status.STOPPED, f"Stopped: the recording reached its limit of {MAX_RUN_BYTES // 10**6} MB.")


def _advice(run: Run) -> str:
    suits_a_table = run.task.is_finite and not has_tables(run)
    return " This task has finitely many states, so try recipe dyna-q." if suits_a_table else ""


def _compare(run: Run, moment: int, again: RecordedPhase) -> None:
    recorded = run.phases[moment]
    if (recorded.kind, recorded.episode) != (again.kind, again.episode):
        raise NotReproducedError("This run's recorded phases do not match its settings, so it cannot continue.")
    if run.spec.parts and (differs := difference(recorded, again, lambda name: run.latest(name, moment - 1))):
        used = [name.removeprefix("own:") for name in again.functions if name.startswith("own:")] or list(
            run.spec.parts
        )
        raise NotReproducedError(
            f"Your {' or '.join(used)} does not reproduce this run: in the {recorded.kind} phase of real episode "
            f"{recorded.episode}, {differs}. Start a new run, or go back to the code, data and machine that trained it."
        )


def _with_own_parts(run: Run, phases: Iterator[RecordedPhase], moment: int) -> RecordedPhase:
    try:
        with seeded(run.spec.seed, moment):
            return next(phases)
    except RuntimeError as error:  # as from `backward`, long after their code has returned
        raise blamed(f"Training with your {', '.join(run.spec.parts)} failed", error) from error


def trained(run: Run) -> Run:
    """`run`, trained to its end."""
    for _ in train(run):
        pass
    return run
