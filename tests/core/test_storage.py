import json
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from core import storage
from core.algorithms.recorded import agent_at, model_at
from core.errors import InputError
from core.recording.status import Status
from core.spec import Spec
from core.storage import DamagedError, decode, encode, load, recovered, save
from core.training import trained
from visualizer import bundled
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.views.place import Place

VERSION_1 = Path(__file__).parent.parent / "data" / "version-1.dreampole"
DATA = VERSION_1.read_bytes()


def edited(change):
    arrays = {name: array.copy() for name, array in safetensors.numpy.load(DATA).items()}
    header = json.loads(json.loads(DATA[8 : 8 + int.from_bytes(DATA[:8], "little")])["__metadata__"]["dreampole"])
    change(header, arrays)
    return safetensors.numpy.save(arrays, {"dreampole": json.dumps(header)})


def test_a_version_1_file_opens_whole():
    run = load(VERSION_1)
    assert run.returns == [10, 87, 10, 19, 39]
    assert [phase.kind for phase in run.phases[:7]] == ["start", "act", "learn", "act", "learn", "fit", "plan"]
    assert run.spec.stage(4).physics == {"length": 0.8}
    outcome = model_at(run, len(run.phases) - 1).step(np.zeros((1, 4), np.float32), np.array([1]))
    assert outcome.next_states[0] == pytest.approx([0.01281, 0.09833, -0.00144, -0.03493], abs=1e-5)
    assert len(trained(run.fork(4, {"max_episodes": 8})).returns) == 8


def test_a_version_1_file_keeps_every_array_and_its_status_and_resumes():
    run = decode(edited(lambda header, _: header.update(ending="Stopped.", phases=header["phases"][:7])))
    old, new = safetensors.numpy.load(DATA), safetensors.numpy.load(encode(load(VERSION_1)))
    assert all(
        np.array_equal(array, new[name]) for name, array in old.items() if not name.endswith(("scales", "bounds"))
    )
    assert (load(VERSION_1).status, run.status) == (Status.GAVE_UP, Status.STOPPED)
    assert trained(run).returns[:2] == [10, 87]
    assert run.status is Status.GAVE_UP


@pytest.mark.parametrize(
    ("name", "totals", "computed"),
    [
        ("version-1", [5, 165, 4, 24, 0, 9, 14], [3.89188, 0.2693, 1, 0.427]),
        ("version-2", [6, 149, 8, 8, 0, 10, 17], [4.1831, 0.14478, 1, 0.53367]),
        ("version-2-optional", [2, 400, 12, 36, 0, 8, 12], [-241.58975, 0.85342, -5.32305, 0.378]),
    ],
)
def test_an_old_file_shows_the_numbers_that_its_own_release_showed(name, totals, computed):
    run = decode(encode(load(VERSION_1.with_name(f"{name}.dreampole"))))
    state, action = run.acts[0].real.states[1], run.acts[0].real.actions[1]
    step, value = model_at(run, -1).step(state, action), agent_at(run, -1).values(state)[0]
    assert [value, step.next_states[0, 1], step.rewards[0], step.terminal[0]] == pytest.approx(computed, rel=1e-4)
    assert list(vars(run.tally).values())[:7] == totals
    for moment, page in product(range(len(run.phases)), RUN_PAGES.values()):
        assert page(run, moment, Place(code=True)).layout != "blank"


def test_a_run_with_a_removed_setting_keeps_its_label_and_does_not_train_on():
    run = decode(encode(load(VERSION_1.with_name("version-2-optional.dreampole"))))
    assert {"own_sampler=259855a4", "measure_units=true", "most_effort=6.0"} <= set(run.spec.changes())
    for go_on in (lambda: run.fork(1), lambda: trained(run)):
        with pytest.raises(InputError, match=r"earlier release .*measure_units"):
            go_on()
    assert run.status is Status.GAVE_UP
    with pytest.raises(InputError, match=r"has been removed\. Use normalise"):
        Spec.parse("cartpole,fast,0,Measure-Units=true")


def test_a_version_3_file_opens_whole_and_goes_on_from_its_optimisers():
    run = load(VERSION_1.with_name("version-3.dreampole"))
    assert (run.returns, run.status, run.resume_point.episode, run.spec.stages[-1].after) == (
        [14, 23, 54, 17],
        "stopped",
        3,
        2,
    )
    step = model_at(run, -1).step(np.zeros((1, 4), np.float32), np.array([1]))
    assert step.next_states[0] == pytest.approx([0.00404, 0.07165, -0.00719, -0.04985], abs=1e-5)
    assert len(trained(run).returns) == 5


def test_a_version_2_file_with_an_own_model_opens_whole():
    own = load(VERSION_1.with_name("version-2-own-model.dreampole"))
    assert (list(own.spec.parts), own.state_at("model", 3)["weights"].shape) == (["model"], (42,))


def test_any_zeroed_block_is_noticed_and_what_comes_before_it_is_recovered(tiny):
    whole = tiny()
    data, recoveries = encode(whole), 0
    for start in range(0, len(data) - 64, 61):
        if (damaged := data[:start] + bytes(64) + data[start + 64 :]) == data:
            continue
        with pytest.raises(InputError, match=r"damaged|not a Dreampole") as refusal:
            decode(damaged)
        if isinstance(refusal.value, DamagedError) and (count := len(refusal.value.run.acts)):
            run, recoveries = recovered(damaged), recoveries + 1
            assert (run.returns, run.status) == (whole.returns[:count], Status.FAILED)
            assert f"damaged in phase {len(run.phases)}, in real episode" in run.ending
    assert recoveries > 100


def test_a_changed_digit_in_the_header_and_zeroed_weights_in_an_old_file_are_noticed(tiny):
    with pytest.raises(InputError, match="header is damaged"):
        decode(encode(tiny(seed=7)).replace(b'"seed\\": 7', b'"seed\\": 8'))
    with pytest.raises(DamagedError, match="phase 4, in real episode 2"):
        decode(edited(lambda _, arrays: arrays["4.agent"][10:80].fill(0)))


def test_a_version_2_file_opens_whole():
    run = load(VERSION_1.with_name("version-2.dreampole"))
    fit = run.phases[5]
    assert (run.spec.text.split(",")[-2:], run.status) == (["after=3", "length=0.8"], Status.GAVE_UP)
    assert (run.origin.returns[:3], len(run.origin.returns)) == (run.returns[:3], 6)
    assert (fit.early_updates.tolist(), len(fit.batch)) == ([1, 2, 4], 64)


def test_saving_and_loading_changes_nothing(tiny, tmp_path):
    run = tiny("soft_endings=true")
    save(run, tmp_path / "run")
    again = load(tmp_path / "run")
    assert (again.spec, again.tallies, again.ending) == (run.spec, run.tallies, run.ending)
    assert encode(again) == encode(run)


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"", "empty"),
        (b"episode,return\n1,12\n", "not a Dreampole run"),
        (safetensors.numpy.save({"weight": np.zeros(3)}), "not a Dreampole run"),
        (b'{"name":{"a": 1}}', "not a Dreampole run"),
        (DATA[:200], "cut off"),
        (DATA[:-10], "cut off"),
        (edited(lambda header, _: header.update(version=4)), "format version '4'"),
        (edited(lambda header, _: header["stages"][0]["settings"].update(model_width=10**9)), "model_width"),
        (edited(lambda header, _: header["phases"][1].update(episode=7)), "Phase 1 is out of order"),
        (edited(lambda header, _: header.update(ending="\x1b[2J")), "ending"),
        (edited(lambda _, arrays: arrays["2.agent"].fill(np.nan)), "not finite"),
        (edited(lambda _, arrays: arrays["0.model"].put(3, -np.inf)), "not finite"),
        (edited(lambda _, arrays: arrays["5.model"].put(3, np.nan)), "not finite"),
        (edited(lambda _, arrays: arrays.update({"0.model": np.zeros((3, 3), np.float16)})), "wrong shape"),
        (edited(lambda _, arrays: arrays["1.real.lengths"].fill(10**9)), "impossible shape"),
        (edited(lambda _, arrays: arrays["1.real.actions"].fill(5)), "unknown action"),
        (edited(lambda _, arrays: arrays.pop("2.agent")), "missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, complaint):
    with pytest.raises(InputError, match=complaint):
        decode(data)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(storage.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="too large"):
        load(tmp_path / "big")


def test_a_file_never_causes_an_import():
    run = decode(edited(lambda header, _: header["task"].update(name="this:Zen-v0")))
    for page in RUN_PAGES.values():
        assert page(run, 6, Place()).layout
    with pytest.raises(InputError, match="never loads code"):
        trained(run.fork(2))
    assert "this" not in sys.modules


@settings(max_examples=400)
@given(st.lists(st.tuples(st.integers(0, len(DATA) - 1), st.integers(0, 255)), min_size=1, max_size=3))
def test_any_damage_is_refused_or_harmless(damage):
    data = bytearray(DATA)
    for position, value in damage:
        data[position] = value
    try:
        run = decode(bytes(data))
    except InputError:
        return
    for page in RUN_PAGES.values():
        with suppress(InputError):  # such as networks that do not fit the task, which a screen then says
            assert page(run, len(run.phases) - 1, Place()).layout


def test_an_existing_file_is_kept_unless_asked(tiny, tmp_path):
    (path := tmp_path / "run").write_bytes(b"mine")
    with pytest.raises(InputError, match="already exists"):
        save(tiny(), path)
    assert path.read_bytes() == b"mine"
    save(tiny(), path, overwrite=True)
    assert load(path).finished


def save_in_a_child(path, preamble, **options):
    code = f"import os; from core.storage import *; {preamble}; save(load({str(VERSION_1)!r}), {str(path)!r}, True)"
    return subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True, **options)


def test_a_kill_in_the_middle_of_a_save_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "run").write_bytes(b"earlier")
    assert save_in_a_child(path, "os.fsync = lambda _: os.kill(os.getpid(), 9)").returncode == -signal.SIGKILL
    assert path.read_bytes() == b"earlier"


def test_running_out_of_space_leaves_the_earlier_file_and_no_litter(tmp_path):
    (path := tmp_path / "run").write_bytes(b"earlier")
    child = save_in_a_child(path, "pass", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert "Cannot write" in child.stderr
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]


def test_the_bundled_runs_open_and_are_small():
    assert sum(path.stat().st_size for path in bundled.RUNS_FOLDER.iterdir()) < 30e6
    for name, entry in bundled.index().items():
        assert bundled.run(name).spec.text == entry["spec"]
