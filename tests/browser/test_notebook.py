"""The tutorial in real JupyterLab, and then as a page with no kernel."""

import json
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from core.errors import InputError
from dreampole import frame, show
from tools.jupyter import command, jupyterlab, open_notebook
from visualizer import bundled
from visualizer.export import Figure, export
from visualizer.paths import ROOT

TUTORIAL = ROOT / "examples/tutorial.ipynb"
expect.set_options(timeout=30_000)


def moves(player):
    expect(player).to_have_attribute("data-playing", "true")
    expect(player).not_to_have_attribute("data-step", player.get_attribute("data-step"))


@pytest.mark.slow
def test_the_tutorial_runs_its_controls_work_and_it_plays_as_html(browser, open_page, tmp_path, until):
    assert not any(cell.get("outputs") for cell in json.loads(TUTORIAL.read_text())["cells"])
    notebook = shutil.copy(TUTORIAL, tmp_path)
    tall_and_still = {"viewport": {"width": 1280, "height": 6000}, "reduced_motion": "reduce"}
    with jupyterlab(tmp_path) as served, browser.new_page(**tall_and_still) as page:
        open_notebook(page, served, TUTORIAL.name)
        command(page, "notebook:run-all-cells")
        page.get_by_text("Name: final_return").wait_for(timeout=120_000)
        expect(page.locator(".jp-OutputArea [data-mime-type$=stderr]")).to_have_count(0)
        watch, train, _, own, sweep = page.get_by_test_id("stage").all()
        watch.get_by_role("button", name="One step ahead").click()
        expect(watch.get_by_role("button", name="One step ahead")).to_have_attribute("aria-pressed", "true")
        page.keyboard.press("Space")  # for this picture, and neither the others nor JupyterLab
        moves(watch.get_by_test_id("player"))
        expect(train.get_by_test_id("player")).to_have_attribute("data-playing", "false")
        page.keyboard.press("Space")
        expect(train.locator(".diagram h2")).to_contain_text("Fit")
        train.get_by_role("button", name="Next phase").click()
        expect(train.locator(".diagram h2")).to_contain_text("Plan")
        expect(own.locator(".code")).to_contain_text("self.straight(x) + self.curved(x)")
        sweep.get_by_role("button", name="Real steps").click()
        expect(sweep.locator(".plot[data-drawn] h3").last).to_contain_text("Against horizon")
        command(page, "docmanager:save")
        until(lambda: "final_return, dtype" in (tmp_path / TUTORIAL.name).read_text())

    subprocess.run([sys.executable, "-m", "nbconvert", "--to=html", notebook], check=True, capture_output=True)
    with browser.new_page(offline=True) as page:
        page.goto((tmp_path / "tutorial.html").as_uri())
        moves(page.get_by_test_id("player").first)
        expect(page.locator("[data-testid=stage]:has(.plot[data-drawn])")).to_have_count(5)
        expect(page.locator(".toolbar button")).to_have_count(0)


def test_two_exports_share_a_page(open_page, session_at, tmp_path):
    both = [export(Figure.of(session_at(link)), "html") for link in ("run=fast", "run=mpc&moment=18&lookahead=4")]
    (tmp_path / "both.html").write_bytes(b"<button>Theirs</button>".join(both))
    page = open_page((tmp_path / "both.html").as_uri())
    expect(page.get_by_test_id("player")).to_have_count(2)
    first, second = page.get_by_test_id("player").all()
    first.locator("canvas").first.click()
    page.keyboard.press("Space")
    expect(first).to_have_attribute("data-playing", "false")
    moves(second)
    expect(page.get_by_text("Theirs")).to_have_css("cursor", "default")


def test_frames_hold_the_runs_own_numbers():
    run = bundled.run("fast")
    episodes, steps, updates = (frame(run, rows) for rows in ("episodes", "steps", "updates"))
    (outcome,) = frame([run], "runs").to_dict("records")
    assert episodes["return"].tolist() == steps.groupby("episode").reward.sum().tolist() == run.returns
    assert (len(steps), len(updates)) == (outcome["real_steps"], outcome["model_updates"])
    assert steps.next_pole_angle[0] == steps.pole_angle[1] == run.acts[0].real.states[1, 0, 2]
    assert outcome["solved_at"] == run.solved_at
    assert frame(ROOT / "tests/data/comparison.json", "runs").horizon.tolist() == [1, 32]


def test_show_takes_a_place_and_names_a_mistake():
    assert repr(show("fast", "Map", episode=1, layer="policy")).endswith("moment=4&view=map&layer=policy>")
    with pytest.raises(InputError, match="mode='sideways'"):
        show("fast", mode="sideways")
