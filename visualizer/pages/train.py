"""Train: what happens in each phase, and which network changes?"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from core.phases import Act, Plan
from core.results import running_mean
from core.run import Run
from visualizer.controls import button
from visualizer.diagram import diagram
from visualizer.pages.phases import phase_view
from visualizer.place import Place
from visualizer.plot import Plot, Series, extent
from visualizer.view import Action, Control, View
from visualizer.wording import counted


def learning_curve(run: Run, episode: int, original: Run | None) -> Plot:
    task, returns = run.task, run.returns.copy()
    episodes, window = np.arange(len(returns)) + 1, run.task.solve_window
    plans = list(run.moments(Plan).values())
    # A short rollout's return is not on the scale of a whole episode's, so only its round is marked.
    whole = [plan for plan in plans if run.spec.stage(plan.episode).settings.horizon in (0, task.time_limit)]
    goal = [] if task.solve_return is None else [task.solve_return]
    series = [
        Series("" if whole or not plans else "planning", "vertical", "imagined", [plan.episode for plan in plans]),
        Series("solve line" if goal else "", "horizontal", "agent", y=goal),
        Series("", "specks", "real", episodes, returns),
        Series(f"mean of {window}", "line", "real", episodes, running_mean(returns, window)),
        Series(
            "imagined return" if whole else "", "points", "imagined",
            [plan.episode for plan in whole], [plan.mean_return for plan in whole],
        ),
    ]  # fmt: skip
    others = original.returns.copy() if original else []
    if original:
        numbers = np.arange(len(others)) + 1
        series[2:2] = [
            Series("", "specks", "neutral", numbers, others),
            Series("without the fork", "line", "neutral", numbers, running_mean(others, window)),
            Series("fork", "vertical", "danger", [run.spec.stages[-1].after]),
        ]
    stride = 10 if max(len(returns), len(others)) < 30 else 20
    width = stride * math.ceil((max(len(returns), len(others)) + 1) / stride)  # grows in strides, not jitters
    y_range = extent([returns, others, goal, [0]])
    return Plot("Return", "real episode", "return", series, (0, width), y_range, cursor=episode, click="curve")


def toolbar(run: Run, moment: int, training: bool, autoplay: bool) -> list[Control]:
    last = len(run.phases) - 1
    at_the_end = run.finished and moment == last

    def jump(name: str, label: str, to: int | None, *keys: str) -> Control:
        return button(name, label, {"moment": to, "dream": None}, *keys, disabled=to is None)

    def following(kind: type[Act | Plan]) -> int | None:
        return next((at for at in range(moment + 1, last + 1) if isinstance(run.phases[at], kind)), None)

    def to_click(point: Any, _: int) -> Action:
        episode = min(max(round(point[0]), 0), len(run.acts))
        end = run.moment_after(episode)
        return {
            "moment": end if not episode or isinstance(run.phases[end], Plan) else run.moment_after(episode - 1) + 1
        }

    return [
        jump("previous", "Previous", moment - 1 if moment else None, "left", "pageup"),
        jump("next", "Next phase", moment + 1 if moment < last else None, "right", "pagedown"),
        jump("episode", "Next episode", following(Act), "e"),
        jump("round", "Next plan", following(Plan), "p"),
        button("autoplay", "Autoplay", {"command": "autoplay"}, "space", value=autoplay),
        button("finish", "Run until solved", {"moment": None, "command": "resume"}, "end", disabled=at_the_end),
        button("stop", "Stop", {"moment": moment, "command": "stop"}, "x", disabled=not (training or autoplay)),
        button(
            "fork", "Fork…", {"command": "fork"}, "f", disabled=not (run.phases[moment].episode and run.task.gym_id)
        ),
        button("watch", "Open on Watch", {"page": "watch", "moment": moment}, "w"),
        Control("first", "hidden", "First phase", lambda _value, _step: {"moment": 0}, ["home"]),
        Control("curve", "hidden", "Go to an episode", to_click),
    ]


def train(
    run: Run, moment: int, place: Place, original: Run | None = None, training: bool = False, autoplay: bool = False
) -> View:
    view, tally, episode = phase_view(run, moment, place), run.tallies[moment], run.phases[moment].episode
    counts = [
        ("Real", f"{counted(tally.real_episodes, 'episode')}, {counted(tally.real_steps, 'step')}"),
        ("Imagined", f"{counted(tally.imagined_episodes, 'episode')}, {counted(tally.imagined_steps, 'step')}"),
        ("Updates", f"{tally.agent_updates:,} agent, {tally.model_updates:,} model"),
    ]
    counts += [("Truth", f"{counted(tally.true_steps, 'step')} borrowed")] if run.spec.truths else []
    counts += [("Outcome", run.ending)] if run.ending else []
    return replace(
        view,
        toolbars=[[*toolbar(run, moment, training, autoplay), *(control for row in view.toolbars for control in row)]],
        diagram=diagram(run, moment),
        curve=learning_curve(run, episode, original),
        counts=counts,
        advance="next" if autoplay else "",
    )
