"""Nothing is lost: after a kill, on a full disk, or with two processes on one store."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import pytest
import safetensors.numpy
from filelock import FileLock

from core.errors import InputError
from core.experiments.saved import load_either
from core.recording.status import Status
from core.run import Run
from core.storage import decode, encode, load
from core.training import train, trained
from visualizer.cli import kept as command
from visualizer.paths import ROOT
from visualizer.state.keeping import Keeping
from visualizer.state.room import Room
from visualizer.state.session import Session
from visualizer.store import archive
from visualizer.store.archive import ME
from visualizer.store.database import Database
from visualizer.store.entry import run_entry
from visualizer.store.locating import locate, own_archive
from visualizer.store.runs import add_run_file, resume_run
from visualizer.workers.limits import Limits, classroom_limits
from visualizer.workers.pool import WorkerPool

ENDLESS = "cartpole,a2c,0,max_episodes=5000,stop_when_solved=false"
OTHER_PROCESS = f"""
import time
from visualizer.store.archive import data_folder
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
    monkeypatch.setattr(archive, "LOOK_AGAIN", 0.05)
    rooms = []

    def session(link="", token=ME, limits=None, **changes):
        rooms.append(room := Room(WorkerPool(replace(limits or Limits(), workers=1, **changes)), tmp_path))
        return Session(room, room.visitor(token, "tab"), link)

    yield session
    for room in rooms:
        room.close()


def files(folder, suffix="*"):
    return sorted(folder.glob(f"store-2/*/*.{suffix}"))


def zero(path, start, length=4096):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(length))


def labels(session, menu="run"):
    return [option.label for option in session.view().controls[menu].options]


@contextmanager
def no_file_grows_beyond(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.slow
def test_another_process_is_followed_and_after_its_kill_all_is_there_and_goes_on(opened, until, dreampole):
    with subprocess.Popen([sys.executable, "-c", OTHER_PROCESS], stdout=subprocess.PIPE, text=True) as other:
        try:
            other.stdout.readline()
            session = opened(f"page=train&run={ENDLESS}")
            store = session.visitor.store
            until(lambda: session.catch_up() or len(session.run.acts) > 9)
            until(lambda: store.comparison(next(iter(store.listed("comparison")))).finished)
            assert (session.view().status, store.job(session.place.run)) == ("Training in another window", None)
            for act in (partial(resume_run, store), store.delete):
                with pytest.raises(InputError, match="another Dreampole window"):
                    act(session.place.run)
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


def test_closing_keeps_a_run_in_training_whole(opened, until):
    session = opened(f"run={ENDLESS}")
    until(lambda: len(session.run.acts) > 9)
    session.room.close()
    store = opened().visitor.store
    assert encode(store.find(session.place.run)) == encode(session.run)
    assert (session.run.status, store.trains_elsewhere(session.place.run)) == (Status.UNFINISHED, False)


def test_a_full_disk_stops_training_refuses_more_and_loses_nothing(opened, until, monkeypatch, tiny):
    monkeypatch.setattr(archive, "KEEP_EVERY", 0.2)
    session = opened(f"page=train&run={ENDLESS}")
    store = session.visitor.store
    until(lambda: store.kept[session.place.run].phases > 9)
    with no_file_grows_beyond(200):
        until(lambda: not store.job(session.place.run))
        session.catch_up()
        assert "Cannot write" in session.view().message and "stays open" in session.view().message
        with pytest.raises(InputError, match="Cannot"):
            session.start(tiny().spec)
        assert not session.visitor.store.save_the_rest()
        kept = opened().visitor.store.find(session.place.run).returns
        assert kept == session.run.returns[: len(kept)] and len(kept) > 4
    assert session.visitor.store.save_the_rest()
    again = opened().visitor.store
    assert (list(again.kept), again.find(session.place.run).returns) == ([session.place.run], session.run.returns)


def test_a_quota_refuses_new_work_and_deletes_nothing(opened, tiny, paper):
    session = opened(runs=13)
    for seed in range(13):
        session.open(tiny("max_episodes=1", seed=seed))
    with pytest.raises(InputError, match="You can keep at most 13 runs"):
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
    Keeping(session).rename_current("  <b>my\x1b  run</b> ")
    assert "<b>my run</b> · not solved" in [option.label for option in opened().view().controls["run"].options]
    assert dreampole("runs", "--save", "<B>my run</b>", tmp_path / "copy").returncode == 0
    assert load(tmp_path / "copy").returns == tiny().returns
    Keeping(session).delete([session.place.run])
    other.catch_up()
    assert (other.view().message, other.place.run) == ("That run has been deleted.", "paper-slow")
    assert not files(tmp_path)


def test_a_run_deleted_while_it_trains_stays_deleted(opened, until, tmp_path):
    session = opened(f"run={ENDLESS}")
    job = session.visitor.store.job(session.place.run)
    until(lambda: session.run.acts)
    key = session.place.run
    Keeping(session).delete([key])
    until(lambda: job.state == "done")
    for link in (key, ENDLESS):
        session.follow(f"run={link}")
        assert "has been deleted" in session.message
    assert (opened().visitor.store.kept, files(tmp_path)) == ({}, [])


def test_a_comparison_deleted_elsewhere_stops(opened, until):
    (session := opened()).compare("cartpole", "a2c max_episodes=40", "0-99")
    comparison, other = session.comparison, opened("page=compare&group=yours")
    Keeping(other).delete(Keeping(other).titles)
    until(lambda: not comparison.job)
    assert comparison.finished < 9


def test_a_damaged_kept_run_is_named_and_can_be_deleted(opened, tiny, tmp_path):
    name = add_run_file(opened().visitor.store, tiny())
    files(tmp_path, "data")[0].write_bytes(b"")
    (session := opened()).use("run", name)
    assert f"is damaged, in {name[-12:]}.data" in session.view().message
    Keeping(session).delete([name])
    assert not session.visitor.store.kept


def test_train_keeps_its_run_unless_told_where_to_put_it(opened, dreampole):
    printed = json.loads(dreampole("train", "--recipe=a2c", "--set=max_episodes=3", "--json").stdout)
    (kept,) = json.loads(dreampole("runs", "--json").stdout)
    assert kept == printed | {"id": kept["id"], "name": "a2c on cartpole, seed 0, max_episodes=3"}
    assert dreampole("rollout", kept["id"]).returncode == 0
    session = opened("run=cartpole,a2c,0,max_episodes=3")
    assert session.place.run.endswith(kept["id"])
    assert session.run.returns == trained(Run(session.run.spec)).returns


def test_a_student_finds_their_runs_within_the_retention_and_ones_own_never_go(opened, tiny, monkeypatch, tmp_path):
    for token in (ME, "away", "back"):
        opened(token=token, limits=classroom_limits()).open(tiny())
    now, day = time.time(), 24 * 3600
    for days, token in ((29, "back"), (31, "another")):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * day)
        opened(token=token, limits=classroom_limits()).room.tidy(lambda _tab: True)
    kept = {token: len(opened(token=token).visitor.store.kept) for token in (ME, "away", "back")}
    assert (kept, len(files(tmp_path, "data"))) == ({ME: 1, "away": 0, "back": 1}, 2)


def test_abandoned_training_stops_and_is_kept(opened, until, monkeypatch):
    monkeypatch.setattr("visualizer.state.room.STOP_AFTER", 0)
    monkeypatch.setattr("visualizer.state.room.RELEASE_AFTER", 0)
    session = opened(f"run={ENDLESS}", "a", classroom_limits())
    assert not session.room.tidy(lambda _tab: True)
    until(lambda: session.room.tidy(lambda _tab: False))
    assert session.room.visitor("a", "tab").store.find(session.place.run).ending == "Stopped."


def test_a_store_of_version_1_opens_whole(opened, tmp_path):
    shutil.unpack_archive(ROOT / "tests/data/store-1.zip", tmp_path)
    session = opened("page=compare&group=class", "student", classroom_limits())
    assert [result.seed for result in session.results] == [7]
    assert session.room.classroom.votes("pinned") == {1: 1}
    (name,) = session.visitor.store.kept
    assert (session.visitor.store.kept[name].title, len(session.visitor.store.find(name).acts)) == ("Mine", 2)
    session.follow("page=compare&group=yours")
    assert [result.status for result in session.results] == [Status.GAVE_UP] * 2


def test_asking_again_trains_again_and_a_link_opens_the_very_one(opened, tiny_spec, until):
    session, runs, comparisons = opened(), {}, {}
    for _ in range(2):
        session.start(tiny_spec())
        assert session.visitor.store.job(session.place.run)
        runs[session.link] = session.place.run
        session.compare("cartpole", "a2c max_episodes=1", "0")
        comparisons[session.link] = session.key
        until(lambda: session.comparison.finished and not session.comparison.job)
    assert labels(session, "kept")[:2] == ["1 seed of a2c max_episodes=1", "(2) 1 seed of a2c max_episodes=1"]
    assert len(set(labels(session))) == len(labels(session))
    again = opened()
    for link, key in (runs | comparisons).items():
        again.follow(link)
        assert (again.key, again.link) == (key, link)
    again.follow(f"run={tiny_spec().text}")
    again.follow("page=compare&group=yours&methods=a2c max_episodes=1&seeds=0")
    assert len(again.visitor.store.archive.entries) == 4
    stranger = opened(next(iter(runs)), "stranger")
    until(lambda: stranger.run.finished)
    assert stranger.run.returns == again.run.returns and stranger.place.run not in runs.values()


@pytest.mark.parametrize(("task", "algorithm"), [("examples.lander:LANDER", None), ("cartpole", "another")])
def test_a_link_without_an_id_trains_what_could_differ(opened, tiny_spec, monkeypatch, task, algorithm):
    run = Run(spec := tiny_spec(task=task))
    run.end(Status.STOPPED, "Stopped.")
    entry = run_entry(spec.text, run)
    key = own_archive().add(entry.model_copy(update={"algorithm": algorithm or entry.algorithm}), run).key
    monkeypatch.setattr(WorkerPool, "_hire", lambda _pool: None)
    assert opened(f"run={key}").place.run == key
    session = opened(f"run={spec.text}")
    assert session.place.run != key and session.visitor.store.job(session.place.run)


def test_a_run_from_a_file_never_trains_unasked(opened, tiny):
    (session := opened()).open(decode(encode((run := tiny()).branch(run.spec, 4))))
    again = opened(session.link)
    assert (again.run.status, again.visitor.store.job(again.place.run)) == (Status.UNFINISHED, None)


def test_a_name_is_never_one_that_is_taken(opened, tiny):
    session = opened("page=train")
    session.open(tiny(seed=0))
    Keeping(session).rename_current("mine")
    session.open(tiny(seed=1))
    for title in ("Stale", "Mine"):
        with pytest.raises(InputError, match="already the name"):
            Keeping(session).rename_current(title)


def test_a_fork_shows_how_its_parent_ended_and_outlives_it(opened, tiny_spec, tiny, until):
    run = tiny().branch(tiny_spec(), tiny().moment_after(3))
    run.end(Status.STOPPED, "Stopped.")
    parent = own_archive().add(run_entry(run.spec.text, run), run).key
    (session := opened(f"page=train&run={parent}&moment=4")).fork({"length": 1})
    link = session.link
    session.follow(f"page=train&run={parent}")
    session.use("finish")
    until(lambda: not any(map(session.visitor.store.job, session.visitor.store.kept)))
    session = opened(link)
    assert session.run.origin.returns == tiny().returns
    Keeping(session).delete([parent])
    for tab in (session, opened(link)):  # before a restart, and after one
        tab.follow(link)
        assert tab.run.origin.returns == tiny().returns
        tab.fork({"length": 1.2})
    assert ["after=" in key for key in opened().visitor.store.kept] == [True] * 3


@pytest.fixture
def kept_by_episodes(opened, tiny_spec):
    """A run that was saved after every phase, and its data file."""
    run = Run(tiny_spec())
    with command.keeping(entry := run_entry(run.spec.text, run), run) as keep_up, pytest.MonkeyPatch.context() as patch:
        patch.setattr(archive, "KEEP_EVERY", -1)
        for _ in train(run):
            keep_up()
    return run, entry, own_archive().folder / f"{entry.id}.data"


@pytest.mark.parametrize("harm", [zero, os.truncate])
def test_a_damaged_run_says_where_and_gives_what_is_whole(opened, kept_by_episodes, tmp_path, until, harm):
    run, entry, data = kept_by_episodes
    harm(data, data.stat().st_size // 2)
    session = opened(f"page=train&run={entry.key}")
    whole = len(session.run.acts)
    assert f"{data.name}. It can be read up to real episode {whole} of 6." in session.view().message
    with pytest.raises(InputError, match="saves the undamaged data"):
        locate(entry.id).load()
    with pytest.raises(InputError, match="Only the undamaged data"):
        command.save(entry.id, tmp_path / "part", False)
    assert load(tmp_path / "part").returns == run.returns[:whole] and 0 < whole < 6
    session.use("finish")
    until(lambda: session.run.finished)
    assert (session.run.returns, len(session.visitor.store.kept)) == (run.returns, 2)


@pytest.mark.parametrize("harm", [os.unlink, partial(os.truncate, length=0), partial(zero, start=0)])
def test_a_lost_entry_is_rebuilt_and_a_lost_data_file_is_reported(kept_by_episodes, harm):
    run, entry, data = kept_by_episodes
    harm(data.with_suffix(".json"))
    assert f"{entry.id}.json was lost or damaged" in own_archive().entries[entry.key].warning
    assert encode(locate(entry.id).load()) == encode(run)
    data.unlink()
    assert own_archive().is_cut_off(own_archive().entries[entry.key])


def test_half_a_chunk_left_by_a_crash_is_no_damage(opened, kept_by_episodes):
    run, entry, data = kept_by_episodes
    data.write_bytes(data.read_bytes() + data.read_bytes()[:99])
    assert encode(locate(entry.id).load()) == encode(run)


def test_a_store_of_version_2_opens_whole_and_damage_costs_only_the_results_that_it_hits(opened, tmp_path):
    shutil.unpack_archive(ROOT / "tests/data/store-2.zip", tmp_path)
    results = load_either(ROOT / "tests/data/comparison.json")
    assert opened("page=compare&group=yours").results == results
    (data,) = files(tmp_path, "data")
    zero(data, data.read_bytes().index(b'0 {"task"') - 8, 50)
    session = opened("page=compare&group=yours")
    assert session.results == results[1:] and f"lost 1 of its {len(results)} results" in session.view().message


@pytest.fixture
def old_store(opened, tmp_path):
    """Version 1's, with a run of 20 episodes in four files, and a fork that was made after its sixth."""
    shutil.unpack_archive(ROOT / "tests/data/store-1-pieces.zip", tmp_path)
    return sorted(tmp_path.glob("runs/*.piece"))


def test_pieces_are_migrated_whole_and_no_link_mistakes_them_for_todays_runs(opened, old_store, tmp_path):
    store = opened().visitor.store
    parent, fork = store.kept.values()
    assert (parent.title, len(store.find(parent.key).acts), store.warning(parent.key)) == ("(2) stale", 20, "")
    assert store.find(fork.key).origin.returns == store.find(parent.key).returns
    assert (store.at_hand(parent.name), (tmp_path / "runs").exists()) == (None, False)
    store.delete(parent.key)
    assert list(opened().visitor.store.kept) == [fork.key]


def test_zeroed_weights_in_a_file_of_version_1_are_found(opened, tmp_path):
    (file := tmp_path / "runs/0123456789ab.dreampole").parent.mkdir()
    file.write_bytes(data := (ROOT / "tests/data/version-2.dreampole").read_bytes())
    zero(file, data.index(safetensors.numpy.load(data)["12.model"].tobytes()), 300)
    with pytest.raises(InputError, match="can be read up to real episode 4"):
        locate(file.stem).load()


def test_an_emptied_piece_is_reported_and_its_files_are_left(old_store, tmp_path):
    old_store[0].write_bytes(b"")
    with pytest.raises(InputError, match="can be read up to real episode 5 of 20"):
        command.save(old_store[0].name[:12], tmp_path / "part", False)
    assert (len(load(tmp_path / "part").acts), len(list(tmp_path.glob("store-1-damaged/*.piece")))) == (5, 3)


@pytest.mark.parametrize("harm", [os.unlink, partial(zero, start=0), partial(zero, start=8192)])
def test_runs_are_recovered_without_the_list_of_version_1(old_store, tmp_path, harm):
    harm(tmp_path / "store.sqlite")
    for _ in range(2):
        entries = own_archive().entries.values()
        assert sorted(len(locate(entry.id).load().acts) for entry in entries) == [6, 20]
        assert all("store.sqlite was lost or damaged" in entry.warning for entry in entries)


def test_a_store_is_left_alone_while_an_earlier_release_trains_in_it(old_store):
    with FileLock(old_store[0].with_name(f"{old_store[0].name[:12]}.lock")):
        assert "that release is still training a run" in own_archive().notice
    assert [entry.record["real_episodes"] for entry in own_archive().entries.values()] == [20, 6]


def test_a_class_is_told_when_its_votes_and_posts_are_lost(tmp_path):
    Database(tmp_path).rows("SELECT 1")
    (tmp_path / "store.sqlite").unlink()
    with pytest.raises(InputError, match="votes and posts are missing"):
        Database(tmp_path).rows("SELECT 1")


def test_nobody_is_forgotten_while_presence_cannot_be_noted(opened, tiny, monkeypatch, tmp_path):
    opened(token="here", limits=classroom_limits()).open(tiny())
    now, room = time.time(), opened(limits=classroom_limits()).room
    monkeypatch.setattr(os, "utime", lambda *_: os.close(-1))
    for days in (29, 29.5, 31):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 24 * 3600)
        if days == 29:
            room.visitor("here", "tab")
        room.tidy(lambda _tab: False)
    assert len(files(tmp_path, "data")) == 1
