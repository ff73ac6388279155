"""Train the bundled runs again: all of them, or those named."""

import json
import sys
from itertools import product

from core.algorithms.recorded_tables import has_tables
from core.analysis.checkpoint import Checkpoint
from core.analysis.pairing import pair
from core.run import Run
from core.spec import Spec
from core.storage import SUFFIX, load, save
from core.training import trained
from visualizer.bundled import INDEX_FILE, RUNS_FOLDER

BRIEF = "cartpole,paper,0,k=15,max_episodes=17,first_fit_updates=60"
GUSTY = (
    "k=1,d=2,max_episodes=24,rest=false,model_width=24,model_rate=0.003,batch_size=256,first_fit_updates=300,"
    "fit_updates=80,terminal_share=0.03,robust_beyond=0,ensemble=5,gaussian=true,wind=3"
)
STALE = "cartpole,fast,0,k=1,d=2,max_episodes=24,rest=false,after=16,length=1"
WEAK = "cartpole,paper,0,k=9,d=10,n=50,max_episodes=31,first_fit_updates=60,fit_updates=0,balance=false,target=state"
# By topic, and then by name: the title, and what to train.
TOPICS = {
    "Dyna-Q, with tables": {
        "maze": ("Maze: planning 50 moves for each real one", "maze,dyna-q,0"),
        "maze-q": ("Maze: Q-learning, with no planning", "maze,dyna-q,0,n=0"),
        "maze-random": ("Maze: planning at random", "maze,dyna-q,0,n=5,step_size=1"),
        "maze-sweeping": ("Maze: prioritised sweeping", "maze,dyna-q,0,n=5,step_size=1,sweeping=true"),
        "shortcut": ("Maze: Dyna-Q misses a shortcut", "shortcut-maze,dyna-q,0"),
        "shortcut-plus": ("Maze: Dyna-Q+ finds a shortcut", "shortcut-maze,dyna-q,0,kappa=0.001"),
        "lake": ("FrozenLake, which is slippery", "FrozenLake-v1,dyna-q,0"),
        "cliff": ("CliffWalking", "CliffWalking-v1,dyna-q,0"),
    },
    "With and without a model": {
        # Seeds 41 and 2 solve in about their recipes' medians.
        "paper-slow": ("CartPole: learning with a world model", "cartpole,paper-slow,41"),
        "paper": ("CartPole: a quicker agent, with a model", "cartpole,paper,0"),
        "fast": ("CartPole: imagining after every failure", "cartpole,fast,2"),
        "early": ("CartPole: planning early", "cartpole,paper,0,k=19,n=100,max_episodes=41"),
        "a2c": ("CartPole: learning with no model", "cartpole,a2c,0"),
    },
    "When the model is wrong": {
        "balanced": ("CartPole: brief fit, balanced", BRIEF),
        "unbalanced": ("CartPole: brief fit, unbalanced", f"{BRIEF},balance=false"),
        "weak-model": ("CartPole: a weak model", WEAK),
        "stale": ("CartPole: the pole grows", STALE),
    },
    "Uncertainty": {
        "doubt": ("CartPole: five models", "cartpole,fast,0,ensemble=5,max_episodes=8"),
        "windy": ("CartPole: gusts of wind", f"cartpole,fast,0,{GUSTY}"),
    },
    "Decision-time planning": {
        "mpc": ("CartPole: planning at each step", "cartpole,mpc,0,max_episodes=10"),
        "mpc-pendulum": ("Pendulum: planning at each step", "Pendulum-v1,mpc,0"),
        "mcts": ("CartPole: searching a tree", "cartpole,mcts,0,max_episodes=8"),
    },
    "Off-policy learning": {
        "mbpo": (
            "CartPole: short rollouts from real states",
            "cartpole,mbpo,0,model_width=32,agent_width=32,max_episodes=14",
        ),
    },
    "From pixels": {
        "pixels": ("CartPole: dreaming from pixels", "cartpole-pixels,latent,0"),
        "pixels-one-frame": (
            "CartPole: pixels, with no memory",
            "cartpole-pixels,latent,0,memory=false,max_episodes=12",
        ),
        "pixels-pendulum": ("Pendulum: dreaming from pixels", "pendulum-pixels,latent,4"),
    },
    "Other tasks": {
        "cartpole-500": ("CartPole for 500 steps", "cartpole-500,fast,0,max_episodes=10"),
        "pendulum": ("Pendulum (5 torque levels)", "pendulum,fast,0"),
        "acrobot": ("Acrobot", "acrobot,fast,0,max_episodes=12"),
        "mountaincar": ("MountainCar", "mountaincar,fast,0"),
    },
}
RUNS = {name: (topic, *run) for topic, runs in TOPICS.items() for name, run in runs.items()}


def opening(run: Run) -> str:
    """The moment and start at which the model tracks reality for longest, then parts from it in plain sight."""
    if has_tables(run):  # its values have spread, and there is still something to learn
        return f"moment={min(run.solved_at or len(run.acts), len(run.acts))}"
    if run.task.channels:  # the agent has just learned the task, and does it in both worlds
        return f"moment={run.moment_after(run.returns.index(max(run.returns)) + 1)}&mode=own-actions"
    if run.spec.recipe in ("mpc", "mcts", "mbpo"):  # the model that played the best episode
        return f"moment={run.moment_after(max(run.returns.index(max(run.returns)), 1))}"
    variable, best, link = run.task.variables[run.task.featured], 0.0, ""
    fits = list(run.moments("fit").values())
    for fit, seed in product(fits[:8], range(40)):
        moment = run.moment_after(fit.episode)
        both = pair(Checkpoint.at(run, moment), "same-actions", seed)
        gap = abs(both.errors[:, run.task.featured]).max() / min(
            variable.tolerance, (variable.high - variable.low) / 20
        )
        score = min(both.parts_at or 0, 30) * min(gap, 10) * (len(both.errors) / (both.steps + 1)) ** 2
        if score > best:
            best, link = score, f"moment={moment}&seed={seed}"
    return link


def main(names: list[str]) -> None:
    index, earlier = {}, json.loads(INDEX_FILE.read_bytes())
    for name, (topic, title, text) in RUNS.items():
        path = RUNS_FOLDER / f"{name}{SUFFIX}"
        if name in names or not names:
            save(trained(Run(Spec.parse(text))), path, overwrite=True)
        elif name in earlier:
            index[name] = earlier[name] | {"title": title, "topic": topic}
            continue
        elif not path.exists():
            continue
        run = load(path)
        index[name] = {"title": title, "topic": topic, "status": "solved" if run.solved_at else ""}
        index[name] |= {"spec": run.spec.text, "opening": opening(run)}
        print(f"{name:13}{path.stat().st_size / 1e6:5.2f} MB  {run.ending}  {index[name]['opening']}", flush=True)
    INDEX_FILE.write_text(json.dumps(index, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
