import json
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.experiments.results import cost_to_solve, quantiles
from tests.tiers import sampled
from visualizer import bundled
from visualizer.export import Figure
from visualizer.pages.watch.page import pair_of
from visualizer.paths import ROOT
from visualizer.player.payload import payload
from visualizer.views.place import Layer, Place


def test_it_opens_where_the_imagined_pole_tracks_the_real_one_and_then_parts(session_at):
    session = session_at()
    pair, _ = pair_of(session.run, session.moment, session.place)
    degrees = np.degrees(np.abs(pair.errors[:, 2]))
    assert session.run.spec.recipe == "paper-slow"
    assert degrees[:15].max() < 1
    assert degrees.max() > 8


UNTRAINED = ("paper", "windy", "pendulum", "acrobot", "mountaincar", "maze", "lake", "pixels")  # the rest start alike


@pytest.mark.parametrize(
    "name", sampled([name for name in bundled.index() if "mpc" not in name], 5)
)  # see test_planner
def test_every_view_works_on_every_bundled_run(session_at, name):
    links = [f"page=watch&mode={mode}&drive=1&variable=-1" for mode in ("same-actions", "one-step", "own-actions")]
    inspect = session_at(f"run={name}&page=inspect").view()
    views = {"terminal", *(option.value for option in inspect.controls["view"].options)}
    links += [f"page=inspect&view={view}&dream=0" for view in sorted(views)]
    links += [f"page=inspect&view=map&layer={layer}" for layer in get_args(Layer) if "map" in views]
    last = len(bundled.run(name).phases) - 1
    links = [f"{link}&moment={moment}" for link in links for moment in ((0, last) if name in UNTRAINED else (last,))]
    for link in links + [f"page=train&moment={moment}" for moment in (*range(7), last - 3, last - 2)]:
        view = session_at(f"run={name}&{link}").view()
        assert not view.message
        needs_a_set_state = name == "windy" and ("layer=parting" in link or "layer=terminal" in link)
        assert view.layout != "blank" or needs_a_set_state or (name, "surprise" in link) == ("a2c", True)
        assert view.sentence or view.player.sentences
        assert json.loads(payload(view))["layout"] == view.layout


def test_reward_is_charted_only_where_it_varies(session_at):
    charted = {
        name: "Reward" in [plot.title for plot in session_at(f"run={name}").view().plots]
        for name in ("fast", "pendulum")
    }
    assert charted == {"fast": False, "pendulum": True}


def test_an_untrained_models_runaway_does_not_flatten_the_chart(session_at):
    low, high = session_at("moment=0&mode=own-actions").view().plots[0].ranges[1]
    assert -20 < low < high < 20


def test_a_link_reopens_the_same_picture(session_at):
    session = session_at()
    for control, value in [
        ("mode", "one-step"),
        ("moment", 50),
        ("seed", None),
        ("drive", None),
        ("start2", 0.1),
        ("action0", None),
    ]:
        session.use(control, value, step=4)
    again = session_at(session.link)
    assert again.place == session.place
    assert again.view().player == session.view().player


def test_a_damaged_link_says_what_was_ignored(session_at):
    session = session_at("Mode=One-Step&seed=banana&colour=red&moment=99999")
    assert session.place.mode == "one-step"
    assert all(part in session.view().message for part in ("seed='banana'", "'colour'", "moment=99999"))
    assert "Unknown task" in session_at("run=os:system,fast,0").view().message
    assert "4 numbers" in session_at("start=1,2").view().message


WORDS = [
    "watch",
    "train",
    "inspect",
    "compare",
    "lessons",
    "map",
    "audit",
    "pendulum",
    "0:1",
    "0,9",
    "true",
    "class",
    "",
]


@settings(max_examples=150)
@given(
    st.dictionaries(
        st.sampled_from(list(Place.model_fields)), st.sampled_from(WORDS) | st.integers(-2, 300) | st.text(max_size=6)
    )
)
def test_any_link_gives_a_view_and_starts_nothing(session_at, fields):
    session = session_at("&".join(f"{name}={value}" for name, value in fields.items()))
    assert session.view().menu
    assert not session.visitor.store.kept
    assert session_at(session.link).view().layout == session.view().layout


def test_stepping_through_training(session_at):
    session, seen = session_at("page=train&moment=0"), []
    for control in ("next", "next", "episode", "round", "previous"):
        session.use(control)
        seen.append((session.run.phases[session.moment].episode, session.view().diagram.learning))
    assert seen == [(1, []), (1, ["agent"]), (2, []), (40, ["agent"]), (40, ["model"])]
    for control, value, expected in [("curve", [33.2, 0], "act"), ("phase-fit", None, "fit"), ("schedule", 60, "plan")]:
        session.use(control, value)
        assert session.view().controls[f"phase-{expected}"].value
    assert session.view().controls["schedule"].schedule[:3] == (90, 32, [40, 60, 80])
    assert [c.id for row in session.view().toolbars for c in row if c.weight == "primary"] == ["next"]


def test_the_diagrams_boxes_hold_the_runs_own_numbers(session_at, paper):
    acting, fitting = (session_at(f"page=train&moment={moment}").view() for moment in (65, 67))
    real, diagram = paper.acts[32].real, acting.diagram
    assert [count for count, _ in diagram.buffer.steps] == list(range(1271 - real.steps, 1272))
    assert [step.chosen for step in diagram.agent.steps] == [*real.actions[:, 0], None]
    assert [chances[1][0] for chances, _, _ in diagram.agent.steps] == pytest.approx(
        acting.plots[0].series[0].y, abs=6e-4
    )
    assert diagram.model.steps[-1].targets[2:] == [
        *(f"{np.degrees(x):.2f}" for x in real.states[-1, 0, 2:]),
        "1.00",
        "100%",
    ]
    before, after = fitting.diagram.model.steps
    assert [step.outputs[-1] for step in (before, after)] == list(fitting.table.rows[-1][2:4])
    assert (len(fitting.diagram.buffer.terminals), fitting.diagram.buffer.batch) == (33, (32, 64))


def test_during_the_first_fit_the_imagined_path_closes_on_the_real_one(session_at):
    frames = session_at("page=train&run=paper-slow&moment=67").view().player.plots
    gaps = [np.abs(np.subtract(plot.series[-1].y, plot.series[-2].y)).max() for plot in frames]
    assert len(gaps) == 8
    assert gaps[-1] < gaps[0] / 10


@pytest.mark.parametrize(
    ("moment", "lit", "working"),
    [
        (0, "start", "mlp("),
        (1, "self.act(episode)", "rollout("),
        (2, "self.learn()", ".backward()"),
        (67, "self.fit(episode)", "state_loss ="),
        (89, "self.plan(episode)", "self.imagine("),
    ],
)
def test_code_lights_the_lines_of_the_phase_in_the_real_source(session_at, moment, lit, working):
    loop, *others = session_at(f"page=train&moment={moment}&code=1").view().code
    comment, call = (text for _, text, is_lit in loop.lines if is_lit)
    assert (comment.strip().startswith("#"), lit in call, working in str(others)) == (True, True, True)
    for file, lines in (loop, *others):
        source = (ROOT / file).read_text(encoding="utf-8").splitlines()
        assert all(source[number - 1].endswith(text) for number, text, _ in lines)


def test_the_bare_address_opens_a_typical_run_that_planning_helps_and_old_links_keep_their_run(session_at):
    run = session_at().run
    first = next(iter(run.moments("plan").values())).episode
    low, _, high = quantiles(cost_to_solve(bundled.results_of("paper-slow")))
    assert low < run.solved_at < high
    assert max(run.returns[:first]) < 200
    assert np.mean(run.returns[first : first + 10]) > 1.5 * np.mean(run.returns[first - 10 : first])
    assert {session_at(link).place.run for link in ("page=train", "moment=67&seed=28", "page=watch")} == {"paper"}


def test_asking_for_a_view_never_moves_the_place(session_at, tiny):
    session = session_at()
    session.open(tiny())
    session.place = place = session.place.changed({"start": "1,2"})
    session.visitor.store.delete(place.run)
    assert (session.view().layout, session.place) == ("blank", place)
    session.catch_up()
    assert "has been deleted" in session.view().message


def test_only_revealing_a_lesson_leaves_your_own_run(session_at):
    session = session_at("run=fast&moment=9")
    for page in ("lessons", "train"):
        session.use("page", page)
    assert (session.place.run, session.moment) == ("fast", 9)
    for control, value in [
        ("page", "lessons"),
        ("lesson", "1-supervised"),
        ("answer0", None),
        ("page", "watch"),
        ("page", "lessons"),
    ]:
        session.use(control, value)
    assert (session.place.run, session.place.answer) == ("paper-slow", 0)


@pytest.mark.parametrize(
    ("link", "said", "unsaid"),
    [
        ("run=pendulum&view=terminal", "0 terminals", "Half-terminal"),
        ("run=fast&view=audit", "up to 28 steps", "200"),
        ("view=audit&moment=67", "At episode 33, before any planning, the policy's return", "After"),
    ],
)
def test_a_sentence_claims_only_what_applies(session_at, link, said, unsaid):
    sentence = session_at(f"page=inspect&{link}").view().sentence
    assert said in sentence
    assert unsaid not in sentence


def test_a_run_that_uses_the_truth_is_labelled_on_every_page(session_at, tiny):
    session = session_at()
    session.open(tiny("true_reward=true"))
    for page in ("watch", "train", "inspect"):
        session.use("page", page)
        assert session.view().badge == "Uses the true reward"
        assert "Uses the true reward" in Figure.of(session).caption
