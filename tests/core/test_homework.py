import json
from importlib import import_module

import pytest

from core.homework import marking
from core.homework.exercises import EXERCISES
from core.parts.kinds import KINDS
from tests.answers import ALL, PLAIN, RIGHT, WRONG, edited


@pytest.fixture
def marked(tmp_path):
    def mark(exercise, *edits):
        (tmp_path / "parts.py").write_text(edited(exercise, *edits))
        return next(mark for mark in marking.marks(tmp_path) if mark.exercise == exercise)

    return mark


@pytest.mark.parametrize("exercise", EXERCISES)
def test_the_reference_answer_is_core_rl(exercise):
    _, module, name = KINDS[exercise]
    assert marking.mark(exercise, getattr(import_module(f"core.rl.{module}"), name)) == (exercise, True, "Right.")


@pytest.mark.parametrize("answer", [*((exercise,) for exercise in PLAIN), *RIGHT], ids=lambda answer: answer[0])
def test_a_right_answer_passes_however_it_is_written(marked, answer):
    assert marked(*answer).message == "Right."


@pytest.mark.parametrize("answer", WRONG, ids=lambda answer: f"{answer[0]}: {answer[-1]}")
def test_a_mistake_is_named(marked, answer, monkeypatch):
    if "still running" in answer[-1]:
        monkeypatch.setattr(marking, "MOST_SECONDS", 0.3)
    mark = marked(*answer[:-1])
    assert not mark.passed
    assert answer[-1] in mark.message


def test_handing_out_marking_and_handing_in(dreampole, tmp_path):
    folder = tmp_path / "week 9"
    assert "students can read" in dreampole("homework", folder).stderr
    assert all(f"`{exercise}`" in (folder / "README.md").read_text() for exercise in EXERCISES)
    assert {mark.message for mark in marking.marks(folder)} == {"Not written yet, so runs use Dreampole's stock part."}

    noisy = ALL.replace("    plans = draw()", "    print('hello')\n    plans = -draw()")
    (folder / "parts.py").write_bytes(noisy.replace("\n", "\r\n").encode("utf-8-sig"))
    done = dreampole("check", folder, "--json")
    marks = json.loads(done.stdout)
    assert (done.returncode, [mark["passed"] for mark in marks]) == (1, [True] * 5 + [False, True])
    assert set(marks[0]) == {"exercise", "passed", "message"}

    (folder / "parts.py").write_text(ALL)
    assert "may hold answers" in dreampole("homework", folder).stderr
    done = dreampole("check", cwd=folder)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "7 of 7 pass.")


def test_a_file_that_does_not_load_fails_everything_with_its_line(tmp_path):
    (tmp_path / "parts.py").write_text(ALL.replace("plans = draw()", "plans = draw("))
    marks = marking.marks(tmp_path)
    assert len(marks) == 7
    assert all(
        not mark.passed and "SyntaxError" in mark.message and ": plans = draw(" in mark.message for mark in marks
    )


def test_a_folder_from_before_the_seventh_exercise_still_passes(tmp_path):
    (tmp_path / "parts.py").write_text(ALL.partition("def planning_update")[0])
    assert [mark.passed for mark in marking.marks(tmp_path)] == [True] * 6
