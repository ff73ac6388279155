"""How wrong the model was about each real episode before it had trained on it."""

import numpy as np

from ..algorithms.recorded import model_at
from ..rl.buffer import Transitions
from ..rl.rollout import Array, World
from ..run import Run
from ..tasks.task import Task
from .remember import per_run


def one_step_errors(task: Task, model: World, seen: Transitions) -> Array:
    """(transitions, variables): absolute error."""
    return np.abs(task.error(model.step(seen.states, seen.actions).next_states, seen.next_states))


@per_run
def surprise(run: Run, episode: int) -> Array:
    """(variables,): mean one-step error on a real episode, by the model as it stood when that began."""
    model = model_at(run, run.moment_after(episode - 1))
    return np.asarray(one_step_errors(run.task, model, Transitions.of(run.acts[episode - 1].real)).mean(axis=0))


def episodes_with_a_model(run: Run) -> list[int]:
    first = next(iter(run.moments("fit")), len(run.phases))
    return [act.episode for moment, act in run.moments("act").items() if moment > first]
