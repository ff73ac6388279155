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
    assert (asked.plots or asked.meters or asked.player) and not (
        asked.sentence or asked.toolbars or asked.lesson.verdict
    )
    session.use(f"answer{lesson.right}")
    view = session.view()
    assert view.lesson.verdict.startswith("**Right")
    assert view.plots or view.player.has_grids
    assert not set("{[") & set(view.lesson.explanation + view.lesson.exercise)
    assert {control.id for control in view.toolbars[0] if control.kind != "hidden"} == {
        *lesson.controls,
        *["run"] * bool(lesson.runs),
    }
    assert {plot.name for plot in view.plots} <= set(lesson.show)
    assert not session.visitor.store.kept


@pytest.mark.slow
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


@pytest.fixture
def revealed(session_at):
    return lambda name: session_at(f"page=lessons&lesson={name}&answer=-1")


def series_in(session, name):
    drawn = (series for plot in session.view(whole=True).plots for series in plot.series if series.mark != "band")
    return next(series for series in drawn if series.name.startswith(name))


def test_try_0_the_agent_with_no_model_takes_far_longer(revealed):
    session, firsts = revealed("0-why"), []
    for run in ("fast", "a2c"):
        session.use("run", run)
        firsts.append(list(series_in(session, "each episode").y).index(200) + 1)
    assert firsts[1] > 3 * firsts[0]


def test_try_02_a_new_wall_is_not_in_the_model(revealed):
    (session := revealed("0.2-change")).use("run", "shortcut-plus")
    row, column = session.view().player.panels[0].grid.path[2]
    session.use("draw", [9 * row + column])
    assert (
        "In its model the agent reaches the goal in 10 steps. In reality it gets stuck"
        in session.view().player.sentences[0]
    )


def test_try_03_the_queue_spreads_from_the_goal(revealed):
    (session := revealed("0.3-sweeping")).use("run", "maze-sweeping")
    session.use("last-move")
    assert "imagines 5 moves, and 5 of them change" in session.view().player.sentences[-1]
    session.use("next")
    assert session.view().player.details[-1][-1].startswith("Queue of")


def test_try_1_a_later_fit_hardly_moves_the_imagined_path(revealed):
    session, moved = revealed("1-supervised"), []
    for _ in range(2):
        *imagined, _real, last = session.view().player.plots[-1].series
        moved.append(abs(last.y[-1] - imagined[0].y[-1]))
        session.use("fit")
    assert moved[1] < moved[0] / 10


def test_try_2_a_worse_first_step_ends_no_higher(revealed):
    later = series_in(session := revealed("2-compounding"), "open loop").y
    session.use("moment", 33)
    earlier = series_in(session, "open loop").y
    assert earlier[0] > 3 * later[0] and earlier[-1] < later[-1]


def test_try_3_the_brightest_corner_is_far_more_wrong_than_a_remembered_state(revealed):
    cells, remembered = revealed("3-coverage").view().plots[0].series[:2]
    corner, errors = max((0, 63, -64, -1), key=lambda cell: cells.values[cell]), []
    for point in ([cells.x[corner], cells.y[corner]], [np.median(remembered.x), np.median(remembered.y)]):
        (session := revealed("3-coverage")).use("launch", point)
        errors.append(series_in(session, "error").y[1])
    assert errors[0] > 4 * errors[1]


def test_try_4_the_unbalanced_model_expects_about_enough_and_catches_none(revealed):
    (session := revealed("4-balancing")).use("run", "unbalanced")
    happened, expected, caught = (float(meter.text) for meter in session.view().meters)
    assert (expected, caught) == (pytest.approx(happened, rel=0.3), 0)


def test_try_5_without_planning_there_is_no_jump(revealed, until):
    (session := revealed("5-imagination")).use("schedule", 19)
    session.use("fork")
    session.fork({"n": 0})
    until(lambda: session.run.finished)
    assert np.mean(session.run.returns[20:30]) < np.mean(session.run.origin.returns[20:30]) / 2


def test_try_6_the_worst_case_goes_on_long_after_the_real_ending(revealed):
    (session := revealed("6-exploitation")).use("worst")
    assert session.view().player.steps > 3 * session.view().player.marks[-1][0]


@pytest.mark.parametrize("cost", ["episodes", "steps"])
def test_try_7_the_fast_recipe_wins_on_data(revealed, cost):
    (session := revealed("7-data-and-compute")).use("cost", cost)
    assert f"“fast” solves in the fewest real {cost}" in session.view().sentence


def test_try_8_the_angle_hardly_notices_the_longer_pole(revealed):
    session, jumps = revealed("8-staleness"), []
    for variable in ("3", "2"):
        session.use("variable", variable)
        errors = dict(zip(series_in(session, "error").x, series_in(session, "error").y, strict=True))
        jumps.append(errors[17] / errors[16])
    assert jumps[0] > 5 * jumps[1]


def test_try_9_a_quicker_plain_agent_matches_the_slowed_one_with_a_model(revealed):
    plain = np.asarray(series_in(revealed("9-pace"), "A2C").y)
    assert plain[0] > bundled_evidence("9-pace")("slow_model") > plain[-1]


def test_try_10_the_models_are_overconfident_in_places_and_a_poorer_guide_at_first(revealed):
    disagreement, error = (p.series[0].values.clip(*p.cell_range) for p in revealed("10-doubt").view().plots)
    assert np.mean(error > 1.5 * disagreement) > 0.01
    late, early = (
        evidence.bundled_view(read_lesson(FILES["10-doubt"]).place.changed(at)) for at in ({}, {"moment": 4})
    )
    assert float(early.facts["correlation"]) < float(late.facts["correlation"])


def test_try_11_the_angle_has_almost_no_noise(revealed):
    in_velocity = series_in(session := revealed("11-two-uncertainties"), "predicted noise").y[-1]
    session.use("variable", "2")
    assert series_in(session, "predicted noise").y[-1] < 0.02 * in_velocity / 5  # a gust's turn in one step of 0.02 s


def test_try_12_a_longer_horizon_helps_and_so_does_the_critic(revealed):
    session, means = revealed("12-planner"), []
    for presses in ([], [("lookahead", "12")], [("lookahead", "4"), ("critic", None)]):
        for control, value in presses:
            session.use(control, value)
        means.append(np.mean(series_in(session, "planner: mean").y))
    assert min(means[1:]) > 1.2 * means[0]


def test_own_lessons_take_their_place_by_number_and_hide_nothing(tmp_path):
    for name in ("10-b.md", "2-a.md", "0-first.md", "._x.md", "~$lock.md", "extra.MD", "2-compounding.md", "Extra.md"):
        (tmp_path / name).write_text(TEXT, encoding="utf-8")
    files = lesson_files(tmp_path)
    assert [*list(files)[:3], *list(files)[5:8]] == [
        "0-first",
        "0-why",
        "0.1-planning",
        "1-supervised",
        "2-a",
        "2-compounding",
    ]
    assert list(files)[-12:-8] == ["9-pace", "10-b", "10-doubt", "11-two-uncertainties"]
    assert list(files)[-3:] == ["15-dream", "extra", "extra-too"]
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
        ("[[open loop]]", "[[freerunner]]", "Unknown term"),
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
    hostile = TEXT.replace("The error is", "<script>alert(1)</script> ![](http://example.invalid/a.png) It is")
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
