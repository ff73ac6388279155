import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.lessons import EFFECTS, bundled_evidence
from core.errors import InputError
from core.storage import decode, encode
from visualizer import bundled
from visualizer.pages.lessons import evidence
from visualizer.pages.lessons.files import lesson_files, parse_lesson, read_lesson
from visualizer.player.payload import payload

FILES = lesson_files()
TEXT = FILES["2-compounding"].read_text(encoding="utf-8")


@pytest.mark.parametrize("name", FILES)
def test_the_bundled_run_shows_what_the_lesson_says(name):
    assert EFFECTS[name](bundled_evidence(name))


@pytest.mark.parametrize("name", FILES)
def test_a_lesson_asks_first_then_shows_only_its_own_controls(session_at, name):
    session, lesson = session_at(f"page=lessons&lesson={name}"), read_lesson(FILES[name])
    asked = session.view()
    assert (asked.plots or asked.meters) and not (asked.sentence or asked.toolbars or asked.lesson.verdict)
    session.use(f"answer{lesson.right}")
    view = session.view()
    assert view.lesson.verdict.startswith("**Right")
    assert view.plots
    assert not set("{[") & set(view.lesson.explanation + view.lesson.exercise)
    assert {control.id for control in view.toolbars[0] if control.kind != "hidden"} == {
        *lesson.controls,
        *["run"] * bool(lesson.runs),
    }
    assert {plot.name for plot in view.plots} <= set(lesson.show)
    assert not session.visitor.store.kept


@pytest.mark.parametrize("name", FILES)
def test_visitors_who_arrive_together_get_one_visitors_numbers(monkeypatch, name):
    lesson = read_lesson(FILES[name])
    alone, _ = evidence.prepared(lesson)
    unvisited = decode(encode(bundled.run(lesson.place.run)))  # Nothing about this copy is cached yet.
    monkeypatch.setattr(evidence, "supplied", lambda _: unvisited)
    with ThreadPoolExecutor(3) as visitors:
        assert [view.facts for view in visitors.map(evidence.bundled_view, [lesson.place] * 3)] == [alone] * 3


def test_a_question_shows_nothing_of_what_came_after(session_at):
    for name, last in (("5-imagination", 20.5), ("8-staleness", 16.5), ("2-compounding", 1)):
        (plot,) = session_at(f"page=lessons&lesson={name}").view().plots
        assert max(max(series.x, default=0) for series in plot.series if not series.name.startswith("if ")) == last


def test_the_try_steps_work_as_written(session_at, until):
    def revealed(name):
        return session_at(f"page=lessons&lesson={name}&answer=-1")

    def last(session, name):
        return next(np.asarray(s.y) for plot in session.view().plots for s in plot.series if s.name == name)

    session = revealed("1-supervised")
    session.use("fit")
    assert session.view().player.captions == ["update 0 of 20", "update 20 of 20"]

    session = revealed("2-compounding")
    later = last(session, "free-running")
    session.use("moment", 33)
    earlier = last(session, "free-running")
    assert (earlier[0] > 3 * later[0], earlier[-1] < later[-1]) == (True, True)

    errors = []
    for point in ([-15, -190], [5, 0]):
        (session := revealed("3-coverage")).use("launch", point)
        errors.append(last(session, "error")[1])
    assert errors[0] > 4 * errors[1]

    (session := revealed("4-balancing")).use("run", "unbalanced")
    assert session.view().meters[2].text == "0"

    (session := revealed("5-imagination")).use("schedule", 19)
    session.use("fork")
    session.fork({"n": 0})
    until(lambda: session.run.finished)
    assert np.mean(session.run.returns[20:30]) < np.mean(session.run.origin.returns[20:30]) / 2

    (session := revealed("6-exploitation")).use("worst")
    assert session.view().player.steps > 3 * session.view().player.marks[-1][0]

    (session := revealed("7-data-and-compute")).use("cost", "steps")
    assert session.view().sentence.startswith("“fast” solves in the fewest real steps")

    session = revealed("8-staleness")
    jumps = []
    for variable in ("3", "2"):
        session.use("variable", variable)
        jumps.append(last(session, "error")[14] / last(session, "error")[13])
    assert jumps[0] > 5 * jumps[1]


def test_own_lessons_take_their_place_by_number_and_hide_nothing(tmp_path):
    for name in ("10-b.md", "2-a.md", "0-first.md", "._x.md", "~$lock.md", "extra.MD", "2-compounding.md", "Extra.md"):
        (tmp_path / name).write_text(TEXT, encoding="utf-8")
    files = lesson_files(tmp_path)
    assert list(files)[:5] == ["0-first", "1-supervised", "2-a", "2-compounding", "2-compounding-too"]
    assert list(files)[-7:] == [
        "9-pace",
        "10-b",
        "10-doubt",
        "11-two-uncertainties",
        "12-planner",
        "extra",
        "extra-too",
    ]
    assert files["2-compounding"].parent == tmp_path


def test_renaming_an_open_lesson_is_survived(session_at, tmp_path):
    (path := tmp_path / "mine.md").write_text(TEXT, encoding="utf-8")
    session = session_at("page=lessons&lesson=mine&answer=0", lessons=tmp_path)
    path.rename(tmp_path / "other.md")
    assert ("renamed" in session.view().message, "lesson=mine" in session.link) == (True, True)
    session.use("lesson", "other")
    assert session.view().lesson.answers


@pytest.mark.parametrize(
    "link", ["http://localhost:8501/", "<http://localhost:8501>", "?page=compare&run=cartpole,fast,3&moment=900"]
)
def test_any_address_from_the_app_is_a_link(session_at, tmp_path, link):
    text = f"# Mine\nLink: {link}\n## Predict\nIs s_{{t+1}} $\\frac{{a}}{{b}}$ or `{{x}}`, for $5?\n"
    text += "- [x] **Yes**\n- [ ] $\\text{<b>}$\n## Explain\n## Try"
    (tmp_path / "mine.md").write_text(text, encoding="utf-8")
    session = session_at("page=lessons&lesson=mine", lessons=tmp_path)
    lesson = json.loads(payload(session.view()))["lesson"]
    assert all(part in lesson["question"] for part in ("<msub>", "<mfrac>", "<code>{x}</code>", "$5"))
    assert (lesson["answers"][0]["html"], "<b>" in lesson["answers"][1]["html"]) == ("<strong>Yes</strong>", False)
    session.use("lesson-next")
    assert session.view().plots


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
        ("Show: errors", "Show: erors", "Did you mean 'errors'"),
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
