import re

from playwright.sync_api import expect

from core.storage import load

expect.set_options(timeout=60_000)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_quick_key_presses_all_count_and_the_moment_follows_to_watch(open_page):
    page = open_page("page=train&moment=0")
    for key in ["ArrowRight"] * 5 + ["p"]:
        page.keyboard.press(key)
    expect(page.locator(".diagram h2")).to_have_text("4 · Plan")
    expect(page.locator(".box.learning")).to_contain_text("Actor and critic")
    page.keyboard.press("w")
    expect(page.locator("[data-control=moment] .reading")).to_contain_text("after episode 40")


def test_autoplay_steps_on(open_page):
    page = open_page("page=train&moment=0")
    page.keyboard.press("Space")
    expect(page.locator(".diagram h2")).to_have_text("3a · Learn from reality")


def test_train_refresh_fork_download_and_upload(open_page, tmp_path):
    page = open_page("page=train")
    click(page, "New run…")
    page.get_by_label("d", exact=True).fill("0")
    click(page, "Start training")
    expect(page.get_by_role("dialog")).to_contain_text("greater than or equal to 1")
    page.get_by_label("d", exact=True).fill("2")
    click(page, "Start training")
    expect(page).to_have_url(re.compile("run=cartpole,fast,1,d=2"))
    expect(page.locator(".counts")).to_contain_text("Solved in")

    page.keyboard.press("p")
    click(page, "Fork…")
    page.get_by_label("length", exact=True).fill("0.9")
    click(page, "Start the fork")
    expect(page.locator(".curve")).to_contain_text("without the fork")
    expect(page).to_have_url(re.compile("after=2,length=0.9"))
    page.reload()
    expect(page.locator(".curve")).to_contain_text("without the fork")  # only this visitor's desk has the original
    expect(page.locator(".counts")).to_contain_text("Outcome")

    click(page, "Open or save…")
    with page.expect_download() as download:
        click(page, "Download this run")
    download.value.save_as(saved := tmp_path / "saved.dreampole")
    assert load(saved).spec.text == "cartpole,fast,1,d=2,after=2,length=0.9"

    other = open_page()
    expect(other.get_by_label("Run", exact=True)).not_to_contain_text("forked")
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
    page.get_by_role("dialog").locator("textarea").fill("a2c max_episodes=9\nA2C max_episodes = 12")
    page.get_by_label("Seeds").fill("3-4")
    click(page, "Start comparing")
    expect(page.locator("tbody td:nth-child(5)")).to_have_text(["0/2", "0/2"])
    click(page, "Export…")
    with page.expect_download() as download:
        click(page, "Data (CSV)")
    assert "cartpole,a2c,max_episodes=12,4" in download.value.path().read_text(encoding="utf-8-sig")


def test_a_clicker_goes_through_every_lesson(open_page):
    page = open_page("page=lessons&present=1")
    for number in range(1, 9):
        expect(page.locator(".lesson h1")).to_contain_text(f"{number}.")
        expect(page.locator(".answers")).to_be_visible()
        page.keyboard.press("PageDown")
        expect(page.locator(".verdict")).to_be_visible()
        expect(page.locator(".plot[data-drawn]").first).to_be_visible()
        clipped = "(box) => box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 1"
        assert not any(page.locator(part).evaluate(clipped) for part in (".side", ".lesson .text", ".stage")), number
        page.keyboard.press("PageDown")
