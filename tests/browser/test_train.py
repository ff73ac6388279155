import re

import pytest
from playwright.sync_api import expect

from core.storage import load

expect.set_options(timeout=60_000)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.slow
def test_quick_key_presses_all_count_and_the_moment_follows_to_watch(open_page):
    page = open_page("page=train&moment=0")
    for key in ["ArrowRight"] * 5 + ["p"]:
        page.keyboard.press(key)
    expect(page.locator(".diagram h2")).to_have_text("4 · Plan in the model")
    expect(page.locator(".box.learning")).to_contain_text("Actor and critic")
    page.keyboard.press("w")
    expect(page.locator("[data-control=moment] .reading")).to_contain_text("after training episode 40")


@pytest.mark.slow
def test_autoplay_steps_on(open_page):
    page = open_page("page=train&moment=0")
    page.keyboard.press("Space")
    expect(page.locator(".diagram h2")).to_have_text("3a · Learn from reality")


@pytest.mark.slow
def test_train_refresh_fork_download_and_upload(open_page, tmp_path):
    page = open_page("page=train")
    click(page, "New run…")
    page.get_by_label("seed", exact=True).fill("1e30")
    click(page, "Start training")
    expect(page.locator(".st-key-refusal")).to_contain_text("whole number")
    page.get_by_label("seed", exact=True).fill("1")
    page.get_by_text("Advanced").click()
    page.get_by_label("d", exact=True).fill("0")
    click(page, "Start training")
    expect(page.locator(".st-key-refusal")).to_contain_text("greater than or equal to 1")
    expect(page.locator(".st-key-refusal")).to_be_in_viewport(ratio=1)
    page.get_by_label("d", exact=True).fill("2")
    click(page, "Start training")
    expect(page).to_have_url(re.compile("run=cartpole,fast,1,d=2"))
    expect(page.locator(".counts")).to_contain_text("Solved in")

    page.keyboard.press("p")
    click(page, "Fork…")
    page.get_by_label("length", exact=True).fill("0.9")
    page.get_by_label("max_episodes", exact=True).fill("9")
    click(page, "Start the fork")
    expect(page.locator(".curve")).to_contain_text("length 0.9 after episode 2")
    expect(page).to_have_url(re.compile("after=2,max_episodes=9,length=0.9"))
    page.reload()
    expect(page.locator(".curve")).to_contain_text("length 0.5")
    expect(page.locator(".counts")).to_contain_text("Outcome")

    click(page, "Open or save…")
    with page.expect_download() as download:
        click(page, "Download this run")
    download.value.save_as(saved := tmp_path / "saved.dreampole")
    assert load(saved).spec.text == "cartpole,fast,1,d=2,after=2,max_episodes=9,length=0.9"

    other = open_page("run=paper")
    expect(other.get_by_label("Run", exact=True)).to_contain_text("fork of")  # on one's own machine
    click(other, "Open or save…")
    (cut := tmp_path / "cut.dreampole").write_bytes(saved.read_bytes()[:-99])
    other.locator("input[type=file]").set_input_files(cut)
    expect(other.get_by_role("dialog")).to_contain_text("cut off")
    other.locator("input[type=file]").set_input_files(saved)
    expect(other).to_have_url(re.compile("run=file-"))


def test_a_comparison_fills_in_and_downloads(open_page):
    page = open_page("page=compare")
    expect(page.locator("tbody tr")).to_have_count(3)
    click(page, "New comparison…")
    page.get_by_role("dialog").locator("textarea").fill("My Own: a2c max_episodes=9\nA2C max_episodes = 12")
    page.get_by_role("textbox", name="Seeds").fill("3-4")
    page.get_by_role("textbox", name="Real steps for each run").fill("1,000")
    click(page, "Start comparing")
    expect(page.locator("tbody td:nth-child(4)")).to_have_text(["2", "2"])
    expect(page.locator("tbody tr").first).to_contain_text("My Own")
    click(page, "Export…")
    with page.expect_download() as download:
        click(page, "Data (CSV)")
    assert "cartpole,a2c,max_episodes=12 max_steps=1000 stop_when_solved=false,4" in download.value.path().read_text(
        encoding="utf-8-sig"
    )
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)

    click(page, "New comparison…")
    expect(page.get_by_role("textbox", name="Seeds")).to_have_value("3-4")
    expect(page.get_by_role("dialog").locator("textarea")).to_have_value(re.compile("max_episodes=9"))
    expect(open_page(page.url).locator("tbody td:nth-child(4)")).to_have_text(["2", "2"])


@pytest.mark.slow
def test_a_fork_of_a_run_in_training_is_the_one_that_was_typed(open_page):
    page = open_page("page=train&run=cartpole,paper-slow,3,stop_when_solved=no&moment=")
    expect(page.locator(".strip .reading")).to_have_text(re.compile(r"episode [1-9]"))
    click(page, "Fork…")
    after = re.search(r"episode (\d+)", page.get_by_text("The fork is a copy").inner_text())[1]
    page.get_by_label("length", exact=True).fill("1.2")
    page.wait_for_timeout(1000)
    click(page, "Start the fork")
    expect(page).to_have_url(re.compile(f"after={after},length=1.2"))
    page.keyboard.press("x")


def test_the_boxes_follow_the_step_and_the_strip_moves_the_moment(open_page, session_at):
    page, diagram = open_page("page=train&moment=65&step=0"), session_at("page=train&moment=65").view().diagram
    page.get_by_label("Step", exact=True).fill("5")
    expect(page.locator(".box.buffer")).to_contain_text(diagram.buffer.steps[5][1])
    expect(page.locator(".box.model .target")).to_have_text(diagram.model.steps[5].targets)
    expect(page.locator(".box.agent .value b")).to_have_text(diagram.agent.steps[5].value)
    page.get_by_label("Real episode", exact=True).and_(page.locator("input")).fill("60")
    expect(page.locator(".diagram h2")).to_have_text("4 · Plan in the model")
    click(page, "Code")
    expect(page.locator(".code .lit").nth(1)).to_contain_text("self.plan(episode)")
