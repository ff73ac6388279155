import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import InputError
from core.experiments.comparison import parse_methods, trials
from core.experiments.saved import decode_either, encode_results, load_either, merged
from core.recording.status import Status
from core.storage import save
from core.tasks import TASKS
from tests.answers import edited
from visualizer import bundled
from visualizer.paths import ROOT

PINNED = ROOT / "tests/data/comparison.json"


@pytest.mark.parametrize(
    ("text", "shared", "methods"),
    [
        ("fast horizon=1, 5", [], ["fast horizon=1", "fast horizon=5"]),
        ("a2c,Fast k = 1 paper", [], ["a2c", "Fast k=1", "paper"]),
        ("fast d=1,2", ["k=3,4"], ["fast d=1 k=3", "fast d=1 k=4", "fast d=2 k=3", "fast d=2 k=4"]),
    ],
)
def test_each_combination_of_values_is_a_method(text, shared, methods):
    assert [" ".join(method) for method in parse_methods(text, shared)] == methods


@pytest.mark.parametrize(
    ("text", "words"),
    [("fast n=1,000", "one number or two"), ("fast fats", "The recipes are"), ("fast" + " k=1,2,3,4" * 300, "1 to 12")],
)
def test_a_sweep_that_is_ambiguous_or_huge_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        parse_methods(text)


@given(st.lists(st.sampled_from([*"=,; \n1.0-", "fast", "k", "horizon", "parts", "stock", "own_model", "1a2b3c4d"])))
def test_any_methods_are_understood_or_refused(pieces):
    try:
        found = trials(TASKS["cartpole"], parse_methods("fast " + "".join(pieces)), [0])
    except InputError:
        return
    assert [t.spec for t in trials(TASKS["cartpole"], [t.method.split() for t in found], [0])] == [
        t.spec for t in found
    ]


@pytest.mark.slow
def test_a_sweep_is_saved_opened_and_plotted_against_its_setting(dreampole, tmp_path, session_at):
    outs = [f"--out=s.{kind}" for kind in ("json", "CSV", "svg")]
    arguments = ["--recipe", "fast max_episodes=3 n=32", "--set", "horizon=1,5,32", "--seeds", "0-1", *outs]
    done = dreampole("compare", *arguments, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Against horizon" in (tmp_path / "s.svg").read_text()
    assert dreampole("compare", "s.json", cwd=tmp_path).stdout == done.stdout

    session, results = session_at(), load_either(tmp_path / "s.json")
    session.open(results)
    line = next(series for series in session.view().plots[1].series if series.mark == "line")
    assert list(line.x) == [1, 5, 32]
    assert line.y == pytest.approx(np.reshape([np.mean(r.returns) for r in results], (3, 2)).mean(axis=1))
    with pytest.raises(InputError, match="as JSON"):
        load_either(tmp_path / "s.CSV")


def test_handed_in_runs_are_tabulated_without_their_code(dreampole, tmp_path):
    (tmp_path / "mine.py").write_text(edited("sampler") + "open('ran', 'w').close()")
    dreampole("train", "--recipe=fast", "--set=max_episodes=2", "--parts=mine.py", "--out=a.dreampole", cwd=tmp_path)
    (tmp_path / "ran").unlink()
    save(bundled.run("fast"), tmp_path / "b\x1b.dreampole")
    (tmp_path / "c.dreampole").write_bytes(b"")
    done = dreampole("compare", ".", cwd=tmp_path)
    _, own, stock = done.stdout.splitlines()
    assert "(own sampler " in own and " none " in stock and "\x1b" not in stock
    assert (done.returncode, "c.dreampole: The file is empty" in done.stderr) == (2, True)
    (record,) = json.loads(dreampole("compare", "a.dreampole", "--json", cwd=tmp_path).stdout)
    assert (record["file"], record["real_episodes"], (tmp_path / "ran").exists()) == ("a.dreampole", 2, False)


def test_a_saved_comparison_opens_whole_however_it_was_saved_again():
    results = load_either(PINNED)
    assert json.loads(encode_results(results)) == json.loads(PINNED.read_text())
    assert (
        decode_either(json.dumps(json.loads(PINNED.read_text()), indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
        == results
    )


@given(st.data())
def test_a_damaged_comparison_is_refused_or_shown(session_at, data):
    saved = json.loads(PINNED.read_text())
    odd = [None, -1, 0, 10**6, 1e30, "", "\x1b", "horizon=nan", [], [0], ["after=x"], ["horizon=NaN"], {}, True]
    saved[0][data.draw(st.sampled_from(sorted(saved[0])))] = data.draw(st.sampled_from(odd))
    try:
        results = decode_either(json.dumps(saved).encode())
    except InputError:
        return
    (session := session_at()).open(results)
    assert session.view().table


def test_files_that_disagree_have_a_row_each_and_copies_count_once(dreampole, tmp_path):
    same, before, other = bundled.results_of("a2c")[:3]
    after = other.model_copy(update={"seed": before.seed})
    for name, results in {"before": [same, before], "after": [same, after], "copy": [same, before]}.items():
        (tmp_path / f"{name}.json").write_bytes(encode_results(results))
    rows = dreampole("compare", "before.json", "after.json", "copy.json", cwd=tmp_path).stdout.splitlines()[1:]
    assert [(row.split()[1], "2/2" in row) for row in rows] == [("[before.json]", True), ("[after.json]", True)]


def test_a_stopped_run_never_hides_the_finished_one_of_its_seed():
    finished, other = bundled.results_of("a2c")[:2]
    stopped = finished.model_copy(update={"status": Status.STOPPED, "returns": finished.returns[:3]})
    assert merged({"a": [finished], "b": [stopped, other]}) == [finished, other]
    assert merged({"b": [stopped, other], "a": [finished]}) == [finished, other]
