"""“Real” is the environment that the agent trained in, however it is written."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from core.analysis.audit import audited, imagined_rounds
from core.analysis.checkpoint import Checkpoint
from core.analysis.reality import Reality
from core.errors import InputError
from core.recording.status import Status
from core.rl.rollout import rollout
from core.run import Run
from core.storage import decode, encode
from core.tasks import BUILT_IN_TASKS, GRIDWORLDS, TASKS, TWINS, load_task
from core.tasks.environment import real_world
from core.tasks.truth import Truth, obstacle, random_actions
from core.training import trained
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.views.place import Inspection, Place


@pytest.fixture(scope="module")
def unusual(tiny):
    return lambda name, changes="": tiny(changes, task=f"tests.unusual:{name}")


SETTABLE = [name for name, task in BUILT_IN_TASKS.items() if name not in TWINS | GRIDWORLDS and not task.channels]


@pytest.mark.parametrize("name", SETTABLE)
def test_a_built_in_tasks_state_can_be_set(name):
    assert obstacle(BUILT_IN_TASKS[name], {}) == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cause", "random"),
    [
        ("HALVED", "", False),
        ("SHIFTED", "", False),
        ("BOXED_REWARD", "", False),
        ("STRETCHED", "different next states", False),
        ("GUSTY", "different next states", True),
        ("CLOCKED", "different endings", False),
        ("TRUNCATING", "different endings", False),
        ("STATELESS", "no attribute 'state'", False),
    ],
)
def test_a_set_state_is_trusted_only_if_it_replays_and_every_page_says_why_not(unusual, name, cause, random):
    run = unusual(name)
    last = len(run.phases) - 1
    reality = Reality.at(run, last)
    assert (bool(reality.obstacle), cause in reality.obstacle, reality.random) == (bool(cause), True, random)
    places = [Place(drive=True, start="0,0,0.1,0", truth="reward"), Place(page="train")]
    places += [
        Place(page="inspect", view=view, dream=0) for view in get_args(Inspection) if view not in ("doubt", "kinds")
    ]
    for place in places:
        view = RUN_PAGES[place.page](run, last, place)
        words = " ".join([view.sentence, *view.caveats])
        assert view.plots
        if place.page != "train" and place.view != "surprise":
            assert (cause in words, "fresh reset" in words) == (True, bool(cause))
    assert ("sample" in RUN_PAGES["watch"](run, last, Place()).player.panels[0].title) == random


def test_wrappers_apply_to_the_audit(unusual):
    run = unusual("HALVED", "horizon=5")
    assert {audited(run, moment)[1] for moment in imagined_rounds(run)} == {2.5}


@pytest.mark.parametrize("name", ["CLOCKED", "TRUNCATING"])
def test_real_episodes_keep_a_clock_that_cannot_be_set(unusual, name):
    run = unusual(name)
    assert 9 < audited(run, imagined_rounds(run)[-1])[1] <= 12 == max(run.returns)


def test_real_episodes_of_a_random_environment_have_its_randomness(unusual):
    real = Checkpoint.at(unusual("GUSTY"), 0).fresh_episodes(20, 200)
    pushed_right = np.diff(real.states[..., 1], axis=0)[real.taken] > 0
    assert 0.15 < np.mean(pushed_right != real.actions[real.taken]) < 0.35


def test_planning_cannot_borrow_a_truth_that_does_not_replay(unusual):
    with pytest.raises(InputError, match="put the real environment in a chosen state"):
        unusual("CLOCKED", "true_reward=true")


@pytest.mark.parametrize("name", SETTABLE)
@pytest.mark.parametrize("size", [1e3, 1e6, 1e30, np.nan])
def test_no_runaway_state_reaches_an_environment(name, size):
    task = BUILT_IN_TASKS[name]
    for count in (1, 8):
        step = Truth(task, {}).step(np.full((count, task.state_size), size), np.zeros(count, int))
        assert np.abs(step.next_states).max() < 200


def test_nor_does_one_that_a_file_claims_was_real():
    task = TASKS["acrobot"]
    world = real_world(task, {})
    episode = rollout(world, random_actions(task, 0), world.reset(0), task.time_limit)
    assert not obstacle(task, {}, [episode])
    assert "different next states" in obstacle(task, {}, [replace(episode, states=np.full_like(episode.states, 1e6))])


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("FOUR_VALUES", "old Gym interface"),
        ("NO_SEED", "must take seed"),
        ("NO_INFO", r"must return \(observation, info\)"),
        ("NOT_FINITE", "reward of nan"),
        ("TOO_FEW_VARIABLES", "describes 3 observations, but .* has 4"),
        ("TOO_MANY_ACTIONS", "describes 3 actions, but .* has 2"),
        ("MISTYPED", "Did you mean 'CartPole-v1'"),
    ],
)
def test_a_broken_task_gets_a_message(unusual, name, complaint):
    with pytest.raises(InputError, match=complaint):
        unusual(name)


def test_a_failing_environment_names_its_line_and_the_run_keeps_what_it_had(tiny_spec):
    run = Run(tiny_spec("max_episodes=50", task=load_task("tests.unusual:BREAKS")))
    with pytest.raises(InputError, match=r"ConnectionError.* In unusual.py, line \d+: raise") as failure:
        trained(run)
    assert isinstance(failure.value.__cause__, ConnectionError)
    again = decode(encode(run))
    assert (again.status, again.returns, "\x1b" in again.ending) == (Status.FAILED, run.returns, False)
    assert run.returns
