"""Where a table's model differs from the truth, and how often real steps surprised it."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ...algorithms.recorded_tables import real_steps
from ...rl.tabular import Outcome, Pair, TableModel
from ...run import Run
from ...tasks.maze_layout import MOVES
from .geometry import layout_before

Truth = Callable[[Pair], list[Outcome]]


def truth_of(run: Run, episode: int, model: TableModel) -> Truth | None:
    """The true outcomes after this episode, if a maze or the environment's own table `P` gives them."""
    if layout := layout_before(run, episode + 1):

        def in_the_maze(pair: Pair) -> list[Outcome]:
            (row, column), action = pair
            cell = layout.after((row, column), list(MOVES.values())[action])
            return [Outcome(1, float(cell == layout.goal), cell, cell == layout.goal)]

        return in_the_maze
    if not run.task.gym_id or len(run.task.variables) > 1:
        return None
    from ...tasks.environment import Environment

    table = getattr(Environment(run.task, run.spec.stage(episode + 1).physics).wrapped.unwrapped, "P", None)

    def in_the_table(pair: Pair) -> list[Outcome]:
        listed = table[pair[0][0]][pair[1]]  # type: ignore[index]
        return merged([Outcome(chance, reward, (int(state),), bool(ends)) for chance, state, reward, ends in listed])

    try:  # A wrapper may change what the table says, so it must allow every outcome that really happened.
        allowed = all(
            distance([seen], in_the_table(pair)) < 1
            for pair in model.last_tried
            for seen in model.histories[pair].counts
        )
    except TypeError, ValueError, LookupError:
        return None
    return in_the_table if table and allowed else None


def merged(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Each outcome once, with the likeliest first."""
    chances: dict[Outcome, float] = defaultdict(float)
    for outcome in outcomes:
        chances[outcome._replace(chance=1, reward=float(f"{outcome.reward:.6g}"))] += outcome.chance
    return sorted((outcome._replace(chance=chance) for outcome, chance in chances.items()), reverse=True)


def distance(predicted: Sequence[Outcome], true: Sequence[Outcome]) -> float:
    """The total variation distance: the share of the chance that the model puts on the wrong outcomes."""
    gaps = merged([*predicted, *(outcome._replace(chance=-outcome.chance) for outcome in true)])
    return round(sum(abs(gap.chance) for gap in gaps) / 2, 9)


def surprises(run: Run) -> tuple[list[int], list[int]]:
    """For each episode, its moves that had never been tried, and those whose outcome the model did not expect."""
    model, new, unexpected = TableModel(), [], []
    for act in run.acts.copy():
        new.append(0)
        unexpected.append(0)
        for pair, outcome in real_steps(run.task, act.real):
            predicted = model.predictions.get(pair)
            new[-1] += predicted is None
            unexpected[-1] += bool(predicted and all(each[1:] != outcome[1:] for each in predicted))
            model.record(pair, outcome)
    return new, unexpected
