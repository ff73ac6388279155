"""The lecture, as a projector shows it."""

import pytest
from playwright.sync_api import expect

from tests.tiers import sampled
from tools.browser import follow
from visualizer.pages.lessons.files import lesson_files

expect.set_options(timeout=30_000)
STILL = {"reduced_motion": "reduce"}  # painting a moving picture without a GPU takes a whole core
SIZES = [(1024, 768), (1280, 720), (1920, 1080)]
# Whatever is shown but lies partly outside the window or a box that cuts it off, or is a chart too small to read.
FAULTS = """(stage) => {
  const faults = [];
  const shown = (selector) => [...stage.querySelectorAll(selector)].filter((node) => node.checkVisibility());
  for (const node of [stage, ...shown(".view, .side, .lesson .text, .box .inside, .model .inside > :not(.middle)")])
    if (node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 2)
      faults.push(`${node.className} overflows: ${node.textContent.slice(0, 30)}`);
  for (const node of shown("button, select, p, h1, h2, .plot h3, td, dd, .legend > span, .meter, .area")) {
    const box = node.getBoundingClientRect();
    if (box.left < 0 || box.top < 0 || box.right > innerWidth || box.bottom > innerHeight)
      faults.push(`outside: ${node.textContent.slice(0, 30)}`);
  }
  for (const area of shown(".area"))
    if (area.clientHeight < 0.17 * innerHeight) faults.push(`a chart is ${area.clientHeight} px high`);
  return faults;
}"""


def faults(page):
    expect(page.locator(".plot:not([data-drawn]):visible")).to_have_count(0)
    return page.get_by_test_id("stage").evaluate(FAULTS)


@pytest.mark.parametrize(("size", "key"), sampled(zip(SIZES, ["PageDown", "ArrowRight", "Space"], strict=True), 3))
def test_any_clicker_goes_through_every_lesson_and_nothing_is_clipped(open_page, size, key):
    page = open_page("page=lessons&present=1", size, **STILL)
    page.keyboard.press(key)
    for number in (name.partition("-")[0] for name in lesson_files()):
        expect(page.locator(".lesson h1")).to_contain_text(f"{number}.")
        expect(page.locator(".answers")).to_be_visible()
        expect(page.locator(".plot[data-drawn], .meter, .panel").locator("visible=true").first).to_be_visible()
        assert faults(page) == [], number
        page.keyboard.press(key)
        expect(page.locator(".verdict")).to_be_visible()
        assert faults(page) == [], number
        assert page.locator(".lesson .text").evaluate("(text) => parseFloat(getComputedStyle(text).fontSize)") >= 16
        page.keyboard.press(key)


@pytest.mark.slow
@pytest.mark.parametrize("size", SIZES)
def test_the_lectures_other_slides_fit(open_page, size):
    page = open_page("present=1&page=train&run=paper-slow&moment=64", size, **STILL)
    for key in ("PageDown", "PageDown", "PageDown", "p", "c", "w"):
        handled = page.get_by_test_id("stage").get_attribute("data-handled")
        page.keyboard.press(key)
        expect(page.get_by_test_id("stage")).not_to_have_attribute("data-handled", handled)
        assert faults(page) == [], key
    for link in (
        "page=compare&group=pace",
        "page=compare&group=slow",
        "page=inspect&view=terminal",
        "run=mbpo",
        "run=mcts&moment=30&decision=5&simulation=16&step=0",
    ):
        assert faults(follow(page, f"present=1&{link}")) == [], link


@pytest.mark.slow
def test_a_closed_menu_gives_the_keys_back(open_page):
    page = open_page("page=lessons&lesson=1-supervised&present=1")
    page.get_by_label("Lesson", exact=True).click()
    page.keyboard.press("Escape")
    page.keyboard.press("PageDown")
    expect(page.locator(".verdict")).to_be_visible()
    expect(page.locator(".lesson h1")).to_contain_text("1.")


def test_a_phone_can_leave_present(open_page):
    page = open_page("present=1&page=train&moment=89", (375, 740))
    assert page.get_by_test_id("stage").evaluate("(stage) => stage.scrollWidth") <= 375
    page.get_by_role("button", name="Present").click()
    expect(page.get_by_label("Run", exact=True)).to_be_visible()
