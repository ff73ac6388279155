"""A comparison is fair and complete, or says that it is not."""

from itertools import chain, permutations

import numpy as np
import pytest

from core.experiments.comparison import parse_methods, trials
from core.experiments.methods import by_method
from core.experiments.results import Result
from core.recording.status import Status
from core.run import Run
from core.tasks import TASKS
from visualizer.pages.compare.page import BUNDLED_ROWS, bundled_group, compare
from visualizer.views.place import Place
from visualizer.views.table import comparison_table, verdict


def results(method, episodes, **changes):
    """One method's results, as if its seeds had solved in these numbers of episodes."""
    made = []
    for trial, count in zip(
        trials(TASKS["cartpole"], parse_methods(method), range(len(episodes))), episodes, strict=True
    ):
        spent = {cost: list(range(1, count + 1)) for cost in ("steps", "updates", "seconds")}
        outcome = {
            "solved": True,
            "solved_at": count,
            "status": Status.SOLVED,
            "returns": [200] * count,
            "spent": spent,
        }
        made.append(Result.of(Run(trial.spec), trial.method).model_copy(update=outcome | changes))
    return made


def cells(methods, column):
    table = comparison_table(by_method(methods))
    return {row[0]: row[table.header.index(column)] for row in table.rows}


SLOW, QUICK = [100] * 6, [50] * 6
GAVE_UP = {"solved": False, "solved_at": None, "status": Status.GAVE_UP}


def test_the_verdict_does_not_depend_on_the_order():
    methods = [results("a2c", SLOW), results("fast", QUICK), results("paper", [90, 110] * 3)]
    (said,) = {verdict(by_method(chain(*order))) for order in permutations(methods)}
    assert said.startswith("“fast” solves in the fewest real episodes (median 50).")
    assert "clearly fewer than “A2C” and" in said


def test_a_baseline_shares_the_physics():
    longer = results("a2c length=1", SLOW) + results("fast length=1", QUICK)
    assert cells(longer, "vs A2C (95%)") == {"a2c length=1.0": "", "fast length=1.0": "0.50 (0.50–0.50)"}
    unfair = results("a2c", SLOW) + results("fast length=1", QUICK)
    assert "vs A2C (95%)" not in comparison_table(by_method(unfair)).header
    assert verdict(by_method(unfair)).startswith("Methods are not ranked against each other if their task, physics")


def test_the_slowed_agent_is_a_baseline_only_for_itself():
    methods = results("a2c-slow", [200] * 6) + results("paper-slow", SLOW) + results("fast", QUICK)
    assert cells(methods, "vs A2C (95%)") == {
        "A2C, slowed": "",
        "paper k=32 d=20 n=50, slowed": "0.50 (0.50–0.50)",
        "fast": "",
    }
    assert "fast" not in verdict(by_method(methods))


@pytest.mark.parametrize(("status", "word"), [(Status.FAILED, "crashed"), (Status.STOPPED, "stopped")])
def test_a_run_that_did_not_finish_is_not_the_methods_failure(status, word):
    lost = results("fast", [3] * 7, solved=False, solved_at=None, status=status)
    methods = results("a2c", SLOW) + results("fast", QUICK) + lost
    assert [cells(methods, column)["fast"] for column in ("median episodes", "seeds solved", "seeds that")] == [
        "50",
        "6/6",
        f"7 {word}",
    ]
    view = compare(methods, Place(page="compare", group="yours"))
    assert view.sentence.startswith("Incomplete: 12 of 19 runs finished")
    assert "finish" in view.controls


def test_divergence_is_a_failure_with_its_own_name():
    methods = results("fast", [50]) + results("fast", [4, 4], solved=False, solved_at=None, status=Status.DIVERGED)
    methods += results("a2c", [90])
    assert [cells(methods, column)["fast"] for column in ("median episodes", "seeds that")] == ["never", "2 blew up"]
    assert compare(methods, Place(page="compare", group="yours")).plots[1].title.endswith("(▲: blew up)")


def test_a_killed_worker_is_reported_and_the_rest_can_be_run(session_at, until):
    session = session_at()
    session.compare("cartpole", "a2c max_episodes=110 stop_when_solved=no", "0-1")
    until(lambda: session.comparison.job.run.acts)
    session.comparison.job.process.popen.kill()
    until(lambda: not session.comparison.job)
    assert "1 crashed" in session.view().sentence
    session.use("finish")
    until(lambda: not session.comparison.job)
    assert [len(result.returns) for result in session.results] == [110, 110]


def test_a_link_to_ones_own_comparison_gives_others_the_same_one(session_at, room, until):
    mine = session_at()
    mine.compare("cartpole", "A2C max_episodes=3\r\nfast horizon=25 max_episodes=1", " 4-5")
    theirs = type(mine)(room, room.visitor("other", "tab"), mine.link)
    until(lambda: not (mine.comparison.job or theirs.comparison.job))
    assert [(r.method, r.seed, r.returns) for r in theirs.results] == [
        (r.method, r.seed, r.returns) for r in mine.results
    ]
    assert theirs.results[-1].method == "fast max_episodes=1 horizon=25"


def test_methods_that_do_not_solve_are_ranked_by_final_return():
    methods = results("a2c", [12] * 5, returns=[0, 0, *[30] * 10], **GAVE_UP) + results("fast", [12] * 5, **GAVE_UP)
    assert cells(methods, "final return") == {"A2C": "30", "fast": "200"}
    assert verdict(by_method(methods)).endswith("by “fast”. A rank test shows that this is clearly higher than “A2C”.")


@pytest.mark.parametrize(
    ("solved", "cell", "said"), [(4, "clearly fewer", "is clearly"), (3, "not clear", "be chance")]
)
def test_failures_are_the_worst_outcome_in_the_table_and_in_the_sentence(solved, cell, said):
    fast = results("fast", range(50, 50 + solved)) + results("fast", [9] * (5 - solved), **GAVE_UP)
    methods = results("a2c", [9] * 5, **GAVE_UP) + fast
    assert cells(methods, "vs A2C (95%)")["fast"] == cell
    assert said in verdict(by_method(methods))
    assert "trust this test" not in verdict(by_method(methods))


def test_the_sentence_owns_up_to_an_interval_that_disagrees():
    methods = results("a2c", [10, 10, *[100] * 9]) + results("fast", [*[99] * 9, 200, 200])
    assert cells(methods, "vs A2C (95%)")["fast"] == "0.99 (0.99–0.99)"
    assert "could be chance. For “fast”, trust this test" in verdict(by_method(methods))


@pytest.mark.parametrize(("count", "seeds"), [(2, 5), (2, 12), (6, 5)])
def test_equal_methods_seldom_get_a_winner(count, seeds):
    rng, made = np.random.default_rng(0), [results(f"fast horizon={n + 1}", [60])[0] for n in range(count)]

    def alarm():
        needed = rng.integers(30, 61, (count, seeds)) * (rng.random((count, seeds)) < 0.8)  # 0 for a failure
        methods = by_method(
            r.model_copy(update={"solved_at": n}) for r, row in zip(made, needed, strict=True) for n in row
        )
        return any(one.beats(other, methods) for one, other in permutations(methods, 2))

    assert 1 <= sum(alarm() for _ in range(150)) <= 13  # 5% would be 7.5, give or take 2.7


def line_colours(methods, group="yours"):
    series = compare(methods, Place(page="compare", group=group)).plots[0].series
    return {line.name.removesuffix(", slowed"): line.role for line in series if line.mark == "line"}


def test_a_method_keeps_its_colour_across_tabs_and_orders():
    known = {}
    for group in BUNDLED_ROWS:
        found = line_colours(bundled_group(group), group)
        assert len(set(found.values())) == len(found)
        assert all(known.setdefault(name, role) == role for name, role in found.items())
    assert known["the paper's method"] == known["paper k=32 d=20 n=50"]
    own = [*(results(f"fast horizon={n}", QUICK) for n in range(1, 11)), results("a2c", SLOW), results("fast", QUICK)]
    found = line_colours([*chain(*own)])
    assert found == line_colours([*chain(*own[::-1])])
    assert (len(set(found.values())), found["A2C"], found["fast"]) == (12, known["A2C"], known["fast"])
