"""Train the rows of the bundled results again: all of them, or those that are named by their method or by one setting.

All take about half an hour on two cores.
"""

import sys
from zipfile import ZIP_DEFLATED, ZipFile

from core.experiments.methods import by_method
from core.experiments.paper import MPC, ROWS, trials_of
from core.experiments.saved import encode_results
from visualizer.bundled import RESULTS_FILE, results_of
from visualizer.workers.batch import training

SEEDS, SLOW_SEEDS = range(50), range(10)  # a run of `mpc` takes most of a minute


def main(words: list[str]) -> None:
    wanted = [row for row in ROWS if not words or set(words) & {row.typed, *row.typed.split()[1:]}]
    results = {row.method: results_of(row.method) for row in ROWS if row not in wanted}
    trials = [trial for row in wanted for trial in trials_of([row], SLOW_SEEDS if row is MPC else SEEDS)]
    with training(trials) as comparison:
        comparison.wait(lambda done: print(f"{done} of {len(comparison.results)}", end="\r", flush=True))
    if comparison.finished < len(comparison.results):
        raise SystemExit("Some runs did not finish.")
    results |= {method.runs[0].method: method.results for method in by_method(comparison.results)}
    with ZipFile(RESULTS_FILE, "w", ZIP_DEFLATED) as archive:
        for method, rows in results.items():
            archive.writestr(f"{method}.json", encode_results(rows))


if __name__ == "__main__":
    main(sys.argv[1:])
