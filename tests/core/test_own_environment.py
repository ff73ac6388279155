"""An environment given as an object, and the arguments of its constructor."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, MultiBinary, MultiDiscrete
from gymnasium.wrappers import TimeLimit
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import InputError
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode, load, save
from core.tasks import TASKS, load_task
from core.tasks.describing import describe
from core.tasks.environment import Environment
from core.training import trained
from examples.slope import Slope

QUICK = {"max_episodes": 2, "n": 0, "first_fit_updates": 0, "fit_updates": 0}


class Switches(gymnasium.Env):
    def __init__(self, space=None, k=2, mode="easy", loud=False, limit=None, size=1, path="a.xml"):
        self.action_space, self.arguments = space or MultiBinary(2), (k, mode, loud, limit)
        self.observation_space = Box(-9, 9, (size,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(self.observation_space.shape, np.float32), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return np.zeros(self.observation_space.shape, np.float32), float(np.sum(action)), True, False, {}


@pytest.fixture(autouse=True)
def forget_tasks():
    before = dict(TASKS)
    yield
    TASKS.clear()
    TASKS.update(before)


def returns(task, **physics):
    return trained(Run(Spec.of("a2c", 0, task, QUICK, physics))).returns


def test_every_way_of_giving_an_environment_gives_the_same_run():
    expected, changed = returns(Slope, friction=0.5), Slope()
    changed.friction = 0.5
    for task in (Slope(0.5), changed, lambda: Slope(0.5), partial(Slope, friction=0.5)):
        assert returns(task) == expected
    assert returns("examples/slope.py:Slope", friction="0.5") == expected != returns(Slope)


def test_a_later_change_to_the_object_does_not_reach_the_run():
    spec = Spec.of("a2c", 0, env := Slope(), QUICK)
    env.friction = 0.9
    assert trained(Run(spec)).returns == returns(Slope)


def test_what_gymnasium_makes_keeps_its_task_only_if_it_is_unchanged():
    assert (
        Spec.of(task=gymnasium.make("FrozenLake-v1", is_slippery=False)).text
        == "FrozenLake-v1,dyna-q,0,is_slippery=false"
    )
    (env := gymnasium.make("CartPole-v1")).unwrapped.x_threshold = 1
    assert load_task(gymnasium.make("CartPole-v1")).scene
    assert Environment(task := load_task(env), {}).own.unwrapped.x_threshold == 1
    assert (task.time_limit, task.solve_return, load_task(TimeLimit(Slope(), 7)).time_limit) == (500, 475, 7)


def test_an_id_needs_no_version():
    assert [load_task(name).name for name in ("FrozenLake", " taxi ")] == ["FrozenLake-v1", "Taxi-v4"]


def test_a_lake_that_is_not_slippery_goes_where_it_is_told_until_a_fork():
    run = trained(Run(Spec.parse("FrozenLake-v1,dyna-q,0,is_slippery=False,max_episodes=40,after=20,is_slippery=true")))

    def outcomes(acts):
        steps = ((act.real.states[:, 0].argmax(axis=1), act.real.actions[:, 0]) for act in acts)
        found = {(s, a, to) for states, actions in steps for s, a, to in zip(states, actions, states[1:], strict=False)}
        return len(found) / len({step[:2] for step in found})

    assert outcomes(run.acts[:20]) == 1 < outcomes(run.acts[20:])


def test_arguments_keep_their_kinds_through_a_file_and_a_link():
    spec = Spec.of("a2c", 0, Switches, QUICK | {"k": 1}, {"K": " 3", "mode": "Hard", "loud": "yes", "limit": "2.5"})
    for again in (decode(encode(trained(Run(spec)))).spec, Spec.parse(spec.text)):
        assert repr(Environment(again.task, again.stages[0].physics).own.arguments) == "(3, 'Hard', True, 2.5)"
        assert again.stages[0].settings.k == 1


@pytest.mark.parametrize(
    ("physics", "cause"),
    [
        ({"mode": "../secret"}, "must be a word"),
        ({"path": "b"}, "Unknown physical constant"),
        ({"loud": "2"}, "true or false"),
        ({"k": "nan"}, "must be from"),
        ({"size": 2}, "cannot change the spaces"),
    ],
)
def test_a_bad_argument_is_named(physics, cause):
    with pytest.raises(InputError, match=cause):
        returns(Switches, **physics)


@settings(max_examples=150)
@given(
    st.sampled_from(["env_k", "mode", "loud", "limit"]),
    st.text("0123456789.eE-+_ aN", max_size=6) | st.text(max_size=4),
)
def test_any_value_is_refused_or_survives_being_written_down(name, value):
    try:
        spec = Spec.of("a2c", 0, TASKS.get("Switches") or Switches, physics={name: value})
    except InputError:
        return
    assert decode(encode(Run(spec))).spec.stages == Spec.parse(spec.text).stages == spec.stages


@pytest.mark.parametrize(
    ("space", "count", "best"),
    [
        (MultiBinary(3), 8, [1, 1, 1]),
        (MultiDiscrete([2, 3], start=[-1, 4]), 6, [0, 6]),
        (MultiBinary([2, 1]), 4, [[1], [1]]),
    ],
)
def test_an_action_with_several_parts_is_learned(space, count, best):
    run = trained(Run(Spec.of("a2c", 0, partial(Switches, space), {"max_episodes": 200, "actor_rate": 0.01})))
    assert len(set(run.task.actions)) == count
    assert run.policy(deterministic=True)(np.zeros(1)).tolist() == best


def test_too_many_combinations_are_refused():
    with pytest.raises(InputError, match="too many actions, counting each combination"):
        load_task(Switches(MultiBinary(500)))


def test_names_and_a_solve_rule_need_no_task():
    assert [variable.name for variable in load_task(Slope).variables] == ["position", "speed"]
    task = describe(Slope, variables=["x", "v"], solve_return=-1000, solve_window=3, time_limit=5)
    run = decode(encode(trained(Run(Spec.of("a2c", 0, task)))))
    assert (run.solved_at, run.lengths, run.task.variables[1].name) == (3, [5] * 3, "v")
    assert load_task(describe("CartPole-v1", solve_return=30)).solve_return == 30
    assert load_task("CartPole-v1").solve_return == 475
    with pytest.raises(InputError, match="2 different names"):
        describe(Slope, variables=["x"])


def test_a_run_from_python_and_one_from_the_command_line_find_each_others_environment(tmp_path):
    for trained_on, named in ((Slope, "examples/slope.py:Slope"), ("examples.slope:Slope", Slope)):
        save(trained(Run(Spec.of("a2c", 0, trained_on, QUICK, {"friction": 0.3}))), path := tmp_path / "run", True)
        for name in [name for name in TASKS if name.endswith("Slope")]:
            del TASKS[name]
        assert "friction=0.3" in load(path).spec.text
        with pytest.raises(InputError, match="never loads code"):
            load(path).policy()
        load_task(named)
        assert load(path).real_env().unwrapped.friction == 0.3
