"""Training from Python. In a notebook it shows its progress."""

import html
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from statistics import fmean
from time import monotonic
from typing import TYPE_CHECKING

from core import training
from core.errors import InputError, quoted
from core.experiments.comparison import BUDGET, parse_methods, parse_seeds, trials
from core.experiments.results import FINAL_EPISODES
from core.parts.loading import Parts, load_parts, snapshots
from core.recipes import usual_methods
from core.run import Run
from core.tasks import BUILT_IN_TASKS, load_task, sendable
from visualizer.notebook.showing import Results
from visualizer.views.wording import number
from visualizer.workers import batch

if TYPE_CHECKING:
    from core.tasks import TaskLike

REPORT_SECONDS = 0.2
Report = Callable[[int, int, str], None]  # done, of at most how many, and words


@contextmanager
def _progress(closing_words: Callable[[], str]) -> Iterator[Report]:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel"):
        yield lambda *_: None
        return
    from IPython.display import DisplayHandle

    handle, shown_at = DisplayHandle(), 0.0
    handle.display({"text/plain": "Starting…"}, raw=True)

    def report(done: int, most: int, words: str) -> None:
        nonlocal shown_at
        if monotonic() - shown_at > REPORT_SECONDS:
            bar = f'<progress value="{done}" max="{most}"></progress> {html.escape(words)}'
            handle.update({"text/html": bar, "text/plain": words}, raw=True)
            shown_at = monotonic()

    try:
        yield report
    finally:
        handle.update({"text/plain": closing_words()}, raw=True)


def trained(run: Run) -> Run:
    """`run`, trained to its end. If that is interrupted, the run keeps what it has."""
    with _progress(lambda: run.ending or f"Interrupted after {len(run.acts)} real episodes.") as report:
        for phase in training.train(run):
            mean = number(fmean(run.returns[-FINAL_EPISODES:] or [0]))
            most = run.spec.stages[-1].settings.max_episodes
            report(phase.episode, most, f"Real episode {phase.episode}: the recent mean return is {mean}")
    return run


def _lines(given: str | Iterable[str] | Mapping[str, str]) -> Iterable[str]:
    if not isinstance(given, Mapping):
        return [given] if isinstance(given, str) else given
    for name in (name for name in given if set(str(name)) & set(";\r\n")):
        raise InputError(f"A method's name cannot hold a semicolon or a line break, as {quoted(name)} does.")
    return [f"{name}: {method}" for name, method in given.items()]


def compare(
    *methods: str | Iterable[str] | Mapping[str, str],
    seeds: str | int | Iterable[int] = "0-4",
    task: TaskLike = "cartpole",
    parts: Parts | None = None,
    budget: int | None = None,
) -> Results:
    """Train methods such as "a2c" or "fast horizon=1,5,25" on each seed. Interrupted, it returns what has finished.

    To name them, write "Ours: fast", or pass a dictionary. With a `budget`, each gets that many real steps.
    """
    digests, found = {} if parts is None else load_parts(parts), load_task(task)
    listed = parse_seeds(str(seeds) if isinstance(seeds, str | int) else ",".join(map(str, seeds)))
    typed = ";".join(line for given in methods for line in _lines(given)) or ";".join(usual_methods(found))
    shared = [] if budget is None else [f"{BUDGET}{budget}"]
    wanted, results = trials(found, parse_methods(typed, shared), listed, digests), Results()

    def words() -> str:
        return f"{sum(result.status.final for result in results)} of {len(wanted)} runs done."

    with _progress(words) as report, suppress(KeyboardInterrupt):
        if (wanted[0].spec.task.name in BUILT_IN_TASKS or sendable(found)[1]) and (snapshots(digests) or not digests):
            with batch.training(wanted) as comparison, suppress(KeyboardInterrupt):
                comparison.wait(lambda done: report(done, len(wanted), f"{done} of {len(wanted)} runs done."))
            results += comparison.results
        else:  # code that lives only in this process trains in it
            results += (trial.result(Run(trial.spec)) for trial in wanted)
            for index, trial in enumerate(wanted):
                report(index, len(wanted), words())
                with suppress(InputError):  # the run's ending has the cause, and the comparison shows it
                    training.trained(run := Run(trial.spec))
                results[index] = trial.result(run)
    return results
