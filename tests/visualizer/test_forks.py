"""A fork is what was asked for, beside what it came from."""

import pytest

from core.errors import InputError
from core.storage import decode, encode
from visualizer import bundled
from visualizer.state.session import Session


@pytest.fixture
def fork(until):
    def at(session, episode, **changes):
        session.use("page", "train")
        session.use("schedule", episode)
        session.fork(changes)
        until(lambda: not session.view().refresh)
        return session.run

    return at


def curves(session):
    return {s.name: list(s.y) for s in session.view().curve.series if s.mark in ("line", "halo") and len(s.y)}


def test_a_fork_before_an_earlier_forks_change_keeps_that_run_beside_it(session_at, fork):
    session = session_at("run=stale")
    run = fork(session, 2, gravity=20, max_episodes=3)
    assert curves(session) == {
        "length 0.5, max_episodes 3, gravity 20 after episode 2": run.returns,
        "max_episodes 24, gravity 9.8, length 1 after episode 16": bundled.run("stale").returns,
    }
    assert "only later episodes count" in session.view().caveats[0]
    assert [name for name, _ in session.view().outcomes] == ["Outcome", "Original"]


def test_the_other_future_survives_a_second_fork_a_file_and_a_link(session_at, room, tiny, fork, until):
    session = session_at(f"run={tiny().spec.text}")
    until(lambda: session.run.finished)
    first = fork(session, 4, length=1.5)
    assert curves(session) == {"length 0.5": tiny().returns, "length 1.5 after episode 4": first.returns}
    second = fork(session, 2, length=1)
    expected = {"length 1.5 after episode 4": first.returns, "length 1 after episode 2": second.returns}
    assert curves(session) == expected
    labels = [option.label[:26] for option in session.view().controls["run"].options[-4:-2]]
    assert labels == ["length 1.5 after episode 4", "length 1 after episode 2 ("]

    other = Session(room, room.visitor("other", "tab"), session.link)
    until(lambda: not other.view().refresh)
    assert curves(other) == expected
    other.open(decode(encode(second)))
    assert curves(other) == expected


def test_a_fork_of_a_bundled_run_is_not_confused_with_ones_own_of_the_same_seed(session_at, fork):
    session = session_at("page=train&run=cartpole,paper,0")
    session.use("stop")
    session.use("run", "paper")
    assert fork(session, 3, max_episodes=4).origin.returns == bundled.run("paper").returns


def test_opening_the_form_pins_the_episode_of_a_run_in_training(session_at, until):
    session = session_at("page=train&run=cartpole,a2c,0,max_episodes=5000,stop_when_solved=no&moment=")
    until(lambda: session.run.acts)
    shown = session.view().controls["schedule"].value
    session.use("fork")
    until(lambda: len(session.run.acts) > shown + 3)
    session.fork({"length": 1.2})
    assert f"after={shown},length=1.2,id=" in session.place.run


@pytest.mark.parametrize(
    ("link", "changes", "complaint"),
    [("moment=9", {"n": "50"}, "changes nothing"), ("moment=", {"n": 10}, "would end at once")],
)
def test_a_pointless_fork_is_refused(session_at, link, changes, complaint):
    with pytest.raises(InputError, match=complaint):
        session_at(f"page=train&{link}").fork(changes)


def test_starting_a_stopped_run_or_fork_again_trains_it(session_at, tiny_spec, until):
    session = session_at()
    for start in (
        lambda: session.start(tiny_spec()),
        lambda: (session.follow("run=a2c&moment=3"), session.fork({"max_episodes": 9})),
    ):
        start()
        session.use("stop")
        until(lambda: not session.view().refresh)
        start()
        until(lambda: session.run.finished)
