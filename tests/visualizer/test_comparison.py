"""A comparison is fair and complete, or says that it is not."""

from itertools import chain, permutations

import pytest

from core.experiments.comparison import parse_methods, trials
from core.experiments.methods import by_method
from core.experiments.results import Result
from core.recording.status import Status
from core.run import Run
from core.tasks import TASKS
from visualizer.pages.compare.page import compare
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


def test_the_verdict_does_not_depend_on_the_order():
    methods = [results("a2c", SLOW), results("fast", QUICK), results("paper", [90, 110] * 3)]
    (said,) = {verdict(by_method(chain(*order))) for order in permutations(methods)}
    assert said.startswith("“fast” solves in the fewest real episodes, a median of 50: clearly fewer than “A2C” and")


def test_a_baseline_shares_the_physics():
    longer = results("a2c length=1", SLOW) + results("fast length=1", QUICK)
    assert cells(longer, "vs A2C (95%)") == {"a2c length=1.0": "", "fast length=1.0": "0.50 (0.50–0.50)"}
    unfair = results("a2c", SLOW) + results("fast length=1", QUICK)
    assert set(cells(unfair, "vs A2C (95%)").values()) == {""}
    assert (
        verdict(by_method(unfair)) == "Methods that differ in task, physics or pace are not ranked against each other."
    )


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
    assert [cells(methods, column)["fast"] for column in ("median episodes", "seeds that")] == ["never", "2 diverged"]
    assert compare(methods, Place(page="compare", group="yours")).plots[1].title.endswith("(▲: diverged)")


def test_a_killed_worker_is_reported_and_the_rest_can_be_run(session_at, until):
    session = session_at()
    session.compare("cartpole", "a2c max_episodes=400 stop_when_solved=no", "0-1")
    until(lambda: session.comparison.job.run.acts)
    session.comparison.job.process.popen.kill()
    until(lambda: not session.comparison.job)
    assert "1 crashed" in session.view().sentence
    session.use("finish")
    until(lambda: not session.comparison.job)
    assert [len(result.returns) for result in session.results] == [400, 400]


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
    unsolved = {"solved": False, "solved_at": None, "status": Status.GAVE_UP}
    methods = results("a2c", [12] * 5, returns=[0, 0, *[30] * 10], **unsolved) + results("fast", [12] * 5, **unsolved)
    assert cells(methods, "final return") == {"A2C": "30", "fast": "200"}
    assert verdict(by_method(methods)).endswith("final return is 200, by “fast”.")
