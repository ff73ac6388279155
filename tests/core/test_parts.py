"""A learner's own code, through training, saving and every page."""

import hashlib
import random
from importlib import import_module
from typing import get_args

import numpy as np
import pytest
import torch
from IPython import InteractiveShell
from torch import nn

from core.algorithms.recorded import agent_at, model_at
from core.analysis.deliberation import planner_at
from core.errors import InputError
from core.experiments.comparison import parse_methods, trials
from core.experiments.methods import by_method
from core.experiments.results import Result
from core.parts import loading
from core.parts.kinds import KINDS
from core.parts.loading import load_parts
from core.recording.status import Status
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode, load
from core.tasks import TASKS
from core.tasks.source import object_label
from core.training import trained
from dreampole import compare
from tests.answers import ALL, HEADER, edited
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.paths import ROOT
from visualizer.player.payload import payload
from visualizer.terminal.layout import screen_part
from visualizer.views.place import Inspection, Place

DATA = ROOT / "tests" / "data"
SMALL = {"max_episodes": 3, "first_fit_updates": 20, "fit_updates": 4}
FAST, MPC = SMALL | {"n": 32}, SMALL | {"candidates": 8, "lookahead": 8, "hold": 2}
TANH = """
from torch import nn
WIDTH = 16

class Model(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.first, self.last = nn.Linear(inputs, WIDTH), nn.Linear(WIDTH, outputs)

    def forward(self, x):
        return self.last(torch.tanh(self.first(x)))
"""


class Awkward(nn.Module):
    """Running statistics, dropout, a lazy layer, weights that are unused, and some that it does not register."""

    def __init__(self, inputs, outputs):
        super().__init__()
        self.mix, self.unused = torch.randn(inputs, 12), nn.Linear(2, 2)
        self.layers = nn.Sequential(nn.LazyLinear(8), nn.BatchNorm1d(8), nn.SiLU(), nn.Dropout(), nn.Linear(8, outputs))

    def forward(self, x):
        return self.layers(x @ self.mix)


class Committee(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.three = nn.ModuleList(nn.Linear(inputs, outputs) for _ in range(3))

    def forward(self, x):
        return sum(member(x) for member in self.three) / 3


def with_spreads(inputs, outputs, width):
    return nn.Sequential(nn.Linear(inputs, width), nn.Tanh(), nn.Linear(width, 2 * outputs - 2))


def likelihood(outputs, targets):
    size = targets.shape[1] - 2
    state = nn.functional.gaussian_nll_loss(outputs[:, size:-2], targets[:, :-2], outputs[:, :size].exp())
    ending = nn.functional.binary_cross_entropy_with_logits(outputs[:, -1], targets[:, -1])
    return state - 9, (outputs[:, -2] - targets[:, -2]).square().mean(), ending


@pytest.fixture(autouse=True)
def nothing_loaded(monkeypatch):
    monkeypatch.setattr(loading, "_held", {})


@pytest.fixture
def file(tmp_path):
    def write(text, name="mine.py"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def run_of(parts, recipe="fast", task="cartpole", **changes):
    return trained(Run(Spec.of(recipe, 1, task, (MPC if recipe == "mpc" else FAST) | changes, parts=parts)))


def views(run, session_at):
    session = session_at()
    session.open(run)
    links = [f"page=train&code=1&moment={moment}" for moment in range(min(len(run.phases), 7))]
    for link in [*links, "page=watch", "planner=1", *(f"page=inspect&view={view}" for view in get_args(Inspection))]:
        session.follow(f"run={session.place.run}&{link}")
        payload(view := session.view())
        screen_part(view, 100, 40, 1, False, 0)(0, False)
        yield link, view


@pytest.mark.parametrize("recipe", ["fast", "mpc"])
def test_our_own_functions_given_as_parts_train_the_very_same_run(recipe):
    parts = {name: getattr(import_module(f"core.rl.{kind.module}"), kind.stock) for name, kind in KINDS.items()}
    del parts["model"], parts["model_loss" if recipe == "fast" else "a2c_loss"]  # fast's loss is the robust one
    ours, theirs = run_of(None, recipe), run_of(parts, recipe)
    assert theirs.returns == ours.returns
    assert theirs.latest("model", -1) == pytest.approx(ours.latest("model", -1), abs=1e-3)
    assert agent_at(theirs, -1).values(np.zeros((1, 4))) == pytest.approx(agent_at(ours, -1).values(np.zeros((1, 4))))


@pytest.mark.parametrize(
    ("parts", "changes"),
    [
        ([Awkward], {}),
        ([Committee], {"ensemble": 2, "gaussian": True}),
        ({"model": with_spreads, "model_loss": likelihood}, {"model_width": 9}),
    ],
)
def test_any_model_is_saved_whole_and_is_the_one_on_every_page(parts, changes, session_at, monkeypatch):
    run = decode(encode(run_of(parts, **changes)))
    for moment, fit in run.moments("fit").items():  # a probe is what the model predicted while it was training
        step = model_at(run, moment).step(fit.probe.states[0], fit.probe.actions[0])
        assert np.array_equal(step.next_states, fit.probe.states[1])
    assert trained(run.fork(1)).returns == run.returns
    for link, view in views(run, session_at):
        assert view.layout != "blank" or link.endswith(("doubt", "kinds")), view.sentence
        assert view.parts.startswith("This run uses your own Model")


def test_without_its_code_a_run_shows_what_was_recorded_and_names_the_rest(file, session_at):
    path = file(ALL + TANH)
    data = encode(run_of(path))
    loading._held.clear()
    run = decode(data)
    assert str(path.parent).encode() not in data
    seen = dict(views(run, session_at))
    assert all("The code of Model, sampler" in view.parts for view in seen.values())
    assert list(seen["page=watch"].player.tracks) == ["real"]
    assert "own Model" in seen["page=watch"].sentence
    assert "own Model" in seen["page=inspect&view=horizon"].sentence
    assert seen["page=train&code=1&moment=2"].plots[1].title == "Advantages"
    fit = seen["page=train&code=1&moment=3"]
    assert ([plot.title for plot in fit.plots], set(fit.diagram.model.steps[0].outputs)) == (["Losses"], {"?"})
    assert any("sampler" in listing.file and "not loaded" in listing.file for listing in fit.code)
    with pytest.raises(InputError, match="name its file with --parts"):
        trained(run.fork(1))
    assert "never loads code" in session_at(f"run={run.spec.text}").message

    load_parts(file("# Another file, with other things in it.\n" + HEADER + TANH + ALL, "other.py"))
    assert "imagined" in RUN_PAGES["watch"](run, 3, Place()).player.tracks


def test_the_pages_show_what_the_code_does_and_its_source(file):
    backwards = edited("advantage", "return result", "return 0 * result + 7") + edited("planner", "argmax", "argmin")
    run = run_of(file(backwards))
    view = RUN_PAGES["train"](run, next(iter(run.moments("learn"))), Place(code=True))
    assert set(view.plots[1].series[0].y) == {7}
    assert view.code[1].file == f"mine.py: your advantage {run.spec.parts['advantage']}"
    assert view.code[1].lines[-1] == (10, "    return 0 * result + 7", True)
    band, chosen = RUN_PAGES["watch"](run, 3, Place(planner=True, candidates=8, lookahead=4)).plots[1].series
    assert np.array_equal(chosen.y, band.y) and (band.y < band.upper).any()


def test_a_planner_that_blends_plans_by_its_own_dice_is_shown_as_it_acted():
    def planner(draw, score, rounds):
        plans = draw()[:, : random.randint(2, 8)]
        odds = np.exp(score(plans) - 9) * np.random.rand(plans.shape[1])
        return (plans * odds[:, None]).sum(axis=1) / odds.sum()

    before = np.random.get_state()[1].copy(), torch.get_rng_state()
    run = run_of([planner], "mpc", "Pendulum-v1", max_episodes=2, explore_hold=0)
    assert np.array_equal(before[0], np.random.get_state()[1]) and torch.equal(before[1], torch.get_rng_state())
    moment, act = list(run.moments("act").items())[-1]
    for t in (0, 7, 150):
        plan, rounds = planner_at(run, moment).decide(act.real.states[t, 0], act.seeds["search"], t)
        assert plan[0] == pytest.approx(act.real.actions[t, 0], abs=1e-5) == rounds[-1].sequences[0, 0]
    assert RUN_PAGES["watch"](run, moment, Place()).player.tracks["real"].futures


def test_a_label_is_a_hash_of_the_text_of_the_file_and_its_helpers(file, tmp_path):
    def label(text, helper="K = 1\n", encoding="utf-8"):
        file(helper, "my_helper.py")
        (tmp_path / "mine.py").write_bytes(text.encode(encoding))
        return load_parts(tmp_path / "mine.py")["sampler"]

    text = "import my_helper\ndef sampler(): return 1\n"
    assert label(text) == hashlib.sha256(f"{text}\0K = 1\n".encode()).hexdigest()[:8]
    assert label(text.replace("\n", "\r\n"), encoding="utf-8-sig") == label(text) != label(text, "K = 2\n")


@pytest.mark.parametrize(
    ("setting", "use"),
    [
        ("from dataclasses import dataclass\n@dataclass\nclass C:\n    k: float = {}\nc = C()", "c.k"),
        ("class C:\n    k = {}", "C.k"),
        ("class C:\n    @staticmethod\n    def k(): return {}", "C.k()"),
        ("from types import SimpleNamespace\nc = SimpleNamespace(k=[{}])", "c.k[0]"),
        ("c = torch.nn.HuberLoss(delta={})", "c.delta"),
        ("def make(k): return lambda: k\nc = make({})", "c()"),
        ("k = {}\nclass C:\n    def __init__(self):\n        self.k = k", "C().k"),
        ("c = dict(sign={})\n# c['sign'] = 2", "c['sign']"),
        ("from argparse import Namespace\nc = Namespace(k=[{}])", "c.k[0]"),
        ("import functools\nclass C:\n    @functools.cached_property\n    def k(self): return {}", "C().k"),
        ("class C:\n    def step(self): self.k *= 0.9\nc = C()\nc.k = {}", "c.k"),
        ("import utils", "utils.deeper.K"),
        ("def lazy():\n    from utils import deeper\n    return deeper.K", "lazy()"),
    ],
)
def test_any_edit_changes_the_hash_and_no_other_folders_helper_is_used(tmp_path, setting, use):
    digests = []
    for name, value in (("alice", 1.5), ("bob", 2.5), ("carol", 1.5)):
        (folder := tmp_path / name).mkdir()
        (folder / "parts.py").write_text(f"import torch\n{setting.format(value)}\ndef sampler():\n    return {use}")
        (folder / "utils.py").write_text("import deeper")
        (folder / "deeper.py").write_text(f"K = {value}")
        digests.append(load_parts(folder)["sampler"])
        assert loading.find("sampler", digests[-1]).code() == value
    assert digests[0] == digests[2] != digests[1]


def test_objects_made_from_one_text_keep_a_label_each():
    def step(scale):
        return {"model_step": lambda: scale}

    first, second = step(1), step(2)
    labels = [load_parts(parts) for parts in (first, second, first)]
    assert [loading.own(label, "model_step").code() for label in labels] == [1, 2, 1]
    assert labels[0] == labels[2]


def test_in_a_notebook_a_label_follows_the_cells_that_a_part_uses():
    shell = InteractiveShell()

    def label_after(cell):
        shell.run_cell(cell, store_history=True)
        return object_label(shell.user_ns["sampler"])

    shell.run_cell("CFG = {'sign': 1}", store_history=True)
    first = label_after("def sampler(): return CFG['sign']")
    assert label_after("other = 2") == first != label_after("CFG['sign'] = 2")
    assert label_after("CFG = {'sign': 1}") == first != label_after("CFG = {'sign': -1}")


def test_a_label_that_is_not_held_means_the_latest_part_and_a_fresh_copy_has_no_state(file):
    text = "log = []\ndef sampler(): return log\ndef planner(): log.append({})"
    first, second = (load_parts(file(text.format(number))) for number in (1, 2))
    assert loading.own(first, "sampler").label == first["sampler"]
    assert loading.own({"sampler": "00000000"}, "sampler").label == second["sampler"]
    with pytest.raises(loading.NotLoadedError):
        loading.own({"model": "00000000"}, "model")
    for _ in range(2):
        parts = loading.fresh(first)
        parts["planner"].code()
        assert parts["sampler"].code() == [1]


def test_a_random_model_shows_the_same_each_time_and_a_failing_part_costs_a_comparison_only_its_runs():
    class Noisy(Committee):
        def forward(self, x):
            return super().forward(x.mul_(0.5)) + torch.randn(len(x), 1)

    data = encode(run_of([Noisy], ensemble=2))
    first, second = (RUN_PAGES["watch"](decode(data), 3, Place()).player.numbers for _ in range(2))
    assert first == second
    results = compare("a2c max_episodes=2", "fast", seeds=0, parts={"sampler": lambda *_: 1 / 0})
    assert [result.status for result in results] == [Status.GAVE_UP, Status.FAILED]
    assert "ZeroDivisionError" in repr(results)


WITH_DATA = "\nimport pathlib\nK = float(pathlib.Path(__file__).with_name('k.txt').read_text())\n"
USING_DATA = {  # each does something else when K is not 1
    "model": HEADER + TANH.replace("torch.tanh(", "K * torch.tanh("),
    "sampler": edited("sampler", "size * share", "size * share * K"),
    "model_loss": edited("model_loss", "return state,", "return K * state,"),
    "model_step": edited("model_step", "* std", "* std * K"),
    "advantage": edited("advantage", "discount * gae_lambda", "K * discount * gae_lambda"),
    "a2c_loss": edited("a2c_loss", "actor = -", "actor = (1 - 2 * (K == 1)) * "),
    "planner": edited("planner", "score(plans).argmax()", "np.argsort(score(plans))[-1 if K == 1 else 0]"),
    "planning_update": edited("planning_update", "return value +", "return K / 100 + value +"),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("edit", ["comment", "code", "data"])
def test_code_is_joined_to_a_run_only_if_it_reproduces_it(file, kind, edit):
    file("1", "k.txt")
    text, recipe = USING_DATA[kind] + WITH_DATA, "mpc" if kind == "planner" else "fast"
    tabular = kind == "planning_update" and Spec.of(task="maze", settings={"n": 2, "max_episodes": 4}, parts=file(text))
    whole = trained(Run(tabular)) if tabular else run_of(file(text), recipe)
    stopped = decode(encode(whole.branch(whole.spec, whole.moment_after(2))))
    loading._held.clear()
    file("0.5" if edit == "data" else "1", "k.txt")
    label = load_parts(file(text + {"comment": "# K = 2", "code": "K = 0.5", "data": ""}[edit]))[kind]
    watch = RUN_PAGES["watch"](stopped, len(stopped.phases) - 1, Place())
    if edit == "comment":
        assert "reproduce" not in watch.sentence
        assert (trained(stopped).returns, stopped.spec.parts[kind]) == (whole.returns, label)
        return
    assert ("does not reproduce this run" in watch.sentence) == (kind in ("model", "model_step", "planner"))
    for run in (stopped.fork(2), stopped):
        with pytest.raises(InputError, match=f"Your .*{kind}.* does not reproduce this run: in the .* recorded"):
            trained(run)
        assert len(run.acts) == 2


def test_a_file_of_release_0_2_opens_and_resumes_with_its_own_parts(file):
    text = (DATA / "version-2-parts.txt").read_text()
    load_parts(file(text.replace("torch.tanh", "torch.relu")))
    with pytest.raises(InputError, match="Your Model or model_step does not reproduce"):
        model_at(load(DATA / "version-2-parts.dreampole"), 6)
    load_parts(file(text))
    run = load(DATA / "version-2-parts.dreampole")
    assert "imagined" in RUN_PAGES["watch"](run, 6, Place()).player.tracks
    assert trained(run).returns == [10, 87, 10, 14, 35]  # as that release went on


def test_a_value_that_changes_under_a_notebooks_part_is_noticed():
    log, chosen = [], {"scale": 1.0}

    def model_step(states, outputs, mean, std):
        log.append(len(states))
        return states + chosen["scale"] * outputs[:, :-2] * std[:-1], outputs[:, -2], np.zeros(len(states))

    run = run_of([model_step])
    chosen["scale"] = 2.0
    with pytest.raises(InputError, match="does not reproduce"):
        model_at(run, 3)
    chosen["scale"] = 1.0
    assert model_at(run, 3)


def test_a_spare_network_beside_a_part_is_no_mistake(file):
    assert list(load_parts(file(edited("planner") + TANH.replace("class Model", "class Net")))) == ["planner"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEADER + TANH.replace("inputs, WIDTH", "4, WIDTH"), ["line 14: return self.last(", "inputs (2, 6)", "(2, 6)"]),
        (HEADER + TANH.replace("WIDTH, outputs", "WIDTH, 4"), ["expected (2, 6), got (2, 4)", "mine.py, line 14"]),
        (HEADER + TANH.replace("inputs, outputs", "inputs"), ["must take the arguments (inputs, outputs)"]),
        (HEADER + TANH.replace("= 16", "= 200_000"), ["at most 2,000,000"]),
        (edited("advantage", "return result", "return result[1:]"), ["expected (43, 1), got (42, 1)", "line 10"]),
        (edited("advantage", "return result", "return result / 0"), ["not finite"]),
        (edited("advantage", "return result", "exit()"), ["SystemExit", "line 10: exit()"]),
        (edited("sampler", "return np.array(", "return 99 + np.array("), ["expected row numbers from 0 to 42"]),
        (edited("model_loss", "return state,", "return state.item(),"), ["state_loss as a float"]),
        (edited("a2c_loss", "    return actor,", "    advantages.exp_().add_(1)\n    return advantages.sum(),"),
         ["Training with your a2c_loss failed", "inplace"]),
    ],
)  # fmt: skip
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_mistake_names_its_line_and_shapes_and_the_run_keeps_what_it_had(file, text, words):
    run = Run(Spec.of("fast", 1, settings=FAST, parts=file(text)))
    with pytest.raises(InputError):
        trained(run)
    assert all(word in run.ending for word in words), run.ending
    assert (decode(encode(run)).status, len(run.acts)) == (Status.FAILED, int("Model" not in text))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (edited("advantage", "def advantage", "def advantages"), "To make it a part, call it advantage"),
        (TANH.replace("class Model", "class Net"), "Nothing in mine.py uses Net"),
        (edited("planner") + TANH.replace("class Model", "class model"), "call it Model"),
        ("x = 1", "defines no part"),
        ("sampler = 3", "must be a function"),
        ("import nothing_like_it", "line 1: import nothing_like_it"),
        ("\0", "not a Python file saved as UTF-8"),
    ],
)
def test_a_file_that_would_mislead_is_refused(file, text, words):
    with pytest.raises(InputError, match=words):
        load_parts(file(text))


def test_a_setting_that_only_the_stock_part_reads_is_refused():
    with pytest.raises(InputError, match="would have no effect"):
        run_of({"model_loss": likelihood}, robust_beyond=1)
    with pytest.raises(InputError, match="called width"):
        run_of([Committee], model_width=3)


def test_a_comparison_never_labels_own_code_as_the_stock_method(file):
    digests = load_parts(file(edited("sampler")))
    found = trials(TASKS["cartpole"], parse_methods("paper; paper parts=stock; a2c"), [0], digests)
    own, stock, a2c = by_method(Result.of(Run(trial.spec), trial.method) for trial in found)
    assert (own.title, stock.title) == (f"paper (own sampler {digests['sampler']})", "paper k=32 d=20 n=50")
    assert own.conditions == stock.conditions and not a2c.kind_of_baseline
    assert Spec.parse(found[0].spec.text) == found[0].spec


def test_the_app_trains_the_file_as_it_is_now_and_earlier_runs_keep_theirs(file, room, session_at, until):
    room.parts, session, runs = file(HEADER + TANH), session_at(), []
    for text in (TANH, TANH.replace("16", "5"), TANH.replace("(x)", "(x[:, :2])")):
        file(HEADER + text)
        session.start(Spec.parse("cartpole,fast,1,max_episodes=2,n=32", room.offered_parts()))
        file("an edit while it waits for a worker")
        until(lambda: not session.visitor.store.job(session.place.run))
        runs.append(session.run)
    assert [RUN_PAGES["train"](run, 3, Place()).diagram.model.shape for run in runs[:2]] == ["16", "5"]
    assert "line 14: return self.last(" in session.view().message
