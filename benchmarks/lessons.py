"""Does each lesson's effect appear on other seeds? The tests ask the same of the bundled runs."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from joblib import Parallel, delayed

from core.run import Run
from core.training import train
from visualizer import bundled
from visualizer.pages.compare.page import bundled_group, compare
from visualizer.pages.lessons.files import lesson_files, read_lesson
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.views.place import Place

SEEDS = range(1, 11)  # the bundled runs are other seeds
PHASES_NEEDED = 130


@dataclass
class Evidence:
    """The numbers in a lesson's text, for one seed."""

    place: Place
    runs: Callable[[str], Run]
    seed: int | None = None

    def __call__(self, name: str, run: str | None = None) -> float:
        text = self._facts(run or self.place.run)[name]
        return float("inf" if text == "never" else re.sub(r"[^\d.-]", "", text))

    def _facts(self, name: str) -> dict[str, str]:
        place = self.place
        if place.page == "compare":
            results = bundled_group(place.group)
            return dict(compare([result for result in results if self.seed in (None, result.seed)], place).facts)
        run = self.runs(name)
        if self.seed is not None and run.task.channels and place.moment:  # lesson 15 is at the last round
            place = place.changed({"moment": max(run.moments("plan"))})
        elif (
            self.seed is not None and "real" in bundled.run(name).phases[place.moment or 0].arrays and not run.task.maze
        ):
            best = max(run.moments("act"), key=lambda at: run.phases[at].real.steps)  # lesson 0 shows the first success
            place = place.changed({"moment": best})
        last = len(run.phases) - 1  # another seed may have rested, and so have fewer phases
        moment = last if place.moment is None else min(place.moment, last)
        return dict(RUN_PAGES[place.page](run, moment, place).finished().facts)


# Each is the lesson's right answer, and whatever else its text claims.
EFFECTS: dict[str, Callable[[Evidence], bool]] = {
    "0-why": lambda fact: fact("steps") == 200 and fact("episode") < 20,
    "0.1-planning": lambda fact: fact("valued_cells") > 23 and fact("valued_cells", "maze-q") == 2,
    "0.2-change": lambda fact: fact("real_steps") >= 16 and fact("real_steps", "shortcut-plus") == fact("shortest"),
    "0.3-sweeping": lambda fact: (
        fact("changed") < fact("imagined_moves") / 100
        and fact("changed", "maze-sweeping") == fact("imagined_moves", "maze-sweeping") > 0
    ),
    "1-supervised": lambda fact: fact("error_after") < 0.1 < fact("error_before"),
    "2-compounding": lambda fact: fact("growth") >= 200 and fact("nudged_error") > 10 * fact("one_step_error"),
    "3-coverage": lambda fact: fact("factor") >= 1.5,
    "4-balancing": lambda fact: fact("bias") >= 3 and fact("caught") > 50 and fact("caught", "unbalanced") < 10,
    "5-imagination": lambda fact: fact("return_after") > 2 * fact("return_before"),
    "6-exploitation": lambda fact: (
        fact("true_return") < fact("imagined_return") / 2 and fact("unearned") > fact("imagined_reward") / 2
    ),
    "7-data-and-compute": lambda fact: fact("seconds_1") < fact("seconds_3") and fact("median_3") < fact("median_1"),
    "9-pace": lambda fact: fact("slow_model") < 2 / 3 * fact("slow_a2c") and fact("slow_replay") < fact("slow_a2c"),
    "8-staleness": lambda fact: fact("factor") > 5 and fact("last_error") > fact("usual_error"),
    "10-doubt": lambda fact: 0.3 <= fact("correlation") <= 0.9,
    "11-two-uncertainties": lambda fact: (
        fact("disagreement_share") < 0.75
        and fact("disagreement") < fact("noise") / 3
        and 0.7 < fact("noise") / fact("error") < 1.4
    ),
    "12-planner": lambda fact: fact("planner_mean") < fact("policy_mean"),
    "12.1-search": lambda fact: fact("search_mean") > fact("policy_mean"),
    "12.2-rollouts": lambda fact: (
        fact("final_8") - fact("final_6") < fact("final_4") - fact("final_2") and fact("final_6") > fact("final_5")
    ),
    "13-latent": lambda fact: (
        min(fact("position_correlation"), fact("angle_correlation")) >= 0.9
        and fact("position_latent") != fact("angle_latent")
    ),
    "14-memory": lambda fact: fact("recent_return") < 60 and fact("recent_return", "pixels") > 150,
    "15-dream": lambda fact: fact("steps") == 200,
}


def bundled_evidence(name: str) -> Evidence:
    return Evidence(read_lesson(lesson_files()[name]).place, bundled.run)


def effects_on(seed: int, names: list[str]) -> dict[str, bool]:
    @cache
    def retrained(name: str) -> Run:
        run = Run(replace(bundled.run(name).spec, seed=seed))
        list(islice(train(run), None if run.task.maze else PHASES_NEEDED))
        return run

    return {name: EFFECTS[name](replace(bundled_evidence(name), runs=retrained, seed=seed)) for name in names}


def main(names: list[str]) -> None:
    found = Parallel(-1)(delayed(effects_on)(seed, names) for seed in SEEDS)
    for name in names:
        print(f"{name:22}{sum(row[name] for row in found)} of {len(SEEDS)} seeds (target 8)")


if __name__ == "__main__":
    main(sys.argv[1:] or list(EFFECTS))
