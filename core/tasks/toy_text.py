"""Two of Gymnasium's gridworlds. They are built in so that a menu, a link or a file can name them."""

from .physics import argument
from .task import Constant, Task, Variable

FROZEN_LAKE = Task(
    name="FrozenLake-v1",
    gym_id="FrozenLake-v1",
    variables=[Variable("observation", "", 0, 15, 0.5, one_hot=True)],
    actions=("left", "down", "right", "up"),
    time_limit=100,
    solve_return=0.7,
    solve_window=50,
    set_state=None,
    goal="The agent must cross a frozen lake to G without falling into a hole. Ice can make it slip sideways.",
    constants=argument("is_slippery", True, "whether a move can slip sideways")
    | {"success_rate": Constant(1 / 3, 0, 1, "the chance that a move does not slip", "success_rate")},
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
    constants=argument("is_slippery", False, "whether a move can slip sideways"),
)
