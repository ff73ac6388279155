"""A pair of episodes, in words and numbers."""

import numpy as np

from core.analysis.pairing import Mode, Pair, meaningful
from visualizer.views.view import Option
from visualizer.views.wording import amount, counted, decimals_of, fixed, percent

MODE_OPTIONS: dict[Mode, Option] = {
    "same-actions": Option("same-actions", "Same actions", "Open loop: the model builds on its own predictions."),
    "one-step": Option("one-step", "One step ahead", "The model starts each step from the real state."),
    "own-actions": Option("own-actions", "Each acts for itself", "The agent reacts to what it sees in each world."),
}
MOST_ROWS = 12
HEADER = ("", "real", "imagined", "error")


def outlook(pair: Pair) -> str:
    """How the whole episode goes."""
    if pair.unfinished:
        return "The planner is still working out the rest of the episode…"
    return " ".join(filter(None, [_agreement(pair), _divergence(pair), _endings(pair)]))


def _agreement(pair: Pair) -> str:
    if pair.sampled:
        return "The thin lines show other outcomes that the model thinks possible."
    if not pair.members or not any(np.isfinite(variable.tolerance) for variable in pair.task.variables):
        return ""
    models = f"The {len(pair.members.lengths)} models"
    return (
        f"{models} stop agreeing at step {pair.disagrees_at}." if pair.disagrees_at else f"{models} agree throughout."
    )


def _divergence(pair: Pair) -> str:
    real, imagined, of_an_ensemble = pair.real.steps, pair.imagined.steps, pair.members and not pair.sampled
    if pair.parting:
        step, index = pair.parting
        who = "Their mean diverges from reality" if of_an_ensemble else "The two worlds diverge"
        return f"{who} in {pair.task.variables[index].name} at step {step}."
    if pair.mode == "one-step":
        return "The model is corrected at every step, so its errors cannot build up."
    judged = any(np.isfinite(variable.tolerance) for variable in pair.task.variables)
    if real == imagined:
        return (
            ("Their mean stays close to reality." if of_an_ensemble else "The two worlds stay together.")
            if judged
            else ""
        )
    ending = f"{'real' if real < imagined else 'imagined'} episode ends at step {min(real, imagined)} of {pair.steps}"
    return f"The two worlds agree until the {ending}." if judged else f"The {ending}."


def _endings(pair: Pair) -> str:
    (ending, predicted), real, imagined = pair.endings, pair.real_ends_at, pair.imagined_ends_at
    if real and imagined and predicted not in (ending, pair.task.ending):
        return f"The model predicts a {predicted} at step {imagined}, but a real {ending} comes at step {real}."
    if real and imagined:
        gap = imagined - real
        timing = f"{counted(abs(gap), 'step')} {'late' if gap > 0 else 'early'}" if gap else "exactly on time"
        return f"The real {ending} comes at step {real}, and the model predicts it {timing}."
    if imagined and pair.mode == "same-actions":
        return (
            f"The model predicts a {predicted} at step {imagined} that never comes. Even a good model does this: "
            "the actions react only to the real world, so nothing corrects the imagined one."
        )
    if imagined:
        return f"The model predicts a {predicted} at step {imagined} that never comes."
    if real and pair.mode == "own-actions":
        return f"The real {ending} at step {real} never happens in imagination."
    if real and pair.imagined.steps == real:
        risk = percent(float(pair.imagined.terminal[-1, 0])).replace("<", "below ")
        risk = risk if "below" in risk else f"at {risk}"
        return f"The real {ending} comes at step {real}. The model does not see it coming: it puts the risk {risk}."
    return "" if real else f"The real episode stops at step {pair.real.steps} without a {pair.task.ending}."


def sentences(pair: Pair, index: int) -> list[str]:
    """One for each step, about variable `index`."""
    variable, errors, whole = pair.task.variables[index], pair.errors[:, index].tolist(), outlook(pair)
    lost = ~meaningful(pair.imagined.states[:, 0])

    def now(step: int) -> str:
        if step == 0:
            return "Both worlds start from the same state."
        if lost[min(step, pair.imagined.steps)]:
            return "The imagined numbers have grown too large to mean anything."
        if step >= len(errors):
            return f"The {'real' if step > pair.real.steps else 'imagined'} episode is over."
        if variable.one_hot:
            return f"At step {step}, the imagined {variable.name} is {'wrong' if errors[step] else 'right'}."
        return f"At step {step}, the imagined {variable.name} is wrong by {amount(variable, abs(errors[step]))}."

    return [f"{whole} {now(step)}".strip() for step in range(pair.steps + 1)]


def numbers(pair: Pair) -> list[list[list[str]]]:
    """For each step, the rows under `HEADER`: the variables, then the reward and the terminal."""
    task, length = pair.task, pair.steps + 1
    shown = np.array([variable.shown for variable in task.variables])

    def column(values: np.ndarray, decimals: int, first: int = 0) -> list[str]:
        cells = ["–"] * first + [fixed(value, decimals) for value in values.tolist()]
        return cells + ["–"] * (length - len(cells))

    real, imagined = (task.read(world.states[:, 0]) * shown for world in (pair.real, pair.imagined))
    rows = [
        (
            variable.title,
            [column(table[:, i], decimals_of(variable)) for table in (real, imagined, pair.errors * shown)],
        )
        for i, variable in enumerate(task.variables[:MOST_ROWS])
    ]
    both = len(pair.errors) - 1
    for title, name in (("reward", "rewards"), ("terminal", "terminal")):
        true, guess = (getattr(world, name)[:, 0] for world in (pair.real, pair.imagined))
        rows.append((title, [column(values, 2, first=1) for values in (true, guess, guess[:both] - true[:both])]))
    return [[[title, *(cells[step] for cells in columns)] for title, columns in rows] for step in range(length)]
