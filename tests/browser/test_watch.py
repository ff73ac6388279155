import re

import psutil
import pytest
from playwright.sync_api import expect

from tools.browser import follow
from visualizer.export import Figure, export

expect.set_options(timeout=30_000)


def at_step(page, step):
    expect(page.get_by_test_id("player")).to_have_attribute("data-step", str(step))


def test_it_opens_moving_and_plays_without_the_server(open_page, server):
    page, sent = open_page("step=0"), []
    page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    page.goto(server.url)
    page.wait_for_selector(".plot[data-drawn]")
    expect(page.get_by_test_id("player")).to_have_attribute("data-step", re.compile(r"[1-9]\d"))
    before = len(sent)
    for key in ("Home", "ArrowRight", "Space"):
        page.keyboard.press(key)
    expect(page.get_by_test_id("player")).to_have_attribute("data-step", re.compile(r"[1-9]\d"))
    assert len(sent) == before > 0


def test_it_listens_on_loopback_only(server):
    listening = [link.laddr.ip for link in server.process.net_connections() if link.status == psutil.CONN_LISTEN]
    assert listening == ["127.0.0.1"]


def test_keys_buttons_and_charts_move_the_cursor(open_page, session_at):
    page, player = open_page("run=paper&moment=67&seed=28"), session_at("run=paper&moment=67&seed=28").view().player
    keys = {"Home": 0, "ArrowRight": 1, "PageDown": 2, "PageUp": 1, "End": player.steps, "ArrowLeft": player.steps - 1}
    for key, step in (keys | {"j": player.parts_at}).items():
        page.keyboard.press(key)
        at_step(page, step)
    expect(page.locator(".sentence")).to_have_text(player.sentences[player.parts_at])
    expect(page.locator("tbody tr").nth(2).locator("td")).to_have_text(player.numbers[player.parts_at][2][1:])

    cursor = page.locator(".cursor").nth(1).bounding_box()
    page.get_by_label("First step").click()
    at_step(page, 0)
    page.mouse.click(cursor["x"] + 1, cursor["y"] + 30)
    at_step(page, player.parts_at)


def test_the_canvas_leans_the_way_the_state_does(open_page):
    page = open_page("start=0,0,0.2,0&step=0")
    lean = page.locator(".player canvas").first.evaluate("""(canvas) => {
        const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const isBlue = (red, at) => at % 4 == 0 && (at / 4) % width > width / 3 &&
             red == 0x22 && data[at + 2] == 0xd4 && data[at + 3] == 255;
        const top = data.findIndex(isBlue);
        return ((top / 4) % width) - width / 2;
    }""")
    assert lean > 12


@pytest.mark.slow
def test_the_address_reopens_the_picture(open_page):
    page = open_page()
    page.get_by_role("button", name="More controls").click()
    page.get_by_role("button", name="One step ahead").click()
    expect(page).to_have_url(re.compile("mode=one-step"))
    for key in ("]", "]", "s"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("seed="))
    expect(page.locator("[data-control=moment] .reading")).to_contain_text("after training episode")
    page.wait_for_timeout(1500)
    page.keyboard.press("End")
    expect(page).to_have_url(re.compile("step="))
    assert open_page(page.url).locator(".view").inner_text() == page.locator(".view").inner_text()


def test_driving_with_the_keys_and_handing_back(open_page):
    page = open_page("drive=1&step=0")
    for key in "ada":
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("forced=0:0,1:1,2:0&step=3"))
    page.locator(".timeline span").nth(1).click()
    expect(page).to_have_url(re.compile("forced=0:0,1:0,2:0"))
    page.keyboard.press("h")
    expect(page.get_by_test_id("player")).to_have_attribute("data-playing", "true")


def test_reduced_motion_opens_paused(open_page, session_at):
    page = open_page(reduced_motion="reduce")
    expect(page.get_by_test_id("player")).to_have_attribute("data-playing", "false")
    at_step(page, session_at().view().player.parts_at)


def test_the_page_fits_a_projector(open_page):
    page = open_page(color_scheme="dark", reduced_motion="reduce")
    links = ["run=paper&seed=1", "page=train&moment=67", "page=train&moment=89", "page=inspect&view=map"]
    links += ["page=compare&group=controls", "run=mbpo", "page=train&run=mbpo&moment=20", "present=1"]
    for link in ["", *links, "run=mcts&simulations=200&decision=0&simulation=90"]:
        stage = follow(page, link).get_by_test_id("stage")
        assert stage.evaluate("(stage) => [stage.scrollWidth, stage.scrollHeight]") == [1280, 720], link


def test_the_colours_follow_a_change_of_theme(open_page):
    page = open_page("step=9", color_scheme="light")
    expect(page.locator(".caption").last).to_have_css("color", "rgba(28, 36, 48, 0.7)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".caption").last).to_have_css("color", "rgba(232, 236, 242, 0.7)")


def test_watch_fits_a_phone(open_page):
    assert open_page(size=(375, 740)).get_by_test_id("stage").evaluate("(stage) => stage.scrollWidth") <= 375


def test_the_exported_page_plays_with_no_server(open_page, session_at, tmp_path):
    (path := tmp_path / "page.html").write_bytes(export(Figure.of(session_at("run=paper")), "html"))
    page = open_page(path.as_uri(), offline=True)
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    at_step(page, 1)
    expect(page.locator(".plot[data-drawn]")).to_have_count(3)


@pytest.mark.slow
def test_a_planners_fan_opens_at_its_step_and_its_rounds_can_be_stepped_through(open_page):
    page = open_page("run=mpc-pendulum&moment=12&seed=7&step=90")
    expect(page.locator(".count")).to_have_text("step 90 of 200")
    chart = page.locator(".panel[data-role=imagined]")
    last_round = chart.locator("canvas").screenshot()
    page.keyboard.press("g")
    expect(chart.locator(".state")).to_have_text("round 1 of 2")
    at_step(page, 90)
    assert chart.locator("canvas").screenshot() != last_round
    page.keyboard.press("p")
    expect(page.get_by_role("button", name="Same actions")).to_be_visible()
