"""The values, the model and the queue of a `DynaQ` run, as they were after some episode."""

from collections.abc import Iterator, Mapping
from dataclasses import fields

import numpy as np

from ..errors import InputError
from ..recording.phases import RecordedPhase
from ..rl.rollout import Array, Episodes
from ..rl.tabular import DynaQ, Outcome, Pair, PriorityQueue, State, TabularConfig
from ..run import Run
from ..settings import Settings
from ..tasks.task import Task


def has_tables(run: Run) -> bool:
    return bool(run.phases) and "initial_values" in run.phases[0].arrays


def new_agent(task: Task, settings: Settings, kind: type[DynaQ] = DynaQ) -> DynaQ:
    config = TabularConfig(**{field.name: getattr(settings, field.name) for field in fields(TabularConfig)})
    return kind(len(task.actions), config)


def real_steps(task: Task, real: Episodes) -> Iterator[tuple[Pair, Outcome]]:
    states = [tuple(row) for row in task.read(real.states[:, 0]).astype(int).tolist()]
    actions, rewards, terminal = (array[:, 0].tolist() for array in (real.actions, real.rewards, real.terminal))
    for step, action in enumerate(actions):
        yield (states[step], action), Outcome(1, rewards[step], states[step + 1], terminal[step] > 0)


def remember_steps(agent: DynaQ, task: Task, real: Episodes) -> None:
    for pair, outcome in real_steps(task, real):
        agent.remember(pair, outcome)


def table_arrays(values: Mapping[State, list[float]], queue: Mapping[Pair, float]) -> dict[str, Array]:
    """An empty one is left out."""
    lists = {
        "value_states": list(values),
        "values": [[float(value) for value in row] for row in values.values()],
        "queue_pairs": [(*state, action) for state, action in queue],
        "queue_priorities": list(queue.values()),
    }
    return {name: np.array(rows) for name, rows in lists.items() if rows}


def changed_values(phase: RecordedPhase, actions: int) -> dict[State, list[float]]:
    if "values" not in phase.arrays:
        return {}
    states, values = phase.arrays.get("value_states", np.empty(0)), phase.arrays["values"]
    if states.ndim != 2 or values.shape != (len(states), actions):
        raise InputError(f"The values of episode {phase.episode} have an impossible shape.")
    return dict(zip(map(tuple, states.tolist()), values.tolist(), strict=True))


def load_phase(agent: DynaQ, phase: RecordedPhase) -> dict[State, list[float]]:
    """Give the agent the values and the queue that this phase left. Returns those values."""
    agent.values.update(changed := changed_values(phase, agent.actions))
    agent.queue = PriorityQueue()
    pairs, priorities = (phase.arrays.get(name, np.empty(0)) for name in ("queue_pairs", "queue_priorities"))
    for (*state, action), priority in zip(pairs.tolist(), priorities.ravel().tolist(), strict=False):
        if (tuple(state), action) in agent.model.predictions:
            agent.queue.push((tuple(state), action), priority)
    return changed


def agent_after(run: Run, episode: int, kind: type[DynaQ] = DynaQ) -> DynaQ:
    """A new agent that is ready for the next episode, with that one's settings."""
    agent = new_agent(run.task, run.spec.stage(episode + 1).settings, kind)
    for act in run.acts[:episode]:
        remember_steps(agent, run.task, act.real)
        agent.values.update(changed_values(act, agent.actions))
    if episode:
        load_phase(agent, run.acts[episode - 1])
    return agent
