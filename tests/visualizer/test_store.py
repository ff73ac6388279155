"""Nothing is lost: after a kill, on a full disk, or with two processes on one store."""

import json
import resource
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import pytest

from core.errors import InputError
from core.recording.status import Status
from core.run import Run
from core.spec import Spec
from core.storage import encode, load
from core.training import trained
from visualizer.paths import ROOT
from visualizer.state.keeping import Keeping
from visualizer.state.room import Room
from visualizer.state.session import Session
from visualizer.store import archive
from visualizer.store.archive import ME
from visualizer.workers.limits import Limits, classroom_limits
from visualizer.workers.pool import WorkerPool

ENDLESS = "cartpole,a2c,0,max_episodes=5000,stop_when_solved=false"
OTHER_PROCESS = f"""
import time
from visualizer.store.database import data_folder
from visualizer.workers.limits import Limits
from visualizer.state.room import ME, Room, WorkerPool
from visualizer.state.session import Session
room = Room(WorkerPool(Limits(workers=2)), data_folder())
session = Session(room, room.visitor(ME, "tab"), "run={ENDLESS}")
session.compare("cartpole", "a2c max_episodes=3; a2c max_episodes=5000 stop_when_solved=false", "1")
while True:
    print(time.time(), len(session.run.acts), flush=True)
    time.sleep(0.1)
"""


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Starts the app again on the same store."""
    monkeypatch.setenv("DREAMPOLE_DATA", str(tmp_path))
    monkeypatch.setattr("visualizer.store.runs.LOOK_AGAIN", 0.05)
    rooms = []

    def session(link="", token=ME, limits=None, **changes):
        rooms.append(room := Room(WorkerPool(replace(limits or Limits(), workers=1, **changes)), tmp_path))
        return Session(room, room.visitor(token, "tab"), link)

    yield session
    for room in rooms:
        room.close()


@contextmanager
def no_file_grows_beyond(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_another_process_is_followed_and_after_its_kill_all_is_there_and_goes_on(opened, until, dreampole):
    with subprocess.Popen([sys.executable, "-c", OTHER_PROCESS], stdout=subprocess.PIPE, text=True) as other:
        try:
            other.stdout.readline()
            session = opened(f"page=train&run={ENDLESS}")
            store = session.visitor.store
            until(lambda: session.catch_up() or len(session.run.acts) > 9)
            until(lambda: session.visitor.shelf.find(next(iter(session.visitor.shelf.kept))).finished)
            assert (session.view().status, store.job(ENDLESS)) == ("Training in another window", None)
            for act in (store.resume, store.delete):
                with pytest.raises(InputError, match="another Dreampole window"):
                    act(ENDLESS)
        finally:
            other.kill()
        reports = [[*map(float, line.split())] for line in other.stdout]
    earlier = max((count for at, count in reports if at < reports[-1][0] - 2 * archive.KEEP_EVERY), default=1)

    (record,) = json.loads(dreampole("runs", "--json").stdout)
    assert earlier <= record["real_episodes"] == len(record["returns"])
    assert "interrupted" in (listed := dreampole("runs").stdout) and "1 of 2 runs" in listed
    session = opened(f"page=train&run={ENDLESS}")
    until(lambda: len(session.run.acts) > record["real_episodes"] + 3)
    assert session.run.returns[: record["real_episodes"]] == record["returns"]
    session.follow("page=compare&group=yours")
    assert [result.status for result in session.results] == [Status.GAVE_UP, Status.STOPPED]
    assert "finish" in session.view().controls


def test_closing_keeps_a_run_in_training_whole(opened, until, tmp_path):
    session = opened(f"run={ENDLESS}")
    until(lambda: len(session.run.acts) > 9)
    session.room.close()
    (file,) = tmp_path.glob("runs/*.dreampole")
    assert encode(load(file)) == encode(session.run)
    assert (session.run.status, list(tmp_path.glob("runs/*.piece"))) == (Status.UNFINISHED, [])


def test_a_full_disk_stops_training_refuses_more_and_loses_nothing(opened, until, monkeypatch, tiny):
    monkeypatch.setattr(archive, "KEEP_EVERY", 0.2)
    session = opened(f"page=train&run={ENDLESS}")
    store = session.visitor.store
    until(lambda: store.kept[ENDLESS].phases > 9)
    with no_file_grows_beyond(2000):
        until(lambda: not store.job(ENDLESS))
        session.catch_up()
        assert "Cannot keep the run" in session.view().message and "stays open" in session.view().message
        with pytest.raises(InputError, match="Cannot"):
            session.start(tiny().spec)
        assert not session.visitor.save_the_rest()
        kept = opened().visitor.store.find(ENDLESS).returns
        assert kept == session.run.returns[: len(kept)] and len(kept) > 4
    assert session.visitor.save_the_rest()
    again = opened().visitor.store
    assert (list(again.kept), again.find(ENDLESS).returns) == ([ENDLESS], session.run.returns)


def test_a_quota_refuses_new_work_and_deletes_nothing(opened, tiny, paper):
    session = opened(runs=13)
    for seed in range(13):
        session.open(tiny("max_episodes=1", seed=seed))
    with pytest.raises(InputError, match="You can keep 13 runs"):
        session.open(paper)
    session = opened(disk_bytes=10**6)
    with pytest.raises(InputError, match="holds at most 1 MB"):
        session.open(paper)
    store = session.visitor.store
    assert [store.find(name).spec.seed for name in store.kept] == [*range(13)]


def test_rename_and_delete_reach_the_menu_the_command_and_other_tabs(opened, tiny, dreampole, tmp_path):
    session = opened("page=train")
    session.open(tiny())
    other = Session(session.room, session.visitor, session.link)
    session.use("run", "…rename")
    Keeping.of(session).rename_current("  <b>my\x1b  run</b> ")
    assert "<b>my run</b>" in [option.label for option in opened().view().controls["run"].options]
    assert dreampole("runs", "--save", "<B>my run</b>", tmp_path / "copy").returncode == 0
    assert load(tmp_path / "copy").returns == tiny().returns
    Keeping.of(session).delete([session.place.run])
    other.catch_up()
    assert (other.view().message, other.place.run) == ("That run has been deleted.", "paper-slow")
    assert not list(tmp_path.glob("runs/*"))


def test_a_run_deleted_while_it_trains_stays_deleted(opened, until, tmp_path):
    session = opened(f"run={ENDLESS}")
    job = session.visitor.store.job(ENDLESS)
    until(lambda: session.run.acts)
    Keeping.of(session).delete([ENDLESS])
    until(lambda: job.state == "done")
    session.follow(f"run={ENDLESS}")
    assert "has been deleted" in session.message
    assert (opened().visitor.store.kept, list(tmp_path.glob("runs/*"))) == ({}, [])


def test_a_comparison_deleted_elsewhere_stops(opened, until):
    (session := opened()).compare("cartpole", "a2c max_episodes=40", "0-99")
    comparison, other = session.comparison, opened("page=compare&group=yours")
    Keeping.of(other).delete(Keeping.of(other).titles)
    until(lambda: not comparison.job)
    assert comparison.finished < 9


def test_a_damaged_kept_run_is_named_and_can_be_deleted(opened, tiny, tmp_path):
    name = opened().visitor.store.add(tiny())
    next(tmp_path.glob("runs/*.dreampole")).write_bytes(b"")
    (session := opened()).use("run", name)
    assert "Cannot open the kept run" in session.view().message
    Keeping.of(session).delete([name])
    assert not session.visitor.store.kept


def test_train_keeps_its_run_unless_told_where_to_put_it(opened, dreampole):
    printed = json.loads(dreampole("train", "--recipe=a2c", "--set=max_episodes=3", "--json").stdout)
    (kept,) = json.loads(dreampole("runs", "--json").stdout)
    assert kept == printed | {"id": kept["id"], "name": "a2c on cartpole, seed 0, max_episodes=3"}
    assert dreampole("rollout", kept["id"]).returncode == 0
    (session := opened()).start(Spec.parse("cartpole,a2c,0,max_episodes=3"))
    assert "trained this run before" in session.view().notice
    assert session.run.returns == trained(Run(session.run.spec)).returns


def test_a_student_finds_their_runs_within_the_retention_and_ones_own_never_go(opened, tiny, monkeypatch, tmp_path):
    for token in (ME, "away", "back"):
        opened(token=token, limits=classroom_limits()).open(tiny())
    now, day = time.time(), 24 * 3600
    for days, token in ((29, "back"), (31, "another")):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * day)
        opened(token=token, limits=classroom_limits()).room.tidy(lambda _tab: True)
    kept = {token: len(opened(token=token).visitor.store.kept) for token in (ME, "away", "back")}
    assert (kept, len(list(tmp_path.glob("runs/*.dreampole")))) == ({ME: 1, "away": 0, "back": 1}, 2)


def test_abandoned_training_stops_and_is_kept(opened, until, monkeypatch):
    monkeypatch.setattr("visualizer.state.room.STOP_AFTER", 0)
    monkeypatch.setattr("visualizer.state.room.RELEASE_AFTER", 0)
    session = opened(f"run={ENDLESS}", "a", classroom_limits())
    assert not session.room.tidy(lambda _tab: True)
    until(lambda: session.room.tidy(lambda _tab: False))
    assert session.room.visitor("a", "tab").store.find(ENDLESS).ending == "Stopped."


def test_a_store_of_version_1_opens_whole(opened, tmp_path):
    shutil.unpack_archive(ROOT / "tests/data/store-1.zip", tmp_path)
    session = opened("page=compare&group=class", "student", classroom_limits())
    assert [result.seed for result in session.results] == [7]
    assert session.room.classroom.votes("pinned") == {1: 1}
    (name,) = session.visitor.store.kept
    assert (session.visitor.store.titles[name], len(session.visitor.store.find(name).acts)) == ("Mine", 2)
    session.follow("page=compare&group=yours")
    assert [result.status for result in session.results] == [Status.GAVE_UP] * 2
