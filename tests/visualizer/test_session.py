import json
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import InputError
from visualizer import bundled
from visualizer.pages.watch import pair_of
from visualizer.payload import payload
from visualizer.place import Inspection, Layer, Place


def test_it_opens_where_the_imagined_pole_tracks_the_real_one_and_then_parts(session_at):
    session = session_at()
    pair = pair_of(session.run, session.moment, session.place)
    degrees = np.degrees(np.abs(pair.errors[:, 2]))
    assert session.run.spec.recipe == "paper"
    assert degrees[:15].max() < 1
    assert degrees.max() > 8


@pytest.mark.parametrize("name", bundled.index())
def test_every_view_works_on_every_bundled_run(session_at, name):
    links = [f"page=watch&mode={mode}&drive=1&variable=-1" for mode in ("same-actions", "one-step", "own-actions")]
    links += [f"page=inspect&view={view}&dream=0" for view in get_args(Inspection)]
    links += [f"page=inspect&view=map&layer={layer}" for layer in get_args(Layer)]
    last = len(bundled.run(name).phases) - 1
    links = [f"{link}&moment={moment}" for link in links for moment in (0, last)]
    for link in links + [f"page=train&moment={moment}" for moment in (*range(7), last - 3, last - 2)]:
        view = session_at(f"run={name}&{link}").view()
        assert not view.message
        assert view.sentence or view.player.sentences
        assert json.loads(payload(view))["layout"] == view.layout


def test_reward_is_charted_only_where_it_varies(session_at):
    charted = {
        name: "Reward" in [plot.title for plot in session_at(f"run={name}").view().plots]
        for name in ("fast", "pendulum")
    }
    assert charted == {"fast": False, "pendulum": True}


def test_an_untrained_models_runaway_does_not_flatten_the_chart(session_at):
    low, high = session_at("moment=0&mode=own-actions").view().plots[0].ranges[1]
    assert -20 < low < high < 20


def test_a_link_reopens_the_same_picture(session_at):
    session = session_at()
    for control, value in [
        ("mode", "one-step"),
        ("moment", 50),
        ("seed", None),
        ("drive", None),
        ("start2", 0.1),
        ("action0", None),
    ]:
        session.use(control, value, step=4)
    again = session_at(session.link)
    assert again.place == session.place
    assert again.view().player == session.view().player


def test_a_damaged_link_says_what_was_ignored(session_at):
    session = session_at("Mode=One-Step&seed=banana&colour=red&moment=99999")
    assert session.place.mode == "one-step"
    assert all(part in session.view().message for part in ("seed='banana'", "'colour'", "moment=99999"))
    assert "Unknown task" in session_at("run=os:system,fast,0").view().message
    assert "4 numbers" in session_at("start=1,2").view().message


WORDS = [
    "watch",
    "train",
    "inspect",
    "compare",
    "lessons",
    "map",
    "audit",
    "pendulum",
    "0:1",
    "0,9",
    "true",
    "class",
    "",
]


@settings(max_examples=150)
@given(
    st.dictionaries(
        st.sampled_from(list(Place.model_fields)), st.sampled_from(WORDS) | st.integers(-2, 300) | st.text(max_size=6)
    )
)
def test_any_link_gives_a_view_and_starts_nothing(session_at, fields):
    session = session_at("&".join(f"{name}={value}" for name, value in fields.items()))
    assert session.view().menu
    assert not session.desk.runs
    assert session_at(session.link).view().layout == session.view().layout


def test_stepping_through_training(session_at):
    session, seen = session_at("page=train&moment=0"), []
    for control in ("next", "next", "episode", "round", "previous"):
        session.use(control)
        seen.append((session.run.phases[session.moment].episode, session.view().diagram.learning))
    assert seen == [(1, []), (1, ["agent"]), (2, []), (40, ["agent"]), (40, ["model"])]
    assert session.view().diagram.meters[1].text == "after this episode"
    session.use("curve", [33.2, 0])
    assert session.view().diagram.meters[1].text == "in 7 episodes"


def test_only_revealing_a_lesson_leaves_your_own_run(session_at):
    session = session_at("run=fast&moment=9")
    for page in ("lessons", "train"):
        session.use("page", page)
    assert (session.place.run, session.moment) == ("fast", 9)
    for control, value in [("page", "lessons"), ("answer0", None), ("page", "watch"), ("page", "lessons")]:
        session.use(control, value)
    assert (session.place.run, session.place.answer) == ("paper", 0)


def test_a_fork_that_would_end_at_once_is_refused(session_at):
    session = session_at("page=train")
    with pytest.raises(InputError, match="would end at once"):
        session.fork(session.run.spec.fork(len(session.run.acts), {"n": 10}))


@pytest.mark.parametrize(
    ("link", "said", "unsaid"),
    [
        ("run=pendulum&view=terminal", "0 terminals", "Half-terminal"),
        ("run=fast&view=audit", "up to 25 steps", "200"),
        ("view=audit&moment=3", "Nothing has been imagined yet", "earns"),
    ],
)
def test_a_sentence_claims_only_what_applies(session_at, link, said, unsaid):
    sentence = session_at(f"page=inspect&{link}").view().sentence
    assert said in sentence
    assert unsaid not in sentence


def test_a_click_on_the_map_launches_both_worlds_there(session_at):
    session = session_at("page=inspect&view=map")
    session.use("launch", [5, -30])
    assert session.view().player.numbers[0][2:4] == [
        ["pole angle (°)", "5.00", "5.00", "0.00"],
        ["pole velocity (°/s)", "-30.00", "-30.00", "0.00"],
    ]


def test_a_run_that_uses_the_truth_is_labelled_on_every_page(session_at, tiny):
    session = session_at()
    session.open(tiny("true_reward=true"))
    for page in ("watch", "train", "inspect"):
        session.use("page", page)
        assert session.view().badge == "Uses the true reward"
        assert "Uses the true reward" in session.subject().caption
