"""Each measure against a model whose faults are known: the truth itself, and the truth with a bias."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pytest

from core.algorithms.recorded import model_at
from core.analysis.audit import Audit, audited, imagined_rounds
from core.analysis.calibration import calibrate
from core.analysis.checkpoint import Checkpoint
from core.analysis.horizon import error_by_horizon
from core.analysis.pairing import Mode, pair
from core.analysis.surprise import one_step_errors
from core.analysis.trust_map import MOST_STEPS, Grid
from core.rl.rollout import Step, rollout
from core.settings import OUTPUTS
from core.storage import encode
from core.worlds import replaying
from visualizer import bundled

DRIFT = 0.03  # metres a step. Position does not affect the physics, so this simply adds up.


@dataclass
class Biased:
    truth: object
    drift: float = 0
    risk: float | None = None

    def step(self, states, actions):
        states, rewards, terminal, *_ = self.truth.step(states, actions)
        terminal = terminal if self.risk is None else np.full_like(terminal, self.risk)
        return Step(states + np.array([self.drift, 0, 0, 0]), rewards, terminal)


def posing(run, episode=None, **bias):
    checkpoint = Checkpoint.at(run, run.moment_after(episode))
    return replace(checkpoint, model=Biased(checkpoint.reality.truth, **bias))


@pytest.mark.parametrize("mode", get_args(Mode))
def test_the_truth_as_a_model_has_no_error(paper, mode):
    found = pair(posing(paper, 5), mode, seed=3)
    assert np.abs(found.errors).max() < 1e-12
    assert found.parts_at is None
    assert found.imagined_ends_at == found.real_ends_at is not None


def test_a_drift_compounds_unless_it_is_corrected(paper):
    free, corrected = (pair(posing(paper, drift=DRIFT), mode, seed=0) for mode in ("same-actions", "one-step"))
    assert free.errors[:20, 0] == pytest.approx(DRIFT * np.arange(20))
    assert free.parts_at == 7  # the first multiple of 0.03 beyond 0.2
    assert corrected.errors[1:, 0] == pytest.approx(DRIFT)


def test_a_chosen_start_and_forced_actions_reach_both_worlds(paper):
    start = np.array([0.5, 0, 0.1, 0])
    found = pair(Checkpoint.at(paper, 100), "own-actions", 0, start, {0: 0, 1: 0, 2: 1})
    for world in (found.real, found.imagined):
        assert (world.states[0, 0] == start).all()
        assert world.actions[:3, 0].tolist() == [0, 0, 1]


def test_swapping_replaces_only_the_named_output(paper):
    dynamics, reward, everything = (
        pair(Checkpoint.at(paper, 0).with_truths(frozenset(names)), "same-actions", 0)
        for names in (["dynamics"], ["reward"], OUTPUTS)
    )
    assert not dynamics.errors.any()
    assert (dynamics.imagined.rewards != 1).all()
    assert reward.errors.any()
    assert (reward.imagined.rewards == 1).all()
    assert everything.imagined_ends_at == everything.real_ends_at


def test_error_by_horizon(paper):
    exact, drifting = (error_by_horizon(posing(paper, drift=drift)) for drift in (0, DRIFT))
    assert exact["open loop"].max() == exact["one step ahead"].max() == 0
    assert exact["nudged true physics"][1, -1, 2] > 10 * exact["nudged true physics"][1, 0, 2] > 0
    assert drifting["open loop"][1, :, 0] == pytest.approx(DRIFT * np.arange(1, 51))
    assert drifting["one step ahead"][..., 0] == pytest.approx(DRIFT)


def test_the_truth_is_perfectly_calibrated(paper):
    found = calibrate(posing(paper, 5))
    assert found.caught == found.expected_endings == found.endings == 100
    assert found.false_alarms == 0
    said, happened = found.reliability()
    assert said.tolist() == happened.tolist() == [0, 1]
    assert found.predicted_survival == pytest.approx(found.true_survival)


def test_a_constant_risk_compounds(paper):
    found = calibrate(posing(paper, 5, risk=0.02))
    assert (found.caught, found.false_alarms) == (0, 0)
    assert found.expected_endings == pytest.approx(0.02 * len(found.ended), rel=1e-4)
    assert found.predicted_survival[:20] == pytest.approx(0.98 ** np.arange(1, 21), rel=1e-4)


def test_only_a_model_that_never_ends_is_exploited(paper):
    imagined, true = Audit(posing(paper, 0), 200, False, None).returns()
    assert imagined == true < 50
    assert Audit(posing(paper, 0, risk=0), 200, False, None).returns() == (200, true)


def test_reward_after_the_real_fall_is_unearned(paper):
    checkpoint, always_left = posing(paper, risk=0), replaying(np.zeros((30, 2), int))
    starts = np.array([[0, 0, 0, 0], [0, 0, 0.15, 0]])
    found = Audit(checkpoint, 30, False, rollout(checkpoint.model, always_left, starts, 30)).replay()
    assert (found.unearned == 30 - found.real.lengths).all()
    assert found.worst == 1
    assert (
        not Audit(checkpoint, 30, False, rollout(checkpoint.reality.truth, always_left, starts, 30))
        .replay()
        .unearned.any()
    )


def test_planning_in_the_truth_audits_clean(tiny):
    run = tiny("true_dynamics=true,true_reward=true,true_termination=true")
    assert len({*np.diff([audited(run, moment) for moment in imagined_rounds(run)]).ravel()} - {0}) == 0
    assert len(imagined_rounds(run)) == 2


@pytest.mark.parametrize("name", ["paper", "fast", "stale", "pendulum", "acrobot", "mountaincar"])
def test_a_perfect_model_audits_clean_under_every_recipe(name):
    run = bundled.run(name)
    for moment in imagined_rounds(run)[:3]:
        audit = Audit.at(run, moment)
        perfect = replace(audit, checkpoint=replace(audit.checkpoint, model=audit.checkpoint.reality.truth))
        assert audit.checkpoint.model.__class__ is model_at(run, moment).__class__  # nothing is wrapped around it
        assert perfect.returns()[0] == pytest.approx(audit.returns()[1])


def test_trust_map(paper):
    exact, drifting = (Grid.over(posing(paper, drift=drift), 2, 3) for drift in (0, DRIFT))
    assert len(exact.states) == 64 * 64
    assert not exact.one_step_error(0).any()
    assert drifting.one_step_error(0) == pytest.approx(DRIFT)
    assert np.nanmin(exact.steps_until_parting()) == MOST_STEPS
    assert np.nanmin(drifting.steps_until_parting()) == np.nanmax(drifting.steps_until_parting()) == 7
    next_angle = exact.states[:, 2] + 0.02 * exact.states[:, 3]
    assert (exact.first_step()[2].terminal == (np.abs(next_angle) > np.radians(12))).all()


def test_one_step_error_on_remembered_transitions(paper):
    errors = one_step_errors(paper.task, posing(paper, drift=DRIFT).model, paper.transitions_at(20))
    assert errors.mean(axis=0) == pytest.approx([DRIFT, 0, 0, 0], abs=1e-6)


def test_analysis_leaves_the_run_untouched(tiny):
    run = tiny()
    before = encode(run)
    calibrate(Checkpoint.at(run, 6))
    audited(run, imagined_rounds(run)[0])
    assert encode(run) == before
