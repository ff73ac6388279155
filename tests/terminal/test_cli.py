import json
import os
import signal
import subprocess
import sys
import time

import gymnasium
import numpy as np
import psutil
import pytest

from core.storage import load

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
    assert {len(line.split()) for line in lines} == {15}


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
        ("train --task Pendulum-v1", "Discrete"),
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


def test_ctrl_c_leaves_a_run_that_opens(tmp_path):
    endless = ["--recipe", "a2c", "--set", "stop_when_solved=no", "--set", "max_episodes=5000"]
    process = psutil.Popen(
        [sys.executable, "-m", "dreampole", "train", *endless, "--out", tmp_path / "run"], stderr=subprocess.PIPE
    )
    while process.cpu_times().user < 6:
        time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    run = load(tmp_path / "run")
    assert (run.ending, len(run.returns) > 0) == ("Stopped.", True)


def test_an_environment_of_your_own(dreampole, tmp_path):
    task, run = "examples.lander:Lander-v0", tmp_path / "run"
    assert (
        json.loads(dreampole("train", "--task", task, *QUICK, "--out", run, "--json").stdout)["imagined_episodes"] == 8
    )
    unloaded = dreampole("rollout", run, "--json")
    assert "recorded" in unloaded.stderr
    assert len(json.loads(unloaded.stdout)["steps"]) == load(run).returns[-1]
    assert "never loads code" in dreampole("audit", run).stderr
    assert "set the true state" in dreampole("audit", run, "--task", task).stderr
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
