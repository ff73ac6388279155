"""Train's sentences about real and imagined moves."""

from collections.abc import Sequence

from core.analysis.tables.moves import Update
from visualizer.pages.tables.board import Board
from visualizer.views.wording import number


def changed(updates: Sequence[Update]) -> int:
    return sum(update.after != update.before for update in updates)


def described(board: Board, update: Update) -> str:
    (state, action), (outcome, *others) = update.pair, update.outcomes
    reward = outcome.reward - update.bonus
    leads = "leads nowhere" if outcome.next_state == state else f"leads to {board.name(outcome.next_state)}"
    leads += f", with a reward of {number(reward)}" if abs(reward) > 1e-12 else ""
    leads = f"has {len(update.outcomes)} known outcomes" if others else leads
    before, after = number(update.before), number(update.after)
    change = f"{'rises' if update.after > update.before else 'falls'} from {before} to {after}"
    if before == after:
        change = f"stays at {'about ' * (update.after != update.before)}{after}"
    return f"{board.actions[action]} from {board.name(state)} {leads}. Its value {change}."


def planning_summary(board: Board, imagined: Sequence[Update], when: str) -> str:
    if not board.agent.config.n:
        return "There is no planning (n = 0), so only real moves change the values."
    if not imagined:
        return "No move is imagined, because the queue is empty."
    made, count = (
        f"{when} the agent imagines {len(imagined):,} {'moves' if imagined[1:] else 'move'}",
        changed(imagined),
    )
    if not any(update.after for update in imagined):
        return f"{made}. They change nothing, because all the values that they use are still 0."
    return f"{made}, and {count:,} of them {'changes' if count == 1 else 'change'} a value."
