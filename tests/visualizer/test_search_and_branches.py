"""The pictures of tree search and of MBPO."""

import re

import numpy as np
import pytest

from visualizer import bundled


def test_one_simulation_goes_through_its_four_stages_by_the_numbers_that_it_shows(session_at):
    session = session_at("run=mcts&moment=30&simulations=16&decision=3&simulation=9")
    player = session.view().player
    stages = [re.match(r"[A-Za-z ]+", sentence)[0] for sentence in player.sentences]
    assert stages[0] == "Select" and stages[-3:] == ["Expand", "Evaluate", "Back up"]
    for rows in player.numbers[:-3]:
        assert max(rows, key=lambda row: float(row[-1]))[-1] == next(row for row in rows if row[0][0] == "▸")[-1]
    assert [sum(int(row[1]) for row in player.numbers[at]) for at in (0, -1)] == [8, 9]


def test_choosing_a_node_shows_the_state_that_it_imagines(session_at):
    session = session_at("run=mcts&moment=30&simulations=16&decision=0&step=16")
    session.use("next-node", step=16)
    player = session.view().player
    assert player.sentences[-1].startswith("The chosen node is 1 step ahead")
    assert player.tracks["imagined"].status[-1] == "1 ahead"


@pytest.mark.parametrize(
    "link", ["run=fast&moment=3", "run=maze&moment=3", "run=lake&moment=30", "run=pixels&moment=12"]
)
def test_any_model_can_be_searched_beside_cem_and_the_policy_at_one_budget(session_at, link):
    facts = session_at(f"{link}&planner=1&search=1&simulations=16").view(whole=True).facts
    assert {"search_mean", "cem_mean", "policy_mean"} <= set(facts)
    assert int(facts["imagined_steps"]) * 0.6 <= int(facts["cem_steps"]) <= max(int(facts["imagined_steps"]) + 1, 4)


def test_errors_grow_along_a_branch(session_at):
    errors = session_at("run=mbpo&lookahead=16").view().plots[1].series[0].y
    assert len(errors) == 16 and np.all(errors[-1] > 3 * errors[0])


@pytest.mark.parametrize(("name", "kinds"), [("mbpo", {"fit", "branch", "mix"}), ("mcts", {"imitate", "plan"})])
def test_train_shows_every_kind_of_phase(session_at, name, kinds):
    run = bundled.run(name)
    for kind in kinds:
        view = session_at(f"page=train&run={name}&moment={max(run.moments(kind))}&code=1").view()
        assert view.diagram and view.code and not view.message
