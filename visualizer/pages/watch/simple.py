"""Watch as a newcomer first sees it: a caption that explains the picture, and only a few controls."""

from dataclasses import replace

from core.tasks.task import Task
from visualizer.views.actions import jump
from visualizer.views.controls import button, folded
from visualizer.views.view import Span, View

CONTROLS, PLOTS = ("moment", "seed"), ("error", "terminal")
FIRST_LESSON = "0-why"


def caption(task: Task) -> list[Span]:
    return [
        Span(f"{task.goal or 'An agent chooses an action at each step, and tries to earn reward.'} "),
        Span("Blue", "real"),
        Span(" is the real physics. "),
        Span("Orange", "imagined"),
        Span(
            " is a neural network's guess at that physics, called a world model. "
            "Both get the same actions. Watch how long the guess stays right."
        ),
    ]


def simplified(view: View, task: Task) -> View:
    assert view.player
    lesson = jump(page="lessons", lesson=FIRST_LESSON, answer=None)
    toolbar = [
        button("first-lesson", "Why learn a model? Start lesson 0", lesson, "l", weight="primary"),
        *folded(view.toolbars[0], CONTROLS),
        button("more", "More controls", jump(simple=False), "e", weight="quiet"),
    ]
    return replace(
        view,
        caption=caption(task),
        toolbars=[toolbar],
        player=replace(view.player, numbers=()),
        plots=[plot for plot in view.plots if plot.name in PLOTS],
    )
