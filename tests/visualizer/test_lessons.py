from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.lessons import EFFECTS, bundled_evidence
from core.errors import InputError
from visualizer.lessons import lesson_files, parse_lesson, read_lesson
from visualizer.payload import payload

FILES = lesson_files()
TEXT = FILES["2-compounding"].read_text(encoding="utf-8")


@pytest.mark.parametrize("name", FILES)
def test_the_bundled_run_shows_what_the_lesson_says(name):
    assert EFFECTS[name](bundled_evidence(name))


@pytest.mark.parametrize("name", FILES)
def test_a_lesson_asks_first_then_shows_only_its_own_controls(session_at, name):
    session, lesson = session_at(f"page=lessons&lesson={name}"), read_lesson(FILES[name])
    assert not session.view().plots
    session.use(f"answer{lesson.right}")
    view = session.view()
    assert view.lesson.verdict.startswith("**Right")
    assert view.plots
    assert not set("{[") & set(view.lesson.explanation + view.lesson.exercise)
    assert {control.id for control in view.toolbars[0] if control.kind != "hidden"} == set(lesson.controls)
    assert not session.desk.runs


def test_a_wrong_answer_is_not_called_right(session_at):
    assert session_at("page=lessons&lesson=2-compounding&answer=0").view().lesson.verdict.startswith("**Not quite")


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "  \n").encode(),
        TEXT.replace(" ", "\xa0").encode(),
        TEXT.replace("## Predict", "##  PREDICT")
        .replace("Link: ", "link:http://localhost:8501/")
        .replace("[x]", "[X]")
        .encode(),
    ],
)
def test_a_lesson_as_people_save_it_reads_the_same(saved):
    assert parse_lesson("a", saved) == parse_lesson("a", TEXT.encode())


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("{growth}", "{growht}", "Did you mean 'growth'"),
        ("[[free-running]]", "[[freerunner]]", "Unknown term"),
        ("## Try", "## Tyr", "Unknown section"),
        ("[x]", "[ ]", "the right one"),
        ("run=paper", "run=papr", "Did you mean 'paper'"),
        ("view=horizon", "view=horizn", "view='horizn'"),
        ("Controls: moment", "Controls: momentum", "Unknown control"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_cause(session_at, tmp_path, old, new, complaint):
    (tmp_path / "Mine.md").write_text(TEXT.replace(old, new), encoding="utf-8")
    message = session_at("page=lessons&lesson=mine", lessons=tmp_path).view().message
    assert message.lower().startswith("mine.md")
    assert complaint in message


def test_a_lessons_markup_stays_text(session_at, tmp_path):
    hostile = TEXT.replace("It is", "<script>alert(1)</script> ![](http://example.invalid/a.png) It is")
    (tmp_path / "mine.md").write_text(hostile, encoding="utf-8")
    data = payload(session_at("page=lessons&lesson=mine&answer=0", lessons=tmp_path).view())
    assert b"&lt;script&gt;" in data
    assert b"<img" not in data


@given(st.integers(0, len(TEXT)), st.integers(0, 60), st.binary(max_size=6))
def test_any_damaged_lesson_is_read_or_refused(start, length, junk):
    data = TEXT.encode()
    with suppress(InputError):
        lesson = parse_lesson("a", data[:start] + junk + data[start + length :])
        assert lesson.answers[lesson.right]
