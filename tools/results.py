"""Train the rows of the bundled results again: all of them, or those that are named by a task, method or setting.

All take about half an hour on two cores.
"""

import sys
from zipfile import ZIP_DEFLATED, ZipFile

from core.experiments.book import MAZE_ROWS
from core.experiments.paper import MPC, ROWS, trials_of
from core.experiments.saved import encode_results
from visualizer.bundled import RESULTS_FILE, results_of
from visualizer.workers.batch import training

SEEDS, SLOW_SEEDS = range(50), range(10)  # a run of `mpc` takes most of a minute
MAZE_SEEDS = range(30)


def main(words: list[str]) -> None:
    results = {}
    for row in (*ROWS, *MAZE_ROWS):
        if words and not set(words) & {row.task, row.typed, *row.typed.split()[1:]}:
            results[row] = results_of(row.method, row.task)
            continue
        seeds = SLOW_SEEDS if row is MPC else MAZE_SEEDS if row in MAZE_ROWS else SEEDS
        with training(trials_of([row], seeds)) as comparison:
            comparison.wait(lambda done: print(done, end="\r", flush=True))
        if comparison.finished < len(comparison.results):
            raise SystemExit(f"Some runs of {row.title} did not finish.")
        results[row] = comparison.results
    with ZipFile(RESULTS_FILE, "w", ZIP_DEFLATED) as archive:
        for row, seeds_run in results.items():
            archive.writestr(f"{row.task}/{row.method}.json", encode_results(seeds_run))


if __name__ == "__main__":
    main(sys.argv[1:])
