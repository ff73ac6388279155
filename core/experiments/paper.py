"""The rows of the paper's table, and what we set beside them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ..recipes import NO_MODEL, SLOW_PACE, paced
from ..spec import as_items
from ..tasks import TASKS
from .comparison import Trial, trials


class Row(NamedTuple):
    title: str
    typed: str  # a recipe and its changes
    reported: int | None = None  # the paper's real episodes
    task: str = "cartpole"

    @property
    def method(self) -> str:
        return _method(self.task, self.typed)


@cache
def _method(task: str, typed: str) -> str:
    return trials(TASKS[task], [typed.split()], [0])[0].method


def trials_of(rows: Sequence[Row], seeds: Sequence[int]) -> list[Trial]:
    """Of rows that share a task."""
    return trials(TASKS[rows[0].task], [row.typed.split() for row in rows], seeds)


def slowed(row: Row) -> Row:
    recipe, _, changes = row.typed.partition(" ")
    return Row(f"{row.title}, slowed", f"{recipe}-slow {changes}", row.reported)


UNFITTED = " ".join(as_items(NO_MODEL))
TABLE = (
    A2C := Row("A2C", "a2c", 261),
    PAPER := Row("paper k=32 d=20 n=50", "paper", 110),
    Row("paper k=64 d=20 n=50", "paper k=64", 131),
    Row("paper k=32 d=40 n=100", "paper d=40 n=100", 122),
    Row("paper k=64 d=40 n=100", "paper k=64 d=40 n=100", 136),
)
FAST = Row("fast", "fast")
MPC = Row("mpc", "mpc")
REPLAY = Row("A2C with replay", f"paper {UNFITTED} replay=true")
PERFECT = Row("plan in the truth", f"paper {UNFITTED} true_dynamics=true true_reward=true true_termination=true")
CONTROLS = (
    Row("A2C tuned for itself", "a2c actor_rate=7e-3 entropy=0.1"),
    REPLAY,
    PERFECT,
    Row("no balancing", "paper balance=false"),
    Row("literal next state", "paper target=state"),
    Row("fast's agent, no model", f"fast {UNFITTED} n=0 max_episodes=600"),
)
SLOW_TABLE = tuple(map(slowed, TABLE))
SLOW_CONTROLS = (slowed(REPLAY), slowed(PERFECT))


def at_pace(row: Row, pace: float) -> Row:
    if pace in (1, SLOW_PACE):
        return row if pace == 1 else slowed(row)
    return Row(f"{row.title}, pace {pace:g}", " ".join([row.typed, *as_items(paced(pace))]))


PACES = (0.08, SLOW_PACE, 0.25, 0.5, 1, 2)  # multiples of the agent's usual learning rates
PACED = {
    name: [at_pace(row, pace) for pace in PACES]
    for name, row in (("A2C", A2C), ("A2C with replay", REPLAY), ("the paper's method", PAPER))
}
# A good model and a poor one, with rollouts that nothing cuts short.
ROLLOUTS = tuple(
    Row(
        f"{quality} model, {horizon} steps",
        f"fast max_episodes=15 n=256 trust_margin=0 model_width={width} horizon={horizon}",
    )
    for quality, width in (("good", 64), ("poor", 4))
    for horizon in (2, 8, 32, 128)
)
ROWS = tuple(
    dict.fromkeys(
        [
            *TABLE,
            FAST,
            MPC,
            *ROLLOUTS,
            *CONTROLS,
            *SLOW_TABLE,
            *SLOW_CONTROLS,
            *(row for rows in PACED.values() for row in rows),
        ]
    )
)
