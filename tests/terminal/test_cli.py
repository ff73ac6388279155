import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest

from core.storage import load
from tests.tiers import sampled

QUICK = ["--set", "k=1", "--set", "d=2", "--set", "n=4", "--set", "max_episodes=5", "--set", "first_fit_updates=9"]


def test_train_and_compare_print_only_json_and_agree(dreampole, tmp_path):
    one = json.loads(
        dreampole("train", "--seed", 1, *QUICK, "--physics", "length=0.7", "--out", tmp_path / "a", "--json").stdout
    )
    assert (one["task"], one["recipe"], one["solved"], one["real_episodes"]) == ("cartpole", "paper", False, 5)
    assert (one["real_steps"], one["imagined_episodes"], one["agent_updates"]) == (sum(one["returns"]), 8, 13)
    assert load(tmp_path / "a").returns == one["returns"]
    arguments = [
        "--recipe",
        "a2c",
        "--recipe",
        "Paper",
        "--seeds",
        "0-1",
        *QUICK,
        "--physics",
        "length=0.7",
        "--jobs",
        2,
    ]
    many = json.loads(dreampole("compare", *arguments, "--json").stdout)
    assert [(row["recipe"], row["seed"]) for row in many] == [("a2c", 0), ("a2c", 1), ("paper", 0), ("paper", 1)]
    assert many[3]["returns"] == one["returns"]


@pytest.mark.parametrize("mode", ["same-actions", "one-step", "own-actions"])
def test_rollouts_real_episode_is_gymnasiums(dreampole, mode):
    found = json.loads(dreampole("rollout", "--episode", 45, "--seed", 7, "--mode", mode, "--json").stdout)
    env = gymnasium.make("CartPole-v1")
    assert env.reset(seed=7)[0] == pytest.approx(found["start"])
    for step in (step for step in found["steps"] if step["real"]):
        state, _, terminated, _, _ = env.step(step["action"])
        assert (state.tolist(), terminated) == (pytest.approx(step["real"], abs=1e-6), step["terminated"])
    assert np.abs(np.subtract(found["steps"][0]["imagined"], found["steps"][0]["real"])).max() < 0.1


def test_the_plain_table_pipes_in_any_locale(dreampole):
    lines = dreampole("rollout", env=os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}).stdout.splitlines()
    assert {len(line.split()) for line in lines} == {19}


def test_audit(dreampole):
    rounds = json.loads(dreampole("audit", "weak-model", "--json").stdout)
    assert [row["real_episode"] for row in rounds] == [10, 20, 30]
    assert rounds[0]["imagined_return"] > 2 * rounds[0]["true_return"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("train --recipe papr", "Did you mean 'paper'"),
        ("train --set discont=0.9", "Did you mean 'discount'"),
        ("train --physics lenght=1", "Did you mean 'length'"),
        ("train --out README.md", "already exists"),
        ("train --out no/such/folder/run", "Cannot write in"),
        ("train --task cartpole-pixels --recipe fast", "observes images"),
        (f"train --out {'x' * 300}", "name too long"),
        ("train --set k=1 --set K=2", "k is given twice"),
        ("train --set length=1 --physics length=2", "length is given twice"),
        ("train --task tests.unusual:FOUR_VALUES", "old Gym interface"),
        ("compare --recipe a2c --recipe paper --set n=200", "never trains"),
        ("compare --seeds 5-1", "Seeds look like"),
        ("rollout README.md", "not a Dreampole run"),
        ("rollout nothing.dreampole", "No such file"),
        ("rollout fsat", "Did you mean 'fast'"),
        ("rollout --episode 9999", "real episodes 0 to"),
        ("export --out picture.bmp", "Unknown kind of file"),
        ("tui", "dreampole rollout"),
    ],
)
def test_bad_input_exits_2_with_its_cause(dreampole, arguments, complaint):
    done = dreampole(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr
    assert "Traceback" not in done.stderr


def started(*arguments):
    return psutil.Popen(
        [sys.executable, "-m", "dreampole", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize("stop", sampled([signal.SIGINT, signal.SIGTERM, signal.SIGHUP], 3))
def test_an_interrupted_run_is_saved_and_printed(tmp_path, stop):
    endless = ["--task", "tests.unusual:LOUD", "--recipe", "a2c", "--set", "max_episodes=5000"]
    process = started("train", *endless, "--out", tmp_path / "run", "--json")
    for _ in range(500):
        process.stderr.readline()
    process.send_signal(stop)
    printed = json.loads(process.communicate()[0])
    run = load(tmp_path / "run")
    assert (process.returncode, run.ending, run.returns) == (128 + stop, "Stopped.", printed["returns"])
    assert run.returns


def test_a_failing_environment_still_leaves_its_run(dreampole, tmp_path):
    done = dreampole("train", "--task", "tests.unusual:BREAKS", "--out", tmp_path / "run", "--json")
    assert (done.returncode, "Traceback" in done.stderr, "In unusual.py, line" in done.stderr) == (2, False, True)
    assert load(tmp_path / "run").returns == json.loads(done.stdout)["returns"] != []


@pytest.mark.slow
def test_a_failed_save_keeps_the_result_and_a_copy_of_the_run(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (folder := tmp_path / "gone").mkdir()
    process = started(
        "train",
        "--task",
        "tests.unusual:LOUD",
        "--recipe",
        "a2c",
        "--set",
        "max_episodes=90",
        "--out",
        folder / "run",
        "--json",
    )
    process.stderr.readline()
    folder.rmdir()
    printed, remarks = process.communicate()
    (copy,) = tmp_path.glob("dreampole-*")
    assert (process.returncode, str(copy) in remarks, load(copy).returns) == (2, True, json.loads(printed)["returns"])


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_comparison_keeps_its_finished_runs_and_leaves_no_worker(stop):
    process = started(
        "compare",
        "--task",
        "tests.unusual:LOUD",
        "--recipe",
        "a2c",
        "--set",
        "max_episodes=2",
        "--seeds",
        "0-999",
        "--jobs",
        1,
        "--json",
    )
    for _ in range(3000):
        process.stderr.readline()
    workers = process.children()
    process.send_signal(stop)
    printed, remarks = process.communicate()
    finished = json.loads(printed)
    assert (process.returncode, f"Incomplete: {len(finished)} of 1,000" in remarks) == (128 + stop, True)
    assert (
        finished and workers and not [w for w in psutil.wait_procs(workers, 5)[1] if w.status() != psutil.STATUS_ZOMBIE]
    )


@pytest.mark.slow
def test_a_full_stdout_gets_a_message_and_the_run_is_still_saved(dreampole, tmp_path):
    with Path("/dev/full").open("w") as full:
        for arguments in (["train", *QUICK, "--out", tmp_path / "run"], ["rollout"], ["--help"]):
            done = dreampole(*arguments, stdout=full)
            assert (done.returncode, "No space left" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert load(tmp_path / "run").finished


def test_rollout_says_when_the_model_is_untrained(dreampole):
    assert "untrained" in dreampole("rollout", "a2c").stderr


@pytest.mark.slow
def test_an_environment_of_your_own(dreampole, tmp_path):
    task, run = "examples.lander:Lander-v0", tmp_path / "run"
    assert (
        json.loads(dreampole("train", "--task", task, *QUICK, "--out", run, "--json").stdout)["imagined_episodes"] == 8
    )
    unloaded = dreampole("rollout", run, "--json")
    assert "recorded" in unloaded.stderr
    assert len(json.loads(unloaded.stdout)["steps"]) == load(run).returns[-1]
    assert "never loads code" in dreampole("audit", run).stderr
    loaded = dreampole("audit", run, "--task", task, "--json")
    assert ("fresh reset" in loaded.stderr, len(json.loads(loaded.stdout))) == (True, 2)
    assert dreampole("export", run, "--task", task, "--out", tmp_path / "a.svg").returncode == 0


def test_a_task_with_a_picture_of_your_own_learns(dreampole, tmp_path):
    task, run = "examples.lander:LANDER", tmp_path / "run"
    trained = dreampole("train", "--task", task, "--recipe", "fast", "--set", "max_episodes=40", "--out", run, "--json")
    assert json.loads(trained.stdout)["solved"]
    dreampole("export", run, "--task", task, "--out", tmp_path / "a.gif")
    assert (tmp_path / "a.gif").read_bytes().startswith(b"GIF")


def test_help_version_and_completion(dreampole):
    assert "Example: dreampole train" in dreampole("train", "--help").stdout
    assert dreampole("--version").stdout.startswith("dreampole 0.")
    asking = {"_DREAMPOLE_COMPLETE": "complete_bash", "COMP_WORDS": "dreampole train --recipe f", "COMP_CWORD": "3"}
    assert dreampole(env=os.environ | asking).stdout.split() == ["fast"]
