import gymnasium
import numpy as np
import pytest

from core.errors import InputError
from core.tasks import TASKS, load_task
from core.tasks.truth import Truth

BUILT_IN = ["cartpole", "cartpole-500", "pendulum", "acrobot", "mountaincar", "Pendulum-v1", "MountainCarContinuous-v0"]


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_truth_from_any_state_repeats_the_real_episode(tiny, name):
    run = tiny("max_episodes=1", task=name)
    real = run.acts[0].real
    outcome = Truth(run.task, {}).step(real.states[:-1, 0], real.actions[:, 0])
    assert outcome.next_states == pytest.approx(real.states[1:, 0], abs=2e-4)
    assert outcome.rewards == pytest.approx(real.rewards[:, 0], abs=1e-4)
    assert (outcome.terminal == real.terminal[:, 0]).all()


def test_many_steps_at_once_equal_one_at_a_time():
    truth = Truth(TASKS["cartpole"], {"length": 0.9, "masspole": 0.4, "masscart": 2, "gravity": 5, "force_mag": 20})
    states, actions = np.random.default_rng(0).normal(0, 0.2, (40, 4)), np.arange(40) % 2
    singly = [truth.step(states[[row]], actions[[row]]) for row in range(40)]
    for together, apart in zip(truth.step(states, actions)[:3], zip(*singly, strict=True), strict=False):
        assert together == pytest.approx(np.concatenate(apart))


@pytest.mark.parametrize("name", BUILT_IN)
def test_physical_constants_are_gymnasiums(name):
    task = load_task(name)
    env = gymnasium.make(task.gym_id).unwrapped
    assert {name: getattr(env, name) if name != "wind" else 0 for name in task.constants} == task.physics({})


def test_angles_wrap_even_off_the_unit_circle():
    task = TASKS["pendulum"]
    imagined, real = (task.observe(np.radians([degrees, 0])) for degrees in (-179, 179))
    assert np.degrees(task.error(imagined * 3, real)) == pytest.approx([2, 0])


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("tests.unusual:UnusualPixels-v0", "image, of shape .* among other things"),
        ("tests.unusual:UnusualSequence-v0", "cannot flatten"),
        ("tests.unusual:UnusualVast-v0", "has 1000000000 observations"),
        ("tests.unusual:UnusualSwitches-v0", "needs Discrete, MultiDiscrete, MultiBinary, or a Box of floats"),
        ("tests.unusual:UnusualUnbounded-v0", "needs finite bounds"),
        ("tests.unusual:UNDECLARED", "needs action_bounds"),
        ("no_such_module:Thing-v0", "Cannot import"),
        ("cartpol", "Did you mean 'cartpole'"),
    ],
)
def test_an_unusable_task_is_refused(name, complaint):
    with pytest.raises(InputError, match=complaint):
        load_task(name)
