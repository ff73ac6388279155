"""How a run stands."""

from enum import StrEnum

STOPPED = "Stopped."  # the ending of a run that a person stopped


class Status(StrEnum):
    UNFINISHED = "unfinished"  # still training, or saved while it was
    SOLVED = "solved"
    GAVE_UP = "gave-up"  # at max_episodes
    DIVERGED = "diverged"
    STOPPED = "stopped"  # by a person, or at a limit
    FAILED = "failed"  # the environment or the training process broke

    @property
    def final(self) -> bool:
        """Whether this is the method's own outcome, which more training would not change."""
        return self in (Status.SOLVED, Status.GAVE_UP, Status.DIVERGED)
