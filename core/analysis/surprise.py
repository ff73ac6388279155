"""How wrong the model was about each real episode before it had trained on it."""

import numpy as np

from core.arrays import Floats
from core.buffer import Transitions
from core.phases import Act, Fit
from core.rollout import World
from core.run import Run
from core.tasks.task import Task


def one_step_errors(task: Task, model: World, seen: Transitions) -> Floats:
    """(transitions, variables): absolute error."""
    return np.abs(task.error(model.step(seen.states, seen.actions).next_states, seen.next_states))


def surprise(run: Run, episode: int) -> Floats:
    """(variables,): mean one-step error on a real episode, by the model as it stood when that began."""
    model = run.model_at(run.moment_after(episode - 1))
    return np.asarray(one_step_errors(run.task, model, Transitions.of(run.acts[episode - 1].real)).mean(axis=0))


def episodes_with_a_model(run: Run) -> list[int]:
    first = next(iter(run.moments(Fit)), len(run.phases))
    return [act.episode for moment, act in run.moments(Act).items() if moment > first]
