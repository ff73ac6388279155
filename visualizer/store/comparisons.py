"""Starting and resuming one visitor's comparisons."""

from collections.abc import Sequence

from core.errors import InputError
from core.experiments.comparison import Trial, parse_methods, parse_seeds, trials
from core.experiments.results import Result
from core.experiments.saved import encode_results
from core.parts.loading import require
from core.tasks import find_task
from visualizer.store import entry as entries
from visualizer.store.archive import Writer
from visualizer.store.store import Store
from visualizer.workers.comparison import Comparison, awaited
from visualizer.workers.pool import Job


def _trials(store: Store, key: str) -> list[Trial]:
    task, methods, seeds, _ = entries.comparison_fields(key).values()
    if methods.startswith(entries.FILE_PREFIX):
        raise InputError("It came from a file, so it cannot be trained. Open it again, or start a new comparison.")
    wanted, most = trials(find_task(task), parse_methods(methods), parse_seeds(seeds)), store.pool.limits.compared
    if len(wanted) > most:
        raise InputError(f"That is {len(wanted)} runs, but one comparison may have at most {most}. Use fewer seeds.")
    if (waiting := sum(len(store.jobs(other)) for other in store.listed("comparison"))) > most:
        raise InputError(f"Your other comparisons still have {waiting} runs to train. Wait for them, or stop one.")
    return wanted


def start_comparison(store: Store, name: str, from_link: bool = False) -> str:
    """It is always trained, after any other of this visitor's that is training. Returns its key."""
    wanted = _trials(store, name)
    for trial in wanted:
        require(trial.spec.parts)
    comparison = Comparison(awaited(wanted))
    key = store.add(entries.comparison_entry(name, wanted, comparison.results), comparison)
    resume_comparison(store, key, from_link)
    return key


def resume_comparison(store: Store, key: str, from_link: bool = False) -> None:
    def submit(writer: Writer) -> list[Job]:
        def save() -> None:
            try:
                writer.progress()
            except InputError as error:
                store.archive.notice = f"“{writer.entry.title}” was stopped. {error}"
                store.stop(key)
            if not comparison.is_training:
                store.close(key)

        comparison.on_result, limits = save, store.pool.limits
        return comparison.train(wanted, store.pool, store.owner, limits.link_seconds if from_link else limits.seconds)

    with store.lock:
        store.archive.refresh()
        found, entry = store.comparison(key), store.archive.entries.get(key)
        if not (found and entry) or store.job(key) or found.finished == len(found.results):
            return
        comparison, wanted = found, _trials(store, key)
        if key in store.damage:
            raise InputError(f"{store.damage[key]} Press New comparison to train it again.")
        if entry.algorithm != entries.algorithm() or [r.method for r in found.results] != [t.method for t in wanted]:
            raise InputError("The code has changed, so new runs would not match the old ones. Start a new comparison.")
        store.train(key, comparison, submit)


def add_comparison_file(store: Store, results: Sequence[Result], keep: bool) -> str:
    name = entries.comparison_name(results[0].task[:200], entries.file_label(encode_results(results)), "")
    entry = entries.Entry(
        kind="comparison", name=name, title=f"File: {entries.comparison_title(results)}", reusable=True
    )
    return store.add_file(entry, Comparison(results), keep)
