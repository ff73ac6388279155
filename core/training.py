"""Training a run: the loop in `core.rl`, joined to its recording.

Iterate over `train(Run(Spec.of("paper")))`. To read the method itself, start at `core/rl/dyna.py`.
"""

from collections.abc import Iterator
from itertools import count
from time import perf_counter

import numpy as np
import torch

from .errors import DivergedError, InputError
from .parts.seeding import seeded
from .recorder import Recorder
from .recording.phases import Learn, Phase
from .recording.soundness import Inspector
from .recording.speed import one_thread
from .recording.status import Status
from .run import MAX_RUN_BYTES, Run
from .tasks.faults import blamed


def train(run: Run) -> Iterator[Phase]:
    """Append each new phase to `run`, and yield it. If the environment or a part fails, the run keeps what it has.

    A run that already has phases, such as a fork, is first lived through again. That rebuilds the one
    thing a recording leaves out, Adam's running averages; the recorded episodes and weights stand.
    """
    if not isinstance(run, Run):
        raise TypeError(f"Training takes a Run, not a {type(run).__name__}. For a Spec, pass Run(spec).")
    run.join()
    run.task.require_environment()
    run.end(Status.UNFINISHED, "")
    try:
        yield from _record(run)
    except DivergedError as error:
        run.end(Status.DIVERGED, f"Diverged in real episode {max(len(run.acts), 1)}. {error}")
    except InputError as error:
        run.end(Status.FAILED, str(error))
        raise


def _record(run: Run) -> Iterator[Phase]:
    run.spec.check_memory()
    with torch.random.fork_rng(devices=[]):  # making a layer draws from torch's own generator
        recorder = Recorder(run.spec)
    phases, recorded = recorder.phases(), iter(run.phases.copy())
    inspector = Inspector(run.task, run.spec.stages[0].settings, "model" in run.spec.parts)
    for moment in count():
        began = perf_counter()
        with one_thread(), torch.enable_grad(), np.errstate(over="ignore", invalid="ignore"):
            phase = _with_own_parts(run, phases, moment) if run.spec.parts else next(phases)
        past = next(recorded, None)
        if past and past.kind != phase.kind:
            raise InputError("This run's phases do not follow from its settings, so it cannot go on.")
        try:
            inspector.check(past or phase)
        except InputError as unsound:
            raise DivergedError(str(unsound)) from None
        recorder.restore(past or phase)
        if not past:
            phase.seconds = perf_counter() - began
            run.append(phase)
            yield phase

        if isinstance(phase, Learn) and phase.episode == len(run.acts) and run.spec.is_over(run.returns):
            if run.solved_at:
                return run.end(Status.SOLVED, f"Solved in {run.solved_at} real episodes.")
            return run.end(Status.GAVE_UP, f"Not solved by real episode {phase.episode}.")
        if run.tally.size > MAX_RUN_BYTES:
            return run.end(Status.STOPPED, f"Stopped: the recording reached its limit of {MAX_RUN_BYTES // 10**6} MB.")


def _with_own_parts(run: Run, phases: Iterator[Phase], moment: int) -> Phase:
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
