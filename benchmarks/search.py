"""Recipe `mcts` on CartPole: how soon it balances, and how long a decision and the first tree on screen take."""

import statistics
import time

from joblib import Parallel, delayed

from core.algorithms.recorded import agent_at, model_at
from core.algorithms.speed import one_thread
from core.run import Run
from core.spec import Spec
from core.training import train
from tools.browser import chromium, serving, visit
from visualizer import bundled

SEEDS, MOST_EPISODES = range(20), 25


def episodes_to_balance(seed: int) -> float:
    """Until three in a row last the full 200 steps."""
    run = Run(Spec.of("mcts", seed, settings={"max_episodes": MOST_EPISODES}))
    return next((len(run.lengths) for _ in train(run) if run.lengths[-3:] == [200] * 3), float("inf"))


def decision() -> float:
    run, moment, times = bundled.run("mcts"), -1, []
    search = model_at(run, moment).tree_search(run.stage_at(moment).settings, agent_at(run, moment))
    for t, states in enumerate(run.acts[-1].real.states):
        with one_thread():
            began = time.perf_counter()
            search.grow(states, 0, t)
            times.append(time.perf_counter() - began)
    return statistics.median(times)


def first_tree() -> float:
    """From the key that chooses the tree search, on a checkpoint that has not been searched before."""
    times = []
    with serving() as served, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        for moment in range(3, 18, 2):
            visit(page, f"{served.url}?run=doubt&moment={moment}&planner=1&lookahead=2").wait_for_timeout(4000)
            began = time.perf_counter()
            page.keyboard.press("y")
            page.get_by_text("Thick: many visits").wait_for()
            times.append(time.perf_counter() - began)
    return statistics.median(times)


def main() -> None:
    print(f"A decision of 48 simulations: {1000 * decision():.1f} ms (target 10)")
    print(f"The first tree on screen: {1000 * first_tree():.0f} ms (target 300)", flush=True)
    found = Parallel(2)(delayed(episodes_to_balance)(seed) for seed in SEEDS)
    print(f"Three full episodes in a row: by episode {statistics.median(found)} (target 12), of {sorted(found)}")


if __name__ == "__main__":
    main()
