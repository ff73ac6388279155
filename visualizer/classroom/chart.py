"""The chart that everyone in a classroom posts to."""

from threading import Lock

from core.errors import InputError
from core.experiments.results import Result
from core.run import Run
from visualizer.store.database import Database

MOST_POSTS, MOST_EACH = 3000, 20


class ClassChart:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, Lock()
        rows = database.rows("SELECT id, result FROM posts ORDER BY id")
        self.posts = {number: Result.model_validate_json(text) for number, text in rows}  # replaced, never changed

    def post(self, owner: str, run: Run) -> None:
        """Add a finished run. The same seed gives the same run, so it counts once."""
        if not run.finished:
            raise InputError("Let the run finish before you post it.")
        result = Result.of(run)
        with self._lock:
            if any(
                (r.task, r.method, r.seed) == (result.task, result.method, result.seed) for r in self.posts.values()
            ):
                raise InputError(f"Seed {result.seed} with these settings is already on the chart. Try another seed.")
            if len(self.posts) >= MOST_POSTS:
                raise InputError(f"The class chart holds {MOST_POSTS:,} runs. Ask the teacher to clear it.")
            with self._database.transaction() as store:
                if store.execute("SELECT count(*) FROM posts WHERE owner = ?", [owner]).fetchone()[0] >= MOST_EACH:
                    raise InputError(f"One student can post {MOST_EACH} runs.")
                added = store.execute("INSERT INTO posts VALUES (NULL, ?, ?)", (owner, result.model_dump_json()))
            self.posts = self.posts | {added.lastrowid: result}

    def remove(self, numbers: list[int]) -> None:
        with self._lock:
            with self._database.transaction() as store:
                store.executemany("DELETE FROM posts WHERE id = ?", [(number,) for number in numbers])
            self.posts = {number: result for number, result in self.posts.items() if number not in numbers}
