"""Train every row of the bundled results again. It takes about half an hour on two cores."""

from zipfile import ZIP_DEFLATED, ZipFile

from core.experiments.methods import by_method
from core.experiments.paper import ROWS, trials_of
from visualizer.bundled import RESULTS, RESULTS_FILE
from visualizer.jobs.batch import training

SEEDS = range(50)


def main() -> None:
    with training(trials_of(ROWS, SEEDS)) as comparison:
        comparison.wait(lambda done: print(f"{done} of {len(comparison.results)}", end="\r", flush=True))
    if comparison.finished < len(comparison.results):
        raise SystemExit("Some runs did not finish.")
    with ZipFile(RESULTS_FILE, "w", ZIP_DEFLATED) as archive:
        for method in by_method(comparison.results):
            archive.writestr(f"{method.runs[0].method}.json", RESULTS.dump_json(method.results))


if __name__ == "__main__":
    main()
