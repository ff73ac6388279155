"""The chart that everyone in a classroom posts to."""

from threading import Lock

from core.errors import InputError
from core.experiments.results import Result
from core.experiments.saved import repeats
from core.run import Run
from visualizer.store.database import Database

MOST_POSTS, MOST_EACH = 3000, 20


class ClassChart:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, Lock()
        rows = database.rows("SELECT id, result FROM posts ORDER BY id")
        self.posts = {number: Result.model_validate_json(text) for number, text in rows}  # replaced, never changed

    def post(self, owner: str, run: Run) -> None:
        """Add a finished run. The very same result counts once, and posting one's own again changes nothing."""
        if not run.finished:
            raise InputError("Let the run finish before you post it.")
        result = Result.of(run)
        with self._lock:
            own = {number for (number,) in self._database.rows("SELECT id FROM posts WHERE owner = ?", owner)}
            same = {number for number, other in self.posts.items() if repeats(result, other)}
            if same & own:
                return
            if same:
                raise InputError(f"Seed {result.seed} with these settings is already on the chart. Try another seed.")
            if len(own) >= MOST_EACH:
                raise InputError(f"One student can post {MOST_EACH} runs at most. Ask the teacher to remove one.")
            if len(self.posts) >= MOST_POSTS:
                raise InputError(f"The class chart is full, with {MOST_POSTS:,} runs. Ask the teacher to clear it.")
            with self._database.transaction() as store:
                added = store.execute("INSERT INTO posts VALUES (NULL, ?, ?)", (owner, result.model_dump_json()))
            self.posts = self.posts | {added.lastrowid: result}

    def remove(self, numbers: list[int]) -> None:
        with self._lock:
            with self._database.transaction() as store:
                store.executemany("DELETE FROM posts WHERE id = ?", [(number,) for number in numbers])
            self.posts = {number: result for number, result in self.posts.items() if number not in numbers}
