"""What must be said beside a run's numbers for them to be read rightly."""

from core.analysis.reality import Reality
from core.run import Run


def model_is_untrained(run: Run, moment: int) -> bool:
    return not run.tallies[moment].model_updates


def model_caveats(run: Run, moment: int) -> list[str]:
    untrained = model_is_untrained(run, moment)
    return (
        ["The world model is still untrained at this checkpoint, so its predictions mean nothing."] if untrained else []
    )


def reality_caveats(reality: Reality, recorded: bool = True) -> list[str]:
    """`recorded` says whether the view takes recorded episodes where it can."""
    caveats = [f"{reality.task.caveat}."] if reality.task.gym_id and reality.task.caveat else []
    if reality.random:
        caveats.append("The environment is random, so each real episode is one sample of what can happen.")
    if reality.obstacle and reality.task.gym_id and not (reality.unseen and recorded):
        caveats.append(f"Real episodes start from a fresh reset, because {reality.obstacle}.")
    if reality.unseen and recorded:
        cause = "Planning is slow" if reality.task.gym_id else reality.task.caveat
        caveats.append(f"{cause}, so this uses recorded episodes that the model had not trained on.")
    return caveats
