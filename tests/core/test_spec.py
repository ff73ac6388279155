from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import InputError
from core.experiment import parse_comparison, parse_seeds
from core.settings import Settings
from core.spec import Spec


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
def test_any_settings_are_refused_or_survive_being_written_down(changes):
    with suppress(InputError):
        spec = Spec.parse("cartpole,fast,1," + ",".join(f"{name}={value}" for name, value in changes))
        assert Spec.parse(spec.text) == spec


def test_seeds():
    assert parse_seeds(" 0 - 2, 7 2;9–10 ") == [0, 1, 2, 7, 9, 10]
    for bad in ("", "3-1", "x", "0-4000000000", "-1"):
        with pytest.raises(InputError):
            parse_seeds(bad)


def test_a_comparison_is_interleaved_so_that_every_method_fills_in_together():
    specs = parse_comparison("cartpole", "a2c\r\n\r\nFast k = 3\na2c", "0-1", 10)
    assert [spec.text for spec in specs] == [
        "cartpole,a2c,0",
        "cartpole,fast,0,k=3",
        "cartpole,a2c,1",
        "cartpole,fast,1,k=3",
    ]
