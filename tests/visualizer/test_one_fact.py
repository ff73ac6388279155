"""The picture, the sentence, the marks, the charts and the exports all give the same numbers."""

import csv
import io
import re
from decimal import Decimal
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analysis.pairing import Mode
from core.analysis.trust_map import MOST_STEPS
from visualizer import bundled
from visualizer.export import Figure, export
from visualizer.export.documents import charts
from visualizer.player.charts import datasets
from visualizer.views.plot import Plot, Series
from visualizer.views.view import View
from visualizer.views.wording import number


def rows_of(session):
    return list(csv.DictReader(io.StringIO(export(Figure.of(session), "csv").decode("utf-8-sig"))))


def found(pattern, text):
    match = re.search(pattern, text)
    return match and int(match[1])


@settings(max_examples=120)
@given(
    st.sampled_from(
        [
            name
            for name, e in bundled.index().items()
            if not re.search("mpc|mcts|mbpo|ensemble|dyna-q|latent", e["spec"])
        ]
    ),
    st.floats(0, 1),
    st.sampled_from(get_args(Mode)),
    st.integers(0, 50),
    st.none() | st.lists(st.floats(0.2, 0.8), min_size=4, max_size=4),
)
def test_everything_on_watch_agrees(session_at, name, progress, mode, seed, shares):
    run = bundled.run(name)
    variables = run.task.variables
    start = ",".join(
        f"{v.low + share * (v.high - v.low):.4f}" for v, share in zip(variables, shares or [], strict=False)
    )
    session = session_at(
        f"run={name}&moment={int(progress * (len(run.phases) - 1))}&mode={mode}&seed={seed}&start={start}"
    )
    view, rows = session.view(), rows_of(session)
    player, sentence = view.player, view.player.sentences[-1]
    marks = {role: step for step, _, role in player.marks}
    real, imagined = (player.tracks[role].status for role in ("real", "imagined"))

    def first(holds):
        return next((int(row["step"]) for row in rows if holds(row)), None)

    # Endings
    assert marks.get("real") == found(r"^(?:fall|track exit|goal) at step (\d+)", real[-1]) or "scene" in real[-1]
    assert marks.get("real") == first(lambda row: row["terminated"] == "True")
    assert marks.get("imagined") == first(lambda row: float(row["terminal_probability"] or 0) > 0.5)
    assert (
        marks.get("imagined") == found(r"predicted [a-z ]+ at step (\d+)", imagined[-1]) or " step" not in imagined[-1]
    )
    if ", but a real " in sentence:
        assert re.search(rf"at step {marks['imagined']}, but a .* at step {marks['real']}\.", sentence)
    elif "real" in marks and "imagined" in marks:
        gap = (found(r"(\d+) steps? late", sentence) or 0) - (found(r"(\d+) steps? early", sentence) or 0)
        assert gap == marks["imagined"] - marks["real"]

    # Parting
    columns = [
        [column for column in rows[0] if column.startswith(f"{side}_")][: len(variables)]
        for side in ("real", "imagined", "error")
    ]
    beyond = [
        first(lambda row, c=c, v=v: abs(float(row[c] or 0)) > v.tolerance * v.shown)
        for c, v in zip(columns[2], variables, strict=True)
    ]
    parts_at = min(filter(None, beyond), default=None)
    assert parts_at == player.parts_at == marks.get("danger") == found(r"diverge in [a-z ]+ at step (\d+)", sentence)
    assert list(view.plots[1].series[1].x) == ([parts_at] if parts_at else [])
    if parts_at:
        name = variables[beyond.index(parts_at)].name
        assert f" in {name} at step" in sentence and player.sentences[parts_at].count(name) in (1, 2)
        assert view.plots[1].title == f"Error in {name}"
    assert "stay together" not in sentence or (not parts_at and len(real) == len(imagined))

    # The table, the chart and the action, step by step
    charted = [variable.name.capitalize() for variable in variables].index(view.plots[0].title)
    assert [float(row[columns[0][charted]]) for row in rows[: len(real)]] == pytest.approx(view.plots[0].series[0].y)
    for step in {0, 1, len(rows) // 2, len(rows) - 1}:
        for index, (_, *cells) in enumerate(player.numbers[step][: len(variables)]):
            for cell, side in zip(cells, columns, strict=True):
                written = rows[step][side[index]]
                assert (cell == "–") == (written == "")
                if cell not in ("–", "out of range"):
                    last_digit = 10.0 ** Decimal(cell).as_tuple().exponent
                    assert float(cell) == pytest.approx(float(written), abs=0.51 * last_digit)
        if step < len(real) - 1 and "scene" not in real[step]:
            assert real[step] == run.task.actions[int(rows[step]["action"])]


@pytest.mark.parametrize(
    "link", ["moment=67&seed=28", "run=weak-model&moment=22", "run=acrobot&moment=20", "run=pendulum"]
)
def test_a_click_on_the_map_opens_what_the_cell_reads(session_at, link):
    address = f"{link}&page=inspect&view=map&layer=parting&mode=one-step&truth=dynamics&forced=0:0"
    session = session_at(address)
    cells, launch = session.view().plots[0].series[0], session.view().controls["launch"]
    for cell in np.random.default_rng(0).integers(len(cells.x), size=40):
        session.apply(launch.act([cells.x[cell] + 1e-3, cells.y[cell] - 1e-3], 0))
        player, value = session.view().player, cells.values[cell]
        if value < MOST_STEPS:
            assert player.parts_at == value
        elif value == MOST_STEPS:
            assert (player.parts_at or MOST_STEPS) >= MOST_STEPS
        else:
            assert player.parts_at is None


@pytest.mark.parametrize("link", ["view=map&moment=67", "view=doubt&run=doubt"])
def test_a_click_on_a_map_of_error_opens_that_error(session_at, link):
    session = session_at(f"page=inspect&{link}")
    plots = session.view().plots
    cells = plots[-1].series[0]
    assert {plot.click for plot in plots} == {"launch"}
    session.use("launch", [cells.x[2500], cells.y[2500]])
    assert session.view().plots[1].series[0].y[1] == pytest.approx(cells.values[2500], rel=1e-3)


@pytest.mark.parametrize(
    ("span", "key"),
    [((1, 25), ["5", "10", "15", "20", "25"]), ((-226, -110), ["-220", "-200", "-180", "-160", "-140", "-120"])],
)
def test_a_maps_key_is_exact_and_its_cells_keep_to_their_own_squares(span, key):
    cells = Series("cells", "cells", "neutral", [1, 3, 1, 3], [1, 1, 3, 3], values=[*span, *span])
    plot = Plot("", "x", "y", [cells], (0, 4), (0, 4), cell_range=span)
    svg = charts(View("inspect", plots=[plot]), "", "svg").decode().replace("\N{MINUS SIGN}", "-")
    assert re.findall(r">([-\d]+)</text>", svg.partition("role-legend-label")[2]) == key
    (drawn,) = datasets(plot)["series0"]
    assert (drawn["x"], drawn["x2"]) == (pytest.approx([0, 2, 0, 2], abs=0.01), pytest.approx([2, 4, 2, 4], abs=0.01))


@pytest.mark.parametrize(("start", "name"), [("2.2,1.5,0,0", "track exit"), ("0,0,0.2,2", "fall")])
def test_an_ending_is_called_what_it_was(session_at, start, name):
    session = session_at(f"moment=127&start={start}&truth=dynamics")
    view = session.view()
    player, end = view.player, view.player.marks[-2]
    assert (end[1], player.tracks["real"].status[-1]) == (f"real {name}", f"{name} at step {end[0]}")
    assert f"The real {name} comes" in player.sentences[0]
    assert f"real {name}" in [series.name for series in view.plots[-1].series]


def test_train_tells_leaving_the_track_from_a_fall(session_at, paper):
    ends = {moment: act.real for moment, act in paper.moments("act").items() if act.real.terminal[-1, 0]}
    for name, off_track in (("track exit", True), ("fall", False)):
        moment = next(at for at, real in ends.items() if (abs(real.states[-1, 0, 0]) > 2.4) == off_track)
        assert f"ended in a {name}" in session_at(f"page=train&moment={moment}").view().sentence


def test_the_audits_csv_adds_up_to_its_sentence(session_at):
    session = session_at("page=inspect&view=audit&run=weak-model&moment=22")
    total = sum(float(row["y"]) for row in rows_of(session) if row["series"] == "after the real failure")
    assert f"{number(total)} of that " in session.view().sentence


@pytest.mark.parametrize(
    "link", [*(f"page=inspect&view={v}" for v in ("horizon", "map", "terminal", "surprise")), "page=train&moment=89"]
)
def test_every_exported_series_has_a_name(session_at, link):
    names = {row["series"] for row in rows_of(session_at(link))}
    assert names and not names & {"", "specks", "faint", "vertical", "line", "band", "dashed", "points", "cells"}


@pytest.mark.parametrize("episode", [33, 34, 35])
def test_surprise_describes_the_episode_on_the_slider(session_at, paper, episode):
    view = session_at(f"page=inspect&view=surprise&moment={paper.moment_after(episode)}").view()
    assert found(r"episode (\d+)", view.sentence) == view.controls["moment"].value == episode


@pytest.mark.parametrize(
    "link", ["page=watch", *(f"page=inspect&view={v}" for v in ("horizon", "map", "terminal", "audit"))]
)
def test_an_untrained_model_is_called_that_on_the_screen_and_in_the_export(session_at, link):
    assert "untrained" in Figure.of(session_at(f"run=a2c&{link}")).caption
    assert not session_at(f"run=fast&{link}").view().caveats


def test_an_export_names_forced_actions(session_at):
    assert "forced actions (step:action) 0:1 4:0" in rows_of(session_at("forced=0:1,4:0"))[0]["source"]


def test_handing_back_after_a_rewind_forgets_the_later_pushes(session_at):
    session = session_at("drive=1&forced=0:1,1:1,2:1,3:1")
    session.use("resume", step=2)
    assert session.place.forced == "0:1,1:1"


@pytest.mark.parametrize("control", ["action0", "flip"])
def test_driving_after_the_real_fall_changes_nothing(session_at, control):
    session = session_at("moment=67&seed=28&drive=1")
    session.use(control, step=session.view().player.steps)
    assert (session.place.forced, "is over" in session.view().message) == ("", True)


def test_a_runaway_with_the_true_reward_swapped_in_still_gives_a_view(session_at):
    moment = bundled.run("acrobot").moment_after(5)
    for seed in range(3):
        assert session_at(f"run=acrobot&moment={moment}&seed={seed}&mode=own-actions&truth=reward").view().player.steps
