import csv

import pytest

from core.errors import InputError
from core.experiments.results import Result
from core.storage import save
from visualizer import bundled
from visualizer.classroom.classroom import teachers_secret
from visualizer.export.tables import votes_csv
from visualizer.pages.lessons.files import lesson_files
from visualizer.pages.lessons.page import poll_of
from visualizer.state.room import Room
from visualizer.state.session import Session
from visualizer.store.database import Database
from visualizer.web.launch import Hosting, streamlit_options
from visualizer.workers.limits import classroom_limits
from visualizer.workers.pool import WorkerPool

QUESTION = "page=lessons&lesson=2-compounding"


@pytest.fixture
def enter(tmp_path):
    rooms = []

    def join(token, link="", restart=False):
        if restart or not rooms:
            rooms.append(Room(WorkerPool(classroom_limits()), tmp_path, address="http://example.edu/"))
        tab = f"{token} {link}"
        session = Session(rooms[-1], rooms[-1].visitor(token, tab), link, tab=tab)
        if token == "teacher":
            session.admit(teachers_secret(Database(tmp_path)))
        session.catch_up()
        return session

    yield join
    for room in rooms:
        room.close()


def press(session, control, value=None):
    session.use(control, value)
    return seen(session)


def seen(session):
    session.catch_up()
    return session.view()


def test_each_votes_once_and_sees_the_answer_only_at_the_reveal_even_across_a_restart(enter):
    enter("teacher", QUESTION)
    for token, answers in {"a": "01", "b": "1", "c": "1"}.items():
        for answer in answers:
            lesson = press(enter(token), f"answer{answer}").lesson
            assert (lesson.verdict, lesson.tally[:20]) == ("", "Your vote is counted")
    first = enter("a", restart=True)
    assert [answer.value for answer in press(first, "lesson-next").lesson.answers][:2] == [True, False]
    teacher = enter("teacher", QUESTION)
    assert (seen(teacher).lesson.tally, seen(teacher).lesson.votes) == ("3 votes", ())

    shown = press(teacher, "lesson-next").lesson.votes
    assert [meter.text for meter in shown][:2] == ["1", "2"]
    assert (seen(first).lesson.votes, first.place.answer) == (shown, 0)
    press(enter("late", QUESTION), "answer0")
    assert seen(teacher).lesson.votes == shown
    press(teacher, "lesson-previous")
    assert press(teacher, "ask-again").lesson.tally == "0 votes"
    assert seen(first).lesson.tally.startswith("Choose one")


def test_a_dropped_vote_is_not_judged(enter):
    right = f"answer{poll_of(lesson_files(), '2-compounding').right}"
    early = enter("early", QUESTION)
    assert press(early, right).lesson.verdict.startswith("**Right")
    teacher, follower, explorer = enter("teacher", QUESTION), enter("a"), enter("b", QUESTION)
    press(follower, right), press(explorer, right)
    assert seen(teacher).lesson.tally == "3 votes"
    press(teacher, "ask-again")
    assert seen(early).lesson.tally.startswith("Choose one")
    press(early, "answer1" if right == "answer0" else "answer0")
    press(teacher, "lesson-next")
    shown = [seen(student).lesson for student in (follower, explorer, early)]
    assert [(lesson.verdict[2:11], lesson.verdict_role) for lesson in shown] == [
        ("The answe", "neutral"),
        ("The answe", "neutral"),
        ("Not quite", "danger"),
    ]


def test_the_votes_file_words_each_answer_as_the_slide_does(enter):
    name = next(name for name, path in lesson_files().items() if "Several times {endings}" in path.read_text())
    teacher, poll = enter("teacher", f"page=lessons&lesson={name}"), poll_of(lesson_files(), name)
    press(enter("a"), "answer0")
    rows = votes_csv({name: (poll, teacher.room.classroom.votes(poll.question))}).decode().splitlines()[1:]
    meters = press(teacher, "lesson-next").lesson.votes
    assert [row[1::2] for row in csv.reader(rows)] == [[meter.label.removeprefix("✓ "), meter.text] for meter in meters]


def test_a_student_follows_leaves_and_comes_back_and_nothing_is_trained_for_them(enter, tiny, until):
    teacher, student = enter("teacher"), enter("student")
    teacher.start(tiny().spec)
    until(lambda: teacher.run.finished)
    assert (seen(teacher).layout, seen(student).layout) == ("train", "train")
    press(teacher, "page", "watch")
    teacher.lead(step=4, playing=False)
    assert seen(student).player.sentences == teacher.view().player.sentences
    assert (student.run, student.place.step, student.resume_playing, student.link) == (
        teacher.run,
        4,
        False,
        "following=1",
    )
    press(student, "mode", "one-step")
    press(teacher, "page", "inspect")
    assert (seen(student).layout, student.place.following) == ("watch", False)
    assert press(student, "follow").layout == "inspect"
    assert not student.visitor.store.kept
    student.start(tiny().spec)
    assert student.run is not teacher.run and student.seat.to_post(student.place)


def test_a_second_tab_of_the_teachers_leads_only_while_it_is_used_and_open(enter):
    teacher, follower, explorer = enter("teacher", QUESTION), enter("a"), enter("b", QUESTION)
    second = enter("teacher")
    assert seen(follower).lesson and press(explorer, "answer1").lesson.tally.startswith("Your vote is counted")
    press(second, "page", "inspect")
    seen(teacher)
    assert seen(follower).layout == "inspect"
    teacher.room.tidy(lambda tab: tab != second.tab)
    assert seen(follower).lesson
    press(teacher, "lesson-next")
    assert (seen(explorer).lesson.votes[1].text, explorer.place.answer) == ("1", 1)


def test_a_student_posts_only_what_they_trained_and_is_told_which(enter, tiny_spec, until):
    theirs = tiny_spec(seed=1).text
    student = enter("student", f"page=compare&group=class&run={theirs}")
    assert not student.visitor.store.kept
    student.follow(f"page=train&run={theirs}")
    until(lambda: student.run.finished)
    press(student, "page", "compare")
    assert "Train a run of your own first" in press(student, "post").message

    student.start(tiny_spec(seed=2))
    until(lambda: student.run.finished)
    student.follow(f"page=compare&run={theirs}")
    assert "seed 2" in seen(student).controls["post"].label
    assert press(student, "post").notice.startswith("Posted “paper on cartpole, seed 2")
    assert press(student, "post").notice.startswith("Posted") and not student.message
    (twin := enter("twin")).start(tiny_spec(seed=2))
    until(lambda: twin.run.finished)
    press(twin, "page", "compare")
    assert "already on the chart" in press(twin, "post").message
    assert [result.seed for result in enter("other", "page=compare&group=class", restart=True).results] == [2]


def test_odd_posts_spoil_nothing(enter, monkeypatch):
    session = enter("student", "page=compare&group=class")
    usual = [*bundled.results_of("a2c")[:6], *bundled.results_of("fast")[:6]]
    odd = [usual[0].model_copy(update={"method": f"a2c k={k}", "changes": [f"k={k}"]}) for k in range(9)]
    run = bundled.run("pendulum")
    for number, result in enumerate([*odd, Result.of(run), *usual]):
        monkeypatch.setattr(Result, "of", lambda _run, result=result: result)
        session.room.classroom.chart.post(str(number), run)
    view = seen(session)
    assert view.sentence.startswith("“fast” solves in the fewest")
    assert view.plots[0].ranges[1][0] > -20
    assert view.caveats[-1] == "Not shown: 3 posts of 3 rarer methods."
    assert press(session, "board", "pendulum").plots[0].ranges[1][0] < -500


def test_only_the_teacher_has_the_teachers_controls(enter, tmp_path):
    student, teacher = (enter(token, "page=compare&group=class") for token in ("student", "teacher"))
    assert {"class", "export"} <= set(seen(teacher).controls)
    student.admit("0" * 32)
    student.use("class")
    assert not ({"class", "export"} & set(seen(student).controls) or student.dialog or student.seat.teaching)
    teachers_secret(Database(tmp_path), renew=True)
    room = enter("other", restart=True).room
    assert not Session(room, room.visitor("teacher", "tab")).seat.teaching


def test_a_lesson_may_use_a_run_file_beside_it_and_a_link_no_other(session_at, tiny, tmp_path):
    text = "# Mine\nLink: ?page=train&run=file-1a2b&moment=5\nFile: my RUN\n## Predict\n- [x] {transitions}\n- [ ] no\n"
    (tmp_path / "0-mine.md").write_text(f"{text}## Explain\n## Try")
    assert "Unknown run file" in session_at("page=lessons&lesson=0-mine", lessons=tmp_path).view().message
    save(tiny(seed=1), tmp_path / "handed-in.dreampole")
    for seed in (2, 3):
        save(run := tiny(seed=seed), tmp_path / "My run.dreampole", overwrite=True)
        session = session_at("page=lessons&lesson=0-mine", lessons=tmp_path)
        assert session.view().lesson.answers[0].label == str(run.tallies[5].real_steps)
        session.use("answer0")
        session.use("page", "watch")
        assert session_at(session.link, lessons=tmp_path).run.returns == run.returns
    for name in ("handed-in.dreampole", "lesson-handed-in"):
        assert "ignored" in session_at(f"run={name}", lessons=tmp_path).message


@pytest.mark.parametrize(
    ("typed", "classroom", "flags", "address"),
    [
        ((None, None, None), False, ["address=127.0.0.1"], "http://127.0.0.1:{}/"),
        ((" LocalHost ", None, "/a/b/"), True, ["address=localhost", "baseUrlPath=a/b"], "http://localhost:{}/a/b/"),
        ((None, " HTTPS://Example.EDU:443/pole ", None), True,
         ["address=127.0.0.1", "baseUrlPath=pole", "allowedHosts=example.edu"], "https://example.edu/pole/"),
        ((None, "example.edu:81", "pole"), False, ["baseUrlPath=pole"], "http://example.edu:81/pole/"),
    ],
)  # fmt: skip
def test_addresses_as_people_type_them(typed, classroom, flags, address):
    found, (shared,) = streamlit_options(Hosting(typed[0], None, *typed[1:]), classroom)
    assert {f"--server.{flag}" for flag in flags} <= set(found) and "--server.allowedHosts=*" not in found
    assert shared == address.format(found[1].partition("=")[2])


@pytest.mark.parametrize(
    "url", ["ftp://a", "http://", "a b", "http://a:port", "http://a/?x=1", "http://u@a", "a/../b", "*"]
)
def test_an_impossible_public_address_is_refused(url):
    with pytest.raises(InputError):
        streamlit_options(Hosting(None, None, url, None), False)
