"""Starting, forking and resuming one visitor's runs. Each function returns the key of the run to show."""

from collections.abc import Mapping
from contextlib import suppress

from core.errors import InputError
from core.parts.loading import require
from core.recording.status import Status
from core.run import Origin, Run
from core.settings import MAX_FORKS, Value
from core.spec import Spec, as_items, assignments, split_forks
from visualizer import bundled
from visualizer.pages.lessons.runs import supplied
from visualizer.store.archive import Writer
from visualizer.store.entry import FILE_PREFIX, Entry, algorithm, file_label, keyed, name_in, run_entry, run_title
from visualizer.store.store import Store
from visualizer.workers.pool import Job


def forked(name: str, spec: Spec, after: int, changes: Mapping[str, Value]) -> tuple[str, Spec]:
    fork = spec.fork(after, changes)
    name = ",".join([name, f"after={after}", *as_items(spec.difference(fork.stages[-1], spec.stage(after + 1)))])
    if len(split_forks(keyed(name, "0" * 12))[1]) > MAX_FORKS:  # this also refuses a key that is too long for a link
        raise InputError(f"A run can be forked at most {MAX_FORKS} times.")
    return name, fork


def start_run(store: Store, name: str, spec: Spec, parent_key: str = "", from_link: bool = False) -> str:
    """It is always trained, whatever is kept already."""
    run, reusable = Run(spec), True
    if parent := store.find(parent_key):  # whatever of their past is not here yet, the fork will train for itself
        run = parent.branch(spec, parent.moment_after(min(spec.stages[-1].after, len(parent.acts))))
        run.origin, kept = Origin(parent.spec, parent.returns), store.archive.entries.get(parent_key)
        reusable = kept.answers_to_its_name if kept else parent_key in bundled.index()
    _check_trainable(store, run)
    key = store.add(run_entry(name, run, reusable, asked=not from_link, parent=parent_key), run)
    return resume_run(store, key, from_link)


def open_run(store: Store, wanted: str) -> str:
    """The run that a link names. If it is not at hand it is trained, with the runs that it was forked from."""

    def obtained(lineage: list[tuple[str, Spec]]) -> str:
        *earlier, (name, spec) = lineage
        return store.at_hand(name) or start_run(store, name, spec, obtained(earlier) if earlier else "", True)

    with store.lock:
        store.archive.refresh()
        store.find(key := store.at_hand(wanted) or obtained(_lineage(store, name_in(wanted))))
        resume_if_interrupted(store, key)
        return key


def _lineage(store: Store, name: str) -> list[tuple[str, Spec]]:
    """The proper name and the spec of a run's first ancestor, and then of each fork."""
    items, forks = split_forks(name)
    root = ",".join(items)
    if not items[1:] and (known := store.find(store.at_hand(root.lower()) or "")):
        lineage = [(root.lower(), known.spec)]
    elif root.startswith(FILE_PREFIX):
        raise InputError("It came from a file. Open that file again.")
    else:
        lineage = [((spec := Spec.parse(root)).text, spec)]
    for after, changes in forks:
        lineage.append(forked(*lineage[-1], after, assignments(lineage[0][1].task, changes)))
    return lineage


def resume_if_interrupted(store: Store, key: str) -> None:
    """Go on with a run that this same code was training when its process ended."""
    entry = store.archive.entries.get(key)
    if entry and entry.record.get("status") == Status.UNFINISHED and entry.algorithm == algorithm():
        with suppress(InputError):
            if store.find(key) and key not in store.damage:
                resume_run(store, key, from_link=True)


def resume_run(store: Store, key: str, from_link: bool = False) -> str:
    def submit(writer: Writer) -> list[Job]:
        assert run
        seconds = store.pool.limits.link_seconds if from_link else store.pool.limits.seconds
        job, was = Job(run, store.owner, seconds, lambda _: store.close(key), writer.progress), (run.status, run.ending)
        try:
            run.end(Status.UNFINISHED, "")
            writer.save()
            store.pool.submit([job], urgent=True)
        except InputError:
            run.end(*was)
            raise
        return [job]

    with store.lock:
        store.archive.refresh()
        if supplied(key) or store.job(key) or not (run := store.find(key)) or run.finished:
            return key
        _check_trainable(store, run)
        if key in store.damage or not (entry := store.archive.entries.get(key)):  # the original stays as it is
            run = run.branch(run.spec, len(run.phases) - 1)
            key = store.add(run_entry(name_in(key), run, reusable=False), run)
        elif entry.algorithm not in ("", algorithm()):  # two versions of the code will have trained it
            store.archive.update(entry, reusable=False)
        store.train(key, run, submit)
        return key


def add_run_file(store: Store, run: Run, keep: bool = True) -> str:
    name = file_label(repr((run.spec.text, run.returns, run.tally)).encode())  # its seconds tell it from any other
    if keep:
        _check_memory(store, run)
    return store.add_file(Entry(kind="run", name=name, title=run_title(name, run), reusable=True), run, keep)


def _check_trainable(store: Store, run: Run) -> None:
    run.join()
    run.task.require_environment()
    require(run.spec.parts)
    _check_memory(store, run)


def _check_memory(store: Store, run: Run) -> None:
    limits = store.pool.limits
    if run.tally.size > limits.run_bytes:
        raise InputError(f"This run is too large. This server keeps runs of up to {limits.run_bytes / 10**6:g} MB.")
    if store.pool.held_bytes() + run.tally.size > limits.total_bytes:
        raise InputError("The server has no memory left for another run. Try again when someone has left.")
