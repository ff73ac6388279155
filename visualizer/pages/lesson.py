"""Lessons: predict, see, read why, try."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from core.errors import InputError, pick
from visualizer import bundled
from visualizer.controls import button
from visualizer.lessons import Lesson, filled, read_lesson, terms_in
from visualizer.pages.compare import bundled_group, compare
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.place import Place
from visualizer.view import Action, Control, LessonText, Option, View


@lru_cache(maxsize=64)
def checked(lesson: Lesson) -> Mapping[str, str]:
    """The numbers of the lesson's own view, once all that it asks of that view is known to exist.

    Its text keeps these numbers however the learner then moves the controls.
    """
    place = lesson.place
    try:
        if place.page == "compare":
            view = compare(bundled_group(bundled.results(), place.group), place)
        else:
            run = bundled.run(place.run)
            moment = len(run.phases) - 1 if place.moment is None else place.moment
            if moment >= len(run.phases):
                raise InputError(f"The run {place.run} has no moment {moment}.")
            view = RUN_PAGES[place.page](run, moment, place)
        for control in lesson.controls:
            pick("control", control, view.controls)
        filled("\n".join([lesson.question, *lesson.answers, lesson.explanation, lesson.exercise]), view.facts)
    except InputError as error:
        raise InputError(f"{lesson.name}.md: {error}") from None
    return view.facts


def opening(files: Mapping[str, Path], name: str) -> Place:
    """Where a lesson begins. A broken one still has a place, at which its mistake is shown."""
    try:
        place = read_lesson(files[name]).place
    except InputError:
        place = Place()
    return place.changed({"page": "lessons", "lesson": name, "answer": None})


def revealing(files: Mapping[str, Path], name: str, answer: int) -> Action:
    """Only now does the lesson's run replace the learner's own."""
    return opening(files, name).model_dump(exclude={"present"}) | {"answer": answer}


def _titles(files: Mapping[str, Path]) -> list[Option]:
    options = []
    for number, (name, path) in enumerate(files.items(), 1):
        try:
            options.append(Option(name, f"{number}. {read_lesson(path).title}"))
        except InputError:
            options.append(Option(name, f"{number}. {path.name} (has a mistake)"))
    return options


def lesson_view(files: Mapping[str, Path], place: Place, show: Callable[[Place], View]) -> View:
    names, titles = list(files), _titles(files)
    index = names.index(place.lesson)

    def go(name: str) -> Action:
        return {"lesson": name, "answer": None}

    def neighbour(name: str, label: str, offset: int, keys: Sequence[str]) -> Control:
        exists = 0 <= index + offset < len(names)
        return button(name, label, go(names[index + offset]) if exists else {}, *keys, disabled=not exists)

    asking, reveal = place.answer is None, revealing(files, place.lesson, -1)
    moves = [
        Control("lesson", "menu", "Lesson", lambda name, _: go(name), value=place.lesson, options=titles),
        neighbour("lesson-previous", "Back", -1, ["pageup"])
        if asking
        else button("lesson-previous", "Back", go(place.lesson), "pageup"),
        button("lesson-next", "Reveal", reveal, "pagedown")
        if asking
        else neighbour("lesson-next", "Next lesson", 1, ["pagedown"]),
    ]
    try:
        lesson = read_lesson(files[place.lesson])
        facts = checked(lesson)
    except InputError as error:
        return View("blank", message=str(error), lesson=LessonText(titles[index].label, "", controls=moves))

    answers = [filled(answer, facts) for answer in lesson.answers]
    text = LessonText(titles[index].label, filled(lesson.question, facts), terms=terms_in(lesson.question))
    if asking:
        guesses = [
            button(f"answer{i}", answer, {**reveal, "answer": i}, str(i + 1)) for i, answer in enumerate(answers)
        ]
        return View("blank", lesson=replace(text, controls=[*guesses, *moves]))

    opener = {lesson.right: "Right", -1: "The answer"}.get(place.answer or 0, "Not quite. The answer")
    view = show(place.changed({"page": lesson.place.page}))
    rows = [[c for c in row if c.id in lesson.controls or c.kind == "hidden"] for row in view.toolbars]
    return replace(
        view,
        toolbars=[[replace(c, keys=[k for k in c.keys if not k.startswith("page")]) for row in rows for c in row]],
        lesson=replace(
            text,
            verdict=f"**{opener}:** {answers[lesson.right]}",
            explanation=filled(lesson.explanation, facts),
            exercise=filled(lesson.exercise, facts),
            terms=terms_in(f"{lesson.explanation}\n{lesson.exercise}"),
            controls=moves,
        ),
    )
