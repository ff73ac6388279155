"""How error grows with the number of steps predicted."""

from dataclasses import dataclass

import numpy as np

from core.analysis.subject import Subject
from core.arrays import Floats, Ints
from core.rollout import Outcome, World, replaying, rollout

NUDGE = 1e-3  # of each variable's range
FEWEST_EPISODES = 4


@dataclass
class Endless:
    """A world that goes on whatever its terminal output says."""

    world: World

    def step(self, states: Floats, actions: Ints) -> Outcome:
        outcome = self.world.step(states, actions)
        return Outcome(outcome.next_states, outcome.rewards, np.zeros_like(outcome.terminal))


def error_by_horizon(subject: Subject, horizon: int = 50) -> dict[str, Floats]:
    """For each predictor, quartiles over starts of its absolute error: (3, steps, variables).

    Every predictor is given the real episode's actions. An episode counts for as long as it really lasted.
    """
    task = subject.task
    real = subject.fresh_episodes(subject.affordable(2 * horizon, 64), horizon)
    steps = int(np.sort(real.lengths)[-FEWEST_EPISODES])
    states, actions = real.states[: steps + 1], real.actions[:steps]

    def free_run(world: World, starts: Floats) -> Floats:
        return rollout(Endless(world), replaying(actions), starts, steps).states[1:]

    sizes = np.array([variable.high - variable.low for variable in task.variables])
    signs = np.random.default_rng(0).choice([-1, 1], (len(real), len(sizes)))
    nudged = task.observe(task.read(states[0]) + NUDGE * sizes * signs)
    one_step = subject.model.step(states[:-1].reshape(-1, task.state_size), actions.ravel()).next_states
    predictions = {
        "free-running": free_run(subject.model, states[0]),
        "one step ahead": one_step.reshape(states[1:].shape),
        "nudged true physics": free_run(subject.truth, nudged),
        "nothing changes": np.broadcast_to(states[0], states[1:].shape),
    }

    def quartiles(predicted: Floats) -> Floats:
        errors, taken = np.abs(task.error(predicted, states[1:])), real.taken[:steps]
        return np.stack([np.percentile(errors[t, taken[t]], [25, 50, 75], axis=0) for t in range(steps)], axis=1)

    return {name: quartiles(predicted) for name, predicted in predictions.items()}
