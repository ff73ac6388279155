"""What stands beside the grids: one cell's values, an update as a formula, and sweeping's queue."""

from collections.abc import Sequence

from core.analysis.tables.moves import Update, last_update
from core.errors import InputError
from core.rl.tabular import Outcome, State
from visualizer.pages.tables.board import Board
from visualizer.views.wording import number, percent

MOST_TERMS, MOST_ACTIONS = 3, 8
CHOOSE = "Click a cell of the model to see its values and its last update."


def header(board: Board) -> list[str]:
    return ["", "value", "tries", "bonus" if board.agent.config.kappa else "leads to"]


def leads_to(board: Board, state: State, outcomes: Sequence[Outcome]) -> str:
    """The likeliest outcome, with its chance if there are others."""
    if not outcomes:
        return "unknown"
    likeliest = max(outcomes)
    place = "here" if likeliest.next_state == state else board.name(likeliest.next_state)
    return f"{place} {percent(likeliest.chance)}" if outcomes[1:] else place


def value_rows(board: Board, state: State) -> list[list[str]]:
    """A row for each action, or for the best ones if there are many."""
    agent, predictions, values = board.agent, board.predictions(state), board.agent.values[state]
    shown = sorted(sorted(range(len(values)), key=values.__getitem__, reverse=True)[:MOST_ACTIONS])
    return [
        [
            board.actions[action],
            number(values[action]),
            f"{agent.model.histories[state, action].counts.total():,}" if action in predictions else "0",
            number(agent.bonus((state, action)), 2)
            if agent.config.kappa
            else leads_to(board, state, predictions.get(action, ())),
        ]
        for action in shown
    ]


def _term(value: float) -> str:
    return f"({number(value)})" if value < 0 else number(value)


def formula(board: Board, update: Update, when: str) -> list[str]:
    """What was updated, the rule, and the rule with this update's numbers in it."""
    (state, action), discount, bonus = update.pair, board.agent.config.discount, update.bonus
    symbols = "r + bonus + γ max Q′" if bonus else "r + γ max Q′"
    targets = [
        " + ".join(
            [number(outcome.reward - bonus), *([number(bonus)] if bonus else []), f"{discount:g} × {_term(ahead)}"]
        )
        for outcome, ahead in zip(update.outcomes, update.next_values, strict=True)
    ]
    if targets[1:]:
        terms = [
            f"{number(each.chance, 2)} × ({target})" for each, target in zip(update.outcomes, targets, strict=True)
        ]
        rule, numbers = f"Q ← Σ p ({symbols})", " + ".join(terms[:MOST_TERMS]) + " + …" * (len(terms) > MOST_TERMS)
    else:
        rule = f"Q ← Q + α ({symbols} − Q)"
        numbers = f"{number(update.before)} + {update.step_size:g} × ({targets[0]} − {_term(update.before)})"
    own = ", by your planning_update" if board.run.spec.parts and "imagined" in when else ""
    result = f"Your function gave {number(update.after)}." if own else f"= {number(update.after)}"
    return [f"{when}: {board.actions[action]} from {board.name(state)}", rule, f"= {numbers} {result}"]


def earlier_formula(board: Board, state: State, episode: int) -> list[str]:
    """The last change to this state's values, up to the end of an episode."""
    try:
        found = last_update(board.run, episode, state)
    except InputError as error:
        return [f"{str(error).rstrip('.')}."]
    if not found:
        return ["No update has changed its values yet."]
    at, update, real = found
    return formula(board, update, f"Last change ({'real' if real else 'imagined'}, episode {at})")


def queue_lines(board: Board, update: Update | None) -> list[str]:
    if not (board.agent.config.sweeping and update):
        return []
    if not update.waiting:
        return ["The queue is empty, because no known value is wrong."]
    entries = [
        f"{rank}. {board.actions[action]} from {board.name(state)}: {number(priority, 2)}"
        for rank, ((state, action), priority) in enumerate(update.front[:3], 1)
    ]
    return [f"Queue of {update.waiting}, by priority:  {';  '.join(entries)}"]
