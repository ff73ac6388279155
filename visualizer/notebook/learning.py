"""Training from Python. In a notebook it shows its progress."""

import html
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from statistics import fmean
from time import monotonic

from core import training
from core.errors import InputError
from core.experiments.comparison import parse_methods, parse_seeds, trials
from core.experiments.results import FINAL_EPISODES, Result
from core.parts.loading import Parts, load_parts, snapshots
from core.recipes import usual_methods
from core.run import Run
from core.tasks import BUILT_IN_TASKS, load_task, sendable
from core.tasks.task import Task
from visualizer.notebook.showing import Results
from visualizer.views.wording import number
from visualizer.workers import batch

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


def compare(
    *methods: str | Iterable[str],
    seeds: str | int | Iterable[int] = "0-4",
    task: str | Task = "cartpole",
    parts: Parts | None = None,
) -> Results:
    """Train methods such as "a2c" or "fast horizon=1,5,25" on each seed. Interrupted, it returns what has finished."""
    digests, found = {} if parts is None else load_parts(parts), load_task(task)
    listed = parse_seeds(str(seeds) if isinstance(seeds, str | int) else ",".join(map(str, seeds)))
    typed = ";".join(line for given in methods for line in ([given] if isinstance(given, str) else given))
    wanted, results = trials(found, parse_methods(typed or ";".join(usual_methods(found))), listed, digests), Results()

    def words() -> str:
        return f"{sum(result.status.final for result in results)} of {len(wanted)} runs done."

    with _progress(words) as report, suppress(KeyboardInterrupt):
        if (wanted[0].spec.task.name in BUILT_IN_TASKS or sendable(found)[1]) and (snapshots(digests) or not digests):
            with batch.training(wanted) as comparison, suppress(KeyboardInterrupt):
                comparison.wait(lambda done: report(done, len(wanted), f"{done} of {len(wanted)} runs done."))
            results += comparison.results
        else:  # code that lives only in this process trains in it
            results += (Result.of(Run(trial.spec), trial.method) for trial in wanted)
            for index, trial in enumerate(wanted):
                report(index, len(wanted), words())
                with suppress(InputError):  # the run's ending has the cause, and the comparison shows it
                    training.trained(run := Run(trial.spec))
                results[index] = Result.of(run, trial.method)
    return results
