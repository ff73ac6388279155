"""The greedy policy's path in the real environment, and in the model. Nothing is learned along either."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Literal

from ...algorithms.recorded_tables import real_steps
from ...rl.tabular import DynaQ, Outcome, Pair, State
from ...run import Run

MOST_STEPS, MOST_RETURNS = 200, 3
End = Literal["terminal", "limit", "loop", "untried"]


@dataclass
class Path:
    states: list[State]
    actions: list[int] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    end: End = "limit"

    @property
    def steps(self) -> int:
        return len(self.actions)

    @property
    def total_reward(self) -> float:
        return sum(outcome.reward for outcome in self.outcomes)

    def add(self, action: int, outcome: Outcome) -> None:
        self.states.append(outcome.next_state)
        self.actions.append(action)
        self.outcomes.append(outcome)


def _followed(
    agent: DynaQ, run: Run, start: State, step: Callable[[Pair], tuple[Outcome, bool] | None], seed: int
) -> Path:
    """The same seed breaks ties in the same way in both worlds."""
    path, rng, returns = Path([start]), Random(seed), Counter[State]()
    has_chance = not run.task.maze and any(history.switches for history in agent.model.histories.values())
    while path.steps < min(run.task.time_limit, max(MOST_STEPS, len(agent.model.leading_to))):
        state = path.states[-1]
        returns[state] += agent.values[state].count(max(agent.values[state])) == 1
        if returns[state] > MOST_RETURNS and not has_chance:
            path.end = "loop"
            break
        action = agent.choose(state, 0, rng)
        if not (answer := step((state, action))):
            path.end = "untried"
            break
        path.add(action, answer[0])
        if answer[1]:
            path.end = "terminal" if answer[0].terminal else "limit"
            break
    return path


def real_path(run: Run, episode: int, agent: DynaQ, seed: int) -> Path:
    """After this real episode. Without its environment, it is the next episode that the run recorded."""
    task = run.task
    if not task.gym_id:
        steps = list(real_steps(task, run.acts[min(episode, len(run.acts) - 1)].real))
        path = Path([steps[0][0][0]], end="terminal" if steps[-1][1].terminal else "limit")
        for (_, action), outcome in steps:
            path.add(action, outcome)
        return path
    from ...tasks.environment import Environment

    env = Environment(task, run.spec.stage(episode + 1).physics)
    if task.maze:
        env.wrapped.unwrapped.steps = agent.model.time

    def step(pair: Pair) -> tuple[Outcome, bool]:
        observation, reward, terminated, truncated, _ = env.step(pair[1])
        return Outcome(1, reward, task.state_of(observation), terminated), terminated or truncated

    return _followed(agent, run, task.state_of(env.reset(seed)[0]), step, seed)


def imagined_path(run: Run, agent: DynaQ, start: State, seed: int) -> Path:
    rng = Random(seed + 1)

    def step(pair: Pair) -> tuple[Outcome, bool] | None:
        if pair not in agent.model.last_tried:
            return None
        outcomes = agent.model.predictions[pair]
        (drawn,) = rng.choices(outcomes, [outcome.chance for outcome in outcomes])
        return drawn, drawn.terminal

    return _followed(agent, run, start, step, seed)
