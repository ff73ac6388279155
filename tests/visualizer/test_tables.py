"""The pages of a run that keeps tables."""

import csv
import io
import re

import pytest
from PIL import Image

from core.algorithms.recorded_tables import agent_after
from core.experiments.methods import by_method
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.tasks import TASKS
from core.training import trained
from visualizer import bundled
from visualizer.export import Figure, export
from visualizer.pages.compare.page import bundled_group
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.pages.tables.board import Board
from visualizer.player.payload import payload
from visualizer.views.place import Place


def grids(session):
    return [panel.grid for panel in session.view().player.panels]


def kinds(grid, step=0):
    return "".join({"wall": "#", "fog": "?", "goal": "G"}.get(cell.kind, ".") for cell in grid.cells_at(step))


def test_the_fog_lifts_only_where_the_agent_has_been(session_at):
    session = session_at("page=train&run=maze")
    assert kinds(grids(session)[1]) == "?" * 54
    session.use("next")
    assert 52 <= kinds(grids(session)[1], 1).count("?") < 54
    session.use("last-move")
    real, model = grids(session)
    assert (kinds(model)[8], kinds(model, 1)) == ("?", kinds(real))


@pytest.mark.parametrize(
    ("name", "episode"), [("maze", 1), ("maze", 2), ("maze-sweeping", 2), ("lake", 9), ("cliff", 2)]
)
def test_an_episodes_last_frame_is_what_was_recorded(name, episode):
    run = bundled.run(name)
    board = Board(run, episode, agent_after(run, episode))
    recorded = [cell._replace(arrows=()) for cell in board.known_cells(board.geometry.states).values()]
    for move in (None, 2000):
        player = RUN_PAGES["train"](run, episode, Place(page="train", move=move)).player
        assert [cell._replace(arrows=()) for cell in player.panels[1].grid.cells_at(player.steps)] == recorded


@pytest.mark.parametrize(
    "link", ["run=maze&moment=3&move=5", "run=shortcut-plus&moment=9&move=2", "run=lake&moment=60&move=3"]
)
def test_every_formula_gives_its_own_result(session_at, link):
    for *_, numbers in session_at(f"page=train&{link}").view().player.details[1:]:
        _, sum_, result = numbers.translate(str.maketrans("×−", "*-")).split("=")
        assert eval(sum_) == pytest.approx(float(result), rel=0.03, abs=1e-9)


def test_a_click_shows_a_cells_values_and_its_last_change_even_from_an_earlier_episode(session_at):
    session = session_at("page=train&run=maze-q&moment=2&move=1")
    session.use("select", [17], 1)
    player = session.view().player
    assert [row[:2] for row in player.numbers[0]] == [["up", "0.1"], ["right", "0"], ["down", "0"], ["left", "0"]]
    assert player.details[0][0] == "Last change (real, episode 1): up from (1, 8)"
    assert player.details[0][2] == "= 0 + 0.1 × (1 + 0.95 × 0 − 0) = 0.1"


def test_code_is_lit_for_the_real_move_and_then_for_planning(session_at):
    view = session_at("page=train&run=maze&moment=2&move=1&code=1").view()
    acting, planning = (str([text for _, text, lit in code[0][1] if lit]) for code in (view.code, view.later_code[1]))
    assert ("self.remember" in acting, "self.plan" in acting, "self.plan" in planning) == (True, False, True)


def test_strokes_make_one_fork_whose_model_is_wrong_until_it_learns_and_a_link_carries_it(session_at, room, until):
    session = session_at("run=maze&moment=20")
    session.use("draw", [16])  # it erases a wall
    first = session.link
    session.use("draw", [26, 35])
    real, model = grids(session)
    assert [kinds(grid)[cell] for cell in (16, 26, 35) for grid in (real, model)] == list(".##.#.")
    assert "In reality it gets stuck" in session.view().player.sentences[0]
    (entry,) = session.visitor.store.kept.values()
    assert re.fullmatch(r"walls \w{4} after episode 20 \(fork of maze\)", entry.title)
    session.use("page", "inspect")
    assert session.view().player.sentences[0].startswith("The model is wrong about")
    until(lambda: session.run.finished)
    assert (len(session.run.acts), session.run.returns[-1]) == (70, 1)

    stranger = type(session)(room, room.visitor("stranger", "tab"), session.link)
    until(lambda: stranger.run.finished)
    assert stranger.run.lengths == session.run.lengths
    session.follow(first)  # Back undoes a stroke
    until(lambda: len(session.run.acts) >= 20)
    assert (kinds(grids(session)[0])[16], kinds(grids(session)[0])[26], session.message) == (".", ".", "")


def test_keys_move_the_goal_and_a_wall_that_closes_the_maze_is_refused(session_at):
    session = session_at("page=train&run=maze")
    session.use("draw", [17])
    assert ("no way from the start" in session.message, session.visitor.store.kept) == (True, {})
    for control in ("cell-down", "cell-down", "cell-right", "goal"):
        session.use(control)
    assert session.run.spec.text == "maze,dyna-q,0,goal_row=1,goal_column=1"


def test_a_task_without_a_map_shows_tiles_and_no_distance_even_without_its_environment(monkeypatch):
    run = trained(Run(Spec.of(task="Blackjack-v1", settings={"max_episodes": 30})))
    monkeypatch.delitem(TASKS, "Blackjack-v1")
    for shown in (run, decode(encode(run))):
        for page, view_of in RUN_PAGES.items():
            view = view_of(shown, 20, Place(page=page, cell=3))
            assert "position means nothing" in view.player.panels[0].note
            assert view.player.titles[0].startswith("state ")
            assert payload(view, with_charts=False)


def test_exports_hold_what_the_screen_shows(session_at):
    figure = Figure.of(session_at("run=maze&moment=20"))
    rows = list(csv.DictReader(io.StringIO(export(figure, "csv").decode("utf-8-sig"))))
    assert [row["real_state"] for row in rows] == [str(point) for point in figure.view.player.panels[0].grid.path]
    assert Image.open(io.BytesIO(export(figure, "gif"))).n_frames == len(rows)
    assert b"drag G" not in payload(figure.view.__class__(**vars(figure.view) | {"toolbars": ()}))


def test_compare_reaches_the_books_conclusions():
    def medians(group, field):
        return [method.median(field) for method in by_method(bundled_group(group))]

    none, few, many = medians("maze", "solved_at")
    assert none > 3 * few > 3 * many
    for group in ("blocking", "shortcut"):
        plain, plus = medians(group, "total_reward")
        assert plus > plain
    assert [method.usually_solves for method in by_method(bundled_group("shortcut"))] == [False, True]
    at_random, sweeping = medians("sweeping", "agent_updates")
    assert at_random > 4 * sweeping
