import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from core.errors import InputError
from core.experiments.comparison import parse_methods, parse_seeds, trials
from core.settings import Settings
from core.spec import Spec
from core.tasks import TASKS


def test_values_as_people_type_them():
    assert Spec.parse(" CartPole, FAST ,3, K = 4 , Balance=No,target= State, Force-Mag=12\r\n") == Spec.of(
        "fast", 3, settings={"k": 4, "balance": False, "target": "state"}, physics={"force_mag": 12}
    )


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("cartpole,fsat,0", "Did you mean 'fast'"),
        ("cartpole,fast,0,max_episode=3", "Did you mean 'max_episodes'"),
        ("cartpole,fast,0,d=0", "d: Input should be greater than or equal to 1"),
        ("cartpole,fast,0,discount=nan", "discount"),
        ("cartpole,fast,0,length=nan", "length must be from 0.05 to 3"),
        ("cartpole,paper,0,episodes_per_update=512,agent_width=256", "at most 10,000,000"),
        ("cartpole,paper,0,replay=true,horizon=1,episodes_per_update=512,agent_width=256", r"\(200\).*at most"),
        ("cartpole,a2c,0,n=200", "model that it never trains"),
        ("cartpole,a2c,0,after=5,n=200", "model that it never trains"),
        ("cartpole,paper,0,replay=true,true_reward=true", "uses no model"),
        ("cartpole,fast,0,k=3,K=4", "k is given twice"),
        ("cartpole,fast,1e30", "whole number"),
        ("cartpole,fast,0,k", "NAME=VALUE"),
        ("cartpole,fast,-1", "seed"),
        ("os:system,fast,0", "Unknown task"),
    ],
)
def test_mistakes_are_named(text, complaint):
    with pytest.raises(InputError, match=complaint):
        Spec.parse(text)


NAMES = st.sampled_from([*Settings.model_fields, "length", "after", "gravity"])
VALUES = st.one_of(st.integers(-2, 70), st.floats(), st.booleans(), st.text(max_size=5))


@given(st.lists(st.tuples(NAMES, VALUES), max_size=3))
def test_any_accepted_settings_survive_being_written_down(changes):
    try:
        spec = Spec.parse("cartpole,fast,1," + ",".join(f"{name}={value}" for name, value in changes))
    except InputError:
        reject()
    assert Spec.parse(spec.text) == spec


def test_seeds():
    assert parse_seeds(" 0 - 2, 7 2;9–10 ") == [0, 1, 2, 7, 9, 10]
    for bad in ("", "3-1", "x", "0-4000000000", "-1"):
        with pytest.raises(InputError):
            parse_seeds(bad)


def test_a_method_keeps_the_settings_that_were_named_even_at_their_usual_values():
    found = trials(TASKS["cartpole"], parse_methods("a2c\r\n\r\nFast Horizon = 28;a2c"), [0, 1])
    assert [(trial.method, trial.spec.text) for trial in found] == [
        ("a2c", "cartpole,a2c,0"),
        ("a2c", "cartpole,a2c,1"),
        ("fast horizon=28", "cartpole,fast,0"),
        ("fast horizon=28", "cartpole,fast,1"),
    ]


def test_python_takes_what_the_command_line_does():
    assert Spec.of(task="CartPole-v1").task.time_limit == 500
    assert Spec.of(task=" examples.lander:LANDER").task.ending == "crash"
    assert Spec.of(settings={"Length": "0.8"}) == Spec.of(physics={"length": 0.8})


def test_a_fork_may_go_on_planning_in_a_model_that_it_stops_fitting():
    assert Spec.parse("cartpole,paper,0,after=40,first_fit_updates=0,fit_updates=0").stages[-1].settings.n
