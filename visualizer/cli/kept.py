"""The store from the command line: listing it, and keeping what `train` and `compare` were not told to save."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from core.errors import InputError, quoted
from core.experiments.comparison import Trial
from core.experiments.saved import encode_results
from core.files import writing
from core.recording.status import Status
from core.run import Run
from core.storage import encode
from core.tasks import BUILT_IN
from visualizer.cli.output import print_json, print_table, remark
from visualizer.store.archive import ME
from visualizer.store.comparisons import Shelf
from visualizer.store.locating import Found, find_kept, own_archive
from visualizer.store.names import checked_title, file_label, title_of
from visualizer.workers.comparison import Comparison, awaited
from visualizer.workers.limits import Limits


def list_kept(as_json: bool) -> None:
    archive = own_archive()
    runs, shelf = archive.listed(ME).values(), Shelf(ME, archive)
    if as_json:
        print_json([{"id": kept.id, "name": kept.title, **archive.record(kept)} for kept in runs])
        return

    def when(changed: float) -> str:
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(changed))

    rows = []
    for kept in runs:
        status = "training" if archive.is_training(kept) else kept.status.replace(Status.UNFINISHED, "interrupted")
        episodes = f"{archive.record(kept).get('real_episodes', 0)} episodes"
        rows.append([kept.id, kept.title, status, when(kept.changed), episodes, f"{kept.bytes / 10**6:.1f}"])
    for shelved in shelf.kept.values():
        results = shelf.results(shelved)
        done = f"{sum(result.status.final for result in results)} of {len(results)} runs"
        rows.append([shelved.id, shelved.title, "comparison", when(shelved.changed), done, ""])
    if rows:
        print_table(["id", "name", "status", "changed", "length", "MB"], rows, text_columns=4)
    used = f"{archive.used / 10**6:,.1f} of {archive.quota / 10**6:,g} MB used" if rows else "Nothing is kept yet"
    remark(f"{used}, in {archive.database.folder}")


def _found(typed: str) -> Found:
    if not (found := find_kept(own_archive(), typed)):
        raise InputError(f"Nothing that is kept has the id or name {quoted(typed)}. `dreampole runs` lists them.")
    return found


def delete(names: Sequence[str]) -> None:
    archive = own_archive()
    for found in [_found(name) for name in names]:
        (archive.delete if found.is_run else Shelf(ME, archive).delete)(found.id)


def rename(name: str, title: str) -> None:
    found = _found(name)
    table = "runs" if found.is_run else "comparisons"
    own_archive().database.write(f"UPDATE {table} SET title = ? WHERE id = ?", checked_title(title), found.id)


def save(name: str, out: Path, force: bool) -> None:
    loaded = _found(name).load()
    with writing(out, force) as file:
        file.write(encode(loaded) if isinstance(loaded, Run) else encode_results(loaded))
    remark(f"Saved {out}")


@contextmanager
def keeping(run: Run) -> Iterator[Callable[[], None]]:
    """Yields what to call as it grows. A script never fails for want of room here: it is told, and goes on."""
    archive, name, keeper = own_archive(), run.spec.text, None

    def attempt(step: Callable[[], None]) -> None:
        nonlocal keeper
        try:
            step()
        except InputError as error:
            remark(f"This run is not being kept. {error}")
            keeper = None

    def begin() -> None:
        nonlocal keeper
        known = archive.listed(ME).get(name)
        if not (known and Status(known.status).final and run.task.name in BUILT_IN):  # or it is the very same run
            keeper = archive.add(
                ME, file_label(secrets.token_bytes()) if known else name, title_of(name, run), run, Limits().runs
            )

    attempt(begin)
    try:
        yield lambda: attempt(lambda: keeper.progress(run) if keeper else None)
    finally:
        attempt(lambda: keeper.save(run) if keeper and run.acts else None)
        if keeper:
            keeper.release()
            if run.acts:
                remark(f"Kept as {keeper.id}; see `dreampole runs`.")
            else:
                archive.delete(keeper.id)


def kept_comparison(trials: Sequence[Trial], seeds: str) -> Comparison | None:
    """An empty one in the store, unless that has the very same one or no room."""
    shelf, task = Shelf(ME, own_archive()), trials[0].spec.task.name
    typed = task, "; ".join(dict.fromkeys(trial.method for trial in trials)), seeds.strip().lower()
    try:
        known = shelf.find(typed)
        if known and known.finished == len(trials) and task in BUILT_IN:
            return None
        return shelf.add(
            (task, file_label(secrets.token_bytes()), "") if known else typed, awaited(trials), Limits().runs
        )
    except InputError as error:
        remark(f"This comparison is not being kept. {error}")
        return None
