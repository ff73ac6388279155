"""Two of Gymnasium's gridworlds. They are built in so that a menu, a link or a file can name them."""

from .task import Task, Variable

FROZEN_LAKE = Task(
    name="FrozenLake-v1",
    gym_id="FrozenLake-v1",
    variables=[Variable("observation", "", 0, 15, 0.5, one_hot=True)],
    actions=("left", "down", "right", "up"),
    time_limit=100,
    solve_return=0.7,
    solve_window=50,
    set_state=None,
    goal="The agent must cross a frozen lake to G without falling into a hole. Two moves in three slip sideways.",
)
CLIFF_WALKING = Task(
    name="CliffWalking-v1",
    gym_id="CliffWalking-v1",
    variables=[Variable("observation", "", 0, 47, 0.5, one_hot=True)],
    actions=("up", "right", "down", "left"),
    time_limit=500,
    solve_return=-20,
    solve_window=10,
    set_state=None,
    goal="The agent must walk to G. Each step costs 1. Stepping off the cliff costs 100, and leads back to S.",
)
