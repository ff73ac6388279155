"""Compare's Class tab: what everyone has posted, one task at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from core.experiments.methods import FEWEST_SEEDS, by_method
from core.experiments.results import Result
from visualizer.pages.compare.page import compare
from visualizer.views.controls import choice
from visualizer.views.place import Place
from visualizer.views.table import verdict
from visualizer.views.theme import CATEGORIES
from visualizer.views.view import View
from visualizer.views.wording import counted


def on_board(posts: Sequence[Result], place: Place) -> list[Result]:
    """Those of the task that a place names, or else of the commonest."""
    tasks = Counter(result.task for result in posts)
    task = place.board if place.board in tasks else max(tasks, key=tasks.__getitem__, default="")
    return [result for result in posts if result.task == task]


def class_chart(posts: Sequence[Result], place: Place) -> View:
    methods = sorted(by_method(on_board(posts, place)), key=lambda method: -len(method.runs))
    shown, others = methods[: len(CATEGORIES)], methods[len(CATEGORIES) :]
    view = compare([result for method in shown for result in method.runs], place, classroom=True)
    if not methods:
        return view
    tasks = {task: f"{task} ({count})" for task, count in Counter(result.task for result in posts).items()}
    board = choice("board", "Task", methods[0].runs[0].task, tasks, "t", kind="menu")
    judged, caveats = [method for method in shown if len(method.runs) >= FEWEST_SEEDS], list(view.caveats)
    if 0 < len(judged) < len(shown):
        caveats.append(f"Methods with fewer than {FEWEST_SEEDS} seeds are shown, but not judged.")
    if others:
        posts_left_out = counted(sum(len(method.runs) for method in others), "post")
        caveats.append(f"Not shown: {posts_left_out} of {counted(len(others), 'rarer method')}.")
    sentence = verdict(judged or shown, place.cost)
    return replace(view, toolbars=[*view.toolbars, [board]], sentence=sentence, caveats=caveats)
