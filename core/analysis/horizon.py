"""How error grows with the number of steps predicted."""

import numpy as np

from ..rl.rollout import Array, World, rollout
from ..worlds import Endless, replaying
from .checkpoint import Checkpoint

NUDGE = 1e-3  # of each variable's range
FEWEST_EPISODES = 4


def error_by_horizon(checkpoint: Checkpoint, horizon: int = 50) -> dict[str, Array]:
    """For each predictor, quartiles over starts of its absolute error: (3, steps, variables).

    Every predictor is given the real episode's actions. An episode counts for as long as it really lasted.
    """
    task = checkpoint.task
    horizon = min(horizon, task.time_limit)
    real = checkpoint.fresh_episodes(checkpoint.reality.affordable(2 * horizon, 64), horizon)
    steps = int(np.sort(real.lengths)[-min(FEWEST_EPISODES, len(real.lengths))])
    states, actions = real.states[: steps + 1], real.actions[:steps]

    def free_run(world: World, starts: Array) -> Array:
        return rollout(Endless(world), replaying(actions), starts, steps).states[1:]

    one_step = checkpoint.model.step(states[:-1].reshape(-1, task.state_size), np.concatenate(actions)).next_states
    predictions = {
        "open loop": free_run(checkpoint.model, states[0]),
        "one step ahead": one_step.reshape(states[1:].shape),
        "nothing changes": np.broadcast_to(states[0], states[1:].shape),
    }
    sizes = np.array([variable.high - variable.low for variable in task.variables])
    if not checkpoint.reality.obstacle and task.has_ranges:
        signs = np.random.default_rng(0).choice([-1, 1], (len(real.lengths), len(sizes)))
        nudged = task.observe(task.read(states[0]) + NUDGE * sizes * signs)
        predictions["nudged true physics"] = free_run(checkpoint.reality.truth, nudged)

    def quartiles(predicted: Array) -> Array:
        errors, taken = np.abs(task.error(predicted, states[1:])), real.taken[:steps]
        each: list[Array] = [np.percentile(errors[t, taken[t]], [25, 50, 75], axis=0) for t in range(steps)]
        return np.stack(each, axis=1)

    return {name: quartiles(predicted) for name, predicted in predictions.items()}
