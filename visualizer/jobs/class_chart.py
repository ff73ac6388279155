"""The chart that everyone on a server posts to."""

from threading import Lock

from core.errors import InputError
from core.experiments.comparison import MOST_METHODS
from core.experiments.results import Result
from core.run import Run

MOST_POSTS = 600


class ClassChart:
    def __init__(self) -> None:
        self._posts: dict[tuple[str, str, int], Result] = {}
        self._lock = Lock()

    def post(self, run: Run) -> None:
        """Add a finished run. The same seed gives the same run, so it counts once."""
        if not run.finished:
            raise InputError("Let the run finish before you post it.")
        result = Result.of(run)
        with self._lock:
            key = (result.task, result.method, result.seed)
            if key in self._posts:
                raise InputError(f"Seed {result.seed} with these settings is already on the chart. Try another seed.")
            if len({posted[:2] for posted in [*self._posts, key]}) > MOST_METHODS or len(self._posts) >= MOST_POSTS:
                raise InputError(
                    f"The class chart holds {MOST_POSTS} runs of up to {MOST_METHODS} methods, and is full."
                )
            self._posts[key] = result

    @property
    def results(self) -> list[Result]:
        with self._lock:
            return list(self._posts.values())
