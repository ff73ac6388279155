"""Lessons: predict, see, read why, try."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from core.errors import InputError, quoted
from visualizer.pages.lessons.contents import contents, entries, numbered
from visualizer.pages.lessons.evidence import evidence, prepared
from visualizer.pages.lessons.files import Lesson, filled, read_lesson, terms_in
from visualizer.pages.lessons.runs import supplied_title
from visualizer.views.actions import Action, Command, go
from visualizer.views.controls import BACKWARD, FORWARD, button, choice
from visualizer.views.place import OWN_COMPARISON, Place
from visualizer.views.theme import Role
from visualizer.views.view import Control, LessonText, Option, Poll, View


def opening(files: Mapping[str, Path], name: str) -> Place:
    """Where a lesson begins. A broken one still has a place, at which its mistake is shown."""
    try:
        place = read_lesson(files[name]).place if name in files else Place()
    except InputError:
        place = Place()
    return place.changed({"page": "lessons", "lesson": name, "answer": None})


def poll_of(files: Mapping[str, Path], name: str) -> Poll | None:
    """None if the lesson is missing or has a mistake."""
    try:
        return _poll(read_lesson(files[name]))
    except KeyError, InputError:
        return None


def _poll(lesson: Lesson) -> Poll:
    return Poll(lesson.poll, [filled(answer, prepared(lesson)[0]) for answer in lesson.answers], lesson.right)


def revealing(files: Mapping[str, Path], name: str, answer: int) -> Action:
    """Shows the answer. The lesson's run replaces the learner's own only at this point."""
    kept = {"present", "join", "simple", *OWN_COMPARISON}
    return Action(opening(files, name).model_dump(exclude=kept) | {"answer": answer})


def _moves(files: Mapping[str, Path], titles: Sequence[Option], place: Place, arrows: bool) -> list[Control]:
    names = list(files)
    index = names.index(place.lesson) if place.lesson in files else -1
    forward, backward = ((*FORWARD, "space"), BACKWARD) if arrows else (FORWARD[:1], BACKWARD[:1])

    options = [Option("", "Contents"), *(Option(each.value, each.label, group=each.group) for each in titles)]
    menu = Control("lesson", "menu", "Lesson", lambda to, _: go(lesson=to, answer=None), (), "", place.lesson, options)
    if place.answer is None and index >= 0:
        # On a projector, Back steps through the same slides that the clicker went forward through.
        earlier = names[index - 1] if index else ""
        before = revealing(files, earlier, -1) if place.present and earlier else go(lesson=earlier, answer=None)
        back = button("lesson-previous", "Back", before, *backward)
        onward = button("lesson-next", "Reveal", revealing(files, place.lesson, -1), *forward)
    else:
        back = button("lesson-previous", "Back", go(answer=None), *backward)
        later = names[index + 1] if index + 1 < len(names) else ""
        onward = button("lesson-next", "Next lesson" if later else "Contents", go(lesson=later, answer=None), *forward)
    return [menu, back, replace(onward, weight="primary")]


def lesson_view(files: Mapping[str, Path], place: Place, show: Callable[[Place], View]) -> View:
    if not place.lesson:
        return contents(files)
    titles = entries(files)
    title = next((option.label for option in titles if option.value == place.lesson), "")
    moves = _moves(files, titles, place, arrows=True)
    try:
        if place.lesson not in files:
            name = quoted(place.lesson)
            raise InputError(f"The lesson {name} has been renamed or removed. Choose one from the menu.")
        lesson = read_lesson(files[place.lesson])
        facts, situation = prepared(lesson)
    except InputError as error:
        return View("blank", message=str(error), lesson=LessonText(title, "", moves=moves))

    title, poll = numbered(files[place.lesson], lesson.title), _poll(lesson)
    text = LessonText(title, filled(lesson.question, facts), terms=terms_in(lesson.question), poll=poll, moves=moves)
    if place.answer is None:
        guesses = [
            button(f"answer{i}", answer, replace(revealing(files, place.lesson, i), command=Command.VOTE), str(i + 1))
            for i, answer in enumerate(poll.answers)
        ]
        return replace(situation, lesson=replace(text, answers=guesses))

    view = evidence(show(place.changed({"page": lesson.place.page, "simple": False})), lesson.show)
    if view.player and not place.present:  # the player takes the arrows and Space, except from a presenter's clicker
        moves = _moves(files, titles, place, arrows=False)
    has_grids = bool(view.player and view.player.has_grids)
    taken = {key for move in moves for key in move.keys}
    controls = [
        replace(control, keys=[key for key in control.keys if key not in taken], weight="usual")
        for row in view.toolbars
        for control in row
        if control.id in lesson.controls or control.kind == "hidden"
    ]
    runs = {name: supplied_title(name).removeprefix("CartPole: ").removeprefix("Maze: ") for name in lesson.runs}
    runs = {name: title[:1].upper() + title[1:] for name, title in runs.items()}
    if runs:
        fresh = {"moment": lesson.place.moment, "move": lesson.place.move} if has_grids else {}
        controls.insert(0, choice("run", "Run", place.run, runs, "r", also=fresh))
    verdicts: dict[int, tuple[str, Role]] = {lesson.right: ("Right", "agent"), -1: ("The answer is", "neutral")}
    opener, role = verdicts.get(place.answer, ("Not quite. The answer is", "danger"))
    text = replace(
        text,
        verdict=f"**{opener}:** {poll.answers[lesson.right]}",
        verdict_role=role,
        explanation=filled(lesson.explanation, facts),
        exercise=filled(lesson.exercise, facts),
        terms=terms_in(f"{lesson.explanation}\n{lesson.exercise}"),
        moves=moves,
    )
    return replace(view, toolbars=[controls], lesson=text)
