"""A comparison as a student hands it in."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from core.errors import InputError
from core.experiments.comparison import as_typed, parse_methods, trials
from core.experiments.methods import by_method
from core.experiments.monitor import logs_at, parse_log, runs_in, with_baseline
from core.experiments.saved import decode_either, encode_results
from core.run import Run
from core.tasks import TASKS
from core.training import trained
from dreampole import export, frame
from visualizer import bundled
from visualizer.export import Figure
from visualizer.export import export as exported
from visualizer.notebook.showing import Results
from visualizer.pages.compare.page import bundled_group, compare
from visualizer.views.place import Place

NASTY = r"=R&D_50% [a|b] \x"
LOG = '#{"t_start": 100.5, "env_id": "CartPole-v1"}\nr,l,t\n10.0,10,0.5\n30.0,30,1.5\n50.0,50,2.5\n'


@pytest.fixture(scope="module")
def results():
    methods = parse_methods(f"{NASTY}: a2c; Slow: a2c actor_rate=1e-6", ["budget=300"])
    return Results(trial.result(trained(Run(trial.spec))) for trial in trials(TASKS["cartpole"], methods, range(5)))


def test_the_curve_shows_an_early_success_unless_it_is_smoothed_away():
    def balances_at(**window):
        curves = compare(bundled_group("recipes"), Place(**window)).plots[0]
        line = next(series for series in curves.series if series.name == "fast")
        return line.x[np.argmax(line.y >= 195)]

    assert balances_at() < 15 < 45 < balances_at(window=50)


def test_with_a_budget_the_final_return_leads_and_table_chart_and_sentence_agree(results):
    view, first = compare(results, Place()), results[:5]
    assert all(300 - 200 < result.real_steps == sum(result.lengths) <= 300 for result in results)
    assert all(result.agent_updates == len(result.returns) for result in results)
    assert view.table.header[:3] == ["method", "final return", "95% interval"]
    assert "never" not in str(view.table) and not any(s.mark == "crosses" for s in view.plots[1].series)
    mean = np.mean([np.mean(result.returns[-10:]) for result in first])
    assert float(view.table.rows[0][1]) == pytest.approx(mean, abs=0.05)
    assert next(s.x[0] for s in view.plots[1].series if s.name == f"{NASTY}, mean") == pytest.approx(mean)
    assert max((row[1] for row in view.table.rows), key=float) in view.sentence
    assert view.plots[0].x_title == "real steps"


def test_a_saved_comparison_keeps_its_names_and_can_be_cut_again(results):
    again = Results(decode_either(encode_results(results)))
    assert again == results
    assert all(
        short.returns == whole.returns[: len(short.returns)]
        for short, whole in zip(again.within(100), again, strict=True)
    )
    assert max(result.real_steps for result in again.within(100)) <= 100
    assert "updates" not in compare(again.within(100), Place()).table.header
    with pytest.raises(InputError, match="ends within a first episode"):
        again.within(3)


def test_names_stay_text_in_every_kind_of_table(results):
    files = {
        kind: exported(Figure.of_results(results), kind).decode("utf-8-sig") for kind in ("table.csv", "md", "tex")
    }
    _, row, _ = csv.reader(io.StringIO(files["table.csv"]))
    assert row[:2] == [f"'{NASTY}", compare(results, Place()).table.rows[0][1]]
    assert "<td>=R&amp;D_50% [a|b] \\x</td>" in MarkdownIt().enable("table").render(files["md"])
    assert r"=R\&D\_50\% {[}a\textbar{}b] \textbackslash{}x & " in files["tex"]


def test_a_figure_is_saved_as_pdf_and_overwrites_nothing(results, tmp_path):
    export(results, path := tmp_path / "figure.PDF", window=2)
    assert path.read_bytes().startswith(b"%PDF")
    with pytest.raises(InputError, match="exists"):
        export(results, path)


def test_a_sweep_shares_a_name_and_two_methods_cannot():
    named = trials(TASKS["cartpole"], parse_methods("My Idea: fast horizon=1,5 n=64\nsac"), [0])
    assert [trial.name for trial in named] == ["My Idea horizon=1", "My Idea horizon=5", ""]
    with pytest.raises(InputError, match="Two methods are called"):
        trials(TASKS["cartpole"], parse_methods("A: fast; A: sac"), [0])


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from([*"::;,= \n", "a2c", "fast", "Né", "n=", "budget=", "as=", "400", "-1", "\x1b"]), max_size=9
    )
)
def test_any_methods_are_refused_or_can_be_typed_again(pieces):
    try:
        found = trials(TASKS["cartpole"], methods := parse_methods("".join(pieces)), [0])
    except InputError:
        return
    assert trials(TASKS["cartpole"], parse_methods(";".join(map(as_typed, methods))), [0]) == found


@pytest.mark.parametrize(
    "text",
    [
        LOG,
        "\ufeff" + LOG.replace("\n", "\r\r\n"),
        '"#{""t_start"": 100.5"," ""env_id"": ""CartPole-v1""}";;\nr;l;t\n10;10;0,5\n30;30;1,5\n50;50;2,5\n;;\n',
    ],
)
def test_a_log_is_read_however_it_was_saved(text):
    log = parse_log(Path("monitor.csv"), text.encode())
    assert (log.env_id, log.episodes.tolist()) == ("CartPole-v1", [[10, 10, 0.5], [30, 30, 1.5], [50, 50, 2.5]])


@settings(max_examples=200)
@given(
    st.integers(0, len(LOG)), st.integers(0, 6), st.sampled_from(["", "nan", '"', "\n", "-", "1e99", "\0", ";", "é"])
)
def test_a_damaged_log_is_refused_or_drawn(at, cut, put):
    try:
        found = with_baseline([], "PPO", [parse_log(Path("monitor.csv"), (LOG[:at] + put + LOG[at + cut :]).encode())])
    except InputError:
        return
    assert compare(decode_either(encode_results(found)), Place()).table.rows[0][0] == "PPO"


def test_the_files_of_a_vectorised_environment_are_one_run(tmp_path):
    for name, began in (("0", "100.5"), ("1", "100.7"), ("2", "900")):
        (tmp_path / f"{name}.monitor.csv").write_text(LOG.replace("100.5", began))
    assert [run[:, 0].tolist() for run in runs_in(logs_at([tmp_path]))] == [[10, 10, 30, 30, 50, 50], [10, 30, 50]]


def test_a_log_joins_as_the_baseline_within_the_budget_if_it_is_of_the_same_task(results, tmp_path):
    def joined(text):
        (tmp_path / "monitor.csv").write_text(text)
        return results.with_baseline("PPO", tmp_path)

    found = joined(LOG + "200,200,3\n200,200,4\n")
    table = compare(found, Place()).table
    assert (table.rows[-1][:2], table.header[3]) == (["PPO", "72.5"], "vs PPO")
    assert len({method.conditions for method in by_method(found)}) == 1
    assert frame(found).query("name == 'PPO'")["real_steps"].tolist() == [10, 40, 90, 290]
    for text, cause in ((LOG + "500,500,3", "ends at 200"), (LOG.replace("CartPole", "Acrobot"), "is of Acrobot-v1")):
        with pytest.raises(InputError, match=cause):
            joined(text)


def test_a_frame_holds_the_numbers_that_inspect_draws(session_at):
    moment = bundled.run("fast").moment_after(2)
    drawn = session_at(f"page=inspect&run=fast&view=surprise&variable=1&moment={moment}").view().plots[0].series[0]
    table = frame("fast", "surprise", episode=2, variable=1)
    assert table[table.series == drawn.name].y.tolist() == pytest.approx(list(drawn.y))
    assert {"state", "action", "error"} <= set(frame("maze", "wrong"))
    with pytest.raises(InputError, match="Choose from: wrong, tries"):
        frame("maze", "map")
