"""The experiments of Sutton and Barto's chapter 8."""

from .paper import Row

PLANNING = tuple(Row(f"n = {n}{' (Q-learning)' * (not n)}", f"dyna-q n={n}", task="maze") for n in (0, 5, 50))
BLOCKING, SHORTCUT = (
    (Row("Dyna-Q", "dyna-q", task=task), Row("Dyna-Q+", "dyna-q kappa=0.001", task=task))
    for task in ("blocking-maze", "shortcut-maze")
)
# As in the book, both get at most five updates a step. A step size of 1 suits a maze, which has no chance in it.
_UNTIL_SOLVED = "dyna-q n=5 step_size=1 stop_when_solved=true"
SWEEPING = (
    Row("Planning at random", _UNTIL_SOLVED, task="maze"),
    Row("Prioritised sweeping", f"{_UNTIL_SOLVED} sweeping=true", task="maze"),
)
MAZE_ROWS = (*PLANNING, *BLOCKING, *SHORTCUT, *SWEEPING)
