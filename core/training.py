"""The loop. Plain A2C, the paper's method and the fast recipe are all settings of it.

Read `loop` first, then each phase in `learner.py`. To run it, iterate over `train(Run(Spec.of("paper")))`.
"""

from collections.abc import Iterator
from itertools import count
from time import perf_counter

from core.errors import DivergedError, InputError
from core.learner import Learner
from core.phases import Phase
from core.run import MAX_RUN_BYTES, Run


def loop(learner: Learner) -> Iterator[Phase]:
    # 1. Give the world model and the agent random weights.
    yield learner.initialise()

    for episode in count(1):
        settings = learner.begin(episode)

        # 2. Run the policy in the real environment, and remember each transition.
        yield learner.act()

        # 3. Train on that experience: first the agent ...
        yield learner.learn_from_reality()
        if learner.spec.is_over(learner.returns):
            return
        if episode <= settings.k:  # the memory is still filling
            continue
        if settings.rest_when_good and did_well(learner):
            continue

        # ... then the world model.
        if learner.model_updates_due:
            yield learner.fit_model()

        # 4. Every d real episodes, train the agent on n imagined ones.
        if episode % settings.d == 0 and settings.n and not learner.exploring:
            yield learner.plan()

        # 5. Repeat.


def did_well(learner: Learner) -> bool:
    goal = learner.task.solve_return
    return goal is not None and learner.returns[-1] >= goal


def train(run: Run) -> Iterator[Phase]:
    """Append each new phase to `run`, and yield it.

    A run that already has phases, such as a fork, is first lived through again. That rebuilds the one
    thing a recording leaves out, Adam's running averages; the recorded episodes and weights stand.
    """
    learner = Learner(run.spec)
    recorded = iter(run.phases.copy())
    run.ending = ""
    began = perf_counter()
    try:
        for phase in loop(learner):
            if past := next(recorded, None):
                if past.kind != phase.kind:
                    raise InputError("This run's phases do not follow from its settings, so it cannot go on.")
                learner.adopt(past)
            else:
                learner.adopt(phase)
                phase.seconds = perf_counter() - began
                run.append(phase)
                yield phase
            if run.tally.size > MAX_RUN_BYTES:
                run.ending = f"Stopped: the recording reached its limit of {MAX_RUN_BYTES // 10**6} MB."
                return
            began = perf_counter()
    except DivergedError as error:
        run.ending = f"Diverged in real episode {learner.episode}. {error}"
        return
    if run.solved_at:
        run.ending = f"Solved in {run.solved_at} real episodes."
    else:
        run.ending = f"Not solved by real episode {learner.episode}."


def trained(run: Run) -> Run:
    """`run`, trained to its end."""
    for _ in train(run):
        pass
    return run
